"""Small things to draw over a picture, legible on any background. Sizes are in screen pixels."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QImage, QPainter, QPen, QPolygonF, QTransform

from facesieve.core.filters.base import Evidence
from facesieve.core.geometry import Box
from facesieve.gui.widgets.theme import legible

HALO = QColor(0, 0, 0, 110)
PLATE = QColor(16, 17, 20)
PUPIL_GAP = 3.0  # the least that an eye's marker leaves free around its centre
_FORMATS = {3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}


def to_image(pixels: np.ndarray) -> QImage:
    """H x W x 3 RGB or H x W x 4 RGBA, uint8. The image has its own copy."""
    pixels = np.ascontiguousarray(pixels)
    height, width, channels = pixels.shape
    image = QImage(pixels.data, width, height, pixels.strides[0], _FORMATS[channels])
    kinds = QImage.Format  # an opaque one is copied to the screen, and not blended
    return image.convertToFormat(
        kinds.Format_RGB32 if channels == 3 else kinds.Format_ARGB32_Premultiplied
    )


def blank_image(size: QSizeF, ratio: float) -> QImage:
    """Transparent, with `ratio` pixels to each unit of `size`."""
    sides = (math.ceil(side * ratio) for side in (size.width(), size.height()))
    image = QImage(QSize(*sides), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    return image


def small_font(font: QFont) -> QFont:
    smaller = QFont(font)
    smaller.setPixelSize(round(0.92 * QFontInfo(font).pixelSize()))
    return smaller


def to_screen(box: Box, transform: QTransform) -> QRectF:
    return transform.mapRect(QRectF(*box))


def stroke(
    painter: QPainter,
    shape: QRectF | QPolygonF | Sequence[QLineF],
    colour: str,
    *,
    width: float = 1.5,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in _pens(colour, width, style):
        painter.setPen(pen)
        if isinstance(shape, QRectF):
            painter.drawRect(shape)
        elif isinstance(shape, QPolygonF):
            painter.drawPolyline(shape)
        else:
            painter.drawLines(shape)


@lru_cache(maxsize=128)
def _pens(colour: str, width: float, style: Qt.PenStyle) -> tuple[QPen, QPen]:
    halo, ink = QPen(HALO, width + 2), QPen(QColor(colour), width, style)
    if style == Qt.PenStyle.DotLine:  # Qt's own dots are too sparse to carry a colour
        ink.setDashPattern([1.5, 0.75])
    for pen in (halo, ink):
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    return halo, ink


def cross_lines(centre: QPointF, gap: float, length: float) -> list[QLineF]:
    """Four ticks that point at `centre` and stop `gap` short of it."""
    directions = QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)
    return [QLineF(centre + each * gap, centre + each * (gap + length)) for each in directions]


def plate_size(painter: QPainter, text: str) -> QRectF:
    return QRectF(QPointF(), painter.fontMetrics().size(0, text).toSizeF()) + QMarginsF(0, 0, 8, 2)


def plate(painter: QPainter, place: QRectF, text: str, colour: str) -> None:
    """Text on a dark ground, which is opaque so that any picture leaves it legible."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(PLATE)
    painter.drawRoundedRect(place, 3, 3)
    painter.setPen(legible(colour, PLATE.name()))
    painter.drawText(place.adjusted(4, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)


def paint_evidence(
    painter: QPainter, evidence: Evidence, colour: str, transform: QTransform
) -> list[QRectF]:
    """`transform` takes the frame's coordinates to the painter's. Returns where it put notes."""
    if evidence.image is not None:
        picture = to_image(_coloured(evidence.image, QColor(colour)))
        painter.drawImage(to_screen(evidence.box, transform), picture)
    for line in evidence.lines:
        path = QPolygonF([QPointF(x, y) for x, y in np.asarray(line, float).tolist()])
        stroke(painter, transform.map(path), colour)
    for x, y in evidence.points:
        stroke(painter, cross_lines(transform.map(QPointF(x, y)), PUPIL_GAP, 5), colour)
    places = [plate_size(painter, text) for _, text in evidence.notes]
    for place, ((x, y), text) in zip(places, evidence.notes, strict=True):
        place.moveCenter(transform.map(QPointF(x, y)))
        plate(painter, place, text, colour)
    return places


def _coloured(image: np.ndarray, colour: QColor) -> np.ndarray:
    if image.ndim == 3:
        return image
    tint = np.array([colour.red(), colour.green(), colour.blue()])
    if image.dtype == bool:
        return np.where(image[..., None], [*tint, 140], 0).astype(np.uint8)
    known = np.isfinite(image)
    low, high = (image[known].min(), image[known].max()) if known.any() else (0, 1)
    level = np.where(known, (image - low) / max(high - low, 1e-12), 0)
    channels = [np.interp(level, (0, 0.55, 1), (0, middle, 255)) for middle in tint]
    return np.dstack([*channels, known * 225]).astype(np.uint8)
