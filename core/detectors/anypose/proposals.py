"""The first look: one network proposes boxes on each level of a pyramid."""

import math

import cv2
import numpy as np

from facesieve.core.detectors.anypose.layout import CELL, SMALLEST, STRIDE, USUAL_SIZE
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import Pyramid
from facesieve.core.imaging.suppression import suppress

SAME_PROPOSAL = 0.45  # as the intersection over the union
_SQUARES = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])  # of a cell, as across and down


def propose(network: Network, levels: Pyramid, least: float, first_level: int = 0) -> np.ndarray:
    """N x 5 boxes (x, y, width, height) with their log odds, the strongest first."""
    found = np.concatenate(
        [
            _on_level(network, level, 2**number, least)
            for number, level in enumerate(levels)
            if number == first_level
            or (number > first_level and min(level.shape[:2]) > 2 * SMALLEST)
        ]
    )
    found = found[np.argsort(-found[:, 4], kind="stable")]
    return found[suppress(found, SAME_PROPOSAL)]


def _on_level(network: Network, picture: np.ndarray, zoom: int, least: float) -> np.ndarray:
    height, width = picture.shape[:2]
    if height % CELL or width % CELL:
        picture = cv2.copyMakeBorder(
            picture, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_CONSTANT
        )
    output = network(picture.reshape(1, len(picture), -1, 12))[0]
    output = output.reshape(*output.shape[:2], 5, 4)
    rows, columns, squares = np.nonzero(output[:, :, 0] >= least)
    values = output[rows, columns, :, squares]
    places = (2 * np.stack([columns, rows], axis=1) + _SQUARES[squares] + 0.5) * STRIDE
    sides = USUAL_SIZE * np.exp(values[:, 3:].clip(math.log(0.1), math.log(5)))
    corners = places + USUAL_SIZE * values[:, 1:3] - sides / 2
    return np.hstack([corners * zoom - 0.5, sides * zoom, values[:, :1]])
