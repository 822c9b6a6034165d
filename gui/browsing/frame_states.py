"""Each frame's marks and counts, as arrays: checked, flagged, missed faces and so on."""

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.evaluation.scoring import Outcome
from facesieve.gui.document import Document

GATHER_MS = 60


class FrameStates(QObject):
    """Masks and counts with one entry a frame. They follow the models after a moment, so that
    counting a large dataset never holds up an edit or a drag.
    """

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._gathering = QTimer(self, singleShot=True, interval=GATHER_MS)
        self._gathering.timeout.connect(self.count)
        self.worth_labelling = np.zeros(len(document.dataset), bool)
        document.labels.changed.connect(self._count_soon)
        document.analysis.changed.connect(self._count_soon)
        document.frames.loaded.connect(self._follow_failure)
        self.count()

    def count(self) -> None:
        self._gathering.stop()
        document, labels = self._document, self._document.labels.table
        judgement, nowhere = document.analysis.judgement, self._tally([])
        self.checked = labels.checked
        self.faces = self._tally(labels.frame[~labels.ignore])
        self.flagged = self._tally(list(document.labels.flagged)) > 0
        self.missed = self.false_positives = self.unscored = nowhere
        self.analysed = nowhere > 0
        self.errors = dict(document.frames.unreadable)
        if judgement is not None:
            outcome = judgement.outcome
            self.missed = self._tally(judgement.labels.frame[judgement.matching.missed])
            self.false_positives = self._tally(judgement.frame[outcome == Outcome.FALSE_POSITIVE])
            self.unscored = self._tally(judgement.frame[outcome == Outcome.UNSCORED])
            self.analysed = judgement.analysed
            self.errors |= judgement.measurements.errors
        self.unreadable = self._tally(list(self.errors)) > 0
        self.changed.emit()

    def choose_worth_labelling(self, count: int) -> None:
        """The choice then stays as it is, while its frames are labelled and checked."""
        from facesieve.analysis.worth_labelling import worth_labelling

        def take(frames: np.ndarray) -> None:
            self.worth_labelling = self._tally(frames) > 0
            self.changed.emit()
            if len(frames) and not self.worth_labelling[document.frames.index]:
                document.frames.go_to(frames[0])

        document = self._document
        if (judgement := document.analysis.detached()) is not None:
            document.tasks.run(lambda: worth_labelling(judgement, count), take, key=self)
        if not (self.analysed | self.unreadable).all():
            document.messages.notice(
                f"The frames were chosen from the {self.analysed.sum():,} that are analysed so "
                "far. Choose the filter again once the analysis has finished.",
                key="worth labelling",
            )
        else:
            document.messages.withdraw("worth labelling")

    def describe(self, index: int) -> str:
        counts = {
            "labelled": self.faces,
            "missed": self.missed,
            "false positive": self.false_positives,
            "detected": self.unscored,
        }
        words = [f"{values[index]} {name}" for name, values in counts.items() if values[index]]
        state = "checked" if self.checked[index] else "not checked"
        pending = "" if self.analysed[index] or self.unreadable[index] else "not analysed yet"
        lines = (
            self._document.dataset.ids[index],
            ", ".join(
                filter(None, (state, "flagged" * bool(self.flagged[index]), *words, pending))
            ),
            self._document.labels.get(index).note,
            self.errors.get(index),
        )
        return "\n".join(filter(None, lines))

    def _tally(self, frames: np.ndarray | list[int]) -> np.ndarray:
        return np.bincount(np.asarray(frames, np.intp), minlength=len(self._document.dataset))

    def _count_soon(self) -> None:
        if self._document.settings.before_drag is not None or not self._gathering.isActive():
            self._gathering.start()

    def _follow_failure(self) -> None:
        frames = self._document.frames
        if bool(frames.error) != (frames.index in self.errors):
            self._count_soon()
