"""Finding tilted faces with an upright detector, by turning the picture."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from facesieve.core.detectors.base import EYES, Detections

POSES = (0.0, 20.0, -20.0)


def at_pose(
    picture: np.ndarray, pose: float, detect_upright: Callable[[np.ndarray], Detections]
) -> Detections:
    """Detect faces rolled `pose` degrees clockwise. Boxes stay upright and keep their size.

    Parameters
    ----------
    picture : (H, W) or (H, W, 3) array
    pose : float
        Usually `Search.pose`.
    detect_upright : callable
        Gives `detections` for the turned picture.
    """
    if pose == 0:
        return detect_upright(picture)
    height, width = picture.shape[:2]
    cos, sin = abs(math.cos(math.radians(pose))), abs(math.sin(math.radians(pose)))
    canvas = math.ceil(width * cos + height * sin), math.ceil(width * sin + height * cos)
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), pose, 1)
    turn[:, 2] += (canvas[0] - width) / 2, (canvas[1] - height) / 2
    found = detect_upright(cv2.warpAffine(picture, turn, canvas))

    back = cv2.invertAffineTransform(turn)
    half_sizes = found[:, 2:4] / 2
    centres = (found[:, :2] + half_sizes) @ back[:, :2].T + back[:, 2]
    found[:, :2] = centres - half_sizes
    found[:, EYES] = (found[:, EYES].reshape(-1, 2) @ back[:, :2].T + back[:, 2]).reshape(-1, 4)
    return found[((centres >= 0) & (centres < (width, height))).all(axis=1)]


def fixed_eyes(boxes: np.ndarray, right_eye: tuple[float, float], pose: float) -> np.ndarray:
    """N x 4 eye positions at the same place in each box, turned with the pose."""
    cos, sin = math.cos(math.radians(pose)), math.sin(math.radians(pose))
    across, down = right_eye[0] - 0.5, right_eye[1] - 0.5
    sizes = boxes[:, None, 2:4]
    offsets = np.array([(across, down), (-across, down)]) * sizes
    eyes = boxes[:, None, :2] + sizes / 2 + offsets @ np.array([(cos, sin), (-sin, cos)])
    return eyes.reshape(-1, 4)
