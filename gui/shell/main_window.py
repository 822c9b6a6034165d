"""The window. It only wires its parts together, and swaps one dataset's workspace for the next."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QRect, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from facesieve.core.pipeline.preset import Preset
from facesieve.gui.document import Document
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.models.messages import Messages
from facesieve.gui.shell.disposal import Disposal
from facesieve.gui.shell.opening import Opened, Opener, leave_open
from facesieve.gui.shell.top_bar import TopBar
from facesieve.gui.shell.welcome import Welcome
from facesieve.gui.shell.window_actions import add_help, add_opening, add_themes
from facesieve.gui.shell.workspace import Workspace
from facesieve.gui.widgets.actions import Actions, Menus
from facesieve.gui.widgets.basic import as_widget, column
from facesieve.gui.widgets.dialogs import WINDOW_FRAME
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.theme import Theme

REMARK_MS = 6000
FIRST_SIZE = QSize(1680, 1000)


def first_geometry(screen: QRect) -> QRect:
    """In the middle of the screen, with room for the title bar and the borders."""
    room = screen - WINDOW_FRAME
    size = room.size().boundedTo(FIRST_SIZE)
    spare = (room.size() - size) / 2
    return QRect(room.topLeft() + QPoint(spare.width(), spare.height()), size)


class MainWindow(QMainWindow):
    def __init__(self, preset: Preset | None = None) -> None:
        """Without a preset it starts with the one that was last in use."""
        super().__init__()
        self._preset = preset
        self.workspace: Workspace | None = None
        self.messages = Messages(self)
        self.menus = Menus(self.menuBar())
        self.theme = Theme(self)
        self.opener = Opener(self.messages, self)
        self._top_bar = TopBar(self.messages)
        self.banner = self._top_bar.banner
        self.disposal = Disposal(self)
        self._page = QWidget()
        self._column = column(self._top_bar, self._page, spacing=0, grow=self._page)
        self.setCentralWidget(as_widget(self._column))

        actions = Actions(self.menus, self)
        self._ways_in = add_opening(actions, self.opener, self)
        self._close_action = actions.add(
            "File/open", "Close dataset", self.close_dataset, keys="Ctrl+W"
        )
        actions.add("File/quit", "Quit", self.close, keys="Ctrl+Q")
        add_themes(actions, self.theme)
        self._manual = add_help(actions, self)

        self.opener.opened.connect(self._show_dataset)
        self.messages.said.connect(self._remark)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray.fromHex(recall("geometry", "").encode())):
            self.setGeometry(first_geometry(self.screen().availableGeometry()))
        self.close_dataset()

    @property
    def document(self) -> Document:
        assert self.workspace
        return self.workspace.document

    @property
    def host(self) -> Host:
        assert self.workspace
        return self.workspace.host

    def close_dataset(self) -> None:
        if self._leave_workspace():
            self._show_page(Welcome(self.opener, self._ways_in, self._manual), "Facesieve")

    def closeEvent(self, event: QCloseEvent) -> None:
        request = self.workspace.request if self.workspace else None
        if not self._leave_workspace():
            event.ignore()
            return
        self.opener.close()
        leave_open(request)
        remember("geometry", bytes(self.saveGeometry().data()).hex())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        if not (self.workspace and self.workspace.import_if_labels(path)):
            self.opener.open_path(path)

    def _remark(self, text: str) -> None:
        self.statusBar().showMessage(text, REMARK_MS)

    def _show_dataset(self, opened: Opened) -> None:
        preset = opened.preset or self._preset
        if self.workspace and self.workspace.request.preset == opened.request.preset:
            preset = self.document.settings.preset
        if self._leave_workspace():
            opened.labels.look_again()  # the last workspace could still edit while these were read
            self.workspace = Workspace(
                opened, preset, self.opener, self.menus, self.messages, self.statusBar()
            )
            self._top_bar.show_views(self.workspace.switch, self.workspace.hint)
            self.theme.changed.connect(self.document.theme.changed)
            self._show_page(self.workspace, f"{opened.dataset.path.name} – Facesieve")

    def _leave_workspace(self) -> bool:
        """False if the user stays, for the sake of edits that could not be saved."""
        if self.workspace:
            if not self.workspace.may_close():
                return False
            if self.document.settings.is_kept:
                self._preset = self.document.settings.preset
            self._top_bar.hand_back(self.workspace)
            self.disposal.add(self.workspace)  # first, as dying workers take the processor
            self.workspace.shut_down()
            self.workspace = None
        self.messages.clear()
        return True

    def _show_page(self, page: QWidget, title: str) -> None:
        self._column.replaceWidget(self._page, page)
        self._page.hide()
        self._page.deleteLater()
        self._page = page
        page.setFocus()
        self.setWindowTitle(title)
        self._close_action.setEnabled(self.workspace is not None)
        self.menus.hide_empty()
