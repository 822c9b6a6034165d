"""The stock stack, which a user would script: OpenCV's Haar cascade at three poses, and dlib's HOG.

It calls the libraries directly, so that no change to Facesieve can move the yardstick.
"""

from functools import cache
from typing import Any

import cv2
import dlib
import numpy as np


@cache
def _models() -> tuple[Any, Any]:
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    return cascade, dlib.get_frontal_face_detector()


def haar(grey: np.ndarray) -> Any:
    """Upright boxes in an H x W uint8 picture."""
    return _models()[0].detectMultiScale(grey, scaleFactor=1.1, minNeighbors=2)


def stock_stack(grey: np.ndarray) -> list[Any]:
    """The boxes of the four passes over an H x W uint8 picture."""
    height, width = grey.shape
    turns = [cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1) for angle in (20, -20)]
    poses = [grey, *(cv2.warpAffine(grey, turn, (width, height)) for turn in turns)]
    return [*map(haar, poses), _models()[1](grey, 1)]
