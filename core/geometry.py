"""Points and boxes, in pixels of the colour picture: 0-based, a pixel's centre on whole numbers."""

import math
from typing import NamedTuple

Point = tuple[float, float]

# A face's box, in distances between its eyes.
FACE_WIDTH = 2.3
FACE_HEIGHT = 3.0
FACE_CENTRE_BELOW_EYES = 0.3

HIT_ED = 0.35  # a face is found when both eyes are this near, in distances between its eyes
WIDTH_FACTOR = 2.5  # boxes whose widths differ by more are not on the same head


class Box(NamedTuple):
    """`x, y` is the outer corner: the box over pixel 0 alone is (-0.5, -0.5, 1, 1)."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> "Box":
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @classmethod
    def from_corners(cls, one: Point, other: Point) -> "Box":
        (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
        return cls(left, top, right - left, bottom - top)

    @classmethod
    def from_eyes(cls, right_eye: Point, left_eye: Point) -> "Box":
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
