"""What the visible frame's labels could be. Nothing here is a label until the user accepts it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from facesieve.core.evaluation.candidate_faces import face_of
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.agreement import same_head
from facesieve.core.labels.faces import Face
from facesieve.core.pipeline.proposal import propose_face
from facesieve.core.pipeline.registry import registry
from facesieve.gui.document import Document
from facesieve.gui.labelling.carrying import Carried
from facesieve.gui.models.history import Step


class Suggestion(NamedTuple):
    face: Face
    source: str
    candidate: int | None = None  # its number in the current judgement
    kept: bool = True


class Suggestions(QObject):
    """`candidates` are all of the frame's, kept or not. `offered` is what one key would accept:
    kept candidates, tracked faces and proposals, at most one to a head and none on a label.
    """

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.carried = Carried(document)
        self.candidates: list[Suggestion] = []
        self.offered: list[Suggestion] = []
        self._proposals: list[Suggestion] = []
        self._picked: Suggestion | None = None  # selected, but not a candidate
        self._painted: set[Face] | None = None  # None until the frame itself has been painted
        document.frames.moved.connect(self._forget)
        document.selection.changed.connect(self._follow_selection)
        for signal in (
            document.frames.loaded,
            document.labels.changed,
            document.analysis.changed,
            self.carried.changed,
        ):
            signal.connect(self._update)

    @property
    def selected(self) -> Suggestion | None:
        if self._picked in self.offered:
            return self._picked
        number = self._document.selection.candidate
        return next((each for each in self.candidates if each.candidate == number), None)

    def select(self, suggestion: Suggestion | None) -> None:
        if suggestion and suggestion.candidate is not None:
            self._document.selection.select_candidate(suggestion.candidate, reveal=False)
        else:
            self._document.selection.clear()
            self._picked = suggestion
            self.changed.emit()

    def is_on_a_label(self, suggestion: Suggestion) -> bool:
        faces = self._document.labels.current.faces
        return any(same_head(suggestion.face.box, face.box) for face in faces)

    def is_dismissed(self, suggestion: Suggestion) -> bool:
        boxes = self._document.labels.dismissed.get(self._document.frames.index, ())
        return suggestion not in self._proposals and any(
            same_head(suggestion.face.box, box) for box in boxes
        )

    def dismiss(self, suggestion: Suggestion) -> None:
        if suggestion in self._proposals:
            self._proposals.remove(suggestion)
            self._update()
            return
        mark = partial(self._set_dismissed, self._document.frames.index, suggestion.face.box)
        mark(True)
        undo, redo = partial(mark, False), partial(mark, True)
        self._document.history.record(Step("dismissing a suggestion", undo, redo))

    def propose(self, point: Point) -> None:
        """Have a worker look hard for a face there."""
        document = self._document
        future = document.analysis.ask(
            document.frames.index, propose_face, point, document.settings.preset
        )
        document.tasks.watch(future, self._take_proposal, key=self)

    @property
    def are_pending(self) -> bool:
        return self.carried.is_pending or self._document.tasks.is_running(self)

    def stop_proposing(self) -> None:
        self._document.tasks.cancel(self)

    def note_painted(self, faces: Iterable[Face]) -> None:
        if self._document.frames.frame is not None:
            self._painted = (self._painted or set()).union(faces)

    def were_painted(self, suggestions: Sequence[Suggestion]) -> bool:
        """Whether the user has had the chance to see the frame, and each of these in it."""
        faces = {each.face for each in suggestions}
        return self._painted is not None and faces <= self._painted

    def _set_dismissed(self, index: int, box: Box, dismissed: bool) -> None:
        boxes = self._document.labels.dismissed.setdefault(index, [])
        boxes.append(box) if dismissed else boxes.remove(box)
        self._document.frames.go_to(index)
        self._document.selection.clear()
        self._update()

    def _take_proposal(self, face: Face | None) -> None:
        if face is None:
            return
        proposal = Suggestion(face, "proposed")
        self._proposals = [proposal, *self._proposals]
        self._update()
        self.select(proposal)

    def _forget(self) -> None:
        self.stop_proposing()
        self.candidates, self.offered, self._proposals = [], [], []
        self._picked = self._painted = None

    def _follow_selection(self) -> None:
        self._picked = None
        self.changed.emit()

    def _update(self) -> None:
        document = self._document
        if document.frames.loading:
            return
        judgement, labels = document.analysis.judgement, document.labels.current
        self.candidates = [] if judgement is None else _candidates(judgement, document.frames.index)
        tracked = [Suggestion(face, "tracked") for face in self.carried.faces]
        # A head that was ignored stays so. Otherwise a detector's eyes beat tracked ones.
        ranked = [
            *(each for each in tracked if each.face.ignore),
            *(each for each in self.candidates if each.kept),
            *(each for each in tracked if not each.face.ignore),
        ]
        taken, self.offered = [face.box for face in labels.faces], []
        for each in [*self._proposals, *(() if labels.checked else ranked)]:
            if not self.is_dismissed(each) and not any(same_head(each.face.box, b) for b in taken):
                self.offered.append(each)
                taken.append(each.face.box)
        self.changed.emit()


def _candidates(judgement: Judgement, index: int) -> list[Suggestion]:
    names = list(registry().detectors)
    detector, score = judgement.measurements["detector"], judgement.measurements["score"]
    found = []
    for number in judgement.candidates_in(index):
        row = judgement.rows[number]
        source = f"{names[int(detector[row])].upper()} {score[row]:.3g}"
        kept = bool(judgement.kept[number])
        found.append(Suggestion(face_of(judgement, number), source, number, kept))
    return found
