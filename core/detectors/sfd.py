"""SFD: dlib's five linear HOG filters."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.detectors.poses import at_pose
from facesieve.core.frame import Frame

UPSAMPLING = 2  # the filters are 80 px wide, so this finds faces from about 40 px


@cache
def _hog_filters() -> Any:
    import dlib

    return dlib.get_frontal_face_detector()


def detect(frame: Frame, search: Search) -> Detections:
    def detect_upright(grey: np.ndarray) -> Detections:
        larger = cv2.resize(grey, None, fx=UPSAMPLING, fy=UPSAMPLING)
        found, scores, _ = _hog_filters().run(larger, 0, search.floor)
        boxes = np.reshape([(r.left(), r.top(), r.width(), r.height()) for r in found], (-1, 4))
        return detections(boxes / UPSAMPLING - (0.5, 0.5, 0, 0), scores)

    return at_pose(frame.grey, search.pose, detect_upright)


DETECTOR = Detector(
    name="sfd",
    title="Faces by their edges",
    detect=detect,
    threshold=0,
    floor=-0.4,
    ceiling=2,
    priority=60,
    fixed_eyes=(0.29, 0.29),
)
