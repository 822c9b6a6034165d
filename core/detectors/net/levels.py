"""Where, and at which sizes, the detector `net` looks for faces."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facesieve.core.imaging.sampling import Pyramid, pyramid

STRIDE = 8  # the proposer gives one answer for each cell of this many pixels a side
BEST_SEEN = (9, 12)  # a level is scanned where a real face could have eyes this many pixels apart

EYE_METRES = (0.035, 0.09)  # from a child or a turned head to a large adult, with some room
FINEST_GUIDED = 0.75  # just enough for eyes 9 px apart
ALWAYS_SCANNED = 4  # levels this coarse cost little, and their faces may be too near for depth


class Level(NamedTuple):
    picture: np.ndarray
    scale: float  # how many of the frame's pixels one of the picture's spans
    wanted: np.ndarray  # for each cell, whether to scan it


def all_scans(levels: Pyramid) -> Iterator[Level]:
    """Every place, at two sizes to the octave."""
    yield from _whole(levels, 1)
    yield from _whole(_shrunk(levels[0], 0.7), 0.7)


def guided_scans(grey: np.ndarray, depth: np.ndarray, focal_length: float) -> Iterator[Level]:
    """One size to the octave, each only where the depth would give a real face that size."""
    for picture, scale, cells in _whole(_shrunk(grey, FINEST_GUIDED), FINEST_GUIDED):
        if scale < ALWAYS_SCANNED:
            rows, columns = (
                np.minimum(np.arange(2 * count) * STRIDE * scale / 2, size - 1).astype(int)
                for count, size in zip(cells.shape, depth.shape, strict=True)
            )
            metres = depth[rows][:, columns] * (scale / focal_length)  # that one pixel spans
            fits = (metres < EYE_METRES[1] / BEST_SEEN[0]) & (metres > EYE_METRES[0] / BEST_SEEN[1])
            cells = cv2.dilate(fits.view(np.uint8), np.ones((3, 3), np.uint8))[::2, ::2] > 0
        yield Level(picture, scale, cells)


def life_sized(eyes: np.ndarray, depth: np.ndarray, focal_length: float) -> np.ndarray:
    """Which of N x 2 complex eyes could be a real face's, by the depth at any of four places."""
    axes = eyes[:, 1:] - eyes[:, :1]
    places = eyes[:, :1] + axes * np.array([0, 1, 0.5 - 0.4j, 0.5 + 0.7j]) + (0.5 + 0.5j)
    rows = places.imag.clip(0, depth.shape[0] - 1).astype(int)
    columns = places.real.clip(0, depth.shape[1] - 1).astype(int)
    metres = np.abs(axes) * depth[rows, columns] / focal_length
    return ~((metres < EYE_METRES[0]) | (metres > EYE_METRES[1])).all(axis=1)  # a hole allows any


def _shrunk(grey: np.ndarray, factor: float) -> Pyramid:
    return pyramid(cv2.resize(grey, None, fx=factor, fy=factor))


def _whole(levels: Pyramid, factor: float) -> Iterator[Level]:
    for octave, picture in enumerate(levels):
        cells = picture.shape[0] // STRIDE + 1, picture.shape[1] // STRIDE + 1
        yield Level(picture, 1 / factor * 2**octave, np.ones(cells, bool))
