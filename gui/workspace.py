"""One open dataset: its models, and the views that show them."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QStatusBar, QWidget

from facesieve.core.preset import Preset
from facesieve.gui.actions import Menus
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.models import Models
from facesieve.gui.opening import Opened, Opener


class Workspace(QWidget):
    def __init__(
        self,
        opened: Opened,
        preset: Preset | None,
        opener: Opener,
        menus: Menus,
        messages: Messages,
        status_bar: QStatusBar,
    ) -> None:
        super().__init__()
        self.request, self.complete = opened.request, False
        self.models = Models.build(opened.labels, 0, preset, messages, menus, self)
        middle = QSplitter(Qt.Orientation.Vertical)
        middle.addWidget(QWidget())
        middle.addWidget(self.models.tabs)
        middle.setSizes([480, 240])
        self._columns = QSplitter()
        self._columns.addWidget(middle)
        QHBoxLayout(self).addWidget(self._columns)
        self._arguments = opener, status_bar
        QTimer.singleShot(0, self, self._finish)

    def may_close(self) -> bool:
        return True

    def shut_down(self) -> None:
        self.models.close()

    def _finish(self) -> None:
        self.models.start()
        try:
            from facesieve.gui.workbench.bench import install

            self._columns.addWidget(install(self.models))
            self._columns.setSizes([1000, 300])
        except ImportError:
            pass
        try:
            from facesieve.gui.review import install

            install(self.models)
        except ImportError:
            pass
        self.complete = True
