"""The frame on screen as colour, depth or segments, rendered at the resolution of the screen."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QObject, QRect, QRectF, Signal
from PySide6.QtGui import QImage, QPainter, QTransform

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.gui.document import Document
from facesieve.gui.panes import colouring
from facesieve.gui.panes.segments import Segments
from facesieve.gui.panes.viewport import Viewport
from facesieve.gui.widgets.drawing import to_image, to_screen

Place = tuple[float, tuple[float, float], tuple[int, int]]  # as `resample` takes it

RANGE_DRIFT = 0.15  # of the depth range; less than this keeps the colours still in a sequence


class Layer(StrEnum):
    COLOUR = "Colour"
    DEPTH = "Depth"
    SEGMENTATION = "Segmentation"


class Pictures(QObject):
    """`frame` stays the last one loaded until the next has arrived, so that nothing flickers."""

    changed = Signal()

    def __init__(self, document: Document, viewport: Viewport) -> None:
        super().__init__(document)
        self._document, self._viewport = document, viewport
        self.segments = Segments(document)
        self.frame: Frame | None = None
        self.brightness = self.gamma = 1.0
        self.depth_range: colouring.Range = 0.0, 0.0
        self.depth_range_is_locked = False
        document.frames.loaded.connect(self._take_frame)
        viewport.changed.connect(self._fit_depth_range)
        self.segments.changed.connect(self.changed)
        self._take_frame()

    def set_tone(self, brightness: float, gamma: float) -> None:
        self.brightness, self.gamma = min(max(brightness, 0.25), 16), min(max(gamma, 0.25), 4)
        self.changed.emit()

    def lock_depth_range(self, locked: bool) -> None:
        self.depth_range_is_locked = locked
        self._fit_depth_range()
        self.changed.emit()

    def lack(self, layer: Layer) -> str:
        """Why a layer has nothing of its own to show, if so."""
        if self.frame is None:
            return ""
        if layer is Layer.SEGMENTATION:
            pending = "Segmenting…" if self.segments.of_frame is None else ""
            return self.segments.error or pending
        if layer is Layer.COLOUR:
            return "No colour" if self.frame.colour is None else ""
        if self._document.dataset.recording_of(self._document.frames.index).missing:
            return "The depth unit or camera is not known yet"
        return "No depth" if self.frame.depth is None else ""

    def render(self, layer: Layer, transform: QTransform, area: QRect, ratio: float) -> QImage:
        """The part of `area` that the frame covers, with `ratio` screen pixels to each of its own.

        The image's offset says where it goes, in screen pixels.
        """
        to_pixels = transform * QTransform.fromScale(ratio, ratio)
        whole = QTransform.fromScale(ratio, ratio).mapRect(QRectF(area))
        covered = to_screen(self._viewport.bounds, to_pixels).intersected(whole).toRect()
        if self.frame is None or covered.isEmpty():
            return QImage()
        corner = to_pixels.inverted()[0].map(covered.topLeft().toPointF())
        place = to_pixels.m11(), (corner.x(), corner.y()), (covered.width(), covered.height())
        image = to_image(self._pixels(self.frame, layer, place))
        if layer is Layer.SEGMENTATION and (own := self.segments.of_candidate):
            with QPainter(image) as painter:
                target = to_screen(own.box, to_pixels).translated(-covered.topLeft().toPointF())
                painter.drawImage(target, to_image(colouring.segment_colours(own.labels)))
        image.setOffset(covered.topLeft())
        image.setDevicePixelRatio(ratio)
        return image

    def close_up(self, region: Box, side: int) -> QImage:
        """A square part of the frame at `side` pixels, brightened if it is dim."""
        frame = self.frame
        assert frame is not None
        if frame.colour is not None:
            pixels = colouring.enlarged(frame.colour, region, side)
            gain = colouring.exposure_gain(frame.colour[region.scaled(0.6).slices(frame.shape)])
            brightness = max(self.brightness, gain) if self.brightness >= 1 else self.brightness
            return to_image(colouring.toned(pixels, brightness=brightness, gamma=self.gamma))
        assert frame.depth is not None
        depth = colouring.resample(frame.depth, side / region.width, region[:2], (side, side))
        middle = frame.depth[region.scaled(0.4).slices(frame.shape)]
        return to_image(colouring.depth_colours(depth, colouring.depth_range(middle)))

    def _pixels(self, frame: Frame, layer: Layer, place: Place) -> np.ndarray:
        if layer is Layer.SEGMENTATION and self.segments.of_frame is not None:
            return colouring.segment_colours(colouring.resample(self.segments.of_frame, *place))
        if frame.depth is not None and (layer is Layer.DEPTH or frame.colour is None):
            own = Layer.DEPTH
            depth = colouring.resample(frame.depth, *place)
            pixels = colouring.depth_colours(depth, self.depth_range)
        else:
            assert frame.colour is not None
            own = Layer.COLOUR
            colour = colouring.resample(frame.colour, *place, smooth=layer is own)
            pixels = colouring.toned(colour, brightness=self.brightness, gamma=self.gamma)
        return pixels if layer is own else colouring.faded(pixels)

    def _take_frame(self) -> None:
        self.frame = self._document.frames.frame
        if self.frame is not None:
            self._viewport.set_shape(*self.frame.shape)
            self._fit_depth_range()
        self.changed.emit()

    def _fit_depth_range(self) -> None:
        """To what is in view, so that zooming in on a face brings out its relief."""
        if self.frame is None or self.frame.depth is None:
            return
        near, far = self.depth_range
        if not (self.depth_range_is_locked and far):
            seen = self.frame.depth[self._viewport.visible.slices(self.frame.shape)]
            wanted = colouring.depth_range(seen)
            if max(abs(wanted[0] - near), abs(wanted[1] - far)) > RANGE_DRIFT * (far - near):
                self.depth_range = wanted


def draw_rendered(painter: QPainter, image: QImage) -> None:
    painter.drawImage(image.offset().toPointF() / image.devicePixelRatio(), image)
