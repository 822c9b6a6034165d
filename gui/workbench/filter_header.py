"""A table's header with a row of fields below it, one for each column's filter."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableView

from facesieve.gui.widgets import theme
from facesieve.gui.widgets.text import plain_tip


class FilterHeader(QHeaderView):
    """A filter belongs to its column's title, so it stays while columns come and go."""

    edited = Signal()

    def __init__(self, table: QTableView, tip: str) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._tip, self._titles = tip, list[str]()
        self.fields: dict[str, QLineEdit] = {}
        self._row_height = self.fontMetrics().height() + 6
        self.setSectionsClickable(True)
        self.setSortIndicatorShown(True)
        self.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        table.setHorizontalHeader(self)
        self.sectionResized.connect(self._place_fields)
        table.horizontalScrollBar().valueChanged.connect(self._place_fields)

    @property
    def filters(self) -> dict[str, str]:
        return {title: field.text() for title, field in self.fields.items()}

    def show_columns(self, titles: Sequence[str], unreadable: Collection[str]) -> None:
        self._titles = list(titles)
        for title in titles:
            if title not in self.fields:
                field = self.fields[title] = QLineEdit(self, placeholderText="Filter")
                field.setToolTip(plain_tip(self._tip))
                field.setAccessibleName(f"Filter by {title}")
                field.textChanged.connect(self.edited)
            style = f"color: {theme.colours().false_positive}" if title in unreadable else ""
            self.fields[title].setStyleSheet(style)
        self._place_fields()

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(0, self._row_height)

    def updateGeometries(self) -> None:
        self.setViewportMargins(0, 0, 0, self._row_height)
        super().updateGeometries()
        self._place_fields()

    def _place_fields(self) -> None:
        for title, field in self.fields.items():
            place = self._titles.index(title) if title in self._titles else -1
            field.setVisible(place >= 0 and not self.isSectionHidden(place))
            left, top = self.sectionViewportPosition(place), self.height() - self._row_height
            field.setGeometry(left, top, self.sectionSize(place), self._row_height)
