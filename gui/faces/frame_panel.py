"""Checking, flagging and annotating the visible frame, and the button that accepts it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QPushButton, QSizePolicy, QWidget

from facesieve.gui.panes.scene import Scene
from facesieve.gui.widgets.basic import column, command_box, row

SAVE_NOTE_AFTER_MS = 700


class FramePanel(QWidget):
    def __init__(self, scene: Scene, accept: Callable[[], None], keys_to: QWidget) -> None:
        super().__init__()
        self._scene, self._document, editor = scene, scene.document, scene.editor
        self._noted_frame = self._document.frames.index
        tip = "All faces of this frame are labelled, so it is scored (C)"
        self.checked = command_box("Checked", tip, editor.toggle_checked, self._refresh)
        tip = "To come back to (M)"
        self.flagged = command_box("Flagged", tip, editor.toggle_flagged, self._refresh)
        self.note = QLineEdit(placeholderText="Note on this frame")
        self.note.editingFinished.connect(self.save_note)
        self._typing = QTimer(self, singleShot=True, interval=SAVE_NOTE_AFTER_MS)
        self._typing.timeout.connect(self.save_note)
        self.note.textEdited.connect(lambda: self._typing.start())
        self.note.returnPressed.connect(keys_to.setFocus)
        self.accept = QPushButton()
        self.accept.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.accept.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.accept.setFixedHeight(2 * self.fontMetrics().height())
        self.accept.setStatusTip("Accept the suggestions, mark the frame checked, move on (Space)")
        self.accept.clicked.connect(accept)
        self.setLayout(column(row(self.checked, self.flagged), self.note, self.accept, margin=6))
        editor.changed.connect(self._refresh)
        self._document.frames.moved.connect(self.save_note)
        self._refresh()

    def flag(self) -> None:
        """Toggle the flag. The note is offered but not needed: Enter or Esc goes back."""
        self._scene.editor.toggle_flagged()
        if self._document.labels.current.flagged and self.note.isVisible():
            self.note.setFocus()

    def save_note(self) -> None:
        """To the frame that it was typed for, which may no longer be the visible one."""
        if self.note.isModified():
            self.note.setModified(False)
            labels, index = self._document.labels, self._noted_frame
            labels.edit({index: replace(labels.get(index), note=self.note.text())}, "the note")

    def _refresh(self) -> None:
        labels, offered = self._document.labels.current, len(self._scene.suggestions.offered)
        self.checked.setChecked(labels.checked)
        self.flagged.setChecked(labels.flagged)
        if not self.note.isModified():
            self._noted_frame = self._document.frames.index
            if self.note.text() != labels.note:
                self.note.setText(labels.note)
                self.note.setCursorPosition(0)
        first = (
            f"Accept {offered} and go" if offered else "Go" if labels.checked else "Check and go"
        )
        self.accept.setText(f"{first} on  (Space)")
