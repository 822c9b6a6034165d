"""A square of pixels with a face at a fixed place in it."""

from typing import NamedTuple

import cv2
import numpy as np


class Window(NamedTuple):
    """All in pixels. The face is upright, midway between the left and right edges."""

    size: int
    eye_distance: float
    eye_row: float

    @property
    def eyes(self) -> np.ndarray:
        """2 x 2: x and y of the right eye, then of the left."""
        middle, half = (self.size - 1) / 2, self.eye_distance / 2
        return np.array([(middle - half, self.eye_row), (middle + half, self.eye_row)])

    @property
    def overhang(self) -> tuple[int, int, int, int]:
        """How much may lie outside a picture, sparing eyes and mouth: top, right, bottom, left."""
        above = self.eye_row - 0.3 * self.eye_distance
        beside = self.size / 2 - 0.75 * self.eye_distance
        below = self.size - self.eye_row - 1.1 * self.eye_distance
        top, side, bottom = (max(round(room), 0) for room in (above, beside, below))
        return top, side, bottom, side


def halved(picture: np.ndarray) -> np.ndarray:
    """The means of 2 x 2 blocks. Halving first keeps a large reduction free of aliasing."""
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    even = picture[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
