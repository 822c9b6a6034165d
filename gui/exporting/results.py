"""Exports labels, candidates, verdicts, metrics and settings to HDF5."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from facesieve.core.errors import FacesieveError
from facesieve.gui.document import Document
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.saving import ask_save_path
from facesieve.gui.widgets.text import counted

_KEY = "export"


class Exporter(QObject):
    """An export waits for the analysis, unless the user wants what there is."""

    def __init__(self, document: Document, host: Host) -> None:
        super().__init__(document)
        self._document, self._host = document, host
        self._waiting: tuple[Path, bool] | None = None
        self._writing: list[Path] = []
        add = partial(host.actions.add, "File/export")
        hint = "Labels, candidates, verdicts, metrics and settings"
        add("Export HDF5…", partial(self._ask, pixels=False), keys="Ctrl+E", hint=hint)
        hint = "It holds the pictures too, and opens as a dataset"
        add("Export HDF5 with the frames…", partial(self._ask, pixels=True), hint=hint)
        document.analysis.changed.connect(self._write_if_ready)

    @property
    def is_busy(self) -> bool:
        return self._waiting is not None or bool(self._writing)

    def _ask(self, *, pixels: bool) -> None:
        name = f"{self._document.dataset.path.stem}.h5"
        if not (path := ask_save_path(self._host.window, "Export", name, "HDF5 (*.h5 *.hdf5)")):
            return
        self._waiting = path, pixels
        self._write_if_ready()
        if self._waiting:
            self._document.messages.notice(
                f"{path.name} will be written when every frame has been analysed.",
                key=_KEY,
                buttons={"Export what there is": self._write, "Cancel": self._cancel},
            )

    def _cancel(self) -> None:
        self._waiting = None

    def _write_if_ready(self) -> None:
        judgement = self._document.analysis.judgement
        if self._waiting and judgement is not None and self._document.settings.before_drag is None:
            finished = judgement.analysed.sum() + len(judgement.measurements.errors)
            if finished >= len(self._document.dataset):
                self._write()

    def _write(self) -> None:
        document, judgement = self._document, self._document.analysis.detached()
        if judgement is None or self._waiting is None:
            return  # the first results will call again
        (path, pixels), self._waiting = self._waiting, None
        dataset, labels = document.dataset, document.labels.source

        def write() -> None:
            from facesieve.analysis.result import Result

            try:
                if labels.reads(path):
                    raise FacesieveError(f"{path} is read by this dataset. Choose another name.")
                labels.require_readable()
                Result(dataset, labels, judgement).export(path, pixels=pixels)
            finally:
                self._writing.remove(path)

        def done(_nothing: None) -> None:
            document.messages.withdraw(_KEY)
            if left := len(dataset) - int(judgement.analysed.sum()):
                lacking = f"{counted(left, 'frame')} could not be, or had not been, analysed"
                document.messages.notice(
                    f"Exported {path}. Its status column shows that {lacking}."
                )
            else:
                document.messages.say(f"Exported {path}")

        def failed(error: FacesieveError) -> None:
            document.messages.error(f"Nothing was exported. {error}", key=_KEY)

        document.messages.notice(f"Writing {path.name} …", key=_KEY)
        self._writing.append(path)
        document.tasks.run(write, done, failed=failed)
