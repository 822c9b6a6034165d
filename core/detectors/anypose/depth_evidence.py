"""What depth tells the detector: where small faces can be, and which boxes hold a head."""

from collections.abc import Mapping

import cv2
import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.head_depth import LARGEST_MISFIT, USUAL_SIZE, head_depths, size_misfit
from facesieve.core.imaging.head_shape import features, surroundings
from facesieve.core.imaging.runtime import Network
from facesieve.core.model_files import Model

MOST = 4.0  # the log odds that depth can add
SHAPE_LOG_ODDS = -4, 4  # the network's answers for which it adds nothing, and the most
FOUND_AT_HALF_SIZE = 17  # pixels: smaller heads need the finest level
_STEP = 8  # pixels between samples of the depth


def far_area(frame: Frame) -> Box | None:
    """The box around all that is so far away that a head there is tiny. None without depth."""
    if frame.depth is None or frame.camera is None:
        return None
    samples = frame.depth[::_STEP, ::_STEP]
    if not np.isfinite(samples).any():
        return None
    is_far = (samples > frame.camera.fx * USUAL_SIZE / FOUND_AT_HALF_SIZE).view(np.uint8)
    solid = cv2.morphologyEx(is_far, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    return Box(*(_STEP * value for value in cv2.boundingRect(solid)))


def shapes(
    model: Model, networks: Mapping[str, Network], frame: Frame, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For N boxes: the log odds that the depth has a head's shape, or NaN, and `size_misfit`."""
    said, (distances, misfit) = np.full(len(boxes), np.nan), sized(frame, boxes)
    if "depth" in networks and len(rows := np.flatnonzero(np.abs(misfit) < LARGEST_MISFIT)):
        assert frame.depth is not None and frame.camera is not None
        reliefs = [
            surroundings(frame.depth, frame.camera.fx, Box(*box), distance)[1]
            for box, distance in zip(
                boxes[rows, :4].tolist(), distances[rows].tolist(), strict=True
            )
        ]
        said[rows] = features(networks["depth"], np.array(reliefs)) @ model["depth_weights"]
    return said, misfit


def support(said: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """What these `shapes` add to a score. It is never below 0."""
    return np.fmax(np.interp(said, SHAPE_LOG_ODDS, (0, MOST)) * np.exp(-0.5 * misfit**2), 0)


def sized(frame: Frame, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each box's distance and its `size_misfit`, or NaN."""
    if frame.depth is None or frame.camera is None:
        return np.full(len(boxes), np.nan), np.full(len(boxes), np.nan)
    distances = head_depths(frame.depth, frame.camera.fx, boxes)
    return distances, size_misfit(np.sqrt(boxes[:, 2] * boxes[:, 3]) * distances / frame.camera.fx)
