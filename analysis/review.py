"""The review queue: every face, and every place that may lack one, the likeliest mistakes first."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.candidate_faces import face_of
from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.labels.agreement import same_head
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.core.labels.suspicions import (
    Look,
    Suspicion,
    combined,
    drawing_suspicions,
    picture_suspicions,
    sequence_suspicions,
)
from facesieve.core.pipeline.label_evidence import look_at
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.recordings.dataset import Dataset

WORTH_TELLING = 0.1


@dataclass(frozen=True)
class ReviewItem:
    """`face` is a label of `frame` if `is_label`, and else where one may be missing. A flagged
    frame has none. `refined` is the label with the refiner's eyes."""

    frame: int
    face: Face | None
    is_label: bool
    suspicions: tuple[Suspicion, ...]
    refined: Face | None = None

    @property
    def suspicion(self) -> float:
        return combined(self.suspicions)

    @property
    def reason(self) -> str:
        told = (
            suspicion
            for suspicion in sorted(self.suspicions, reverse=True)
            if suspicion.weight >= WORTH_TELLING
        )
        text = "; ".join(suspicion.text for suspicion in told)
        return text[:1].upper() + text[1:]


class Reviewer:
    """Remembers what it saw in the pictures, so that ranking again reads only the edited frames."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._looks: dict[tuple[int, Face], Look] = {}

    def rank(
        self,
        labels: Mapping[int, FrameLabels],
        measurements: Measurements,
        preset: Preset,
        progress: Callable[[int, int], object] = lambda _done, _total: None,
    ) -> list[ReviewItem]:
        """Detectors have a say only in the frames that are analysed and checked."""
        table = LabelTable.of(len(self._dataset), labels)
        judgement = judge(measurements, table, preset)
        # With the sensitivities at their floors: nothing there at all is a strong sign.
        is_seen = np.zeros(len(table), bool)
        is_seen[judgement.pairing.pairs[:, 1]] = True
        unseen = judgement.pairing.faces & table.has_eyes & ~is_seen
        unlabelled = _unlabelled(judgement)
        items: list[ReviewItem] = []
        for done, (frame, own) in enumerate(labels.items()):
            progress(done, len(labels))
            extra = unlabelled.get(frame, [])
            extra += [
                (face, Suspicion(0.4, "no detector finds these eyes"))
                for face, row in zip(own.faces, table.rows_in(frame), strict=True)
                if unseen[row]
            ]
            extra += self._from_neighbours(frame, labels)
            items += self._in_frame(frame, own, extra)
        return sorted(items, key=lambda item: -item.suspicion)

    def _in_frame(
        self, frame: int, labels: FrameLabels, extra: list[tuple[Face, Suspicion]]
    ) -> Iterator[ReviewItem]:
        if labels.flagged:
            note = " ".join(labels.note.split())
            yield ReviewItem(frame, None, False, (Suspicion(1, f"flagged: {note}".rstrip(": ")),))
        faces = [face for face in labels.faces if not face.ignore]
        self._look(frame, faces)
        for place, face in enumerate(faces):
            look = self._looks.get((frame, face), Look(None, None))
            suspicions = (
                *picture_suspicions(face, look),
                *drawing_suspicions(face, faces[:place] + faces[place + 1 :]),
                *(suspicion for subject, suspicion in extra if subject is face),
            )
            yield ReviewItem(frame, face, True, suspicions, look.refined)
        missing: dict[Face, list[Suspicion]] = defaultdict(list)
        for subject, suspicion in extra:
            if subject not in labels.faces:
                known = (face for face in missing if same_head(face.box, subject.box))
                missing[next(known, subject)].append(suspicion)
        for face, own in missing.items():
            yield ReviewItem(frame, face, False, tuple(own))

    def _look(self, frame: int, faces: list[Face]) -> None:
        new = [f for f in faces if f.right_eye and f.left_eye and (frame, f) not in self._looks]
        if not new:
            return
        try:
            picture = self._dataset.load(frame)
        except FacesieveError:  # which the window says when it gets there
            return
        for face, look in zip(new, look_at(picture, new), strict=True):
            self._looks[frame, face] = look

    def _from_neighbours(
        self, frame: int, labels: Mapping[int, FrameLabels]
    ) -> Iterator[tuple[Face, Suspicion]]:
        recording, three = self._dataset.recording_of(frame).frames, range(frame - 1, frame + 2)
        if all(i in recording and i in labels and labels[i].checked for i in three):
            yield from sequence_suspicions(*(labels[i].faces for i in three))


def _unlabelled(judgement: Judgement) -> dict[int, list[tuple[Face, Suspicion]]]:
    """The kept candidates on no head. Confidence is by rank among their own detector's hits."""
    detectors, scores, outcomes = judgement["detector"], judgement["score"], judgement.outcome
    found = defaultdict(list)
    for detector in np.unique(detectors):
        own = detectors == detector
        hits = np.sort(scores[own & (outcomes == Outcome.HIT)])
        for candidate in np.flatnonzero(own & (outcomes == Outcome.FALSE_POSITIVE)).tolist():
            share = (np.searchsorted(hits, scores[candidate], "right") + 0.5) / (len(hits) + 1)
            text = f"an unlabelled candidate outscores {share:.0%} of faces"
            suspicion = Suspicion(0.4 + 0.55 * float(share) ** 0.5, text)
            found[int(judgement.frame[candidate])].append(
                (face_of(judgement, candidate), suspicion)
            )
    return found
