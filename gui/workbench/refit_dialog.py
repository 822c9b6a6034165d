"""Refits a filter on the checked frames, and shows what that would change."""

import threading
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QWidget

from facesieve.analysis.refit import Refit, keep_model, refit_filter, refit_table, refit_verdict
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.wording import method_text
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.models.tasks import Tasks
from facesieve.gui.widgets.basic import STRETCH, column
from facesieve.gui.widgets.text import plain_label
from facesieve.gui.workbench.tables import FigureTable


class RefitDialog(QDialog):
    """Starts at once, and stops when closed. `judgement` must be one that no other thread uses.

    `saved` gives the `Path` of the new model, for the file of the filter `name`.
    """

    saved = Signal(object)

    def __init__(
        self,
        dataset: Dataset,
        judgement: Judgement,
        name: str,
        tasks: Tasks,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Refit {method_text(name)}")
        self.setMinimumWidth(440)
        self._title, self._tasks = dataset.path.stem, tasks
        self._refit: Refit | None = None
        self._stop = stop = threading.Event()
        self.destroyed.connect(stop.set)

        self.message = plain_label("Learning from the candidates in checked frames…", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.figures = FigureTable()
        self.figures.fix_height(rows=2)
        self.figures.hide()
        self.method, self.warnings = plain_label(faint=True, wrap=True), plain_label(wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Save and use", QDialogButtonBox.ButtonRole.AcceptRole)
        self.use.setEnabled(False)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        parts = self.message, self.bar, self.figures, self.method, self.warnings, STRETCH, buttons
        self.setLayout(column(*parts, spacing=10, margin=12))

        def progress(done: int, total: int) -> None:
            if stop.is_set():
                raise FacesieveError("The refit was stopped.")
            tasks.post(partial(self._advance, 100 * done // total))

        work = partial(refit_filter, dataset, judgement, name, progress)
        tasks.run(work, self._show, failed=self._fail, key=stop)

    def done(self, result: int) -> None:
        self._stop.set()
        self._tasks.cancel(self._stop)
        super().done(result)

    def _advance(self, percent: int) -> None:
        if not self._stop.is_set():
            self.bar.setValue(percent)

    def _fail(self, error: FacesieveError) -> None:
        self.bar.hide()
        self.message.setText(str(error))

    def _show(self, refit: Refit) -> None:
        self._refit, table = refit, refit_table(refit)
        self.message.setText(refit_verdict(refit))
        self.figures.show_table(table)
        self.method.setText(table.note)
        self.warnings.setText("\n".join(refit.warnings))
        self.bar.hide()
        self.figures.show()
        self.use.setEnabled(True)
        self.adjustSize()

    def _save(self) -> None:
        assert self._refit is not None
        try:
            path = keep_model(self._refit, self._title)
        except FacesieveError as error:
            self._fail(error)
        else:
            self.saved.emit(path)
            self.accept()
