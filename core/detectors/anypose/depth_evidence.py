"""The third look: whether the depth in a box has a head's size and shape."""

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.head_depth import USUAL_SIZE, head_depths
from facesieve.core.imaging.head_shape import features, surroundings
from facesieve.core.imaging.runtime import Network

SIZE_SPREAD = 0.3
LEAST_FIT = 0.15
SHAPE_LOG_ODDS, BONUS = (-6, 3), (0, 2.5)


def evidence(network: Network, weights: np.ndarray, frame: Frame, boxes: np.ndarray) -> np.ndarray:
    """What the depth adds to the log odds of N boxes. Taking away is the filters' job."""
    added = np.zeros(len(boxes))
    if frame.depth is None or frame.camera is None or not len(boxes):
        return added
    focal = frame.camera.fx
    distances = head_depths(frame.depth, focal, boxes)
    sizes = np.sqrt(boxes[:, 2] * boxes[:, 3]) * distances / focal
    fits = np.exp(-0.5 * (np.log(sizes / USUAL_SIZE) / SIZE_SPREAD) ** 2)
    if len(rows := np.flatnonzero(fits > LEAST_FIT)):
        reliefs = [
            surroundings(frame.depth, focal, Box(*boxes[i, :4]), distances[i])[1] for i in rows
        ]
        shapes = features(network, np.array(reliefs)) @ weights
        added[rows] = fits[rows] * np.interp(shapes, SHAPE_LOG_ODDS, BONUS)
    return added
