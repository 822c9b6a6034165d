"""Candidates as the labels that they would become."""

import math
from collections.abc import Sequence

from facesieve.core.detectors.base import BOX, COLUMNS, visible_eyes
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, Origin

_HIDDEN = math.nan, math.nan


def face_of(judgement: Judgement, candidate: int, *, labeller: str = "") -> Face:
    """Without an eye that the detector takes for hidden."""
    row = judgement.measurements.values[: len(COLUMNS), judgement.rows[candidate]]
    return face_from([*row[BOX].tolist(), *visible_eyes(row).tolist()], labeller=labeller)


def face_from(geometry: Sequence[float], *, ignore: bool = False, labeller: str = "") -> Face:
    """A model's suggestion, from its box and its eyes, of which a hidden one is NaN."""
    *box, right_x, right_y, left_x, left_y = (round(value, 2) for value in geometry)
    right = None if math.isnan(right_x) else (right_x, right_y)
    left = None if math.isnan(left_x) else (left_x, left_y)
    return Face(Box(*box), right, left, ignore, Origin.ACCEPTED, labeller)


def geometry_of(face: Face) -> tuple[float, ...]:
    """What `face_from` takes."""
    return *face.box, *(face.right_eye or _HIDDEN), *(face.left_eye or _HIDDEN)
