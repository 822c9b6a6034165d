"""The one object that each view receives."""

from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from facesieve.core.pipeline.preset import Preset
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.models.analysis import Analysis
from facesieve.gui.models.frames import Frames
from facesieve.gui.models.history import History
from facesieve.gui.models.labels import Labels
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.overlays import Overlays
from facesieve.gui.models.selection import Selection
from facesieve.gui.models.settings import Settings
from facesieve.gui.models.tasks import Tasks
from facesieve.gui.widgets.actions import Actions, Menus
from facesieve.gui.widgets.tabs import Tabs
from facesieve.gui.widgets.theme import Theme


@dataclass(frozen=True, eq=False)
class Document:
    """Made when a dataset opens. It is deleted with its views and actions when that closes."""

    dataset: Dataset
    frames: Frames
    labels: Labels
    settings: Settings
    history: History
    analysis: Analysis
    selection: Selection
    overlays: Overlays
    tasks: Tasks
    messages: Messages
    theme: Theme
    actions: Actions
    tabs: Tabs
    window: QWidget  # the parent for dialogs; it is deleted when the dataset closes

    @classmethod
    def build(
        cls,
        source: DatasetLabels,
        index: int,
        preset: Preset | None,
        messages: Messages,
        menus: Menus,
        window: QWidget,
    ) -> "Document":
        """Loads the frame `index`. Nothing else is read or analysed before `start`."""
        dataset, history, actions = source.dataset, History(window), Actions(menus, window)
        tasks = Tasks(messages, window)
        frames = Frames(dataset, tasks, index, window)
        labels = Labels(source, frames, history, tasks, messages, window)
        settings = Settings(preset, history, messages, window)
        analysis = Analysis(dataset, frames, labels, settings, tasks, messages, window)
        selection, overlays = Selection(frames, labels, analysis, window), Overlays(frames, window)
        return cls(
            dataset, frames, labels, settings, history, analysis, selection, overlays,
            tasks, messages, Theme(window), actions, Tabs(actions), window,
        )  # fmt: skip

    def start(self) -> None:
        self.analysis.start()
        self.labels.start()

    def close(self) -> None:
        self.actions.remove_all()
        for model in (self.tasks, self.frames, self.labels, self.settings, self.analysis):
            model.close()
