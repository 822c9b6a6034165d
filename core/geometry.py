"""Points and boxes, in pixels of the colour picture: 0-based, a pixel's centre on whole numbers."""

import math
from typing import Any, NamedTuple

import numpy as np

Point = tuple[float, float]

# A face's box, in distances between its eyes.
FACE_WIDTH = 2.3
FACE_HEIGHT = 3.0
FACE_CENTRE_BELOW_EYES = 0.3

HIT_ED = 0.35  # a face is found when both eyes are this near, in distances between its eyes
WIDTH_FACTOR = 2.5  # boxes whose widths differ by more are not on the same head


class Box(NamedTuple):
    """In pixels. `x, y` is its outer corner: pixel 0 alone has the box (-0.5, -0.5, 1, 1)."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> "Box":
        """The box of this size whose middle is `centre`."""
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @classmethod
    def from_corners(cls, one: Point, other: Point) -> "Box":
        """The box between two opposite corners, each (x, y)."""
        (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def from_eyes(cls, right_eye: Point, left_eye: Point) -> "Box":
        """The usual box of a frontal face with these eyes, each (x, y)."""
        apart = math.dist(right_eye, left_eye)
        x = (right_eye[0] + left_eye[0]) / 2
        y = (right_eye[1] + left_eye[1]) / 2 + FACE_CENTRE_BELOW_EYES * apart
        return cls.around((x, y), FACE_WIDTH * apart, FACE_HEIGHT * apart)

    @classmethod
    def from_slices(cls, rows: slice, columns: slice) -> "Box":
        width, height = columns.stop - columns.start, rows.stop - rows.start
        return cls(columns.start - 0.5, rows.start - 0.5, width, height)

    @property
    def centre(self) -> Point:
        """Its middle, as (x, y)."""
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, point: Point) -> bool:
        return 0 <= point[0] - self.x <= self.width and 0 <= point[1] - self.y <= self.height

    def scaled(self, factor: float) -> "Box":
        """Enlarged about its centre."""
        return Box.around(self.centre, self.width * factor, self.height * factor)

    def slices(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Rows and columns of the pixels whose centres are in the box, in an array of `shape`."""

        def span(start: float, length: float, size: int) -> slice:
            first, end = math.ceil(start), math.ceil(start + length)
            return slice(min(max(first, 0), size), min(max(end, 0), size))

        return span(self.y, self.height, shape[0]), span(self.x, self.width, shape[1])


# The rules below take four numbers for a box or a pair of eyes: a `Box`, a tuple, or a 4 x N array.
# They are plain arithmetic, so that a kernel can compile them too.


def on_head(box: Any, head: Any) -> Any:
    """Whether `box` has its centre inside the box `head`, and a width like that one's."""
    across = abs(box[0] + box[2] / 2 - head[0] - head[2] / 2)
    down = abs(box[1] + box[3] / 2 - head[1] - head[3] / 2)
    alike = (head[2] / WIDTH_FACTOR <= box[2]) & (box[2] <= head[2] * WIDTH_FACTOR)
    return alike & (across <= head[2] / 2) & (down <= head[3] / 2)


def same_head(one: Any, other: Any) -> Any:
    """`on_head` either way round, for two boxes of which neither is the truth."""
    return on_head(one, other) | on_head(other, one)


def iou(one: Any, other: Any) -> Any:
    """The area that two boxes share, over the area that they cover together."""
    width = np.minimum(one[0] + one[2], other[0] + other[2]) - np.maximum(one[0], other[0])
    height = np.minimum(one[1] + one[3], other[1] + other[3]) - np.maximum(one[1], other[1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return shared / np.maximum(one[2] * one[3] + other[2] * other[3] - shared, 1e-12)


def eye_error(true: Any, found: Any) -> Any:
    """ED: the larger error of the two eyes, over the true distance between them.

    Eyes are x and y of the right one, then of the left. ED is NaN if any of those is.
    """
    right = (found[0] - true[0]) ** 2 + (found[1] - true[1]) ** 2
    left = (found[2] - true[2]) ** 2 + (found[3] - true[3]) ** 2
    apart = (true[0] - true[2]) ** 2 + (true[1] - true[3]) ** 2
    return np.sqrt(np.maximum(right, left) / np.maximum(apart, 1e-12))
