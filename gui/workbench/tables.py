"""Shows a table of figures, in which a count opens its examples."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QPainter, QStandardItemModel
from PySide6.QtWidgets import QFrame, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from facesieve.core.evaluation.table import Cell, Table
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.basic import Index, tint
from facesieve.gui.widgets.guarding import guarded

BAR_WIDTH = 140


def plain_table(table: QTableView | None = None) -> QTableView:
    table = table or QTableView()
    table.setFrameShape(QFrame.Shape.NoFrame)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setHighlightSections(False)
    rows = table.verticalHeader()
    rows.hide()
    rows.setMinimumSectionSize(0)
    rows.setDefaultSectionSize(table.fontMetrics().height() + 4)
    return table


class FigureTable(QTableView):
    asked = Signal(object)  # a `Query`

    def __init__(self) -> None:
        super().__init__()
        plain_table(self)
        self.table = Table("", (), ())
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.setItemDelegate(_BarDelegate(self))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setMouseTracking(True)
        self.clicked.connect(self._ask)
        self.activated.connect(self._ask)
        self.entered.connect(self._point)

    def show_table(self, table: Table) -> None:
        """The scrolling and the selection stay."""
        self.table = table
        self._items.setRowCount(len(table.rows))
        self._items.setColumnCount(len(table.header))
        self.horizontalHeader().setVisible(any(table.header))
        # By roles: replacing items that Python has made can abort the process.
        items, roles = self._items, Qt.ItemDataRole
        across, accent = Qt.Orientation.Horizontal, QBrush(tint(theme.colours().accent, 255))
        for place, title in enumerate(table.header):
            items.setHeaderData(place, across, title, roles.DisplayRole)
            items.setHeaderData(place, across, _alignment(place), roles.TextAlignmentRole)
            for number in range(len(table.rows)):
                cell = self.cell(index := items.index(number, place))
                opens = cell.query and cell.text != "0"
                items.setData(index, cell.text, roles.DisplayRole)
                items.setData(index, _alignment(place), roles.TextAlignmentRole)
                items.setData(index, accent if opens else None, roles.ForegroundRole)
        self.resizeColumnsToContents()
        for place in range(len(table.header)):
            barred = any(cells[place].bar for cells in table.rows if place < len(cells))
            self.setColumnWidth(place, max(self.columnWidth(place) + 14, BAR_WIDTH * barred))

    def fix_height(self, rows: int) -> None:
        """Make it as high as its header and so many rows."""
        self.setFixedHeight((rows + 1) * self.verticalHeader().defaultSectionSize() + 10)

    def cell(self, index: Index) -> Cell:
        cells = self.table.rows[index.row()]
        return cells[index.column()] if index.column() < len(cells) else Cell("")

    def _ask(self, index: Index) -> None:
        if query := self.cell(index).query:
            self.asked.emit(query)

    def _point(self, index: Index) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if self.cell(index).query else shapes.ArrowCursor)


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, view: FigureTable) -> None:
        super().__init__(view)
        self._view = view

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        bar = QRectF(option.rect).adjusted(10, 2, 0, -2)
        bar.setWidth(bar.width() * self._view.cell(index).bar)
        painter.fillRect(bar, tint(theme.colours().accent, 55))
        super().paint(painter, option, index)


def _alignment(place: int) -> int:
    side = Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
    return (side | Qt.AlignmentFlag.AlignVCenter).value
