"""All that the inspector says about the selected candidate or face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facesieve.core.evaluation.diagnosis import Remedy, diagnose
from facesieve.core.evaluation.inspection import Opinion, detection_text, opinions, outcome_text
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.pipeline.merging import UNUSED


@dataclass(frozen=True, eq=False)
class Case:
    title: str
    lines: Sequence[str] = ()
    values: np.ndarray | None = None  # the row of the detection that the opinions are about
    opinions: Sequence[Opinion] = ()
    remedies: Sequence[Remedy] = ()


def candidate_case(judgement: Judgement, candidate: int) -> Case:
    """A rejected candidate that would have hit a face comes with the remedies for that face."""
    labels = np.flatnonzero(judgement.unfiltered.candidate == candidate)
    lost = [diagnose(judgement, int(label)) for label in labels if not judgement.kept[candidate]]
    remedies = [remedy for diagnosis in lost for remedy in diagnosis.remedies]
    lines = ["It is on a labelled face."] * bool(lost)
    row = int(judgement.rows[candidate])
    return _about(judgement, row, outcome_text(judgement, candidate), lines, remedies)


def face_case(judgement: Judgement, frame: int, face: int) -> Case:
    """`face` is a place among the frame's labels."""
    labels = judgement.labels.rows_in(frame)
    if not judgement.analysed[frame] or face >= len(labels):
        return Case("Not analysed", [judgement.measurements.errors.get(frame, "")])
    if judgement.labels.ignore[labels[face]]:
        return Case("An ignored head", ["Finding it or missing it counts for nothing."])
    found = diagnose(judgement, labels[face])
    if found.row is None:
        return Case(found.cause.value, [found.detail])
    return _about(judgement, found.row, found.cause.value, [found.detail], found.remedies)


def _about(
    judgement: Judgement, row: int, title: str, lines: list[str], remedies: Sequence[Remedy]
) -> Case:
    candidate = judgement.merged.candidate_of[row]
    members = [] if candidate == UNUSED else judgement.members(candidate).tolist()
    lines = [*lines, *(detection_text(judgement, member) for member in members)]
    values = judgement.measurements.values[:, row].copy()
    return Case(title, lines, values, opinions(judgement, row), remedies)
