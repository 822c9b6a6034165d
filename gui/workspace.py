"""One open dataset: its models, and the views that show them."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QStatusBar, QVBoxLayout, QWidget

from facesieve.core.preset import Preset
from facesieve.datasets.label_formats.base import counted
from facesieve.gui.actions import Menus
from facesieve.gui.browsing.frame_list import FrameList
from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.browsing.route import Route
from facesieve.gui.browsing.transport import Transport
from facesieve.gui.exporting import Exporter
from facesieve.gui.labelling.face_panel import FacePanel
from facesieve.gui.labelling.label_actions import accept_and_go_on, add_label_actions
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.models import Models
from facesieve.gui.opening import Opened, Opener, Visit, note_visit, recent_visits
from facesieve.gui.panels import Panels
from facesieve.gui.panes.scene import Scene
from facesieve.gui.panes.stage import Stage
from facesieve.gui.panes.view_actions import add_view_actions
from facesieve.gui.recording_checks import RecordingChecks
from facesieve.gui.status import Status


class Workspace(QWidget):
    """The frame comes first. The rest is built after it was painted, and is then `complete`."""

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
        self.request, self._opener = opened.request, opener
        left_at = dict(recent_visits()).get(str(opened.dataset.path))
        index = (left_at and opened.dataset.index_of(left_at)) or 0
        self.models = models = Models.build(opened.labels, index, preset, messages, menus, self)
        self.scene = Scene(models)
        self.stage = Stage(self.scene)
        self.states = FrameStates(models)
        self.route = Route(models, self.states)
        self.frame_list = FrameList(models, self.states, self.route, self.stage)
        accept = partial(accept_and_go_on, self.scene, self.route)
        self.face_panel = FacePanel(self.scene, accept, self.stage)
        self.transport = Transport(models, self.states, self.route, self.stage)
        self.status = Status(self.scene, status_bar)
        self.exporter = Exporter(models)
        left, middle = (
            _column(self.frame_list, self.face_panel),
            _column(self.stage, self.transport),
        )
        self.panels = Panels(models, left, middle)
        _fill(self, self.panels)
        self.setFocusProxy(self.stage)

        self._later = [self._add_actions, models.start, self._add_workbench, self._add_review]
        self._builder = QTimer(self, singleShot=True, interval=0)
        self._builder.timeout.connect(self._build_on)
        self.stage.painted.connect(self._builder.start, Qt.ConnectionType.SingleShotConnection)
        self._note_visit()

    @property
    def complete(self) -> bool:
        return not self._later

    def may_close(self) -> bool:
        """Asks only if something would be lost."""
        self.face_panel.save_note()
        labels = self.models.labels
        if labels.source.unsaved:
            labels.retry()
        if unsaved := labels.source.unsaved:
            loss = f"Your edits in {counted(len(unsaved), 'frame')} could not be saved."
        elif self.exporter.is_waiting:
            loss = "The export is still waiting for the analysis, and has not been written."
        else:
            return True
        button = QMessageBox.StandardButton
        choices = button.Discard | button.Cancel
        return QMessageBox.warning(self, "Close", loss, choices, button.Cancel) == button.Discard

    def shut_down(self) -> None:
        self._builder.stop()
        self._note_visit()
        self.panels.remember()
        self.status.close()
        self.models.close()

    def _build_on(self) -> None:
        """One part at a time, with keys and painting in between."""
        part = self._later.pop(0)
        if self._later:
            self._builder.start()
        part()

    def _add_actions(self) -> None:
        add_view_actions(self.scene, self.stage)
        add_label_actions(self.scene, self.route, self.face_panel.flag, self.stage)
        RecordingChecks(self.models, self.request, self._opener)

    def _add_workbench(self) -> None:
        try:
            from facesieve.gui.workbench.bench import install
        except ImportError:
            return
        self.panels.set_controls(install(self.models))

    def _add_review(self) -> None:
        try:
            from facesieve.gui.review import install
        except ImportError:
            return
        install(self.models)
        self.panels.restore_tab()

    def _note_visit(self) -> None:
        dataset = self.models.dataset
        note_visit(Visit(str(dataset.path), dataset.ids[self.models.frames.index]))


def _column(growing: QWidget, fixed: QWidget) -> QWidget:
    column = QWidget()
    _fill(column, growing).addWidget(fixed)
    return column


def _fill(holder: QWidget, content: QWidget) -> QVBoxLayout:
    layout = QVBoxLayout(holder, spacing=0)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(content, 1)
    return layout
