"""Following one head from picture to picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point, same_head
from facesieve.core.imaging.head_depth import head_depths
from facesieve.core.imaging.sampling import patch
from facesieve.core.labels.faces import Face

TEMPLATE_WIDTH = 32  # pixels, whatever the face's size, so that all faces cost the same
REACH = 1.5  # box widths that a face may move from one frame to the next
SCALES = (1.0, 0.87, 1.15)
DISTANCE_COST = 0.1  # of correlation, for each box width moved: of two alike, the nearer wins
LEAST_CORRELATION = 0.7  # with the frame before
LEAST_LIKENESS = 0.5  # to the frame in which a person or a detector last saw the head
DEPTH_STEP = 0.5  # metres that a head may come nearer or go farther between two frames
SIZE_STEP = 1.5  # the factor by which two boxes of one head may differ
HUE_CHANGE = 0.05  # in the shares of red, green and blue
DARK = 8  # grey levels, below which a colour is noise
EYE_ROWS = (0.2, 0.55)  # of a box's height
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3


class Match(NamedTuple):
    face: Face
    correlation: float
    eye_correlation: float  # of the band of the eyes alone, where a hand or a turn shows first


@dataclass(frozen=True, eq=False)
class Template:
    """A face with the pixels of its box, and its distance in metres, which is NaN if unknown."""

    face: Face
    pixels: np.ndarray
    to_frame: np.ndarray
    distance: float

    @classmethod
    def of(cls, frame: Frame, face: Face) -> "Template":
        box = face.box
        step = max(box.width, 4) / TEMPLATE_WIDTH
        size = TEMPLATE_WIDTH, 2 * int(np.clip(box.height / step / 2, 8, 32))
        return cls(face, *_cut(frame, box.centre, step, size), _distance(frame, box))

    def find(
        self,
        frame: Frame,
        near: Box,
        reach: float,
        scales: tuple[float, ...],
        cost: float = DISTANCE_COST,
    ) -> Match:
        """The best fit within `reach` box widths, by normalised cross-correlation.

        Its shift and roll are refined by ECC (Evangelidis and Psarakis 2008).
        """
        height, width = self.pixels.shape[:2]
        step, margin = near.width / TEMPLATE_WIDTH, round(reach * TEMPLATE_WIDTH)
        moved = np.hypot(*np.ogrid[-margin : margin + 1, -margin : margin + 1]) / TEMPLATE_WIDTH
        trials = []
        for scale in scales:
            wide = width + 2 * margin, height + 2 * margin
            area, area_to_frame = _cut(frame, near.centre, step * scale, wide)
            scores = cv2.matchTemplate(area, self.pixels, cv2.TM_CCOEFF_NORMED)
            _, best, _, place = cv2.minMaxLoc(scores - cost * moved)
            trials.append((best, place, area, area_to_frame))
        _, (x, y), area, area_to_frame = max(trials, key=lambda trial: trial[0])
        warp = _refined(self.pixels, area, np.array([[1, 0, x], [0, 1, y]], np.float32))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(area, warp, (width, height), flags=flags)
        band = slice(*(round(share * height) for share in EYE_ROWS))
        motion = area_to_frame @ np.vstack([warp, (0, 0, 1)]) @ np.linalg.inv(self.to_frame)
        return Match(
            _moved(self.face, motion),
            _correlation(self.pixels, seen),
            _correlation(self.pixels[band], seen[band]),
        )

    def compare(self, frame: Frame, box: Box) -> Match:
        """The best fit on a head whose place is known."""
        return self.find(frame, box, 0.25, (1.0, 0.94, 1.06))

    def has_colour_of(self, other: "Template") -> bool:
        """Correlation is blind to colour, so that a dark collar may pass for dark hair."""
        if self.pixels.ndim == 2 or other.pixels.ndim == 2:
            return True
        hues = []
        for pixels in (self.pixels, other.pixels):
            down, across = (side // 4 for side in pixels.shape[:2])
            mean = pixels[down:-down, across:-across].mean(axis=(0, 1)) + DARK
            hues.append(mean / mean.sum())
        return math.dist(*hues) <= HUE_CHANGE


class Follower:
    """A head is lost once it no longer looks as it did when it was last seen for certain.

    Comparing with the frame before alone would let it slide, a little in each frame, onto anything.
    """

    def __init__(self, frame: Frame, face: Face) -> None:
        self._frame, self._velocity = frame, np.zeros(2)
        self._seen = self._last = Template.of(frame, face)

    @property
    def expected(self) -> Box:
        """Where the head will be in the next frame, if it moves on as it did."""
        box = self._last.face.box
        return Box.around(tuple((box.centre + self._velocity).tolist()), box.width, box.height)

    def could_be(self, frame: Frame, box: Box) -> bool:
        """Whether the head can have moved there from the last frame."""
        last = self._last.face.box
        return (
            frame.shape == self._frame.shape
            and Box(-0.5, -0.5, *frame.shape[::-1]).contains(box.centre)
            and math.dist(box.centre, self.expected.centre) <= REACH * math.sqrt(2) * last.width
            and not abs(_distance(frame, box) - self._last.distance) > DEPTH_STEP
        )

    def find(self, frame: Frame) -> Face | None:
        """The head in the next frame, or None if it is lost."""
        match = self._last.find(frame, self.expected, REACH, SCALES)
        if match.correlation < LEAST_CORRELATION or not self.could_be(frame, match.face.box):
            return None
        direct = self._seen.compare(frame, match.face.box)
        if direct.correlation < LEAST_LIKENESS:
            return None
        found = direct.face if direct.correlation >= LEAST_CORRELATION else match.face
        template = Template.of(frame, found)
        if not self._seen.has_colour_of(template) or not self._leads_back(template):
            return None
        return found

    def choose(self, frame: Frame, heads: Sequence[Face]) -> Face | None:
        """The one of these known heads that it can be, though it has turned too fast to follow."""
        alike = [
            head
            for head in heads
            if self.could_be(frame, head.box)
            and 1 / SIZE_STEP <= head.box.height / self._last.face.box.height <= SIZE_STEP
            and self._last.has_colour_of(Template.of(frame, head))
            and self._last.compare(frame, head.box).correlation >= LEAST_LIKENESS
        ]
        is_one_head = all(same_head(head.box, alike[0].box) for head in alike)
        return alike[0] if alike and is_one_head else None

    def _leads_back(self, template: Template) -> bool:
        """What was there all along, such as a wall behind a head that left, leads to itself."""
        last = self._last.face.box
        back = template.find(self._frame, last, REACH, SCALES[:1], cost=0).face.box
        return math.dist(back.centre, last.centre) < last.width / 3

    def move(self, frame: Frame, face: Face, *, is_seen: bool) -> None:
        """Go on from this place. `is_seen` says that a detector or a person vouches for it."""
        self._velocity = np.subtract(face.box.centre, self._last.face.box.centre) / 2
        self._frame, self._last = frame, Template.of(frame, face)
        if is_seen:
            self._seen = self._last


def _distance(frame: Frame, box: Box) -> float:
    if frame.depth is None or frame.camera is None:
        return math.nan
    return float(head_depths(frame.depth, frame.camera.fx, np.array([box]))[0])


def _cut(
    frame: Frame, centre: Point, step: float, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """A float32 patch of even size, `step` pixels between samples, and its matrix to the frame."""
    picture = frame.depth if frame.colour is None else frame.colour
    assert picture is not None
    side, fine = max(size), int(np.clip(step, 1, 4))  # finely, and averaged, against aliasing
    square = patch(picture, complex(*centre), step / fine, fine * side).astype(np.float32)
    if frame.colour is None:  # near things stand out, and holes recede
        square = np.divide(1, square, out=np.zeros_like(square), where=square > 0)
    square = cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    left, top = ((side - length) // 2 for length in size)
    x, y = (at - step * (length - 1) / 2 for at, length in zip(centre, size, strict=True))
    to_frame = np.array([[step, 0, x], [0, step, y], [0, 0, 1]])
    return np.ascontiguousarray(square[top : side - top, left : side - left]), to_frame


def _refined(template: np.ndarray, area: np.ndarray, warp: np.ndarray) -> np.ndarray:
    one, other = (each.mean(axis=2) if each.ndim == 3 else each for each in (template, area))
    try:
        fit = cv2.findTransformECC(one, other, warp.copy(), cv2.MOTION_EUCLIDEAN, _STOP, None, 1)[1]
    except cv2.error:
        return warp  # it did not converge, and the whole-pixel match stands
    middle = (*np.divide(template.shape[1::-1], 2), 1)
    return fit if math.dist(fit @ middle, warp @ middle) < TEMPLATE_WIDTH / 8 else warp


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Zero if either is of one colour, which resembles nothing."""
    if any(each.std(axis=(0, 1)).max() <= 1e-3 * abs(each.mean()) for each in (one, other)):
        return 0.0
    return float(cv2.matchTemplate(one, other, cv2.TM_CCOEFF_NORMED)[0, 0])


def _moved(face: Face, motion: np.ndarray) -> Face:
    def apply(point: Point) -> Point:
        x, y, _ = (motion @ (*point, 1)).tolist()
        return x, y

    scale = float(np.hypot(*motion[0, :2]))
    return replace(
        face,
        box=Box.around(apply(face.box.centre), *(scale * side for side in face.box[2:])),
        right_eye=face.right_eye and apply(face.right_eye),
        left_eye=face.left_eye and apply(face.left_eye),
    )
