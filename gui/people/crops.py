"""Small pictures of heads in any frame, cut in the background."""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face
from facesieve.datasets.recordings.dataset import Dataset
from facesieve.gui.document import Document
from facesieve.gui.review.crop_grid import aligned_crop

SIDE = 128  # pixels
KEPT = 400  # crops, or 25 MB
Head = tuple[int, Box]  # a frame and a box in it


class Crops(QObject):
    """Each shows `aligned_crop` of a box. One of a frame that cannot be read is an empty image."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._crops: OrderedDict[Head, QImage] = OrderedDict()
        self._wanted: dict[object, Sequence[Head]] = {}

    def get(self, asker: object, heads: Sequence[Head]) -> list[QImage | None]:
        """Those that are None are cut, in place of what `asker` asked for before."""
        self._wanted[asker] = heads
        for head in self._crops.keys() & heads:
            self._crops.move_to_end(head)
        self._cut_next()
        return [self._crops.get(head) for head in heads]

    def _cut_next(self) -> None:
        missing = defaultdict(list)
        for index, box in (head for heads in self._wanted.values() for head in heads):
            if (index, box) not in self._crops:
                missing[index].append(box)
        tasks = self._document.tasks
        if missing and not tasks.is_running(self):
            index, boxes = next(iter(missing.items()))
            take = partial(self._take, index, boxes)
            work = partial(_cut, self._document.dataset, index, boxes)
            tasks.run(work, take, failed=lambda _: take([QImage()] * len(boxes)), key=self)

    def _take(self, index: int, boxes: list[Box], crops: list[QImage]) -> None:
        self._crops.update({(index, box): crop for box, crop in zip(boxes, crops, strict=True)})
        while len(self._crops) > KEPT + sum(map(len, self._wanted.values())):
            self._crops.popitem(last=False)
        self._cut_next()
        self.changed.emit()


def _cut(dataset: Dataset, index: int, boxes: list[Box]) -> list[QImage]:
    frame = dataset.load(index)
    return [aligned_crop(frame, Face(box), SIDE) for box in boxes]
