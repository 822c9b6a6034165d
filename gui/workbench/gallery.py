"""The examples behind a count, as patches of colour and depth."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QObject,
    QPointF,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtWidgets import (
    QListView,
    QMenu,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from facesieve.core.evaluation.examples import (
    NONE,
    OVERALL,
    Examples,
    Query,
    detector_queries,
    filter_queries,
    in_frame,
)
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.patches import square_around
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.evaluation.tally import tally
from facesieve.core.evaluation.wording import method_text, method_title
from facesieve.core.pipeline.merging import UNUSED
from facesieve.core.pipeline.registry import registry
from facesieve.core.text import counted
from facesieve.gui.document import Document
from facesieve.gui.models.crops import MOST_ASKERS, Crops
from facesieve.gui.models.memory import recall, remember
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.basic import (
    TOP,
    ElidedLabel,
    Index,
    colour_of,
    column,
    frameless,
    menu_button,
    row,
    tint,
)
from facesieve.gui.widgets.drawing import plate, plate_size, stroke
from facesieve.gui.widgets.frame_names import frame_name
from facesieve.gui.widgets.guarding import guarded
from facesieve.gui.widgets.saving import offer_picture
from facesieve.gui.widgets.text import plain_entry, plain_tip
from facesieve.gui.workbench.live import LiveView, go_to_detection
from facesieve.gui.workbench.thumbnails import thumbnails

PAGE = 400
SIDES, GAP = (64, 96, 144, 208, 304), 3
MOST_KEPT_PIXELS = 6_000_000  # in each kind of thumbnail, about 45 MB in all
KEPT = {
    Outcome.HIT: ("Found", theme.LABEL),
    Outcome.FALSE_POSITIVE: ("False", theme.FALSE_POSITIVE),
    Outcome.IGNORED: ("Ignored", theme.IGNORED),
}
ELIDED = Qt.TextElideMode.ElideRight


class Gallery(LiveView):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        judgement = document.analysis.judgement
        unscored = judgement is not None and not judgement.counts.checked
        self.query = OVERALL["rejected" if unscored else "false"]
        self.chooser = menu_button(self.query.title, self._menu(), tip="Choose what to show")
        self.summary = ElidedLabel()
        self.model = _ExampleModel(document, self)
        self.list = frameless(QListView(uniformItemSizes=True))
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setModel(self.model)
        self.list.setStatusTip("The nearest to a limit come first. A double click inspects one")
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self._thumbnails = Crops[list[QImage]](
            document.frames.loader,
            document.tasks,
            partial(thumbnails, side=SIDES[0]),
            blank=[],
            most=MOST_ASKERS,
            parent=self,
        )
        self._thumbnails.changed.connect(self.list.viewport().update)
        self._tile = _ExampleDelegate(self.model, self._thumbnails)
        self.list.setItemDelegate(self._tile)
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setMaximum(len(SIDES) - 1)
        self.size_slider.setPageStep(1)
        self.size_slider.setFixedWidth(80)
        self.size_slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.size_slider.setAccessibleName("Size of the pictures")
        self.size_slider.setToolTip(plain_tip("The size of the pictures. Or hold Ctrl and scroll"))
        self.size_slider.setValue(recall("thumbnail size", 1))
        self.size_slider.valueChanged.connect(self._set_size)
        self._set_size(self.size_slider.value())
        self.list.viewport().installEventFilter(self)
        self.list.selectionModel().currentChanged.connect(self._follow_keys)
        self.list.clicked.connect(self._go_to)
        self.list.doubleClicked.connect(document.selection.inspect)
        offer_picture(self.list, "gallery", document.messages)
        top = row(
            self.chooser, self.summary, self.size_slider, spacing=8, margin=3, grow=self.summary
        )
        self.setLayout(column(top, self.list, spacing=0))

    def show_query(self, query: Query) -> None:
        self.query = query
        self.chooser.setText(plain_entry(query.title))
        self.summary.setText("…")
        self.model.replace(None)
        self.refresh()

    def work(self) -> Callable[[Judgement], tuple[Examples, bool]]:
        return partial(_examples, self.query)

    def present(self, found: tuple[Examples, bool]) -> None:
        examples, is_complete = found
        if self.list.currentIndex().row() >= len(examples):
            self.list.selectionModel().clear()  # or Qt picks a neighbour, as if by a key
        self.model.replace(examples)
        count = counted(len(examples), "example") + ("" if is_complete else " so far")
        self.summary.setText(count)
        self.list.viewport().update()

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        """Ctrl and the wheel set the size."""
        if (
            isinstance(event, QWheelEvent)
            and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        ):
            self.size_slider.setValue(
                self.size_slider.value() + int(np.sign(event.angleDelta().y()))
            )
            return True
        return False

    def _set_size(self, place: int) -> None:
        self._tile.side = SIDES[place]
        side = round(SIDES[place] * self.devicePixelRatioF())
        most = max(MOST_KEPT_PIXELS // side**2, MOST_ASKERS)
        self._thumbnails.cut_with(partial(thumbnails, side=side), most=most)
        remember("thumbnail size", place)
        self.list.doItemsLayout()
        self.list.scrollTo(self.list.currentIndex())

    def _menu(self) -> QMenu:
        def fill(menu: QMenu, queries: Iterable[Query]) -> None:
            for query in queries:
                menu.addAction(plain_entry(query.title)).triggered.connect(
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
                fill(menu.addMenu(plain_entry(method_text(name))), queries(name).values())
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


class FrameGallery(Gallery):
    """The visible frame's missed faces and candidates, each with what became of it."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.chooser.hide()
        self._tile.tells_outcomes = True
        document.frames.moved.connect(self._follow_frame)

    def _follow_frame(self) -> None:
        """While a key is held it stays empty, as it would lag behind and slow the steps."""
        self.list.selectionModel().clear()
        if self._timer.isActive() and self.model.examples is not None:
            self.model.replace(None)
            self.summary.setText("…")
        self.refresh_at_rest()

    def work(self) -> Callable[[Judgement], tuple[Examples, bool]]:
        index = self._document.frames.index
        return lambda judgement: (in_frame(judgement, index), True)

    def present(self, found: tuple[Examples, bool]) -> None:
        super().present(found)
        self.summary.setText("In this frame:" if len(found[0]) else "Nothing in this frame.")


