"""What the `learned` filter sees of a candidate. All of it hangs on the eyes, none on the box."""

from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesieve.core.candidate import Abstain, Candidate, Reason
from facesieve.core.filters import size
from facesieve.core.geometry import FACE_WIDTH, Box
from facesieve.core.imaging.networks import FaceView
from facesieve.core.imaging.relief import SIDE, as_picture, relief
from facesieve.core.imaging.sampling import cut, pyramid

DEPTH_CELL = 0.0125  # metres, so the patch is 0.4 m wide
DEPTH_BELOW_EYES = 0.04  # metres from the eyes to the patch's centre
COLOUR_VIEW = FaceView(SIDE, eye_distance=11)
INNER_FACE = 0.6  # of a face's box: the part that is skin
USUAL_EYE_SPANS = (0.045, 0.085)  # metres: a child or a turned head, and a loose detection
DARKEST = 10  # a patch with a lower mean shows the sensor's noise, not the scene


@dataclass(frozen=True, eq=False)
class DepthPatch:
    relief: np.ndarray  # SIDE x SIDE metres behind the face, NaN in holes
    distance: float
    eye_span: float  # metres

    @property
    def picture(self) -> np.ndarray:
        return as_picture(self.relief)

    @property
    def measurements(self) -> np.ndarray:
        """By how much the face is too small and too large, as logarithms."""
        smallest, largest = USUAL_EYE_SPANS
        return np.log([smallest / self.eye_span, self.eye_span / largest]).clip(0, 1.5)


def depth_patch(candidate: Candidate) -> DepthPatch:
    """The depth around the eyes, upright and at a fixed scale in metres."""
    middle, axis = _eye_line(candidate)
    inner = replace(candidate, box=_face_box(candidate).scaled(INNER_FACE))
    distance, eye_span = inner.distance, size.measure(inner)["width"] / (INNER_FACE * FACE_WIDTH)
    if eye_span > USUAL_EYE_SPANS[1]:  # with poor registration, the median may be on the wall
        values = inner.depth[np.isfinite(inner.depth)]
        nearer = float(np.partition(values, len(values) // 5)[len(values) // 5])
        distance, eye_span = nearer, eye_span * nearer / distance

    metre = axis / eye_span
    centre = middle + 1j * DEPTH_BELOW_EYES * metre
    behind = relief(candidate.frame_depth, centre, DEPTH_CELL * metre, distance)
    return DepthPatch(behind, distance, eye_span)


def colour_patch(candidate: Candidate) -> np.ndarray:
    """SIDE x SIDE uint8 luminance, upright, at a fixed scale in eye distances."""
    if candidate.frame.colour is None:
        raise Abstain(Reason.NO_COLOUR)
    middle, axis = _eye_line(candidate)
    rows, columns = _face_box(candidate).scaled(1.9).slices(candidate.frame.shape)
    around = candidate.frame.colour[rows, columns]
    if around.size == 0:
        raise Abstain(Reason.OUTSIDE_THE_FRAME)
    eyes = middle - complex(columns.start, rows.start) + np.array([[-axis / 2, axis / 2]])
    levels = pyramid(cv2.cvtColor(around, cv2.COLOR_RGB2GRAY))
    patch = cut(levels, *COLOUR_VIEW.place(eyes), SIDE)[0]
    if patch.mean() < DARKEST:
        raise Abstain(Reason.NO_COLOUR)
    return patch


def patches(candidate: Candidate) -> tuple[DepthPatch | None, np.ndarray | None]:
    """The depth and the colour patch. One of them may be missing."""
    colour = None
    with suppress(Abstain):
        colour = colour_patch(candidate)
    try:
        return depth_patch(candidate), colour
    except Abstain:
        if colour is None:
            raise
        return None, colour


def _eye_line(candidate: Candidate) -> tuple[complex, complex]:
    right, left = complex(*candidate.right_eye), complex(*candidate.left_eye)
    if not abs(left - right) >= 1:
        raise Abstain(Reason.TOO_SMALL)
    return (right + left) / 2, left - right


def _face_box(candidate: Candidate) -> Box:
    return Box.from_eyes(candidate.right_eye, candidate.left_eye)
