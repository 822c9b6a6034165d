"""A table of candidates with their measurements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QComboBox

from facesieve.core.candidate import Reason
from facesieve.core.detectors.base import BOX
from facesieve.core.evaluation.bounds import Quantity, number_text, quantities
from facesieve.core.evaluation.inspection import detectors_text, outcome_text
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.geometry import Box
from facesieve.core.pipeline.measurements import MEASURED
from facesieve.core.pipeline.verdicts import outside
from facesieve.gui.document import Document
from facesieve.gui.widgets.basic import STRETCH, colour_of, column, row, tint
from facesieve.gui.widgets.text import counted, plain_label, plain_tip
from facesieve.gui.workbench.gallery import TOP, Index
from facesieve.gui.workbench.live import LiveView, go_to_detection
from facesieve.gui.workbench.tables import plain_table

FIXED = {"Frame": "frame", "Outcome": "outcome", "Detectors": "detector", "Score": "score"}
Role = Qt.ItemDataRole


@dataclass(frozen=True, eq=False)
class CandidateRows:
    judgement: Judgement
    candidates: np.ndarray
    quantities: list[Quantity]


def listing(judgement: Judgement, frame: int | None, by: int, falling: bool) -> CandidateRows:
    """The candidates of one frame or of all, sorted by a column."""
    shown = [one for name in judgement.preset.enabled_filters for one in quantities(name)]
    span = range(len(judgement)) if frame is None else judgement.candidates_in(frame)
    candidates = np.arange(span.start, span.stop)
    names = [*FIXED.values(), *(one.column for one in shown)]
    name = names[by] if 0 <= by < len(names) else "frame"
    _ = judgement.outcome, judgement.frame  # here, and not when the first row is painted
    keys = (getattr(judgement, name) if name in ("frame", "outcome") else judgement[name])[
        candidates
    ]
    order = np.argsort(-keys.astype(float) if falling else keys, kind="stable")
    return CandidateRows(judgement, candidates[order], shown)


class Candidates(LiveView):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scope = QComboBox()
        self.scope.addItems(["This frame", "All frames"])
        self.scope.currentIndexChanged.connect(self.refresh)
        self.summary = plain_label(faint=True)
        self.model = _Rows(document, self)
        self.table = plain_table()
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(self.table.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self.refresh)
        self._following = False
        self.table.selectionModel().selectionChanged.connect(self._go_to_selected)
        self.table.doubleClicked.connect(document.selection.inspect)
        document.frames.moved.connect(self._follow_frame)
        document.selection.changed.connect(self._follow_selection)
        top = row(self.scope, self.summary, STRETCH, spacing=8, margin=3)
        self.setLayout(column(top, self.table, spacing=0))

    def work(self) -> Callable[[Judgement], CandidateRows]:
        header = self.table.horizontalHeader()
        return partial(
            listing,
            frame=None if self.scope.currentIndex() else self._document.frames.index,
            by=header.sortIndicatorSection(),
            falling=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )

    def present(self, found: CandidateRows) -> None:
        before, scrolled = self.model.listing, self.table.verticalScrollBar().value()
        self._following = True
        self.model.replace(found)
        self._following = False
        self.table.setColumnHidden(0, not self.scope.currentIndex())
        if before is None or before.quantities != found.quantities:
            letter = self.fontMetrics().averageCharWidth()
            for place in range(self.model.columnCount()):
                least = letter * (30, 30, 12, 9)[min(place, 3)]
                self.table.setColumnWidth(
                    place, max(least, self.table.horizontalHeader().sectionSizeHint(place))
                )
        kept = np.count_nonzero(found.judgement.kept[found.candidates])
        self.summary.setText(f"{counted(len(found.candidates), 'candidate')}, {kept:,} kept")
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
            box = Box(*judgement.measurements.values[BOX, judgement.rows[candidate]].tolist())
            self._following = True
            go_to_detection(self._document, int(judgement.frame[candidate]), box)
            self._following = False


class _Rows(QAbstractTableModel):
    def __init__(self, document: Document, parent: Candidates) -> None:
        super().__init__(parent)
        self._ids = document.dataset.ids
        self.listing: CandidateRows | None = None

    def replace(self, found: CandidateRows) -> None:
        self.beginResetModel()
        self.listing = found
        self.endResetModel()

    def rowCount(self, _parent: Index = TOP) -> int:
        return len(self.listing.candidates) if self.listing else 0

    def columnCount(self, _parent: Index = TOP) -> int:
        return len(FIXED) + len(self.listing.quantities if self.listing else ())

    def headerData(self, place: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if side == Qt.Orientation.Vertical or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        if place < len(FIXED) or self.listing is None:
            return list(FIXED)[place] if role == Role.DisplayRole else None
        quantity = self.listing.quantities[place - len(FIXED)]
        if role == Role.ToolTipRole:
            return plain_tip(quantity.limits_text(self.listing.judgement.preset))
        return f"{quantity.part.upper()} {quantity.title.lower()}"

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        place = index.column()
        if role == Role.TextAlignmentRole and place >= len(FIXED) - 1:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if self.listing is None or role not in (Role.DisplayRole, Role.BackgroundRole):
            return None
        judgement, candidate = self.listing.judgement, int(self.listing.candidates[index.row()])
        if place < len(FIXED):
            return self._fixed(judgement, candidate, place) if role == Role.DisplayRole else None
        quantity, own = self.listing.quantities[place - len(FIXED)], judgement.rows[candidate]
        value = judgement.measurements[quantity.column][own]
        rejected = judgement.rejected_by(quantity.part)[candidate]
        rejects = rejected and outside(value, quantity.limits(judgement.preset))
        if role == Role.BackgroundRole:
            return tint(colour_of(quantity.part), 80) if rejects else None
        if (status := judgement.measurements[f"{quantity.part}_status"][own]) > MEASURED:
            return str(Reason(int(status)))
        return "" if np.isnan(value) else f"{'× ' * bool(rejects)}{number_text(value)}"

    def _fixed(self, judgement: Judgement, candidate: int, place: int) -> str:
        if place == 0:
            return self._ids[judgement.frame[candidate]]
        if place == 1:
            return outcome_text(judgement, candidate)
        if place == 2:
            return detectors_text(judgement, candidate)
        return number_text(judgement.measurements["score"][judgement.rows[candidate]])
