"""The tabs under the panes. Each is built when it is first shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QVBoxLayout, QWidget

from facesieve.gui.widgets.actions import Actions


class Tabs(QTabWidget):
    opened = Signal()

    def __init__(self, actions: Actions) -> None:
        super().__init__(documentMode=True)
        self._actions = actions
        self._builders: dict[str, Callable[[], QWidget]] = {}
        self._built: dict[str, QWidget] = {}
        # No tab's contents may push the panes aside.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.currentChanged.connect(self._build_current)

    def add(self, title: str, build: Callable[[], QWidget], *, hint: str = "") -> None:
        """Also adds its entry to the View menu."""
        self._builders[title] = build
        page = QWidget()
        QVBoxLayout(page).setContentsMargins(0, 0, 0, 0)
        self.blockSignals(True)
        self.setTabToolTip(self.addTab(page, title), hint)
        self.blockSignals(False)
        keys = [f"Ctrl+{self.count()}"] if self.count() < 10 else []
        self._actions.add("View/panels", title, partial(self.open, title), keys=keys, hint=hint)

    def open(self, title: str) -> QWidget:
        """Bring a tab to the front, and return its contents."""
        self.setCurrentIndex(list(self._builders).index(title))
        self._build_current()
        self.opened.emit()
        return self._built[title]

    def begin_with(self, title: str) -> None:
        """Build the tab of that title, or else the first."""
        if titles := list(self._builders):
            self.setCurrentIndex(titles.index(title) if title in titles else 0)
            self._build_current()

    def _build_current(self) -> None:
        title, layout = self.tabText(self.currentIndex()), self.currentWidget().layout()
        if layout is not None and title not in self._built:
            self._built[title] = self._builders[title]()
            layout.addWidget(self._built[title])
