"""Which frame is on screen. Its neighbours are decoded ahead."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

import cv2
from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.models.tasks import Tasks

REST_MS = 50  # longer than a held key takes to repeat
DECODING = "decode"  # the name of the threads
AHEAD = 3, 24  # frames: after a jump, and after many steps in one direction
MOST_PIXELS_AHEAD = 25e6  # about 200 MB of colour and depth
SMALL_PIXELS = 500_000  # such a frame is decoded about as fast as it is painted
PATIENCE_S = 0.03  # a frame that comes sooner is shown in the same repaint as its number


class Frames(QObject):
    """`moved` says that `index` changed. `loaded` follows, often at once, with `frame` or `error`.

    In between, `frame` is None. `prepare` runs on each frame in the thread that decoded it, and
    `prepared` is what it gave for the visible one. `overtaken` says that the steps come faster than
    the frames.
    """

    moved = Signal()
    loaded = Signal()
    overtaken = Signal()

    def __init__(self, dataset: Dataset, tasks: Tasks, index: int, parent: QObject) -> None:
        super().__init__(parent)
        self._dataset, self._tasks = dataset, tasks
        cv2.setNumThreads(1)  # beside ours, its own threads would only spin
        # Colour and depth have lanes of their own, so that frames are ready in order, and evenly.
        self._has_few_cores = (os.cpu_count() or 2) < 4
        threads = 1 if self._has_few_cores else 2
        self._colour_lane = ThreadPoolExecutor(threads, DECODING)
        self._depth_lane = ThreadPoolExecutor(threads, DECODING)
        self._uses_one_lane = False  # which leaves a core to the painting
        self._decoded: dict[int, Future[tuple[Frame, object]]] = {}
        self._painting = QTimer(self, singleShot=True, interval=0)
        self._painting.timeout.connect(self._decode_ahead)
        self.prepare: Callable[[Frame], object] = lambda _: None
        self.prepared: object = None
        self._stride, self._ahead = 1, 1
        self._steps = 0  # in a row, in one direction
        self.index = index
        self.frame: Frame | None = None
        self.error = ""
        self.unreadable: dict[int, str] = {}  # of the frames visited so far
        self.awaits_depth = False
        self._load()
        self._show_colour_meanwhile()

    @property
    def loading(self) -> bool:
        return self.frame is None and not self.error

    def go_to(self, index: int) -> None:
        index = min(max(int(index), 0), len(self._dataset) - 1)
        if index != self.index:
            self._steps = self._steps + 1 if index == self.index + self._stride else 0
            self._stride = 1 if index > self.index else -1
            self.index, self.frame, self.error, self.awaits_depth = index, None, "", False
            self.moved.emit()
            self._load()

    def loader(self, index: int) -> Callable[[], Frame]:
        """A function for any thread that gives this frame. The visible one is not decoded again."""
        if index == self.index and (frame := self.frame) and not self.awaits_depth:
            return lambda: frame
        return partial(self._dataset.load, index)

    def close(self) -> None:
        self._painting.stop()
        for lane in (self._colour_lane, self._depth_lane):
            lane.shutdown(wait=False, cancel_futures=True)

    def _near(self) -> list[int]:
        """The visible frame, those ahead of it, and last the one behind."""
        return [self.index + step * self._stride for step in (*range(self._ahead + 1), -1)]

    def _decode(self, index: int) -> Future[tuple[Frame, object]]:
        """Colour and depth side by side, so that the frame that is needed first comes first."""

        def work() -> tuple[Frame, object]:
            metres = source.read_metres()
            frame = source.frame_of(colour.result(), metres)
            # Whoever waits for it is idle, and prepares it while this thread starts on the next.
            is_late = self._uses_one_lane and self._steps > 1 and abs(index - self.index) <= 1
            return frame, None if is_late else self.prepare(frame)

        if index not in self._decoded:
            source = self._dataset.source(index)
            shares_lane = self._uses_one_lane and index != self.index
            lane = self._depth_lane if shares_lane else self._colour_lane
            colour = lane.submit(source.read_colour)
            self._decoded[index] = self._depth_lane.submit(work)
            self._decoded[index].add_done_callback(lambda _: colour.cancel())
        return self._decoded[index]

    def _decode_ahead(self) -> None:
        """After the visible frame was painted, which then has the processor to itself."""
        for index in self._near()[1:-1]:
            if 0 <= index < len(self._dataset):
                self._decode(index)

    def _load(self) -> None:
        for index in self._decoded.keys() - set(self._near()):
            self._decoded.pop(index).cancel()
        if self.index in self._decoded and not self._decoded[self.index].done():
            self.overtaken.emit()
        future = self._decode(self.index)
        self._painting.start() if future.done() else self._decode_ahead()
        self._tasks.cancel(self)
        if wait([future], PATIENCE_S).done and not future.exception():
            self._show(future.result())
        else:
            # Tasks may cancel what it watches, and a cancelled decode must not be kept.
            self._tasks.watch(
                self._decoded.pop(self.index), self._show, failed=self._fail, key=self
            )

    def _show_colour_meanwhile(self) -> None:
        """After an install, the first registration waits some seconds for numba."""

        def show(frame: Frame) -> None:
            if self.loading and self.index == index:
                self.frame, self.prepared, self.awaits_depth = frame, None, True
                self.loaded.emit()

        source = self._dataset.source(index := self.index)
        if self.loading and source.colour and source.setup.registered is False:
            self._tasks.run(replace(source, depth=None).load, show, failed=lambda _: None)

    def _show(self, decoded: tuple[Frame, object]) -> None:
        frame, self.prepared = decoded
        height, width = frame.shape
        fitting = int(MOST_PIXELS_AHEAD / (height * width))
        self._ahead = max(1, min(AHEAD[0] + self._steps, AHEAD[1], fitting))
        self._uses_one_lane = self._has_few_cores and height * width <= SMALL_PIXELS
        self.frame, self.awaits_depth = frame, False
        self.unreadable.pop(self.index, None)
        self.loaded.emit()

    def _fail(self, error: FacesieveError) -> None:
        self.frame, self.awaits_depth = None, False
        self.error = self.unreadable[self.index] = str(error)
        self.loaded.emit()
