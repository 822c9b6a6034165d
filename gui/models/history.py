"""One order of undo for labels and settings, so that Undo always takes back the last thing done."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal


class Step(NamedTuple):
    title: str  # completes "Undo ..."
    undo: Callable[[], object]
    redo: Callable[[], object]


class History(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.done: list[Step] = []
        self.undone: list[Step] = []

    def record(self, step: Step) -> None:
        """The step has already been made."""
        self.done.append(step)
        self.undone.clear()
        self.changed.emit()

    def undo(self) -> None:
        if self.done:
            self.done[-1].undo()
            self.undone.append(self.done.pop())
            self.changed.emit()

    def redo(self) -> None:
        if self.undone:
            self.undone[-1].redo()
            self.done.append(self.undone.pop())
            self.changed.emit()
