"""One open dataset: its models, and the views that show them."""

import importlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMessageBox, QStatusBar, QWidget

from facesieve.core.pipeline.plan import Plan, with_everything
from facesieve.core.pipeline.preset import Preset
from facesieve.core.text import counted
from facesieve.gui.browsing.frame_list import FrameList
from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.browsing.route import Route
from facesieve.gui.browsing.transport import Transport
from facesieve.gui.document import Document
from facesieve.gui.exporting.results import Exporter
from facesieve.gui.faces.face_panel import FacePanel
from facesieve.gui.faces.frame_panel import FramePanel
from facesieve.gui.faces.strip import FaceStrip
from facesieve.gui.models.label_saving import RESCUE
from facesieve.gui.models.messages import Messages
from facesieve.gui.panes.scene import Scene
from facesieve.gui.panes.stage import Stage
from facesieve.gui.panes.view_actions import add_view_actions
from facesieve.gui.shell.hint import Hint
from facesieve.gui.shell.label_actions import accept_and_go_on, add_label_actions
from facesieve.gui.shell.layout_actions import LayoutSwitch, add_layout_actions
from facesieve.gui.shell.layouts import TUNE, Layouts
from facesieve.gui.shell.opening import Opened, Opener, Visit, note_visit
from facesieve.gui.shell.panels import Panels, Views
from facesieve.gui.shell.recording_checks import RecordingChecks
from facesieve.gui.shell.status import Status
from facesieve.gui.widgets.actions import Actions, Menus
from facesieve.gui.widgets.basic import as_widget, column
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.tabs import Tabs

NARROW = 1200  # pixels across the window
LABEL_SUFFIXES = ".csv", ".json", ".xml", ".sqlite"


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
        self.document = document = Document(
            opened.labels, opened.first_frame, preset, messages, self
        )
        actions = Actions(menus, self)
        self.host = host = Host(self, actions, Tabs(actions))
        document.settings.is_kept = opened.preset is None
        self.scene = Scene(document)
        self.layouts = Layouts(self, narrow=menus.bar.window().width() < NARROW)
        self.switch = LayoutSwitch(self.layouts, document.people)
        self.hint = Hint(self.scene, self.layouts)
        self.stage = Stage(self.scene)
        self.states = FrameStates(document)
        self.route = Route(document, self.states)
        self.frame_list = FrameList(document, host, self.states, self.route, self.stage)
        accept = partial(accept_and_go_on, self.scene, self.route)
        self.strip = FaceStrip(self.scene, self.stage)
        self.face_panel = FacePanel(self.scene)
        self.frame_panel = FramePanel(self.scene, accept, self.stage)
        self.transport = Transport(document, host, self.states, self.route, self.stage)
        self.status = Status(self.scene, host, status_bar)
        self.status.overflowed.connect(self.hint.lend)
        self.exporter = Exporter(document, host)
        faces = as_widget(column(self.strip, self.frame_panel, spacing=0))
        self.layouts.changed.connect(self._follow_layout)
        self.transport.lane_shown.connect(lambda: self.layouts.adjust(people_shown=True))
        self._follow_layout()
        views = Views(
            self.frame_list, self.face_panel, self.stage, self.transport, faces, host.tabs
        )
        self.panels = Panels(self.layouts, views)
        self.setLayout(column(self.panels))
        self.setFocusProxy(self.stage)

        self.complete = False
        self._building = self._build_the_rest()
        self._builder = QTimer(self, singleShot=True, interval=0)
        self._builder.timeout.connect(self._build_on)
        self.stage.painted.connect(partial(document.tasks.post, self._begin_the_rest))
        opener.starting.connect(self._note_visit)  # so that reloading comes back to this frame
        self._note_visit()

    def import_if_labels(self, path: Path) -> bool:
        """False for what should rather be opened as a dataset."""
        if is_labels := self.complete and path.suffix.lower() in LABEL_SUFFIXES:
            self._review.import_labels(path)
        return is_labels

    def may_close(self) -> bool:
        """Asks only if something would be lost."""
        if unsaved := self._save():
            loss = f"Your edits in {counted(len(unsaved), 'frame')} could not be saved. {RESCUE}"
        elif self.exporter.is_busy:
            loss = "The export has not been written yet."
        else:
            return True
        button = QMessageBox.StandardButton
        choices = button.Discard | button.Cancel
        return QMessageBox.warning(self, "Close", loss, choices, button.Cancel) == button.Discard

    def save_unasked(self) -> None:
        """Before an end that leaves no time to ask. What no store takes is exported."""
        if self._save():
            from facesieve.datasets.labels.convert import export_for_rescue

            file = export_for_rescue(self.document.labels.source)
            print(f"Some edits could not be saved. All labels are in {file}", file=sys.stderr)

    def shut_down(self) -> None:
        self._note_visit()
        self.status.close()
        self.host.actions.remove_all()
        self.document.close()
        for timer in self.findChildren(QTimer):
            timer.stop()

    def _save(self) -> list[int]:
        """Returns the frames whose edits could not be saved."""
        self.frame_panel.save_note()
        self.document.labels.retry()  # which also waits for a large edit
        return self.document.labels.unsaved

    def _follow_layout(self) -> None:
        layout, is_labelling = self.layouts.current, self.layouts.is_labelling
        self.stage.show_panes(layout.large_pane, small=layout.small_panes)
        self.transport.show_people(layout.people_shown)
        self.document.overlays.show_candidates(
            outcomes=not is_labelling, rejected=layout.rejected_shown
        )

    def _begin_the_rest(self) -> None:
        add_layout_actions(self.layouts, self.host.actions)
        add_view_actions(self.scene, self.host.actions, self.stage)
        add_label_actions(self.scene, self.host, self.route, self.frame_panel.flag, self.stage)
        self.document.tasks.run(_import_the_rest, lambda _: self._builder.start())

    def _build_on(self) -> None:
        for _ in self._building:
            self._builder.start()
            break

    def _build_the_rest(self) -> Iterator[None]:
        """Keys and painting get their turn at each yield."""
        from facesieve.gui.review.menus import ReviewMenus
        from facesieve.gui.workbench import bench

        RecordingChecks(self.document, self.host, self.request, self._opener)
        yield
        controls = yield from bench.install(self.document, self.host)
        yield
        self.panels.set_methods(controls)
        yield

        def ready_for_tuning() -> None:
            if self.layouts.name == TUNE:
                controls.unfold_any()

        self.layouts.switched.connect(ready_for_tuning)
        ready_for_tuning()
        yield
        self._review = ReviewMenus(self.document, self.host)
        yield
        self.panels.arrange()
        yield
        self.findChildren(QObject)  # PySide loads their types now, and closing does not wait for it
        yield
        self.complete = True
        self.document.start()

    def _note_visit(self) -> None:
        dataset = self.document.dataset
        note_visit(Visit(str(dataset.path), dataset.ids[self.document.frames.index]))


def _import_the_rest() -> None:
    """In a thread, as it takes longer than the window may stall."""
    Plan.of(with_everything(Preset(), detectors=True))  # loads the plug-ins, and hashes the models
    for module in ("analysis.analyser", "gui.workbench.bench", "gui.review.comparison"):
        importlib.import_module(f"facesieve.{module}")
    importlib.import_module("loky").cpu_count()
