"""FL: a cascade of trees that compare pixels (Markuš et al. 2013), and its pupil localiser."""

from functools import partial

import numpy as np

from facesieve.core.detectors.base import BOX, EYES, Detections, Detector, Search
from facesieve.core.detectors.poses import at_pose
from facesieve.core.detectors.pupils import locate_pupils
from facesieve.core.detectors.pyramid import Grid
from facesieve.core.detectors.scanning import DEFAULT, FIXED_EYES, PERMISSIVE, STRICT, find_faces
from facesieve.core.detectors.trees import COMPARISON, run_cascade
from facesieve.core.detectors.window import Window
from facesieve.core.frame import Frame
from facesieve.core.models import load_model, shipped_model

# Model files hold places in this window, so a change to it is a change to their format.
GRID = Grid(Window(size=30, eye_distance=11, eye_row=11), step=2, growth=1.2)

classify = partial(run_cascade, COMPARISON)


def detect(frame: Frame, search: Search) -> Detections:
    model = load_model("fl", search.file)

    def detect_upright(grey: np.ndarray) -> Detections:
        found = find_faces(grey, GRID, classify, model, floor=search.floor)
        if len(found):
            found[:, EYES] = locate_pupils(grey, found[:, BOX], model)
        return found

    return at_pose(frame.grey, search.pose, detect_upright)


DETECTOR = Detector(
    name="fl",
    title="Pixel-comparison cascade",
    detect=detect,
    threshold=DEFAULT,
    floor=PERMISSIVE,
    ceiling=STRICT,
    priority=50,
    fixed_eyes=FIXED_EYES,
    model=shipped_model("fl"),
)
