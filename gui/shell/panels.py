"""Shares the window's room between the panes and the panels around them, as it was last left."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets.basic import column
from facesieve.gui.widgets.host import Host

LIST_WIDTH, CONTROLS_WIDTH = 200, 310
TABS_SHARE = 0.275  # of the window's height
LEAST_TABS_HEIGHT = 90


class Panels(QSplitter):
    """The frame list is on the left, the controls on the right, and the tabs under the panes."""

    def __init__(self, host: Host, left: QWidget, panes: QWidget) -> None:
        super().__init__(childrenCollapsible=False)
        self._tabs = host.tabs
        self._tabs.setMinimumHeight(LEAST_TABS_HEIGHT)
        self._middle = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._middle.addWidget(panes)
        self._middle.addWidget(self._tabs)
        self._right = QWidget()  # holds the room of the controls until they are built
        self._right_column = column()
        self._right.setLayout(self._right_column)
        for widget in (left, self._middle, self._right):
            self.addWidget(widget)
        self.setStretchFactor(1, 1)
        self._middle.setStretchFactor(0, 1)
        self._panels = {"list": left, "controls": self._right, "tabs": self._tabs}
        self.setSizes([recall("list_size", LIST_WIDTH), 1, recall("controls_size", CONTROLS_WIDTH)])
        height = host.actions.menus.bar.window().height()
        self._middle.setSizes([1, recall("tabs_size", round(TABS_SHARE * height))])

        self._toggles = {}
        for name, title, key in (
            ("list", "Frame list and loupes", "F9"),
            ("controls", "Detectors and filters", "F10"),
            ("tabs", "Tabs under the panes", "F11"),
        ):
            panel, shown = self._panels[name], recall(f"{name}_shown", True)
            panel.setHidden(not shown)
            self._toggles[name] = host.actions.add(
                "View/layout", title, panel.setVisible, keys=key, checked=shown
            )
        self._tabs.opened.connect(self._show_tabs)

    def set_controls(self, controls: QWidget) -> None:
        self._right_column.addWidget(controls)

    def restore_tab(self) -> None:
        self._tabs.begin_with(recall("tab", ""))

    def remember(self) -> None:
        for name, panel in self._panels.items():
            remember(f"{name}_shown", not panel.isHidden())
            if panel.isVisible():
                remember(f"{name}_size", panel.height() if panel is self._tabs else panel.width())
        if self._tabs.count():
            remember("tab", self._tabs.tabText(self._tabs.currentIndex()))

    def _show_tabs(self) -> None:
        self._tabs.show()
        self._toggles["tabs"].setChecked(True)
