"""Candidates as the labels that they would become."""

from facesieve.core.detectors.base import BOX, EYES
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, Origin


def face_of(judgement: Judgement, candidate: int, *, labeller: str = "") -> Face:
    column = judgement.measurements.values[: EYES.stop, judgement.rows[candidate]]
    values = [round(value, 2) for value in column.tolist()]
    right_x, right_y, left_x, left_y = values[EYES]
    eyes = (right_x, right_y), (left_x, left_y)
    return Face(Box(*values[BOX]), *eyes, origin=Origin.ACCEPTED, labeller=labeller)
