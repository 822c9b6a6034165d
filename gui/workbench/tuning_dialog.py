"""Tunes the thresholds, and shows what that would change before anything does."""

import threading
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QHeaderView,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.bounds import bounds
from facesieve.core.tuning.summary import tuning_table, verdict_line
from facesieve.core.tuning.tune import DEFAULT_LOSS, LARGEST_LOSS, Tuning, tune
from facesieve.gui.document import Document
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets.basic import STRETCH, chip, colour_of, column, heading, row
from facesieve.gui.widgets.text import plain_label
from facesieve.gui.workbench.pin import Pin
from facesieve.gui.workbench.tables import FigureTable

LOCK = 3  # the column


class TuningDialog(QDialog):
    """It starts at once, and again whenever the loss or a lock changes."""

    def __init__(self, document: Document, pin: Pin, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Auto-tune")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document, self._pin = document, pin
        self._start, self._dropped = document.settings.preset, threading.Event()
        self.tuning: Tuning | None = None
        self.loss = QDoubleSpinBox(
            decimals=1, singleStep=0.5, maximum=LARGEST_LOSS, suffix=" points"
        )
        self.loss.setKeyboardTracking(False)
        self.loss.setValue(recall("tuning loss", DEFAULT_LOSS))
        self.bounds = QTreeWidget()
        self.bounds.setRootIsDecorated(False)
        self.bounds.setHeaderLabels(["Setting", "Now", "Tuned", "Lock"])
        self.bounds.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.bounds.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.bounds.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.bounds.header().setStretchLastSection(False)
        self.bounds.setStyleSheet("::indicator:unchecked { border: 1px solid gray }")
        self.items = {}
        for bound in bounds(self._start):
            item = self.items[bound] = QTreeWidgetItem(
                self.bounds, [bound.title, bound.text(self._start)]
            )
            item.setIcon(0, chip(colour_of(bound.quantity.part)))
            locked = bound.name in recall("tuning locks", [""])
            item.setCheckState(LOCK, Qt.CheckState.Checked if locked else Qt.CheckState.Unchecked)
        self.verdict, self._bar = heading(), QProgressBar(textVisible=False)
        self._bar.setMaximumHeight(6)
        self.figures = FigureTable()
        self.figures.setFixedHeight(5 * self.figures.verticalHeader().defaultSectionSize() + 10)
        self.note, self.warnings = plain_label(faint=True, wrap=True), plain_label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Use these limits", QDialogButtonBox.ButtonRole.AcceptRole)
        self.use.setAutoDefault(False)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)
        goal = plain_label("The fewest false positives, for a loss in detection rate of at most")
        parts = (
            self.bounds,
            self._bar,
            self.verdict,
            self.figures,
            self.note,
            self.warnings,
            buttons,
        )
        self.setLayout(
            column(row(goal, self.loss, STRETCH, spacing=8), *parts, spacing=8, margin=12)
        )
        self.resize(600, 620)
        self.loss.valueChanged.connect(self._tune)
        self.bounds.itemChanged.connect(lambda _, place: self._tune() if place == LOCK else None)
        self._tune()

    def done(self, result: int) -> None:
        self._dropped.set()
        self._document.tasks.cancel(self)
        super().done(result)

    def _tune(self) -> None:
        self._dropped.set()
        self._dropped = dropped = threading.Event()
        tasks, judgement = self._document.tasks, self._document.analysis.detached()
        locked = [k.name for k, item in self.items.items() if item.checkState(LOCK).value]
        remember("tuning loss", self.loss.value())
        remember("tuning locks", locked)
        self.tuning = None
        self.use.setEnabled(False)
        self.verdict.setText("Tuning…")
        self._bar.show()
        if judgement is None:
            self._fail(FacesieveError("Nothing has been analysed yet."))
            return

        def show_progress(done: int, total: int) -> None:
            if not dropped.is_set():
                self._bar.setValue(100 * (done + 1) // (total + 1))

        def on_progress(done: int, total: int) -> None:
            if dropped.is_set():
                raise FacesieveError("Tuning was stopped.")
            tasks.post(partial(show_progress, done, total))

        recordings, loss = self._document.dataset.recording_index, self.loss.value()
        waiting = int((judgement.labels.checked & ~judgement.analysed).sum())
        work = partial(
            tune, judgement, recordings, loss=loss, locked=locked, on_progress=on_progress
        )
        tasks.run(work, partial(self._present, waiting), failed=self._fail, key=self)

    def _present(self, waiting: int, tuning: Tuning) -> None:
        self.tuning, table = tuning, tuning_table(tuning)
        for bound, item in self.items.items():
            item.setText(2, bound.text(tuning.preset) if bound in tuning.changed else "")
            item.setFont(2, self.verdict.font())
        self._bar.hide()
        self.verdict.setText(verdict_line(tuning))
        self.figures.show_table(table)
        self.note.setText(table.note)
        left_out = [f"{waiting:,} checked frames are not analysed, and were left out."] * bool(
            waiting
        )
        self.warnings.setText("\n".join([*left_out, *tuning.warnings]))
        self.use.setEnabled(bool(tuning.changed))

    def _fail(self, error: FacesieveError) -> None:
        self._bar.hide()
        self.verdict.setText(str(error))

    def _use(self) -> None:
        if self.tuning:
            if self._pin.preset is None:
                self._pin.set(self.tuning.start)
            self._document.settings.set(self.tuning.preset, "tuning")
            self.accept()
