"""VJ: the Haar cascade of Viola and Jones, as OpenCV ships it."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.detectors.poses import at_pose
from facesieve.core.frame import Frame


@cache
def _cascade() -> "cv2.CascadeClassifier":
    # Read here, because OpenCV on Windows cannot open a path with non-ASCII letters.
    text = Path(cv2.data.haarcascades, "haarcascade_frontalface_default.xml").read_text("utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _detect_upright(grey: np.ndarray) -> Detections:
    boxes, hits = _cascade().detectMultiScale2(grey, scaleFactor=1.1, minNeighbors=1)
    # A group of n windows has n - 1 neighbours, so the threshold reads as OpenCV's minNeighbors.
    return detections(np.reshape(boxes, (-1, 4)) - (0.5, 0.5, 0, 0), np.ravel(hits) - 1)


def detect(frame: Frame, search: Search) -> Detections:
    return at_pose(frame.grey, search.pose, _detect_upright)


DETECTOR = Detector(
    name="vj",
    title="Faces by light and shade",
    detect=detect,
    threshold=2,
    floor=1,
    ceiling=30,
    priority=10,
    fixed_eyes=(0.31, 0.39),
)
