"""Exporting labels, after saying what the chosen format cannot hold."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QWidget,
)

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.exporting import (
    Export,
    WouldOverwrite,
    dataset_entries,
    prepare_export,
)
from facesieve.datasets.labels.formats.base import Entry
from facesieve.datasets.labels.formats.catalogue import FORMATS
from facesieve.gui.document import Document
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets.text import plain_label

_KEY = "label transfer"


class ExportDialog(QDialog):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export labels")
        self.setMinimumWidth(480)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = document
        self._entries: list[Entry] | None = None
        self.export: Export | None = None
        self.formats = QComboBox()
        for format_ in FORMATS.values():
            if format_.write:
                shape = "a folder" if format_.is_folder else format_.suffixes[0]
                self.formats.addItem(f"{format_.title} ({shape})", format_.name)
        self.formats.setCurrentIndex(max(self.formats.findData(recall("label format", "")), 0))
        self.formats.currentIndexChanged.connect(self._prepare)
        self.outlook = plain_label("Gathering the labels", wrap=True)
        self.outlook.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.outlook.setMinimumHeight(7 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._go = buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._go.setEnabled(False)
        buttons.accepted.connect(self._choose_target)
        buttons.rejected.connect(self.reject)
        layout = QFormLayout(self)
        layout.addRow("Format", self.formats)
        layout.addRow(self.outlook)
        layout.addRow(buttons)
        source = document.labels.source
        gather = lambda: dataset_entries(document.dataset, source.all())  # noqa: E731
        document.tasks.run(gather, self._gathered, key=self)
        self.finished.connect(lambda: document.tasks.cancel(self))

    def save(self, target: Path) -> None:
        assert self.export is not None
        remember("label format", self.export.format.name)
        _write(self._document, self.export, target, overwrite=False)
        self.accept()

    def _gathered(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._prepare()

    def _prepare(self) -> None:
        if self._entries is not None:
            self._go.setEnabled(False)
            format_, frames = FORMATS[self.formats.currentData()], len(self._document.dataset)
            work = partial(prepare_export, self._entries, format_, frames=frames)
            self._document.tasks.run(work, self._prepared, key=self)

    def _prepared(self, export: Export) -> None:
        self.export = export
        lines = [f"{export.summary}.", *(export.losses or ["This format holds all of it."])]
        lines += self._document.labels.source.problems[:3]
        self.outlook.setText("\n".join(lines))
        self._go.setEnabled(bool(export.entries))
        self._go.setDefault(True)

    def _choose_target(self) -> None:
        assert self.export is not None
        format_, root = self.export.format, self._document.dataset.root
        dialog = QFileDialog(self, "Export labels", str(root))
        if format_.is_folder:
            dialog.setFileMode(QFileDialog.FileMode.Directory)
        else:
            suffix = format_.suffixes[0]
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setNameFilter(f"{format_.title} (*{suffix})")
            dialog.setDefaultSuffix(suffix)
            dialog.selectFile(f"{root.name}-labels{suffix}")
        dialog.fileSelected.connect(lambda name: self.save(Path(name)))
        dialog.open()


def _write(document: Document, export: Export, target: Path, *, overwrite: bool) -> None:
    reads = document.labels.source.input_files()

    def done(remarks: list[str]) -> None:
        text = " ".join([f"Wrote {export.summary} to {target}.", *export.losses, *remarks])
        document.messages.notice(text, key=_KEY)

    def failed(error: FacesieveError) -> None:
        again = {"Replace anyway": partial(_write, document, export, target, overwrite=True)}
        buttons = again if isinstance(error, WouldOverwrite) else {}
        document.messages.error(f"The labels were not exported. {error}", key=_KEY, buttons=buttons)

    work = partial(export.write, target, is_protected=lambda file: not overwrite and reads(file))
    document.tasks.run(work, done, failed=failed)
