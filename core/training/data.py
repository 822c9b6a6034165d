"""What every trainer learns from. Pictures are read when asked for, and not kept."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import cv2
import numpy as np
import xxhash

from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import FrameLabels

HELD_OUT_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class TrainingFace:
    """One face with some context, in which other faces may show. Points are rows of x, y."""

    picture: Callable[[], np.ndarray]  # H x W x 3 RGB uint8
    eyes: np.ndarray  # 2 x 2: the right eye, then the left
    group: str
    points5: np.ndarray | None = None  # right eye, left eye, nose, right and left mouth corner
    points68: np.ndarray | None = None  # in the iBUG order

    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.picture(), cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True, eq=False)
class LabelledScene:
    """A whole picture with N faces at any pose."""

    picture: Callable[[], np.ndarray]  # H x W x 3 RGB uint8
    boxes: np.ndarray  # N x 4: x, y, width, height
    points: np.ndarray  # N x 5 x 2, as `TrainingFace.points5`, with NaN for what is not labelled
    ignore: np.ndarray  # N flags
    hard: np.ndarray  # N flags: ignored, but known to be a face, and so learnt now and then
    group: str
    complete: bool = True  # every face has a box


@dataclass(frozen=True, eq=False)
class Background:
    """A picture without a face."""

    picture: Callable[[], np.ndarray]  # H x W uint8 grey
    group: str


@dataclass(frozen=True, eq=False)
class DepthHead:
    """A close crop of one head's depth."""

    depth: Callable[[], np.ndarray]  # H x W float32 metres, NaN in holes
    focal_length: float  # in pixels
    box: Box  # tight around the landmarks, so smaller than a label's
    eyes: np.ndarray
    group: str


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """A checked frame that has depth."""

    frame: Callable[[], Frame]
    labels: FrameLabels
    recording: str
    group: str


class _Grouped(Protocol):
    @property
    def group(self) -> str: ...


Item = TypeVar("Item", bound=_Grouped)

_NEEDS = {
    "faces": "faces with both eyes labelled",
    "backgrounds": "pictures without faces, or checked frames",
    "heads": "depth crops of heads",
    "frames": "checked frames with depth",
    "scenes": "checked frames with colour",
}


@dataclass(frozen=True)
class TrainingData:
    """Items of one group are alike, so a group is never on both sides of a split."""

    faces: Sequence[TrainingFace] = ()
    backgrounds: Sequence[Background] = ()
    heads: Sequence[DepthHead] = ()
    frames: Sequence[LabelledFrame] = ()
    scenes: Sequence[LabelledScene] = ()

    def split(self) -> tuple["TrainingData", "TrainingData"]:
        """The part to train on and the part held out, the same for every model and seed."""
        trained, held_out = zip(*map(split, vars(self).values()), strict=True)
        return TrainingData(*trained), TrainingData(*held_out)

    def require(self, *collections: str) -> None:
        """Refuse to train unless each named collection has enough groups to split."""
        for name in collections:
            groups = len({item.group for item in getattr(self, name)})
            if groups < 2:
                raise FacesieveError(
                    f"This model trains on {_NEEDS[name]}. It needs them from at least two "
                    f"pictures, so that one can be held out, and the data has {groups}."
                )


def _lot(group: str) -> bytes:
    return xxhash.xxh3_64_digest(group.encode(errors="backslashreplace"))


def split(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Items to train on and items held out. With two groups or more, neither is empty."""
    groups = sorted({item.group for item in items}, key=_lot)
    held_out = set(groups[: min(math.ceil(HELD_OUT_SHARE * len(groups)), len(groups) - 1)])
    return (
        [item for item in items if item.group not in held_out],
        [item for item in items if item.group in held_out],
    )