def _examples(query: Query, judgement: Judgement) -> tuple[Examples, bool]:
    """In order, and whether no more can come."""
    is_complete = judgement.is_complete
    if query.filter and is_complete:
        is_complete = (counts := tally(judgement, query.filter)) is not None and counts.complete
    return query.find(judgement).nearest_first(), is_complete


class _ExampleModel(QAbstractListModel):
    """Grows as it is scrolled, and keeps its place when the examples are found anew."""

    def __init__(self, document: Document, parent: Gallery) -> None:
        super().__init__(parent)
        self._dataset, self._shown = document.dataset, 0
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

    @guarded
    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.examples is not None and role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(frame_name(self._dataset, int(self.examples.frames[index.row()])))
        if self.examples is not None and role == Qt.ItemDataRole.DisplayRole:
            part, value = self.examples.caption(index.row())
            return f"{part and method_title(part)} {value}".strip()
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


class _ExampleDelegate(QStyledItemDelegate):
    """Colour beside depth, over the deciding method and its value."""

    def __init__(self, pages: _ExampleModel, crops: Crops[list[QImage]]) -> None:
        super().__init__(pages)
        self._pages, self._thumbnails = pages, crops
        self.side, self.tells_outcomes = SIDES[0], False

    def sizeHint(self, option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(2 * (self.side + GAP), self.side + 2 * (GAP + option.fontMetrics.height()))

    @guarded
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        examples, place, side = self._pages.examples, index.row(), self.side
        colours = theme.colours()
        assert examples is not None
        tile, box, (part, value) = QRectF(option.rect), examples.box(place), examples.caption(place)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(tile, tint(colours.accent, 90))
        painter.fillRect(QRectF(tile.x() + GAP, tile.y() + GAP, 2 * side, side), colours.line)
        scale = side / square_around(box).width
        outline = QRectF(0, 0, scale * box.width, scale * box.height)
        outcome, colour = _outcome(examples, place)
        (images,) = self._thumbnails.get(place, [(int(examples.frames[place]), box)])
        for number, image in enumerate(images or ()):
            square = QRectF(tile.x() + GAP + number * side, tile.y() + GAP, side, side)
            painter.drawImage(square, image)
            outline.moveCenter(square.center())
            stroke(painter, outline, colour or colour_of(part), width=1)
        if self.tells_outcomes:
            corner = plate_size(painter, outcome)
            corner.moveBottomRight(tile.topLeft() + QPointF(GAP + 2 * side, GAP + side))
            plate(painter, corner, outcome, colour or colour_of(part))
        below = tile.adjusted(GAP, side + GAP + 1, 0, 0)
        for line, ink in ((value, colours.text), (part and method_title(part), colours.faint)):
            painter.setPen(ink)
            painter.drawText(below, option.fontMetrics.elidedText(line, ELIDED, 2 * side))
            below.translate(0, option.fontMetrics.height())
        painter.restore()


def _outcome(examples: Examples, place: int) -> tuple[str, str | None]:
    """In a word, with its colour unless that is a filter's."""
    if examples.labels[place] != NONE:
        return "Missed", theme.MISSED
    judgement = examples.judgement
    candidate = judgement.merged.candidate_of[examples.rows[place]]
    if candidate == UNUSED or not judgement.kept[candidate]:
        return "Rejected", None
    return KEPT.get(judgement.outcome[candidate], ("Kept", theme.SUGGESTION))
