"""Carrying labelled faces from one frame to the next."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face, Origin

TEMPLATE_WIDTH = 32  # pixels, whatever the face's size, so that all faces cost the same
REACH = 1.5  # box widths that a face may move
SCALES = (1.0, 0.87, 1.15)
DISTANCE_COST = 0.1  # of correlation, for each box width moved: of two alike, the nearer wins
LEAST_CORRELATION = 0.7
_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3


def track_faces(previous: Frame, faces: Sequence[Face], following: Frame) -> list[Face]:
    """Where `faces` of `previous` are in `following`, as a model's suggestions.

    Each is sought by normalised cross-correlation, and its shift and roll are then refined by
    ECC (Evangelidis and Psarakis 2008). A face that is not found again is left out.
    """
    if previous.shape != following.shape or not faces:
        return []
    one, other = _picture(previous), _picture(following)
    found = [(face, *match) for face in faces if (match := _follow(one, face.box, other))]
    tracked: dict[int, Face] = {}
    for place in sorted(range(len(found)), key=lambda place: -found[place][2]):
        face = _moved(*found[place][:2])
        if not any(rival.box.scaled(0.5).contains(face.box.centre) for rival in tracked.values()):
            tracked[place] = face
    return [tracked[place] for place in sorted(tracked)]


def _picture(frame: Frame) -> np.ndarray:
    if frame.colour is not None or frame.depth is None:
        return frame.grey
    return np.nan_to_num(1 / frame.depth, posinf=0)  # near things stand out, and holes recede


def _follow(one: np.ndarray, box: Box, other: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The 3 x 3 motion from one picture to the other, and its correlation."""
    if min(box.width, box.height) < 4:
        return None
    step = box.width / TEMPLATE_WIDTH
    size = TEMPLATE_WIDTH, int(np.clip(box.height / step, 16, 64))
    template, template_to_one = _cut(one, box.centre, step, size)
    if template.std() < 1e-3 * abs(template.mean()) + 1e-9:
        return None
    margin = round(REACH * TEMPLATE_WIDTH)
    moved = np.hypot(*np.ogrid[-margin : margin + 1, -margin : margin + 1]) / TEMPLATE_WIDTH
    trials = []
    for scale in SCALES:
        wide = size[0] + 2 * margin, size[1] + 2 * margin
        area, area_to_other = _cut(other, box.centre, step * scale, wide)
        scores = cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED)
        _, best, _, place = cv2.minMaxLoc(scores - DISTANCE_COST * moved)
        trials.append((best, place, float(scores[place[::-1]]), area, area_to_other))
    _, (x, y), correlation, area, area_to_other = max(trials, key=lambda trial: trial[0])
    warp = np.array([[1, 0, x], [0, 1, y]], np.float32)
    try:
        refined, fit = cv2.findTransformECC(
            template, area, warp.copy(), cv2.MOTION_EUCLIDEAN, _STOP, None, 1
        )
        if refined > correlation:
            correlation, warp = refined, fit
    except cv2.error:
        pass  # it did not converge, and the whole-pixel match stands
    if correlation < LEAST_CORRELATION:
        return None
    motion = area_to_other @ np.vstack([warp, (0, 0, 1)]) @ np.linalg.inv(template_to_one)
    centre = _apply(motion, box.centre)
    is_inside = 0 <= centre[0] < other.shape[1] and 0 <= centre[1] < other.shape[0]
    return (motion, correlation) if is_inside else None


def _cut(
    picture: np.ndarray, centre: Point, step: float, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """A float32 patch with `step` pixels between samples, and the matrix from it to the picture."""

    def to_picture(fine: int) -> np.ndarray:
        x, y = (
            c - step / fine * (fine * side - 1) / 2 for c, side in zip(centre, size, strict=True)
        )
        return np.array([[step / fine, 0, x], [0, step / fine, y], [0, 0, 1]])

    fine = int(np.clip(step, 1, 4))  # sampled finely and then averaged, against aliasing
    patch = cv2.warpAffine(
        picture,
        to_picture(fine)[:2],
        (fine * size[0], fine * size[1]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(patch.astype(np.float32), size, interpolation=cv2.INTER_AREA), to_picture(1)


def _moved(face: Face, motion: np.ndarray) -> Face:
    scale = float(np.hypot(*motion[0, :2]))
    return replace(
        face,
        box=Box.around(_apply(motion, face.box.centre), *(scale * side for side in face.box[2:])),
        right_eye=face.right_eye and _apply(motion, face.right_eye),
        left_eye=face.left_eye and _apply(motion, face.left_eye),
        origin=Origin.ACCEPTED,
    )


def _apply(motion: np.ndarray, point: Point) -> Point:
    x, y, _ = (motion @ (*point, 1)).tolist()
    return x, y
