"""What bulk review goes through, and what deciding a page of it does to the labels."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.core.evaluation.candidate_faces import face_of
from facesieve.core.geometry import same_head
from facesieve.core.labels.faces import Decision, DecisionKind, Face, FrameLabels
from facesieve.core.people.heads import dismissed_boxes
from facesieve.core.pipeline.registry import registry
from facesieve.gui.document import Document
from facesieve.gui.labelling.edits import labeller

CROSSED_OUT, DISMISSED = DecisionKind.CROSSED_OUT, DecisionKind.DISMISSED


class ReviewedFace(NamedTuple):
    frame: int
    face: Face


def suggestions(document: Document) -> Iterator[ReviewedFace]:
    """The kept candidates of unchecked frames that are on no label, the surest first."""
    if (judgement := document.analysis.detached()) is None:
        return
    declared = registry().detectors.values()
    spans = np.array([(0 if d.any_scale else d.threshold, d.ceiling) for d in declared])
    low, high = spans[judgement["detector"].astype(int)].T
    offered = np.flatnonzero(judgement.kept & ~judgement.labels.checked[judgement.frame])
    sureness = ((judgement["score"] - low) / (high - low))[offered]
    for candidate in offered[np.argsort(-sureness, kind="stable")].tolist():
        frame, face = int(judgement.frame[candidate]), face_of(judgement, candidate)
        if _is_undecided(document, frame, face):
            yield ReviewedFace(frame, document.people.with_person(frame, face))


def labelled(document: Document) -> Iterator[ReviewedFace]:
    for frame in np.unique(document.labels.table.frame).tolist():
        yield from (
            ReviewedFace(frame, face)
            for face in document.labels.get(frame).faces
            if not face.ignore
        )


def is_crossed_out(document: Document, crop: ReviewedFace) -> bool:
    return Decision(CROSSED_OUT, crop.face.box) in document.labels.decisions(crop.frame)


def cross_out(document: Document, page: Sequence[ReviewedFace], cells: Collection[int]) -> None:
    """Remember which crops of a page are crossed out, until it is decided."""
    crossed = [page[cell] for cell in cells]
    _decide(document, page, crossed, CROSSED_OUT, None)


def accept(
    document: Document, accepted: Sequence[ReviewedFace], rejected: Sequence[ReviewedFace]
) -> None:
    """One undo step, in which the rejected are dismissed."""
    name, title = labeller(), "deciding a page"
    changes: dict[int, FrameLabels] = {}
    for frame, face in accepted:
        own = changes.get(frame) or document.labels.get(frame)
        if not _has_head(own, face):
            changes[frame] = replace(own, faces=(*own.faces, replace(face, labeller=name)))
    with document.history.macro(title):
        document.labels.edit(changes, title)
        _decide(document, rejected, rejected, DISMISSED, title)


def delete(document: Document, crops: Sequence[ReviewedFace]) -> None:
    title = "deleting from a page"
    changes: dict[int, FrameLabels] = {}
    for frame, face in crops:
        own = changes.get(frame) or document.labels.get(frame)
        changes[frame] = replace(own, faces=tuple(other for other in own.faces if other != face))
    with document.history.macro(title):
        document.labels.edit(changes, title)
        _decide(document, crops, crops, DISMISSED, title)


def ready_to_check(document: Document, frames: Iterable[int]) -> list[int]:
    """Those of these frames that are not checked, and have no suggestion left to decide."""
    if (judgement := document.analysis.judgement) is None:
        return []
    return [
        frame
        for frame in sorted(frames)
        if judgement.analysed[frame]
        and not document.labels.get(frame).checked
        and not any(
            judgement.kept[number] and _is_undecided(document, frame, face_of(judgement, number))
            for number in judgement.candidates_in(frame)
        )
    ]


def _decide(
    document: Document,
    uncrossed: Sequence[ReviewedFace],
    decided: Sequence[ReviewedFace],
    kind: DecisionKind,
    title: str | None,
) -> None:
    before = {frame: document.labels.decisions(frame) for frame, _ in uncrossed}
    after = {frame: set(own) for frame, own in before.items()}
    for frame, face in uncrossed:
        after[frame].discard(Decision(CROSSED_OUT, face.box))
    for frame, face in decided:
        after[frame].add(Decision(kind, face.box))
    if changes := {i: sorted(own) for i, own in after.items() if own != set(before[i])}:
        document.labels.decide(changes, title)


def _is_undecided(document: Document, frame: int, face: Face) -> bool:
    lane = document.people.lanes.on(frame, face.box)
    boxes = dismissed_boxes(document.labels.decisions(frame))
    is_dismissed = (lane and lane.dismissed) or any(same_head(face.box, box) for box in boxes)
    return not is_dismissed and not _has_head(document.labels.get(frame), face)


def _has_head(labels: FrameLabels, face: Face) -> bool:
    return any(same_head(own.box, face.box) for own in labels.faces)
