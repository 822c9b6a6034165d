"""Small pictures of boxes in any frame, cut in the background as views ask for them."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.gui.models.tasks import Tasks

Picture = TypeVar("Picture")
BoxInFrame = tuple[int, Box]

MOST_ASKERS = 100  # those who asked earlier have been scrolled out of view


class Crops(QObject, Generic[Picture]):
    """A box in a frame that cannot be read gets the picture `blank`."""

    changed = Signal()

    def __init__(
        self,
        loader: Callable[[int], Callable[[], Frame]],
        tasks: Tasks,
        cut: Callable[[Frame, Box], Picture],
        *,
        blank: Picture,
        most: int,
        parent: QObject,
    ) -> None:
        """`cut` runs in a thread. About `most` pictures are kept."""
        super().__init__(parent)
        self._loader, self._tasks, self._blank = loader, tasks, blank
        self._cut, self._most = cut, most
        self._kept: OrderedDict[BoxInFrame, Picture] = OrderedDict()
        self._outdated: set[BoxInFrame] = set()
        self._wanted: dict[object, Sequence[BoxInFrame]] = {}

    def cut_with(self, cut: Callable[[Frame, Box], Picture], *, most: int) -> None:
        """Earlier pictures serve until they have been cut anew."""
        self._tasks.cancel(self)
        self._cut, self._most, self._outdated = cut, most, set(self._kept)

    def get(self, asker: object, boxes: Sequence[BoxInFrame]) -> list[Picture | None]:
        """Those that are None are cut, in place of what `asker` asked for before."""
        self._most = max(self._most, 2 * len(boxes))  # or they would displace each other for ever
        for box in self._kept.keys() & boxes:
            self._kept.move_to_end(box)
        self._wanted.pop(asker, None)
        if missing := list(filter(self._is_missing, boxes)):
            self._wanted[asker] = missing
            if len(self._wanted) > MOST_ASKERS:
                del self._wanted[next(iter(self._wanted))]
            self._cut_next()
        return [self._kept.get(box) for box in boxes]

    def _is_missing(self, box: BoxInFrame) -> bool:
        return box not in self._kept or box in self._outdated

    def _cut_next(self) -> None:
        """One frame at a time, with all that is wanted of it."""
        if self._wanted and not self._tasks.is_running(self):
            wanted = [box for own in self._wanted.values() for box in own]
            index = wanted[0][0]
            boxes = [box for frame, box in dict.fromkeys(wanted) if frame == index]
            take = partial(self._take, index, boxes)
            work = partial(_cut_all, self._loader(index), boxes, self._cut)
            self._tasks.run(work, take, failed=lambda _: take([self._blank] * len(boxes)), key=self)

    def _take(self, index: int, boxes: list[Box], pictures: list[Picture]) -> None:
        for box, picture in zip(boxes, pictures, strict=True):
            self._kept[index, box] = picture
            self._outdated.discard((index, box))
        left = {asker: list(filter(self._is_missing, own)) for asker, own in self._wanted.items()}
        self._wanted = {asker: own for asker, own in left.items() if own}
        while len(self._kept) > self._most:
            self._kept.popitem(last=False)
        self._cut_next()
        self.changed.emit()


def _cut_all(
    load: Callable[[], Frame], boxes: list[Box], cut: Callable[[Frame, Box], Picture]
) -> list[Picture]:
    frame = load()
    return [cut(frame, box) for box in boxes]
