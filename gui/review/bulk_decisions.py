"""What bulk review goes through, and what deciding a page of it does to the labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.core.evaluation.candidate_faces import face_of
from facesieve.core.labels.agreement import same_head
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.pipeline.registry import registry
from facesieve.gui.document import Document
from facesieve.gui.labelling.edits import labeller
from facesieve.gui.models.history import Step


class ReviewedFace(NamedTuple):
    frame: int
    face: Face


def suggestions(document: Document) -> Iterator[ReviewedFace]:
    """The kept candidates of unchecked frames that are on no label, the surest first."""
    if (judgement := document.analysis.detached()) is None:
        return
    spans = np.array([(d.threshold, d.ceiling) for d in registry().detectors.values()])
    low, high = spans[judgement["detector"].astype(int)].T
    offered = np.flatnonzero(judgement.kept & ~judgement.labels.checked[judgement.frame])
    sureness = ((judgement["score"] - low) / (high - low))[offered]
    for candidate in offered[np.argsort(-sureness, kind="stable")].tolist():
        frame, face = int(judgement.frame[candidate]), face_of(judgement, candidate)
        is_dismissed = any(same_head(face.box, b) for b in document.labels.dismissed.get(frame, ()))
        if not is_dismissed and not _has_head(document.labels.get(frame), face):
            yield ReviewedFace(frame, face)


def labelled(document: Document) -> Iterator[ReviewedFace]:
    for frame in np.unique(document.labels.table.frame).tolist():
        yield from (
            ReviewedFace(frame, face)
            for face in document.labels.get(frame).faces
            if not face.ignore
        )


def accept(
    document: Document, accepted: Sequence[ReviewedFace], rejected: Sequence[ReviewedFace]
) -> None:
    """One undo step, in which the rejected are dismissed."""

    def dismiss() -> None:
        for frame, face in rejected:
            labels.dismissed.setdefault(frame, []).append(face.box)
        labels.changed.emit()

    def undo() -> None:
        for frame, face in rejected:
            labels.dismissed[frame].remove(face.box)
        labels.changed.emit()
        for step in edits:
            step.undo()

    def redo() -> None:
        dismiss()
        for step in edits:
            step.redo()

    labels, history, name, title = document.labels, document.history, labeller(), "deciding a page"
    changes: dict[int, FrameLabels] = {}
    for frame, face in accepted:
        own = changes.get(frame) or labels.get(frame)
        if not _has_head(own, face):
            changes[frame] = replace(own, faces=(*own.faces, replace(face, labeller=name)))
    earlier = len(history.done)
    labels.edit(changes, title)
    if rejected:
        edits, history.done[earlier:] = history.done[earlier:], []
        dismiss()
        history.record(Step(title, undo, redo))


def delete(document: Document, crops: Sequence[ReviewedFace]) -> None:
    changes: dict[int, FrameLabels] = {}
    for frame, face in crops:
        own = changes.get(frame) or document.labels.get(frame)
        changes[frame] = replace(own, faces=tuple(other for other in own.faces if other != face))
    document.labels.edit(changes, "deleting from a page")


def _has_head(labels: FrameLabels, face: Face) -> bool:
    return any(same_head(own.box, face.box) for own in labels.faces)
