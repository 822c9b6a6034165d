"""What the tabs share: following the analysis only while shown, and going to an example."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.geometry import Box
from facesieve.gui.document import Document

PAUSE_MS = 150


class LiveView(QWidget):
    """`work` gives a function of a judgement to run in a thread, and `present` shows its value.

    That happens when the view is shown or asks for it, and when the judgement changes: at most
    once at a time, and in a drag only when the hand rests.
    """

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._stale, self._working = True, False
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._timer.timeout.connect(self._catch_up)
        document.analysis.changed.connect(self._fall_behind)
        document.theme.changed.connect(self.refresh)

    @property
    def current(self) -> bool:
        return not (self._stale or self._working)

    def work(self) -> Callable[[Judgement], Any]:
        raise NotImplementedError

    def present(self, value: Any) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        """Something else is wanted, so any work under way is dropped."""
        self._drop_work()
        self._catch_up()

    def refresh_at_rest(self) -> None:
        """The same, once no further call has come for a pause."""
        self._drop_work()
        if self.isVisible():
            self._timer.start()

    def showEvent(self, _event: QShowEvent) -> None:
        self._catch_up()

    def _drop_work(self) -> None:
        self._document.tasks.cancel(self)
        self._stale, self._working = True, False

    def _fall_behind(self) -> None:
        self._stale = True
        if self.isVisible() and (self._document.settings.before_drag or not self._timer.isActive()):
            self._timer.start()

    def _catch_up(self) -> None:
        if not (self._stale and self.isVisible()) or self._working:
            return
        if (judgement := self._document.analysis.detached()) is not None:
            self._stale, self._working = False, True
            work = self.work()
            self._document.tasks.run(lambda: work(judgement), self._finish, key=self)

    def _finish(self, value: Any) -> None:
        self._working = False
        self.present(value)
        if self._stale and not self._timer.isActive():
            self._timer.start()


def go_to_detection(document: Document, frame: int, box: Box) -> None:
    """Select the candidate with this box. If none has it any more, just show the place."""
    judgement = document.analysis.judgement
    assert judgement is not None
    for candidate in judgement.candidates_in(frame):
        if judgement.box_of(candidate) == box:
            document.selection.select_candidate(candidate)
            return
    document.frames.go_to(frame)
    document.selection.clear()
    document.selection.reveal(box)
