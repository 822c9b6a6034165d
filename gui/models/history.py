"""The undo stack, with a signal."""

from PySide6.QtCore import QObject, Signal

from facesieve.core.history import Step, UndoStack

__all__ = ["History", "Step"]


class History(QObject, UndoStack):
    changed = Signal()

    def announce(self) -> None:
        self.changed.emit()
