"""FL: a cascade of trees that compare pixels (Markuš et al. 2013), and its pupil localiser."""

from functools import partial

from facesieve.core.detectors.cascades.scanning import scanner
from facesieve.core.detectors.cascades.trees import COMPARISON, run_cascade
from facesieve.core.detectors.fl.pupils import locate_pupils
from facesieve.core.imaging.pyramid import Grid
from facesieve.core.imaging.window import Window

# Model files hold places in this window, so a change to it is a change to their format.
GRID = Grid(Window(size=30, eye_distance=11, eye_row=11), step=2, growth=1.2)

classify = partial(run_cascade, COMPARISON)

DETECTOR = scanner(
    "fl", "Faces by pixel pairs", GRID, classify, priority=50, locate_eyes=locate_pupils
)
