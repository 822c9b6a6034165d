"""A table of candidates with their measurements."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QComboBox

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.listing import FILTER_HELP, CandidateTable, candidate_table
from facesieve.core.text import counted
from facesieve.gui.document import Document
from facesieve.gui.widgets.basic import TOP, ElidedLabel, Index, colour_of, column, row, tint
from facesieve.gui.widgets.frame_names import frame_name
from facesieve.gui.widgets.guarding import guarded
from facesieve.gui.widgets.text import plain_tip
from facesieve.gui.workbench.filter_header import FilterHeader
from facesieve.gui.workbench.live import LiveView, go_to_detection
from facesieve.gui.workbench.tables import plain_table

ItemRole = Qt.ItemDataRole
LEAST_LETTERS = {"Frame": 18, "Outcome": 31, "Detectors": 22}  # across a column


class Candidates(LiveView):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scope = QComboBox()
        self.scope.addItems(["This frame", "All frames"])
        self.scope.currentIndexChanged.connect(self.refresh)
        self.summary = ElidedLabel()
        self.model = _CandidateModel(self)
        self.table = plain_table()
        self.header = FilterHeader(self.table, FILTER_HELP)
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(self.table.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        self.header.sortIndicatorChanged.connect(self.refresh)
        self.header.edited.connect(self.refresh)
        self._following = False
        self.table.selectionModel().selectionChanged.connect(self._go_to_selected)
        self.table.doubleClicked.connect(document.selection.inspect)
        document.frames.moved.connect(self._follow_frame)
        document.selection.changed.connect(self._follow_selection)
        top = row(self.scope, self.summary, spacing=8, margin=3, grow=self.summary)
        self.setLayout(column(top, self.table, spacing=0))

    def work(self) -> Callable[[Judgement], CandidateTable]:
        of_all = self.scope.currentIndex()
        return partial(
            candidate_table,
            name_of=partial(frame_name, self._document.dataset),
            frame=None if of_all else self._document.frames.index,
            filters=self.header.filters | ({} if of_all else {"Frame": ""}),
            by=self.header.sortIndicatorSection(),
            falling=self.header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

    def present(self, found: CandidateTable) -> None:
        before, scrolled = self.model.titles, self.table.verticalScrollBar().value()
        self._following = True
        self.model.replace(found)
        self._following = False
        self.table.setColumnHidden(0, not self.scope.currentIndex())
        if before != self.model.titles:
            letter = self.fontMetrics().averageCharWidth()
            for place, own in enumerate(found.columns):
                least = letter * LEAST_LETTERS.get(own.title, 9)
                self.table.setColumnWidth(place, max(least, self.header.sectionSizeHint(place)))
        self.header.show_columns(self.model.titles, found.unreadable)
        shown = len(found.candidates)
        kept = np.count_nonzero(found.judgement.kept[found.candidates])
        part = f"{shown:,} of " if shown < found.unfiltered else ""
        summary = f"{part}{counted(found.unfiltered, 'candidate')}, {kept:,} kept"
        self.summary.setText(FILTER_HELP if found.unreadable else summary)
        self._follow_selection()
        self.table.verticalScrollBar().setValue(scrolled)

    def _follow_frame(self) -> None:
        if not self.scope.currentIndex():
            self.refresh()

    def _follow_selection(self) -> None:
        found = self.model.listing
        if found is None or self._following or not self.isVisible():
            return
        selected, self._following = self._document.selection.candidate, True
        self.table.clearSelection()
        if selected is not None and self.current:
            for place in np.flatnonzero(found.candidates == selected):
                self.table.selectRow(int(place))
        self._following = False

    def _go_to_selected(self) -> None:
        found, rows = self.model.listing, self.table.selectionModel().selectedRows()
        if found and rows and not self._following:
            judgement, candidate = found.judgement, found.candidates[rows[0].row()]
            box = judgement.box_of(candidate)
            self._following = True
            go_to_detection(self._document, int(judgement.frame[candidate]), box)
            self._following = False


class _CandidateModel(QAbstractTableModel):
    listing: CandidateTable | None = None

    @property
    def titles(self) -> list[str]:
        return [own.title for own in self.listing.columns] if self.listing else []

    def replace(self, found: CandidateTable) -> None:
        self.beginResetModel()
        self.listing = found
        self.endResetModel()

    def rowCount(self, _parent: Index = TOP) -> int:
        return len(self.listing.candidates) if self.listing else 0

    def columnCount(self, _parent: Index = TOP) -> int:
        return len(self.listing.columns) if self.listing else 0

    @guarded
    def headerData(self, place: int, side: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if side == Qt.Orientation.Vertical or self.listing is None:
            return None
        own = self.listing.columns[place]
        if role == ItemRole.ToolTipRole and own.quantity:
            return plain_tip(f"Passes: {own.quantity.limits_text(self.listing.judgement.preset)}")
        return own.title if role == ItemRole.DisplayRole else None

    @guarded
    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        assert self.listing
        own, candidate = self.listing.columns[index.column()], self.listing.candidates[index.row()]
        if role == ItemRole.DisplayRole:
            return own.text(int(candidate))
        if role == ItemRole.ToolTipRole:
            return plain_tip(own.text(int(candidate)))
        if role == ItemRole.TextAlignmentRole and not own.is_words:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if (
            role == ItemRole.BackgroundRole
            and own.quantity
            and self.listing.rejects(own, candidate)
        ):
            return tint(colour_of(own.quantity.part), 80)
        return None
