"""The dataset's labels. An edit is on disk before any view hears of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.geometry import Box
from facesieve.core.labels.attributes import Attribute
from facesieve.core.labels.faces import Decision, FrameLabels
from facesieve.datasets.labels.backups import Backup
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.gui.models.frames import Frames
from facesieve.gui.models.history import History, Step
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks

LOOK_EVERY_MS = 1500  # for other windows' edits
RESCUE = "To rescue them, use File > Export labels, as CSV."


class Labels(QObject):
    """Frames go by their indices. Failures are shown as messages, and never raised.

    `table` and `flagged` cover the whole dataset once `complete`. Read from `source` as you like,
    but change labels only through this model.
    """

    changed = Signal()
    backup_wanted = Signal()
    reverted = Signal(int, object)  # undo or redo changed this frame, which had these labels

    def __init__(
        self,
        source: DatasetLabels,
        frames: Frames,
        history: History,
        tasks: Tasks,
        messages: Messages,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self.source = source
        self._frames, self._history, self._tasks = frames, history, tasks
        self._messages = messages
        self.table = LabelTable.of(len(source.dataset), {})
        self.flagged: set[int] = set()
        self.complete = False
        self.dismissed: dict[int, list[Box]] = {}  # suggestions; checking a frame makes that last
        self._decisions: dict[int, tuple[Decision, ...]] = {}
        self._touched: set[int] = set()
        self._reported: set[str] = set()
        self._watcher = QTimer(self, interval=LOOK_EVERY_MS)
        self._watcher.timeout.connect(self.refresh)

    def start(self) -> None:
        self._tasks.run(partial(_read_everything, self.source), self._adopt)

    def get(self, index: int) -> FrameLabels:
        return self.source.get(index)

    @property
    def current(self) -> FrameLabels:
        return self.get(self._frames.index)

    def edit(self, changes: Mapping[int, FrameLabels], title: str) -> None:
        """One step of undo, whose `title` completes "Undo ..."."""
        if self.source.replacement is not None:
            self._messages.error(
                "These labels were given with --labels, and cannot be edited. Open the dataset "
                "without it, and use File > Import labels to work on them."
            )
            return
        before = {index: self.get(index) for index in changes}
        self._writing(partial(self.source.edit, changes, title))
        if changed := [index for index in changes if self.get(index) != before[index]]:
            self._record(title, changed)
            self._take(changed)

    def edit_later(
        self, make: Callable[[Callable[[int], FrameLabels]], Mapping[int, FrameLabels]], title: str
    ) -> None:
        """Like `edit`, with the changes that `make(get)` returns."""
        self.edit(make(self.get), title)

    def decisions(self, index: int) -> tuple[Decision, ...]:
        return self._decisions.get(index, ())

    def all_decisions(self) -> dict[int, tuple[Decision, ...]]:
        return {index: own for index, own in self._decisions.items() if own}

    def decide(self, decisions: Mapping[int, Sequence[Decision]], title: str | None) -> None:
        """Give these frames these decisions, as a step of undo unless `title` is None."""

        def put(new: Mapping[int, Sequence[Decision]]) -> None:
            self._decisions.update({index: tuple(own) for index, own in new.items()})
            self.changed.emit()

        before = {index: self.decisions(index) for index in decisions}
        put(decisions)
        if title and any(self.decisions(index) != own for index, own in before.items()):
            self._history.record(Step(title, partial(put, before), partial(put, dict(decisions))))

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.source.attributes

    def declare(self, attributes: Sequence[Attribute]) -> None:
        """These become the dataset's declared attributes."""
        self.source.attributes = {attribute.name: attribute for attribute in attributes}
        self.changed.emit()

    def restore(self, index: int, backup: Backup) -> None:
        """Bring this frame's recording back to a backup."""
        before = self.source.all()
        self._writing(partial(self.source.restore, index, backup))
        after = self.source.all()  # a restore that could not be written is a step of undo too
        if changed := sorted(i for i in {*before, *after} if before.get(i) != after.get(i)):
            self._record("restoring a backup", changed)
        self._take(changed)

    def retry(self) -> None:
        self._writing(self.source.retry)
        self.refresh()

    def refresh(self) -> None:
        """Take in what other windows have written."""
        if changed := self.source.refresh():
            self._take(changed)
        self._report_problems()

    def close(self) -> None:
        self._watcher.stop()
        self.source.close()

    def _record(self, title: str, indices: list[int]) -> None:
        undo = partial(self._revert, self.source.undo, indices)
        self._history.record(Step(title, undo, partial(self._revert, self.source.redo, indices)))

    def _revert(self, reverse: Callable[[], list[int]], indices: list[int]) -> None:
        shown = self._frames.index if self._frames.index in indices else indices[0]
        before, changed = self.get(shown), set(indices)
        self._writing(lambda: changed.update(reverse()))
        self._take(changed.union(self.source.unsaved))
        self.reverted.emit(shown, before)

    def _writing(self, write: Callable[[], object]) -> None:
        try:
            write()
        except FacesieveError as error:
            kept = f"Your edits are NOT saved yet, but this window keeps them. {RESCUE} "
            text, retry = f"{kept if self.source.unsaved else ''}{error}", {"Retry": self.retry}
            self._messages.error(text, key="unsaved", buttons=retry if self.source.unsaved else {})
        else:
            self._messages.withdraw("unsaved")

    def _take(self, indices: Collection[int]) -> None:
        labels = {index: self.get(index) for index in indices}
        self._touched.update(labels)
        self.table = self.table.updated(labels)
        self.flagged = (self.flagged - labels.keys()) | _flagged(labels)
        self.changed.emit()

    def _adopt(self, everything: tuple[LabelTable, set[int]]) -> None:
        self.table, self.flagged = everything
        self.complete = True
        self._take(self._touched)  # which were edited while the rest was being read
        self._report_problems()
        self._watcher.start()

    def _report_problems(self) -> None:
        problems = self.source.problems
        if not self._reported.issuperset(problems):
            self._reported.update(problems)
            restore = {"Restore a backup…": self.backup_wanted.emit}
            buttons = restore if self.source.unreadable_stores else {}
            self._messages.error("\n".join(problems), key="labels", buttons=buttons)
            if unsaved := self._messages.standing.get("unsaved"):  # which must stay in front
                self._messages.error(unsaved.text, key=unsaved.key, buttons=unsaved.buttons)
        elif not problems:
            self._reported.clear()
            self._messages.withdraw("labels")


def _read_everything(source: DatasetLabels) -> tuple[LabelTable, set[int]]:
    labels = source.all()
    return LabelTable.of(len(source.dataset), labels), _flagged(labels)


def _flagged(labels: Mapping[int, FrameLabels]) -> set[int]:
    return {index for index, own in labels.items() if own.flagged}
