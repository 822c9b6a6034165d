"""The frame list, with its search, filter and order."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

from facesieve.gui.browsing.frame_rows import FrameRows
from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.browsing.route import FILTERS, ORDERS, Route
from facesieve.gui.models.models import Models
from facesieve.gui.text import plain_label

LEGEND = (
    "Beside each frame: its labelled faces, −missed faces and +false positives. "
    "A number with a question mark counts candidates in a frame without labels."
)


class FrameList(QWidget):
    def __init__(self, models: Models, states: FrameStates, route: Route, keys_to: QWidget) -> None:
        """The focus goes back to `keys_to` after each use, as the keys that step work there."""
        super().__init__()
        self._models, self._states, self._route, self._keys_to = models, states, route, keys_to
        self.search = QLineEdit(placeholderText="Find a frame", clearButtonEnabled=True)
        self.filter = QComboBox(accessibleName="Show", statusTip="Which frames to list and step to")
        self.order = QComboBox(accessibleName="Order", statusTip="The order to list and step in")
        self.rows = FrameRows(models, states, route)
        self.rows.setFocusProxy(keys_to)
        self.summary = plain_label(faint=True)
        self.summary.setToolTip(LEGEND)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        choices = QHBoxLayout()
        for box, names in ((self.filter, FILTERS), (self.order, ORDERS)):
            box.addItems(list(names))
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.view().setMinimumWidth(box.sizeHint().width())
            box.currentIndexChanged.connect(self._choose)
            choices.addWidget(box)
        top = QVBoxLayout(spacing=4)
        top.setContentsMargins(6, 6, 4, 4)
        top.addWidget(self.search)
        top.addLayout(choices)
        top.addWidget(self.summary)
        column = QVBoxLayout(self, spacing=0)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(top)
        column.addWidget(self.rows, 1)
        self.search.textChanged.connect(self._choose)
        self.search.returnPressed.connect(self._go_to_match)
        states.changed.connect(self._summarise)
        route.changed.connect(self._summarise)
        models.actions.add("Go/search", "Find a frame by name", self._begin_search, keys="Ctrl+F")
        self._summarise()

    def _choose(self) -> None:
        self._route.choose(self.filter.currentText(), self.order.currentText(), self.search.text())

    def _begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _go_to_match(self) -> None:
        if 0 < self._route.matches < len(self._route.frames):
            self._models.frames.go_to(self._route.frames[int(self._route.position == 0)])
        self._keys_to.setFocus()

    def _summarise(self) -> None:
        total, checked = len(self._models.dataset), int(self._states.checked.sum())
        if self._route.matches < total:
            self.summary.setText(f"{self._route.matches:,} of {total:,} match")
        else:
            self.summary.setText(f"{checked:,} of {total:,} checked")
