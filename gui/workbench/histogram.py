"""A quantity's histogram, with limits to drag."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from facesieve.core.preset import Preset
from facesieve.core.workbench.histograms import BINS, histogram
from facesieve.core.workbench.knobs import SIDES, Knob, Quantity, number_text
from facesieve.gui import theme
from facesieve.gui.models.models import Models
from facesieve.gui.saving import offer_picture
from facesieve.gui.text import plain_label
from facesieve.gui.workbench.fields import NumberField
from facesieve.gui.workbench.widgets import STRETCH, colour_of, column, row, tint

MARGIN = 9  # so that a handle at either end can be gripped
REACH = 10  # pixels from a limit within which it is gripped where it is
KEY_STEP = 0.005


class Histogram(QWidget):
    """Each kind is scaled to its own tallest bar, by square roots so that a single face shows."""

    def __init__(self, models: Models, quantity: Quantity) -> None:
        super().__init__(mouseTracking=True)
        self._models, self.quantity = models, quantity
        self.counts = np.zeros((3, BINS), int)
        self._marked = math.nan  # the selected candidate's value
        self._knob: Knob | None = None  # the last one gripped, which the arrow keys move
        self._grip: float | None = None  # while dragging, pixels from the pointer to the limit
        self.setFixedHeight(5 * self.fontMetrics().height())
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(f"Histogram of {quantity.part} {quantity.title}")
        offer_picture(self, f"{quantity.part}_{quantity.measurement.name}", models.messages)

    def refresh(self) -> None:
        judgement, selected = self._models.analysis.judgement, self._models.selection.candidate
        self._marked = math.nan
        if judgement is not None:
            self.counts = histogram(judgement, self.quantity)
            if selected is not None and not self.quantity.is_score:
                self._marked = judgement.measurements[self.quantity.column][
                    judgement.rows[selected]
                ]
        self.update()

    def x_of(self, value: float) -> float:
        return MARGIN + self._plot.width() * float(self.quantity.position(value).clip(0, 1))

    @property
    def _preset(self) -> Preset:
        return self._models.settings.preset

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(MARGIN, 4, -MARGIN, -self.fontMetrics().height() - 2)

    def paintEvent(self, _event: QEvent) -> None:
        colours, plot, own = theme.colours(), self._plot, colour_of(self.quantity.part)
        with QPainter(self) as painter:
            painter.fillRect(plot, QColor(colours.base))
            kinds = colours.face, colours.false_positive, colours.faint
            for counts, colour in reversed(list(zip(self.counts, kinds, strict=True))):
                if counts.any():
                    painter.setPen(QColor(colour) if colour == colours.face else Qt.PenStyle.NoPen)
                    painter.setBrush(tint(colour, 150 if colour == colours.false_positive else 80))
                    painter.drawPolygon(_bars(counts, plot))
            self._paint_axis(painter, plot)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for knob in self.quantity.knobs(self._preset):
                x = self.x_of(knob.value(self._preset))
                edge = plot.left() if knob.side == "min" else plot.right()
                beyond = QRectF(QPointF(edge, plot.top()), QPointF(x, plot.bottom())).normalized()
                painter.fillRect(beyond, tint(own, 40))
                painter.setPen(QPen(QColor(own), 2))
                painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))
                active = knob == self._knob and self.hasFocus()
                painter.setBrush(QColor(own if active else colours.base))
                painter.drawRoundedRect(QRectF(x - 3.5, plot.top() - 3, 7, 15), 2.5, 2.5)
            if not math.isnan(self._marked):
                x = self.x_of(self._marked)
                painter.setPen(QPen(QColor(colours.text), 1, Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom()))

    def _paint_axis(self, painter: QPainter, plot: QRectF) -> None:
        painter.setPen(theme.colours().faint)
        if not self.counts.any():
            painter.drawText(plot, Qt.AlignmentFlag.AlignCenter, "Nothing is measured yet")
        painter.drawLine(plot.bottomLeft(), plot.bottomRight())
        for tick in self.quantity.ticks:
            x, text = self.x_of(tick), number_text(tick)
            width = self.fontMetrics().horizontalAdvance(text)
            left = min(max(x - width / 2, 0), self.width() - width)
            painter.drawLine(QPointF(x, plot.bottom()), QPointF(x, plot.bottom() + 2))
            painter.drawText(QPointF(left, plot.bottom() + self.fontMetrics().ascent() + 3), text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        knob, offset = self._nearest(event.position().x())
        if knob and event.button() == Qt.MouseButton.LeftButton:
            self._knob, self._grip = knob, offset if abs(offset) <= REACH else 0
            if abs(offset) > REACH:
                self.mouseMoveEvent(event)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        if self._grip is None or self._knob is None:
            near = abs(self._nearest(x)[1]) <= REACH
            self.setCursor(Qt.CursorShape.SizeHorCursor if near else Qt.CursorShape.ArrowCursor)
        else:
            value = self.quantity.value_at((x + self._grip - MARGIN) / self._plot.width())
            self._models.settings.drag(self._knob.set(self._preset, value))

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        if self._grip is not None and self._knob:
            self._grip = None
            self._models.settings.set(self._preset, self._knob.title)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -KEY_STEP, Qt.Key.Key_Right: KEY_STEP}.get(Qt.Key(event.key()))
        knob = self._knob or self._nearest(0)[0]
        if not (step and knob):
            super().keyPressEvent(event)
            return
        position = float(self.quantity.position(knob.value(self._preset)).clip(0, 1))
        moved = knob.set(self._preset, self.quantity.value_at(position + step))
        self._models.settings.set(moved, knob.title)

    def _nearest(self, x: float) -> tuple[Knob | None, float]:
        """The limit nearest to `x` and the pixels to it. Of two in one place, that on its side."""
        offsets = {
            k: self.x_of(k.value(self._preset)) - x for k in self.quantity.knobs(self._preset)
        }
        knob = min(offsets, key=lambda k: abs(offsets[k] - 0.1 * (k.side == "min")), default=None)
        return knob, offsets[knob] if knob else math.inf


class LimitsEditor(QWidget):
    """A histogram under its title and its typed limits."""

    def __init__(self, models: Models, quantity: Quantity) -> None:
        super().__init__()
        self._models, self.histogram = models, Histogram(models, quantity)
        self.fields: dict[Knob, NumberField] = {}
        for side, blank in zip(SIDES, (-math.inf, math.inf), strict=True):
            knob = Knob(quantity, side)
            field = self.fields[knob] = NumberField(quantity, models.messages, blank)
            field.setAccessibleName(knob.title)
            field.entered.connect(lambda value, knob=knob: self._enter(knob, value))
        low, high = self.fields.values()
        title = plain_label(quantity.measurement.title, wrap=True)
        top = row(title, STRETCH, low, plain_label("to", faint=True), high)
        top.setContentsMargins(MARGIN, 0, MARGIN, 0)
        self.setLayout(column(top, self.histogram, spacing=2))

    def refresh(self) -> None:
        self.histogram.refresh()
        for knob, field in self.fields.items():
            field.show_value(knob.value(self._models.settings.preset))

    def _enter(self, knob: Knob, value: float) -> None:
        settings = self._models.settings
        changed = knob.set(settings.preset, value)
        if knob.value(changed) != value:
            self._models.messages.say(f"{knob.title} stops at the opposite limit.")
        settings.set(changed, knob.title)


def _bars(counts: np.ndarray, plot: QRectF) -> QPolygonF:
    heights = np.where(
        counts, np.maximum((plot.height() - 3) * np.sqrt(counts / counts.max()), 2), 0
    )
    x = np.repeat(np.linspace(plot.left(), plot.right(), BINS + 1), 2).round()
    y = (plot.bottom() - np.concatenate([[0], np.repeat(heights, 2), [0]])).round()
    return QPolygonF(list(map(QPointF, x.tolist(), y.tolist())))
