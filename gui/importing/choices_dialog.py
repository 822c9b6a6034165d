"""What the two dialogs share: work off the GUI thread, a status line, and saving."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QSlider, QWidget

from facesieve.core.errors import FacesieveError
from facesieve.datasets.recordings.choices import Choices, save_choices
from facesieve.datasets.recordings.dataset import Dataset, OpenOptions
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks
from facesieve.gui.widgets.text import plain_label


class ChoicesDialog(QDialog):
    """Once it is accepted, `open_dataset(path, options)` gives the dataset as chosen."""

    def __init__(
        self, path: Path, options: OpenOptions, parent: QWidget | None, *, beside: bool
    ) -> None:
        super().__init__(parent)
        self.path, self.options, self._beside = path, options, beside
        self.tasks = Tasks(Messages(self), self)
        self.finished.connect(self.tasks.close)
        self.status = plain_label(wrap=True)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Frame")
        self.slider.setMaximum(0)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Save | standard.Cancel)
        self.save_button = self.buttons.button(standard.Save)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def show_error(self, error: FacesieveError) -> None:
        self.status.setText(str(error))

    def save(self, chosen: Iterable[tuple[Path, Choices]], dataset: Dataset | None) -> bool:
        try:
            for recording, choices in chosen:
                save_choices(recording, choices, beside=self._beside)
        except FacesieveError as error:
            self.show_error(error)
            return False
        if dataset:
            self.path = dataset.target  # an import file would hide what was just saved
        return True
