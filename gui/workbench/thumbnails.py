"""Colour and depth patches, cut in a thread as they come into view."""

from collections import OrderedDict

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.patches import distance_of, patch, square_around
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.document import Document
from facesieve.gui.panes.colouring import depth_colours
from facesieve.gui.widgets.drawing import to_image

SIDE = 96
MOST_KEPT = 600  # about 45 MB
MOST_WAITING = 100  # older requests have been scrolled out of view
RELIEF_METRES = 0.3  # the depth colours reach this far to either side of the candidate


def pictures(frame: Frame, box: Box, area: Box, side: int) -> dict[str, np.ndarray]:
    """`area` as RGB, of those of "colour" and "depth" that the frame has."""
    found = {} if frame.colour is None else {"colour": patch(frame.colour, area, side)}
    if frame.depth is not None:
        middle = distance_of(frame, box) or 2.0
        span = middle - RELIEF_METRES, middle + RELIEF_METRES
        found["depth"] = depth_colours(patch(frame.depth, area, side), span)
    return found


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._kept: OrderedDict[tuple[int, Box], list[QImage]] = OrderedDict()
        self._waiting: list[tuple[int, Box]] = []
        self._busy = False

    def get(self, index: int, box: Box) -> list[QImage] | None:
        """None until they have arrived. There are none for a frame that cannot be read."""
        key = index, box
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._waiting:
            self._waiting = [*self._waiting[-MOST_WAITING:], key]
        self._cut_next()
        return None

    def _cut_next(self) -> None:
        if self._waiting and not self._busy:
            self._busy, index, dataset = True, self._waiting[0][0], self._document.dataset
            boxes = [box for frame, box in self._waiting if frame == index]
            self._document.tasks.run(lambda: _cut(dataset, index, boxes), self._keep)

    def _keep(self, cut: dict[tuple[int, Box], list[QImage]]) -> None:
        self._kept.update(cut)
        while len(self._kept) > MOST_KEPT:
            self._kept.popitem(last=False)
        self._busy, self._waiting = False, [key for key in self._waiting if key not in cut]
        self.arrived.emit()
        self._cut_next()


def _cut(dataset: Dataset, index: int, boxes: list[Box]) -> dict[tuple[int, Box], list[QImage]]:
    try:
        frame = dataset.load(index)
    except FacesieveError:
        return {(index, box): [] for box in boxes}
    cut = {box: pictures(frame, box, square_around(box), SIDE) for box in boxes}
    return {(index, box): [to_image(p) for p in each.values()] for box, each in cut.items()}
