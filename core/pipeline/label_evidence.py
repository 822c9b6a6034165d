"""What a frame's colour and depth say about its labels, for the review queue."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face
from facesieve.core.labels.suspicions import Observation
from facesieve.core.pipeline.eyes.refiner import refine_eyes
from facesieve.core.pipeline.positions import label_positions

# A head stands free: this far from its middle, all round but below, the depth is behind it or
# in front of it by a clearance. Metres.
AROUND, CLEARANCE = 0.19, 0.1
_DIRECTIONS = np.exp(-1j * np.linspace(0, np.pi, 25))


def observe(frame: Frame, faces: Sequence[Face]) -> list[Observation]:
    """One for each of a frame's `faces`."""
    found = []
    for face, (*_, distance) in zip(faces, label_positions(frame, faces)[:, :3], strict=True):
        distance = _median_depth(frame, face.box.scaled(0.5)) if np.isnan(distance) else distance
        focal_length = frame.camera.fx if frame.camera else math.nan
        seen = float(distance), focal_length, _free_share(frame, face.box, distance)
        found.append(Observation(*seen, _refined(frame, face)))
    return found


def _refined(frame: Frame, face: Face) -> Face | None:
    if frame.colour is None or face.ignore or not (face.right_eye and face.left_eye):
        return None
    eyes = refine_eyes(frame, np.array([(face.right_eye, face.left_eye)]))
    right, left = eyes.reshape(2, 2).tolist()
    return replace(face, right_eye=tuple(right), left_eye=tuple(left))


def _median_depth(frame: Frame, box: Box) -> float:
    """Of whatever a label lies on, where that is nothing of a head's size."""
    depth = np.empty(0) if frame.depth is None else frame.depth[box.slices(frame.shape)]
    valid = depth[np.isfinite(depth)]
    return float(np.median(valid)) if len(valid) > depth.size / 2 else math.nan


def _free_share(frame: Frame, box: Box, distance: float) -> float:
    """The share of an arc over the box that is not on the surface which the box is on."""
    if frame.depth is None or frame.camera is None or math.isnan(distance):
        return math.nan
    arc = complex(*box.centre) + AROUND * frame.camera.fx / distance * _DIRECTIONS
    x, y = np.round([arc.real, arc.imag]).astype(int)
    inside = (x >= 0) & (x < frame.shape[1]) & (y >= 0) & (y < frame.shape[0])
    if inside.mean() < 0.5:
        return math.nan
    return 1 - float(np.mean(abs(frame.depth[y[inside], x[inside]] - distance) < CLEARANCE))
