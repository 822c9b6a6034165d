"""What a label format declares, and what its reader and writer exchange."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path

from facesieve.core.camera.orientation import Orientation, Size
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face, FrameLabels, Origin

SizesOf = Callable[[Sequence[str]], Mapping[str, Size]]  # of the named pictures that are found
MAKER = "Facesieve"  # marks our own exports
FARTHEST_PIXEL = 1e6


@dataclass(frozen=True)
class Entry:
    """One picture's labels, in our coordinates and the pixels of the picture as it is stored.

    `name` lacks the extension where the format has none. `orientation` is how the picture is
    displayed, which only our own formats follow.
    """

    name: str
    labels: FrameLabels
    size: Size | None = None
    orientation: Orientation = field(default_factory=Orientation)


@dataclass
class LabelFile:
    entries: list[Entry] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what was passed over or interpreted
    errors: list[str] = field(default_factory=list)  # rows that could not be read
    unmatched: list[str] = field(default_factory=list)  # pictures that were needed and not found
    sides_are_sure: bool = True  # false where "left" may mean the picture's left


class Holds(Flag):
    BOXES = auto()
    EYES = auto()
    FRACTIONS = auto()  # of a pixel
    OVERHANG = auto()  # beyond the picture's edge
    IGNORED_HEADS = auto()
    ANY_NUMBER_OF_FACES = auto()
    REVIEW = auto()  # unchecked frames, flags, notes, origins and labellers


ALL_GEOMETRY = ~Holds.REVIEW


@dataclass(frozen=True)
class LabelFormat:
    """`write` returns one file's bytes or, for a folder of files, those of each by its path."""

    name: str
    title: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, SizesOf], LabelFile]
    write: Callable[[Sequence[Entry]], bytes | dict[str, bytes]] | None = None
    holds: Holds = ALL_GEOMETRY
    is_folder: bool = False  # one file for each picture
    needs_sizes: bool = False  # to write


def imported_face(
    box: Box | None, right_eye: Point | None, left_eye: Point | None, *, ignore: bool = False
) -> Face:
    """Without a box, the eyes make one. Raises ValueError for numbers that are no face's."""
    if box is None:
        if right_eye is None or left_eye is None:
            raise ValueError("a face needs a box or both eyes")
        box = Box.from_eyes(right_eye, left_eye)
    check_coordinates((*box, *(right_eye or ()), *(left_eye or ())))
    if box.width <= 0 or box.height <= 0:
        raise ValueError(f"a box of {box.width:g} x {box.height:g} pixels has no area")
    return Face(box, right_eye, left_eye, ignore, Origin.IMPORTED)


def check_coordinates(values: Iterable[float]) -> None:
    for value in values:
        if not abs(value) < FARTHEST_PIXEL:
            raise ValueError(f"{value} is not a pixel coordinate")


def checked(faces: Sequence[Face]) -> FrameLabels:
    return FrameLabels(tuple(faces), checked=True)


def tidy(value: float) -> float:
    """Without the digits that only rounding errors fill."""
    return round(float(value), 6) + 0.0


def whole_box(box: Box) -> tuple[int, int, int, int]:
    """The first column and row, and the numbers of both, of the nearest box of whole pixels."""
    left, top = math.floor(box.x + 1), math.floor(box.y + 1)
    right, bottom = math.floor(box.x + box.width + 1), math.floor(box.y + box.height + 1)
    return left, top, max(right - left, 1), max(bottom - top, 1)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")
