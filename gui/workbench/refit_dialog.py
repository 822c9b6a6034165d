"""Refits the `learned` filter on the checked frames, and shows what that would change."""

import threading
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from facesieve.analysis.refit import Refit, refit
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import Judgement
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.models.tasks import Tasks
from facesieve.gui.widgets.text import counted, plain_label


class RefitDialog(QDialog):
    """Starts at once, and stops when closed. `judgement` must be one that no other thread uses.

    `saved` gives the `Path` of the new model, for the preset's `learned` file.
    """

    saved = Signal(object)

    def __init__(
        self, dataset: Dataset, judgement: Judgement, tasks: Tasks, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Refit the learned filter")
        self.setMinimumWidth(440)
        self._name, self._tasks = dataset.path.stem, tasks
        self._refit: Refit | None = None
        self._stop = threading.Event()
        self.destroyed.connect(self._stop.set)

        self.message = plain_label("Learning from the candidates in checked frames…", wrap=True)
        self.bar = QProgressBar(maximum=0, textVisible=False)
        self.table = QGridLayout()
        self.table.setHorizontalSpacing(24)
        self.method = plain_label(faint=True, wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Save and use", QDialogButtonBox.ButtonRole.AcceptRole)
        self.use.setEnabled(False)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        layout.addWidget(self.message)
        layout.addWidget(self.bar)
        layout.addLayout(self.table)
        layout.addWidget(self.method)
        layout.addStretch()
        layout.addWidget(buttons)

        def progress(done: int, total: int) -> None:
            tasks.post(partial(self._advance, done, total))

        work = partial(refit, dataset, judgement, progress=progress, cancelled=self._stop.is_set)
        tasks.run(work, self._show, failed=self._fail, key=self._stop)

    def done(self, result: int) -> None:
        self._stop.set()
        self._tasks.cancel(self._stop)
        super().done(result)

    def _advance(self, done: int, total: int) -> None:
        if not self._stop.is_set():
            self.bar.setMaximum(total)
            self.bar.setValue(done)

    def _fail(self, error: FacesieveError) -> None:
        self.bar.hide()
        self.message.setText(str(error))

    def _show(self, result: Refit) -> None:
        self._refit, before, after = result, result.before, result.after
        rows = [
            ("", "Model in use", "Refitted"),
            (f"Faces found, of {before.faces:,}", f"{before.hits:,}", f"{after.hits:,}"),
            ("False positives", f"{before.false_positives:,}", f"{after.false_positives:,}"),
        ]
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
                label = plain_label(text)
                self.table.addWidget(label, row, column, side)
                label.show()  # at once, or `adjustSize` leaves it no room
        self.message.setText(_verdict(result))
        parts = "groups of recordings" if result.by_recording else "runs of frames"
        self.method.setText(
            f"{counted(before.checked, 'checked frame')}, split into {result.folds} {parts}. Each "
            "is judged by a refit on the others, with your detectors, filters and limits. The "
            "model that is saved learns from them all."
        )
        self.bar.hide()
        self.use.setEnabled(True)
        self.adjustSize()

    def _save(self) -> None:
        assert self._refit is not None
        try:
            path = self._refit.save(self._name)
        except FacesieveError as error:
            self._fail(error)
        else:
            self.saved.emit(path)
            self.accept()


def _verdict(result: Refit) -> str:
    before, after = result.before, result.after
    gains = after.hits - before.hits, before.false_positives - after.false_positives
    if not any(gains):
        return "The refit makes no difference on these frames."
    if min(gains) >= 0:
        return "The refit does better on frames that it has not seen."
    if max(gains) <= 0:
        return "The refit does worse on frames that it has not seen. Keep the model in use."
    return "The refit trades faces against false positives."
