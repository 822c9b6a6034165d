"""The frame list, with its search, filter and order."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QInputDialog, QLineEdit, QSizePolicy, QWidget

from facesieve.gui.browsing.frame_rows import FrameRows
from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.browsing.route import FILTERS, ORDERS, WORTH_LABELLING, Route
from facesieve.gui.document import Document
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets.basic import column, row
from facesieve.gui.widgets.host import Host
from facesieve.gui.widgets.text import plain_label

LEGEND = (
    "Beside each frame: its labelled faces, −missed faces and +false positives. "
    "A number with a question mark counts candidates in a frame without labels."
)
HOW_MANY = "List the frames that differ most, and that the detector\nis least sure of. How many?"


class FrameList(QWidget):
    def __init__(
        self, document: Document, host: Host, states: FrameStates, route: Route, keys_to: QWidget
    ) -> None:
        """The focus goes back to `keys_to` after each use, as the keys that step work there."""
        super().__init__()
        self._document, self._states, self._route, self._keys_to = document, states, route, keys_to
        self.search = QLineEdit(placeholderText="Find a frame", clearButtonEnabled=True)
        self.filter = self._chooser(FILTERS, "Which frames to list and step to")
        self.order = self._chooser(ORDERS, "The order to list and step in")
        self.rows = FrameRows(document, states, route)
        self.rows.setFocusProxy(keys_to)
        self.summary = plain_label(faint=True)
        self.summary.setToolTip(LEGEND)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        top = column(self.search, row(self.filter, self.order), self.summary, margin=6)
        self.setLayout(column(top, self.rows, spacing=0))
        self.filter.textActivated.connect(self._ask_how_many)
        self.search.textChanged.connect(self._choose)
        self.search.returnPressed.connect(self._go_to_match)
        states.changed.connect(self._summarise)
        route.changed.connect(self._summarise)
        host.actions.add("Go/search", "Find a frame by name", self._begin_search, keys="Ctrl+F")
        self._summarise()

    def _chooser(self, names: Iterable[str], hint: str) -> QComboBox:
        box = QComboBox()
        box.addItems(list(names))
        box.setAccessibleName(hint)
        box.setStatusTip(hint)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.view().setMinimumWidth(box.sizeHint().width())
        box.currentIndexChanged.connect(self._choose)
        return box

    def _choose(self) -> None:
        self._route.choose(self.filter.currentText(), self.order.currentText(), self.search.text())

    def _ask_how_many(self, chosen: str) -> None:
        def answer(count: int) -> None:
            remember("worth labelling", count)
            self._states.choose_worth_labelling(count)

        def give_up() -> None:
            if not self._states.worth_labelling.any():
                self.filter.setCurrentIndex(0)

        if chosen == WORTH_LABELLING:
            dialog = QInputDialog(self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle("Frames worth labelling")
            dialog.setLabelText(HOW_MANY)
            dialog.setIntRange(1, len(self._document.dataset))
            dialog.setIntValue(recall("worth labelling", 200))
            dialog.intValueSelected.connect(answer)
            dialog.rejected.connect(give_up)
            dialog.open()

    def _begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _go_to_match(self) -> None:
        if 0 < self._route.matches < len(self._route.frames):
            self._document.frames.go_to(self._route.frames[int(self._route.position == 0)])
        self._keys_to.setFocus()

    def _summarise(self) -> None:
        total, checked = len(self._document.dataset), int(self._states.checked.sum())
        if self._route.matches < total:
            self.summary.setText(f"{self._route.matches:,} of {total:,} match")
        else:
            self.summary.setText(f"{checked:,} of {total:,} checked")
