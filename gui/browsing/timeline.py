"""The whole dataset in one strip, to see how far the work is and to scrub through it."""

import numpy as np
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from facesieve.gui.browsing.frame_states import FrameStates
from facesieve.gui.document import Document
from facesieve.gui.widgets.drawing import to_image
from facesieve.gui.widgets.text import plain_tip

LANE, MARGIN = 6, 3
LEGEND = "From the top: checked or only analysed frames, missed faces, false positives."


class Timeline(QWidget):
    def __init__(self, document: Document, states: FrameStates) -> None:
        super().__init__(statusTip=f"Drag to scrub. {LEGEND}", accessibleName="Timeline")
        self._document, self._states = document, states
        self._lanes: QImage | None = None
        self.setFixedHeight(3 * LANE + 2 * MARGIN)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        states.changed.connect(self._draw_again)
        document.theme.changed.connect(self._draw_again)
        document.frames.moved.connect(self._repaint_soon)

    def frame_at(self, x: float) -> int:
        frames = len(self._document.dataset)
        return min(max(int(x * frames / self.width()), 0), frames - 1)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self._lanes is None or self._lanes.width() != self.width():
            self._lanes = to_image(self._lane_pixels())
        share = self.width() / len(self._document.dataset)
        middle = min(max(int((self._document.frames.index + 0.5) * share), 2), self.width() - 2)
        colours = self._document.theme.colours
        with QPainter(self) as painter:
            painter.drawImage(QRect(0, MARGIN, self.width(), 3 * LANE), self._lanes)
            painter.fillRect(middle - 2, 0, 4, self.height(), QColor(colours.window))
            painter.fillRect(middle - 1, 0, 2, self.height(), QColor(colours.text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._document.frames.go_to(self.frame_at(event.position().x()))

    mouseReleaseEvent = mousePressEvent

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._document.frames.loading:  # or a slow disk would show nothing on the way
            self.mousePressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            text = self._states.describe(self.frame_at(event.x()))
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().event(event)

    def _lane_pixels(self) -> np.ndarray:
        """3 x width RGB. Where frames share a column, one that needs attention shows."""
        states, colours, dataset = (
            self._states,
            self._document.theme.colours,
            self._document.dataset,
        )
        firsts = np.arange(self.width()) * len(dataset) // self.width()
        pixels = np.empty((3, self.width(), 3), np.uint8)
        pixels[:] = _rgb(colours.base)
        for lane, combine, mask, colour in (
            (0, np.logical_and, states.analysed, colours.line),
            (0, np.logical_and, states.checked, colours.face),
            (1, np.logical_or, states.missed > 0, colours.missed),
            (2, np.logical_or, states.false_positives > 0, colours.false_positive),
        ):
            pixels[lane, combine.reduceat(mask, firsts)] = _rgb(colour)
        if len(dataset.recordings) < self.width() / 8:
            pixels[:, np.flatnonzero(np.diff(dataset.recording_index[firsts]))] = _rgb(
                colours.faint
            )
        return pixels

    def _draw_again(self) -> None:
        self._lanes = None
        self.update()

    def _repaint_soon(self) -> None:
        self.update()


def _rgb(name: str) -> tuple[int, int, int]:
    colour = QColor(name)
    return colour.red(), colour.green(), colour.blue()
