"""A list of things to look at, which keys step through while the focus stays in the panes."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QPushButton, QSizePolicy, QTableView, QWidget

from facesieve.core.labels.faces import Face
from facesieve.gui.document import Document
from facesieve.gui.widgets.basic import Index, column, mouse_button, row
from facesieve.gui.widgets.guarding import guarded
from facesieve.gui.widgets.text import plain_label, plain_tip
from facesieve.gui.widgets.theme import colours


class Worklist(QWidget):
    """A subclass has `items`, and says how each reads, how it is shown and how it is fixed."""

    def __init__(self, document: Document, columns: Sequence[tuple[str, int]]) -> None:
        """Each column has a title and a width in characters. The last takes the rest."""
        super().__init__()
        self.document = document
        self.items: Sequence[Any] = ()
        self.summary = plain_label(wrap=True)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._rows = _WorklistModel(self, [title for title, _ in columns])
        self.view = QTableView(showGrid=False)
        self.view.setTabKeyNavigation(False)
        self.view.setModel(self._rows)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.view.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.view.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for place, (_, characters) in enumerate(columns):
            header.resizeSection(place, characters * self.fontMetrics().averageCharWidth())
        self.view.selectionModel().currentRowChanged.connect(self._show_current)
        self.view.selectionModel().currentRowChanged.connect(self._unfold)
        header.sectionResized.connect(self._refit)
        self.view.clicked.connect(self._show_current)
        self._bar = row(self.summary, grow=self.summary)
        self.setLayout(column(self._bar, self.view, margin=(6, 4, 6, 4), grow=self.view))
        document.labels.changed.connect(self.refresh)
        document.frames.moved.connect(self.refresh)

    @property
    def current(self) -> Any:
        """The selected item, while its frame is on screen: nothing is changed unseen."""
        place = self.view.currentIndex().row()
        item = self.items[place] if place >= 0 else None
        return item if item is not None and item.frame == self.document.frames.index else None

    def add_button(self, text: str, slot: Callable[[], object], tip: str = "") -> QPushButton:
        button = mouse_button(text, slot, tip)
        self._bar.addWidget(button)
        return button

    def set_items(self, items: Sequence[Any]) -> None:
        self._rows.beginResetModel()
        self.items = items
        self._rows.endResetModel()
        self.refresh()

    def step(self, by: int) -> None:
        place = self.view.currentIndex().row() + by
        if 0 <= place < len(self.items):
            self.view.setCurrentIndex(self._rows.index(place, 0))
        elif self.items:
            self.document.messages.say(f"That was the {'last' if by > 0 else 'first'} of the list.")

    def reveal(self, frame: int, face: Face | None) -> None:
        faces = self.document.labels.get(frame).faces
        if face in faces:
            self.document.selection.select_face(frame, faces.index(face))
            return
        self.document.frames.go_to(frame)
        self.document.selection.clear()
        if face is not None:
            self.document.selection.reveal(face.box)

    def refresh(self) -> None:
        self.view.viewport().update()

    def cells(self, item: Any) -> Sequence[str]:
        raise NotImplementedError

    def is_done(self, item: Any) -> bool:
        raise NotImplementedError

    def show_item(self, item: Any) -> None:
        raise NotImplementedError

    def fix(self) -> None:
        raise NotImplementedError

    def _unfold(self, index: Index, before: Index) -> None:
        """The selected row shows all its words."""
        self.view.setRowHeight(before.row(), self.view.verticalHeader().defaultSectionSize())
        if index.isValid():
            self.view.resizeRowToContents(index.row())
            self.view.scrollTo(index)

    def _refit(self) -> None:
        self._unfold(self.view.currentIndex(), self.view.currentIndex())

    def _show_current(self, index: Index) -> None:
        if index.isValid():
            self.show_item(self.items[index.row()])
        self.refresh()


class _WorklistModel(QAbstractTableModel):
    def __init__(self, owner: Worklist, titles: list[str]) -> None:
        super().__init__(owner)
        self._owner, self._titles = owner, titles

    def rowCount(self, _parent: Index | None = None) -> int:
        return len(self._owner.items)

    def columnCount(self, _parent: Index | None = None) -> int:
        return len(self._titles)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self._titles[section] if orientation == Qt.Orientation.Horizontal else section + 1

    @guarded
    def data(self, index: Index, role: int = 0) -> object:
        item = self._owner.items[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return self._owner.cells(item)[index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self._owner.cells(item)[index.column()])
        if role == Qt.ItemDataRole.ForegroundRole and self._owner.is_done(item):
            return QColor(colours().faint)
        return None
