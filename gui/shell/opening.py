"""Opens a dataset with its labels, off the GUI thread, and keeps the list of recent ones."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.preset_file import load_preset
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset, OpenOptions, Unrecognised, open_dataset
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks

MOST_RECENT = 10
_FILES = "path", "labels", "store", "preset"


@dataclass(frozen=True)
class Request:
    """What to open, as on the command line. A `preset` serves this dataset alone, as the demo's
    does, and is not kept for the next.
    """

    path: Path
    options: OpenOptions = field(default_factory=OpenOptions)
    labels: Path | Literal["none"] | None = None
    store: Path | None = None
    preset: Path | None = None


class Opened(NamedTuple):
    request: Request
    dataset: Dataset
    labels: DatasetLabels
    preset: Preset | None
    first_frame: int


class Visit(NamedTuple):
    path: str
    frame_id: str  # the one that was on screen


class Opener(QObject):
    """If opening fails, the dataset that is open stays open."""

    starting = Signal()
    opened = Signal(object)
    busy_changed = Signal()

    def __init__(self, messages: Messages, window: QWidget) -> None:
        super().__init__(window)
        self._messages, self._window = messages, window
        self._tasks = Tasks(messages, self)
        self.store: Path | None = None  # --store holds for every dataset that this window opens

    @property
    def busy(self) -> bool:
        return self._tasks.busy

    def open_path(self, path: str | Path) -> None:
        self.open(Request(Path(path), store=self.store))

    def open(self, request: Request) -> None:
        self.store = request.store
        self.starting.emit()
        self._messages.say(f"Opening {request.path} …")
        failed = partial(self._explain, request)
        self._tasks.run(partial(_load, request), self._hand_over, failed=failed, key=self)
        self.busy_changed.emit()

    def open_demo(self) -> None:
        from facesieve.analysis.demo import PRESET_NAME, demo_folder

        def open_folder(folder: Path) -> None:
            self.open(Request(folder, store=self.store, preset=folder / PRESET_NAME))

        self._messages.say("Generating the demo …")
        self._tasks.run(demo_folder, open_folder, key=self)

    def describe(self, request: Request, **details: Any) -> None:
        """Ask what the files do not say, and then open them. `details` go to the dialog."""
        from facesieve.gui.importing.import_dialog import ImportDialog

        beside = request.store is None
        dialog = ImportDialog(request.path, request.options, self._window, beside=beside, **details)
        self.open_after(dialog, request)

    def open_after(self, dialog: Any, request: Request) -> None:
        """Show a dialog that changes how recordings are read, and reopen if it is accepted."""
        dialog.accepted.connect(
            lambda: self.open(replace(request, path=dialog.path, options=dialog.options))
        )
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def close(self) -> None:
        self._tasks.close()

    def _hand_over(self, opened: Opened) -> None:
        self._messages.say("")
        self.opened.emit(opened)
        self.busy_changed.emit()

    def _explain(self, request: Request, error: FacesieveError) -> None:
        can_help = isinstance(error, Unrecognised) and request.path.is_dir()
        buttons = {"Describe the files…": partial(self.describe, request)} if can_help else {}
        self._messages.say("")
        self._messages.error(str(error), key="open", buttons=buttons)
        self.busy_changed.emit()


def _load(request: Request) -> Opened:
    dataset = open_dataset(request.path, request.options)
    labels = DatasetLabels(dataset, replacement=request.labels, store_folder=request.store)
    left_at = dict(recent_visits()).get(str(dataset.path))
    index = (left_at and dataset.index_of(left_at)) or 0
    LabelTable.of(len(dataset), {index: labels.get(index)})  # the first of each is slow
    preset = load_preset(request.preset) if request.preset else None
    return Opened(request, dataset, labels, preset, index)


def recent_visits() -> list[Visit]:
    """The newest first."""
    visits: dict[str, object] = recall("recent", {})
    return [Visit(path, str(frame_id)) for path, frame_id in visits.items()]


def note_visit(visit: Visit) -> None:
    others = [other for other in recent_visits() if other.path != visit.path]
    remember("recent", dict([visit, *others][:MOST_RECENT]))


def forget_visits() -> None:
    remember("recent", {})


def leave_open(request: Request | None) -> None:
    """For the next start that is given no dataset."""
    if request is None:
        remember("left_open", {})
        return
    files = {name: getattr(request, name) for name in _FILES}
    absolute = {n: str(f.absolute()) if isinstance(f, Path) else f for n, f in files.items()}
    remember("left_open", {**absolute, "options": asdict(replace(request.options, choices=None))})


def take_left_open() -> Request | None:
    """It is given once, so that a dataset that brings the window down cannot do so for ever."""
    left: dict[str, Any] = recall("left_open", {})
    leave_open(None)
    try:
        files = {n: left[n] if left[n] in (None, "none") else Path(left[n]) for n in _FILES}
        request = Request(options=OpenOptions(**left["options"]), **files)
    except (KeyError, TypeError):
        return None
    return request if request.path.exists() else None
