"""The frame on screen as colour, depth or segments, at the resolution of the screen."""

from typing import NamedTuple

from PySide6.QtCore import QObject, QRect, QRectF, Signal
from PySide6.QtGui import QImage, QPainter, QTransform

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.gui.document import Document
from facesieve.gui.panes import colouring, rendering
from facesieve.gui.panes.rendering import Layer, View
from facesieve.gui.panes.segments import Segments
from facesieve.gui.panes.viewport import Viewport
from facesieve.gui.widgets.drawing import to_image, to_screen


class Prepared(NamedTuple):
    """What was worked out for a frame before its turn came."""

    visible: Box | None  # None if no range was fitted
    depth_range: colouring.Range  # that suits that part of it, and the frames before
    images: dict[View, QImage]


class Pictures(QObject):
    """`frame` stays the last one loaded until the next has arrived, so that nothing flickers.

    The frames that are decoded ahead are rendered ahead too, as the panes last showed them.
    """

    changed = Signal()

    def __init__(self, document: Document, viewport: Viewport) -> None:
        super().__init__(document)
        self._document, self._viewport = document, viewport
        self.segments = Segments(document)
        self.frame: Frame | None = None
        self.brightness = self.gamma = 1.0
        self.depth_range: colouring.Range = 0.0, 0.0
        self.depth_range_is_locked = False
        self._foreseen = self.depth_range  # that of the last frame to be prepared
        self._prepared: Prepared | None = None
        self._in_panes: dict[Layer, View] = {}
        self._expected: tuple[View, ...] = ()  # replaced whole, as other threads read it
        document.frames.prepare = self._prepare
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
            pending = "Working…" if self.segments.of_frame is None else ""
            return self.segments.error or pending
        if layer is Layer.COLOUR:
            return "No colour" if self.frame.colour is None else ""
        if self._document.dataset.recording_of(self._document.frames.index).missing:
            return "Not in use until File > Recording settings is complete"
        if self._document.frames.awaits_depth:
            return "Loading…"
        return "No depth" if self.frame.depth is None else ""

    def render(
        self, layer: Layer, transform: QTransform, area: QRect, ratio: float, *, pane: bool = False
    ) -> QImage:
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
        view = _ranged(
            View(layer, place, self.brightness, self.gamma, (0, 0)), self.frame, self.depth_range
        )
        if pane:
            self._in_panes[layer] = view
            self._expected = tuple(self._in_panes.values())
        ready = self._prepared.images.pop(view, None) if self._prepared else None
        if layer is Layer.SEGMENTATION and self.segments.of_frame is not None:
            image = rendering.render_segments(self.segments.of_frame, view)
        else:
            image = rendering.render(self.frame, view) if ready is None else ready
        if layer is Layer.SEGMENTATION and (own := self.segments.of_candidate):
            with QPainter(image) as painter:
                target = to_screen(own.box, to_pixels).translated(-covered.topLeft().toPointF())
                painter.drawImage(target, to_image(colouring.segment_colours(own.labels)))
        image.setOffset(covered.topLeft())
        image.setDevicePixelRatio(ratio)
        return image

    def close_up(self, region: Box, side: int) -> QImage:
        assert self.frame is not None
        return rendering.close_up(self.frame, region, side, self.brightness, self.gamma)

    def _prepare(self, frame: Frame) -> Prepared:
        """In a decoding thread. If the view changes meanwhile, the work is only wasted."""
        visible, span = None, self.depth_range
        if frame.depth is not None and not self.depth_range_is_locked:
            visible = self._viewport.visible
            wanted = colouring.depth_range(frame.depth[visible.slices(frame.shape)])
            self._foreseen = span = rendering.steadied(self._foreseen, wanted)
        fits = frame.shape == (self._viewport.height, self._viewport.width)
        views = [_ranged(view, frame, span) for view in self._expected] if fits else []
        return Prepared(visible, span, {view: rendering.render(frame, view) for view in views})

    def _take_frame(self) -> None:
        frames = self._document.frames
        self.frame, self._in_panes = frames.frame, {}
        self._prepared = frames.prepared if isinstance(frames.prepared, Prepared) else None
        if self.frame is not None:
            self._viewport.set_shape(*self.frame.shape)
            self._fit_depth_range()
        self.changed.emit()

    def _fit_depth_range(self) -> None:
        """To what is in view, so that zooming in on a face brings out its relief."""
        frame, prepared, visible = self.frame, self._prepared, self._viewport.visible
        if frame is None or frame.depth is None:
            return
        if self.depth_range_is_locked and self.depth_range[1]:
            return
        if prepared and prepared.visible == visible:
            self.depth_range = prepared.depth_range
        else:
            wanted = colouring.depth_range(frame.depth[visible.slices(frame.shape)])
            self._foreseen = self.depth_range = rendering.steadied(self.depth_range, wanted)


def draw_rendered(painter: QPainter, image: QImage) -> None:
    painter.drawImage(image.offset().toPointF() / image.devicePixelRatio(), image)


def _ranged(view: View, frame: Frame, span: colouring.Range) -> View:
    """Only a view of depth has the range, so that the others outlast a change of it."""
    shows_depth = view.layer is Layer.DEPTH or frame.colour is None
    return view._replace(depth_range=span if shows_depth else (0, 0))
