"""The selected lane as a strip of crops, to judge it at a glance."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from facesieve.core.labels.faces import Face
from facesieve.core.people.heads import Heads
from facesieve.gui.document import Document
from facesieve.gui.labelling.edits import eyes_of
from facesieve.gui.models.crops import Crops
from facesieve.gui.people.navigator import LaneNavigator
from facesieve.gui.review.crop_grid import BOX_MARGIN, aligned_crop
from facesieve.gui.widgets import theme
from facesieve.gui.widgets.frame_names import frame_name
from facesieve.gui.widgets.text import show_tip

SIDE, GAP, EDGE = 52, 2, 2
HINT = "Click a lane to see its faces here. Double-click it to accept it."
_HALO = QColor(0, 0, 0, 130)  # so that an eye's ring shows on bright skin
CUT_SIDE, MOST_KEPT = 128, 400  # pixels and crops, or 25 MB


def head_crops(document: Document) -> Crops[QImage]:
    """For all views of people to share."""
    return Crops(
        document.frames.loader,
        document.tasks,
        lambda frame, box: aligned_crop(frame, Face(box), CUT_SIDE),
        blank=QImage(),
        most=MOST_KEPT,
        parent=document,
    )


class CropStrip(QWidget):
    """With more heads than room, each crop stands for a stretch: a doubtful head, if it has one."""

    def __init__(self, document: Document, crops: Crops[QImage], navigator: LaneNavigator) -> None:
        super().__init__(accessibleName="The faces of the selected lane")
        self._document, self._crops, self._navigator = document, crops, navigator
        self._shown: list[tuple[int, Face]] = []
        self.setFixedHeight(SIDE + EDGE)
        for signal in (navigator.target_changed, crops.changed):
            signal.connect(self.update)

    def paintEvent(self, _event: QPaintEvent) -> None:
        lane = self._navigator.target
        heads = lane and lane.heads[_sample(lane.heads, max(self.width() // (SIDE + GAP), 1))]
        rows = range(len(heads) if heads else 0)
        self._shown = [(int(heads.frames[row]), heads.face(row)) for row in rows if heads]
        crops = self._crops.get(self, [(index, face.box) for index, face in self._shown])
        with QPainter(self) as painter:
            if not heads:
                painter.setPen(theme.colours().faint)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, HINT)
                return
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for row, crop in enumerate(crops):
                cell, colour = QRectF(row * (SIDE + GAP), 0, SIDE, SIDE), head_colour(heads, row)
                painter.fillRect(cell, QColor(theme.BACKDROP))
                painter.fillRect(QRectF(cell.left(), SIDE, SIDE, EDGE), colour)
                if crop:
                    painter.drawImage(cell, crop)
                    paint_eye_rings(painter, cell, self._shown[row][1], colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._frame_at(event.position().x())) is not None:
            self._navigator.show(self._document.people.selected, index)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self._frame_at(event.x())) is not None:
            return show_tip(self, event, frame_name(self._document.dataset, index))
        return super().event(event)

    def _frame_at(self, x: float) -> int | None:
        cell = int(x // (SIDE + GAP))
        return self._shown[cell][0] if 0 <= cell < len(self._shown) else None


def _sample(heads: Heads, count: int) -> np.ndarray:
    """The first and the last head are always among them, as a track most often errs there."""
    if len(heads) <= count:
        return np.arange(len(heads))
    edges = np.linspace(0, len(heads), count + 1).astype(int)
    rows = edges[:-1] + [
        np.argmax(own) if own.any() else len(own) // 2
        for own in np.split(heads.doubtful, edges[1:-1])
    ]
    rows[0], rows[-1] = 0, len(heads) - 1
    return rows


def head_colour(heads: Heads, row: int) -> QColor:
    """As the panes draw that head."""
    if heads.labelled[row] and not heads.filled[row]:
        return QColor(theme.IGNORED if heads.ignore[row] else theme.LABEL)
    return QColor(theme.SUGGESTION if heads.kept[row] else theme.FOLLOWED)


def paint_eye_rings(painter: QPainter, cell: QRectF, face: Face, colour: QColor) -> None:
    scale = cell.width() / (BOX_MARGIN * max(face.box[2:]))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for eye in eyes_of(face).values():
        place = cell.center() + (QPointF(*eye) - QPointF(*face.box.centre)) * scale
        for pen in (QPen(_HALO, 2.5), QPen(colour, 1)):
            painter.setPen(pen)
            painter.drawEllipse(place, 3, 3)
