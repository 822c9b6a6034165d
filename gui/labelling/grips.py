"""Where the pointer is in the frame, and which part of which face it has hold of."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF
from PySide6.QtGui import QTransform

from facesieve.core.geometry import Point
from facesieve.core.labels.faces import Face
from facesieve.gui.labelling.edits import Side, eye_distance, eyes_of

# In screen pixels.
EYE_REACH, EDGE_REACH = 9.0, 5.0


class Pointer(NamedTuple):
    exact: Point
    scale: float  # screen pixels to one of the frame's
    draws: bool = False  # Shift is held: make a new face, whatever is under the pointer
    face: Face | None = None  # in this face's tile, where no other face can be meant

    @classmethod
    def of(cls, position: QPointF, transform: QTransform, ratio: float) -> "Pointer":
        """A mouse's position is the corner of a screen pixel, and the user means its middle."""
        at = transform.inverted()[0].map(position + QPointF(0.5, 0.5) / ratio)
        return cls((at.x(), at.y()), transform.m11())

    @property
    def point(self) -> Point:
        """In whole, half or quarter pixels: as fine as the zoom lets one aim."""
        parts = 4 if self.scale >= 12 else 2 if self.scale >= 6 else 1
        return round(self.exact[0] * parts) / parts, round(self.exact[1] * parts) / parts

    @property
    def corner(self) -> Point:
        """The nearest place between pixels, where the edge of a box belongs."""
        return math.floor(self.exact[0]) + 0.5, math.floor(self.exact[1]) + 0.5

    def screen_distance(self, point: Point) -> float:
        return math.dist(self.exact, point) * self.scale


class Grip(NamedTuple):
    """An eye, or edges of the box as `resized` takes them, or else the whole face."""

    face: Face
    eye: Side | None = None
    edges: tuple[int, int] = (0, 0)


def eye_grip(pointer: Pointer, faces: Sequence[Face]) -> Grip | None:
    """On a small face the reach shrinks, which leaves room to take the face itself."""
    near = [
        (distance, Grip(face, side))
        for face in faces
        for side, eye in eyes_of(face).items()
        if (distance := pointer.screen_distance(eye))
        <= min(max(0.4 * eye_distance(face) * pointer.scale, 2), max(EYE_REACH, pointer.scale))
    ]
    return min(near, key=lambda pair: pair[0])[1] if near else None


def edge_grip(pointer: Pointer, face: Face) -> Grip | None:
    box = face.box
    reach = min(EDGE_REACH / pointer.scale, box.width / 5)
    edges = []
    for at, start, length in zip(pointer.exact, box[:2], box[2:], strict=True):
        if not start - reach <= at <= start + length + reach:
            return None
        edges.append(-1 if at < start + reach else 1 if at > start + length - reach else 0)
    return Grip(face, edges=(edges[0], edges[1])) if any(edges) else None


def innermost(point: Point, faces: Sequence[Face]) -> Face | None:
    """Of the boxes around `point`, the small one whose centre is near."""
    around = [face for face in faces if face.box.contains(point)]
    return min(around, key=lambda f: f.box.width + math.dist(f.box.centre, point), default=None)
