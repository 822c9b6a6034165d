"""The depth around a box, and what a small network makes of it. Nothing here hangs on the eyes."""

import numpy as np

from facesieve.core.geometry import Box
from facesieve.core.imaging.networks import in_batches
from facesieve.core.imaging.relief import SIDE, as_picture, relief
from facesieve.core.imaging.runtime import Network

CELL = 0.015  # metres, so the square is 0.48 m wide
BELOW_CENTRE = 0.04  # metres from the box's centre to the square's, which brings in the shoulders


def surroundings(
    depth: np.ndarray, focal: float, box: Box, distance: float
) -> tuple[Box, np.ndarray]:
    """The square around a head that is `distance` metres away, and the relief in it."""
    (x, y), pixels_a_metre = box.centre, focal / distance
    y, step = y + BELOW_CENTRE * pixels_a_metre, CELL * pixels_a_metre
    return Box.around((x, y), SIDE * step, SIDE * step), relief(
        depth, complex(x, y), step, distance
    )


def features(network: Network, reliefs: np.ndarray) -> np.ndarray:
    """N x F for N reliefs, to which a linear last layer applies. The last is 1, for its bias."""
    seen = in_batches(lambda some: network(as_picture(some)[:, None]), reliefs)
    return np.hstack([seen, np.ones((len(seen), 1), np.float32)])
