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


def halved(picture: np.ndarray) -> np.ndarray:
    """The means of 2 x 2 blocks. Halving first keeps a large reduction free of aliasing."""
    height, width = picture.shape[0] // 2, picture.shape[1] // 2
    even = picture[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
