"""The selected face's eyes in loupes, and the marks of the face and of its frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QPushButton, QSizePolicy, QWidget

from facesieve.gui.labelling.edits import SIDES
from facesieve.gui.panes.eye_loupe import EyeLoupe
from facesieve.gui.panes.scene import Scene
from facesieve.gui.widgets.basic import check_box
from facesieve.gui.widgets.text import plain_label

SAVE_NOTE_AFTER_MS = 700


class FacePanel(QWidget):
    def __init__(self, scene: Scene, accept: Callable[[], None], keys_to: QWidget) -> None:
        super().__init__()
        self._scene, self._document, editor = scene, scene.document, scene.editor
        self._keys_to = keys_to
        self._noted_frame = self._document.frames.index
        self.title = plain_label(faint=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.loupes = {side: EyeLoupe(scene, side) for side in SIDES}
        hint = "The subject's {}. Untick it if it is hidden (H)"
        self.eyes = {
            side: self._box(name.capitalize(), hint.format(name), partial(editor.toggle_eye, side))
            for side, name in zip(SIDES, ("right eye", "left eye"), strict=True)
        }
        self.ignored = self._box(
            "Ignore this head", "Neither a face nor a false positive (I)", editor.toggle_ignored
        )
        self.checked = self._box(
            "Checked", "All faces of this frame are labelled, so it is scored (C)",
            editor.toggle_checked,
        )  # fmt: skip
        self.flagged = self._box("Flagged", "To come back to (M)", editor.toggle_flagged)
        self.note = QLineEdit(placeholderText="Note on this frame")
        self.note.editingFinished.connect(self.save_note)
        self._typing = QTimer(self, singleShot=True, interval=SAVE_NOTE_AFTER_MS)
        self._typing.timeout.connect(self.save_note)
        self.note.textEdited.connect(lambda: self._typing.start())
        self.note.returnPressed.connect(self._keys_to.setFocus)
        self.accept = QPushButton()
        self.accept.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.accept.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.accept.setStatusTip("Accept the suggestions, mark the frame checked, move on (Space)")
        self.accept.clicked.connect(accept)

        grid = QGridLayout(self)
        grid.setSpacing(4)
        grid.setContentsMargins(6, 6, 4, 6)
        rows: list[list[QWidget]] = [
            [self.title],
            [*self.loupes.values()],
            [*self.eyes.values()],
            [self.ignored],
            [self.checked, self.flagged],
            [self.note],
            [self.accept],
        ]
        for row, widgets in enumerate(rows):
            for column, widget in enumerate(widgets):
                grid.addWidget(widget, row, column, 1, 3 - len(widgets))
                grid.setColumnStretch(column, 1)
        editor.changed.connect(self._refresh)
        self._document.frames.moved.connect(self.save_note)
        self._refresh()

    def flag(self) -> None:
        """Toggle the flag. The note is offered but not needed: Enter or Esc goes back."""
        self._scene.editor.toggle_flagged()
        if self._document.labels.current.flagged:
            self.note.setFocus()

    def save_note(self) -> None:
        """To the frame that it was typed for, which may no longer be the visible one."""
        if self.note.isModified():
            self.note.setModified(False)
            labels, index = self._document.labels, self._noted_frame
            labels.edit({index: replace(labels.get(index), note=self.note.text())}, "the note")

    def _box(self, title: str, hint: str, toggle: Callable[[], None]) -> QCheckBox:
        box = check_box(title, hint)
        box.clicked.connect(lambda: toggle())
        box.clicked.connect(self._refresh)  # which takes the tick back if the edit was refused
        return box

    def _refresh(self) -> None:
        editor, labels = self._scene.editor, self._document.labels.current
        face, offered = editor.face, len(self._scene.suggestions.offered)
        if label := editor.label:
            self.title.setText(" by ".join(filter(None, (label.origin.title(), label.labeller))))
        else:
            self.title.setText("Not a label yet" if face else "No face selected")
        for side, box in self.eyes.items():
            box.setChecked(bool(face and getattr(face, side)))
        self.ignored.setChecked(bool(face and face.ignore))
        for widget in (*self.eyes.values(), self.ignored, *self.loupes.values()):
            widget.setEnabled(face is not None)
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
