"""The one zoom, pan and crosshair that all panes share."""

from PySide6.QtCore import QObject, QSize, Signal
from PySide6.QtGui import QTransform

from facesieve.core.geometry import Box, Point

FEWEST_PIXELS = 10  # across the frame's shorter side, at the greatest zoom
ROOM_AROUND_FACE = 2.6  # in sides of its box


class Viewport(QObject):
    """`zoom` is 1 where the whole frame fits, so panes of any size show the same place."""

    changed = Signal()
    pointer_moved = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.width, self.height = 640, 480
        self.zoom = 1.0
        self.centre: Point = 319.5, 239.5
        self.pointer: Point | None = None
        self.is_on_a_face = False  # as against a place that the user chose

    @property
    def bounds(self) -> Box:
        return Box(-0.5, -0.5, self.width, self.height)

    @property
    def visible(self) -> Box:
        """What every pane shows, whatever its shape."""
        return Box.around(self.centre, self.width / self.zoom, self.height / self.zoom)

    def transform(self, size: QSize) -> QTransform:
        """From the frame's coordinates to those of a pane of this size."""
        scale = self.zoom * min(size.width() / self.width, size.height() / self.height)
        return centred_on(self.centre, max(scale, 1e-6), size)

    def set_shape(self, height: int, width: int) -> None:
        if (self.height, self.width) != (height, width):
            self.height, self.width = height, width
            self.fit()

    def fit(self) -> None:
        self.look_at(self.centre, 1)

    def zoom_by(self, factor: float, about: Point | None = None) -> None:
        """`about` stays where it is on screen."""
        x, y = about or self.centre
        shrink = self.zoom / self._allowed(self.zoom * factor)
        centre = x + (self.centre[0] - x) * shrink, y + (self.centre[1] - y) * shrink
        self.look_at(centre, self.zoom * factor)

    def pan_by(self, across: float, down: float) -> None:
        self.look_at((self.centre[0] + across, self.centre[1] + down), self.zoom)

    def reveal(self, box: Box) -> None:
        fitting = min(self.width / max(box.width, 1), self.height / max(box.height, 1))
        self.look_at(box.centre, fitting / ROOM_AROUND_FACE)
        self.is_on_a_face = True

    def look_at(self, centre: Point, zoom: float) -> None:
        """As nearly as can be without leaving the picture."""
        self.zoom, self.is_on_a_face = self._allowed(zoom), False
        x, y = (
            min(max(wanted + 0.5, side / self.zoom / 2), side - side / self.zoom / 2) - 0.5
            for wanted, side in zip(centre, (self.width, self.height), strict=True)
        )
        self.centre = x, y
        self.changed.emit()

    def point_at(self, point: Point | None) -> None:
        self.pointer = point if point and self.bounds.contains(point) else None
        self.pointer_moved.emit()

    def _allowed(self, zoom: float) -> float:
        return max(min(zoom, min(self.width, self.height) / FEWEST_PIXELS), 1)


def centred_on(point: Point, scale: float, size: QSize) -> QTransform:
    across, down = size.width() / 2 - point[0] * scale, size.height() / 2 - point[1] * scale
    return QTransform(scale, 0, 0, scale, across, down)
