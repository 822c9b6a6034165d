"""What the visible frame's labels could be. Nothing here is a label until the user accepts it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from facesieve.core.agreement import same_head
from facesieve.core.candidate_faces import face_of
from facesieve.core.geometry import Box, Point
from facesieve.core.judge import Judgement
from facesieve.core.labels import Face
from facesieve.core.proposal import propose_face
from facesieve.core.registry import registry
from facesieve.gui.labelling.carrying import Carried
from facesieve.gui.models.history import Step
from facesieve.gui.models.models import Models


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

    def __init__(self, models: Models) -> None:
        super().__init__(models.window)
        self._models = models
        self.carried = Carried(models)
        self.candidates: list[Suggestion] = []
        self.offered: list[Suggestion] = []
        self._proposals: list[Suggestion] = []
        self._picked: Suggestion | None = None  # selected, but not a candidate
        self._painted: set[Face] | None = None  # None until the frame itself has been painted
        models.frames.moved.connect(self._forget)
        models.selection.changed.connect(self._follow_selection)
        for signal in (
            models.frames.loaded,
            models.labels.changed,
            models.analysis.changed,
            self.carried.changed,
        ):
            signal.connect(self._update)

    @property
    def selected(self) -> Suggestion | None:
        if self._picked in self.offered:
            return self._picked
        number = self._models.selection.candidate
        return next((each for each in self.candidates if each.candidate == number), None)

    def select(self, suggestion: Suggestion | None) -> None:
        if suggestion and suggestion.candidate is not None:
            self._models.selection.select_candidate(suggestion.candidate, reveal=False)
        else:
            self._models.selection.clear()
            self._picked = suggestion
            self.changed.emit()

    def is_on_a_label(self, suggestion: Suggestion) -> bool:
        faces = self._models.labels.current.faces
        return any(same_head(suggestion.face.box, face.box) for face in faces)

    def is_dismissed(self, suggestion: Suggestion) -> bool:
        boxes = self._models.labels.dismissed.get(self._models.frames.index, ())
        return suggestion not in self._proposals and any(
            same_head(suggestion.face.box, box) for box in boxes
        )

    def dismiss(self, suggestion: Suggestion) -> None:
        if suggestion in self._proposals:
            self._proposals.remove(suggestion)
            self._update()
            return
        mark = partial(self._set_dismissed, self._models.frames.index, suggestion.face.box)
        mark(True)
        undo, redo = partial(mark, False), partial(mark, True)
        self._models.history.record(Step("dismissing a suggestion", undo, redo))

    def propose(self, point: Point) -> None:
        """Have a worker look hard for a face there."""
        models = self._models
        future = models.analysis.ask(
            models.frames.index, propose_face, point, models.settings.preset
        )
        models.tasks.watch(future, self._take_proposal, key=self)

    @property
    def are_pending(self) -> bool:
        return self.carried.is_pending or self._models.tasks.is_running(self)

    def stop_proposing(self) -> None:
        self._models.tasks.cancel(self)

    def note_painted(self, faces: Iterable[Face]) -> None:
        if self._models.frames.frame is not None:
            self._painted = (self._painted or set()).union(faces)

    def were_painted(self, suggestions: Sequence[Suggestion]) -> bool:
        """Whether the user has had the chance to see the frame, and each of these in it."""
        faces = {each.face for each in suggestions}
        return self._painted is not None and faces <= self._painted

    def _set_dismissed(self, index: int, box: Box, dismissed: bool) -> None:
        boxes = self._models.labels.dismissed.setdefault(index, [])
        boxes.append(box) if dismissed else boxes.remove(box)
        self._models.frames.go_to(index)
        self._models.selection.clear()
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
        models = self._models
        if models.frames.loading:
            return
        judgement, labels = models.analysis.judgement, models.labels.current
        self.candidates = [] if judgement is None else _candidates(judgement, models.frames.index)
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
