"""Tiles: squares of depth at a fixed scale, in metres behind an anchor, with NaN in holes.

Real heads are few, so the depth models learn from tiles that are cut from recordings and then
given other bodies, backgrounds and sensors. A head's anchor is the midpoint of its eyes.
"""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.depth_bulges import window_places
from facesieve.core.imaging.sampling import patch
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.training.data import DepthHead

SIDE = 80
PITCH = 0.008  # metres from one pixel to the next
ANCHOR = complex(39.5, 33.5)
# Each pixel's place, in metres right of and below the anchor.
X = ((np.arange(SIDE, dtype=np.float32) - ANCHOR.real) * PITCH)[None, :]
Y = ((np.arange(SIDE, dtype=np.float32) - ANCHOR.imag) * PITCH)[:, None]
HEAD_WIDTHS = (0.09, 0.24)  # metres; a label outside these has depth that is not its own


@dataclass(frozen=True, eq=False)
class Spot:
    """A place in a depth picture."""

    depth: np.ndarray
    point: complex  # x + iy
    distance: float
    focal: float
    roll: float = 0.0  # radians
    exact: bool = True  # False for a head whose eyes are guessed from its box

    def tile(self, scale: float = 1, turn: float = 0, *, mirrored: bool = False) -> np.ndarray:
        step = cmath.rect(PITCH * self.focal / self.distance / scale, self.roll + turn)
        centre = self.point + step * ((SIDE - 1) / 2 * (1 + 1j) - ANCHOR)
        tile = patch(self.depth, centre, step, SIDE, mirrored=mirrored)
        return tile * np.float32(scale) - scale * self.distance


def as_frame(tile: np.ndarray, distance: float) -> Frame:
    """What a camera sees of a tile whose anchor is `distance` metres away."""
    camera = Camera(distance / PITCH, distance / PITCH, ANCHOR.real, ANCHOR.imag)
    return Frame(None, np.maximum(tile + distance, 0.05, dtype=np.float32), camera)


def anchor_distance(frame: Frame) -> float:
    """The distance that `as_frame` was given."""
    assert frame.camera is not None
    return frame.camera.fx * PITCH


def head_spot(frame: Frame, face: Face) -> Spot | None:
    """Where a labelled head is, or None if the depth does not show it."""
    assert frame.depth is not None and frame.camera is not None
    inner = Candidate(frame, face.box.scaled(0.6), (0, 0), (0, 0))
    try:
        distance = inner.distance
    except Abstain:
        return None
    if not HEAD_WIDTHS[0] < face.box.width * distance / frame.camera.fx < HEAD_WIDTHS[1]:
        return None
    if face.right_eye is None or face.left_eye is None:
        if distance > 4 or np.mean(abs(inner.depth - distance) < 0.1) < 0.7:
            return None  # too vague to learn from
        point = complex(*face.box.centre) - 0.1j * face.box.height
        return Spot(frame.depth, point, distance, frame.camera.fx, exact=False)
    right, left = complex(*face.right_eye), complex(*face.left_eye)
    roll = cmath.phase(left - right)
    return Spot(frame.depth, (right + left) / 2, distance, frame.camera.fx, roll / 2)


def close_up_spot(head: DepthHead) -> Spot | None:
    """A close crop of a head, with everything else made a hole."""
    depth = head.depth()
    face = depth[head.box.slices(depth.shape)]
    if not np.isfinite(face).any():
        return None
    distance = float(np.nanmedian(face))
    near = (abs(depth - distance - 0.05) < 0.15).astype(np.uint8)
    solid = cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    right, left = complex(*head.eyes[0]), complex(*head.eyes[1])
    alone = np.where(solid > 0, depth, np.float32(np.nan))
    return Spot(alone, (right + left) / 2, distance, head.focal_length, cmath.phase(left - right))


def head_surroundings(face: Face) -> Box:
    """Where nothing counts as clutter. An ignored head's box is the less certain."""
    return face.box.scaled(1.7 if face.ignore else 1.3)


def clear_of_heads(points: np.ndarray, labels: FrameLabels) -> np.ndarray:
    """Which of N x 2 points lie away from every labelled head."""
    clear = np.ones(len(points), bool)
    for box in map(head_surroundings, labels.faces):
        clear &= (abs(points - box.centre) > (box.width / 2, box.height / 2)).any(axis=1)
    return clear


def clutter_spots(
    frame: Frame, labels: FrameLabels, count: int, rng: np.random.Generator
) -> list[Spot]:
    """Up to `count` places that are not heads. Most stand out from their surroundings."""
    assert frame.depth is not None and frame.camera is not None
    bulges = window_places(frame.depth, frame.camera)[:, :3]
    bulges = bulges[rng.permutation(len(bulges))[: 2 * count]]
    rows, columns = rng.integers(0, frame.shape, (count, 2)).T
    places = np.r_[bulges, np.c_[columns, rows, frame.depth[rows, columns]]]
    places = rng.permutation(places[clear_of_heads(places[:, :2], labels) & (places[:, 2] > 0.3)])
    focal = frame.camera.fx
    return [Spot(frame.depth, complex(x, y), z, focal) for x, y, z in places[:count].tolist()]
