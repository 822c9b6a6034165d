"""The examples behind a count, as patches of colour and depth."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import (
    QListView,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
)

from facesieve.core.evaluation.examples import (
    NONE,
    OVERALL,
    Examples,
    Query,
    detector_queries,
    filter_queries,
)
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.patches import square_around
from facesieve.core.pipeline.registry import registry
from facesieve.gui.document import Document
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.basic import STRETCH, button, colour_of, column, frameless, row, tint
from facesieve.gui.widgets.saving import offer_picture
from facesieve.gui.widgets.text import counted, plain_entry, plain_label, plain_tip
from facesieve.gui.workbench.live import LiveView, go_to_detection
from facesieve.gui.workbench.thumbnails import Thumbnails

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
PAGE = 400
SIDE, GAP = 64, 4


class Gallery(LiveView):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        judgement = document.analysis.judgement
        unscored = judgement is not None and not judgement.totals.checked
        self.query = OVERALL["rejected" if unscored else "false"]
        self.chooser = button(self.query.title, tip="Choose what to show")
        self.chooser.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.chooser.setMenu(self._menu())
        self.summary = plain_label(faint=True)
        self.model = _Pages(document, self)
        self.list = frameless(QListView(uniformItemSizes=True))
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setModel(self.model)
        thumbnails = Thumbnails(document, self)
        thumbnails.arrived.connect(self.list.viewport().update)
        self.list.setItemDelegate(_Tile(self.model, thumbnails))
        self.list.selectionModel().currentChanged.connect(self._follow_keys)
        self.list.clicked.connect(self._go_to)
        self.list.doubleClicked.connect(document.selection.inspect)
        offer_picture(self.list, "gallery", document.messages)
        top = row(self.chooser, self.summary, STRETCH, spacing=8, margin=3)
        self.setLayout(column(top, self.list, spacing=0))

    def show_query(self, query: Query) -> None:
        self.query = query
        self.chooser.setText(plain_entry(query.title))
        self.summary.setText("…")
        self.model.replace(None)
        self.refresh()

    def work(self) -> Callable[[Judgement], Examples]:
        query = self.query
        return lambda judgement: query.find(judgement).nearest_first()

    def present(self, examples: Examples) -> None:
        self.model.replace(examples)
        hint = ", the nearest to a limit first. Click to go there; double-click to inspect."
        self.summary.setText(counted(len(examples), "example") + hint if len(examples) else "None.")
        self.list.viewport().update()

    def _menu(self) -> QMenu:
        def fill(menu: QMenu, queries: Iterable[Query]) -> None:
            for query in queries:
                menu.addAction(query.title).triggered.connect(
                    lambda _=False, q=query: self.show_query(q)
                )

        menu = QMenu(self)
        fill(menu, OVERALL.values())
        for names, queries in (
            (registry().filters, filter_queries),
            (registry().detectors, detector_queries),
        ):
            menu.addSeparator()
            for name in names:
                fill(menu.addMenu(name.upper()), queries(name).values())
        return menu

    def _follow_keys(self, index: QModelIndex, before: QModelIndex) -> None:
        if index.isValid() and before.isValid() and self.list.hasFocus():
            self._go_to(index)

    def _go_to(self, index: QModelIndex) -> None:
        examples, place = self.model.examples, index.row()
        assert examples is not None
        frame = int(examples.frames[place])
        if (label := examples.labels[place]) == NONE:
            go_to_detection(self._document, frame, examples.box(place))
        else:
            face = label - examples.judgement.labels.rows_in(frame).start
            self._document.selection.select_face(frame, face)


class _Pages(QAbstractListModel):
    """Grows as it is scrolled, and keeps its place when the examples are found anew."""

    def __init__(self, document: Document, parent: Gallery) -> None:
        super().__init__(parent)
        self._ids, self._shown = document.dataset.ids, 0
        self.examples: Examples | None = None

    def replace(self, examples: Examples | None) -> None:
        shown = 0 if examples is None else min(len(examples), max(self._shown, PAGE))
        self._resize(min(shown, self._shown))
        self.examples = examples
        self._resize(shown)

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._shown

    def canFetchMore(self, _parent: Index) -> bool:
        return self.examples is not None and self._shown < len(self.examples)

    def fetchMore(self, _parent: Index) -> None:
        self._resize(min(self._shown + PAGE, len(self.examples or ())))

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.examples is not None and role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self._ids[self.examples.frames[index.row()]])
        if self.examples is not None and role == Qt.ItemDataRole.DisplayRole:
            part, value = self.examples.caption(index.row())
            return f"{part.upper()} {value}".strip()
        return None

    def _resize(self, shown: int) -> None:
        if shown < self._shown:
            self.beginRemoveRows(TOP, shown, self._shown - 1)
            self._shown = shown
            self.endRemoveRows()
        elif shown > self._shown:
            self.beginInsertRows(TOP, self._shown, shown - 1)
            self._shown = shown
            self.endInsertRows()


class _Tile(QStyledItemDelegate):
    def __init__(self, pages: _Pages, thumbnails: Thumbnails) -> None:
        super().__init__(pages)
        self._pages, self._thumbnails = pages, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(2 * (SIDE + GAP), SIDE + 2 * GAP + option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        examples, place, colours = self._pages.examples, index.row(), theme.colours()
        assert examples is not None
        tile, box, caption = QRectF(option.rect), examples.box(place), index.data()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(tile, tint(colours.accent, 90))
        painter.fillRect(QRectF(tile.x() + GAP, tile.y() + GAP, 2 * SIDE, SIDE), colours.line)
        scale = SIDE / square_around(box).width
        outline = QRectF(0, 0, scale * box.width, scale * box.height)
        painter.setPen(QPen(QColor(colour_of(caption.partition(" ")[0].lower())), 1))
        for number, image in enumerate(
            self._thumbnails.get(int(examples.frames[place]), box) or ()
        ):
            square = QRectF(tile.x() + GAP + number * SIDE, tile.y() + GAP, SIDE, SIDE)
            painter.drawImage(square, image)
            outline.moveCenter(square.center())
            painter.drawRect(outline)
        painter.setPen(colours.text)
        text = option.fontMetrics.elidedText(caption, Qt.TextElideMode.ElideRight, 2 * SIDE)
        painter.drawText(tile.adjusted(GAP, SIDE + GAP + 1, 0, 0), text)
        painter.restore()
