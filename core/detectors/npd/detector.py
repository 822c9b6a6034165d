"""NPD: deep quadratic trees on normalised pixel differences (Liao, Jain and Li 2016)."""

from functools import cache

import numpy as np

from facesieve.core.detectors.cascades.scanning import scanner
from facesieve.core.detectors.cascades.trees import run_cascade
from facesieve.core.imaging.pyramid import Grid
from facesieve.core.imaging.window import Window
from facesieve.core.model_files import Model

# Model files hold places in this window, so a change to it is a change to their format.
GRID = Grid(Window(size=24, eye_distance=10, eye_row=8), step=2, growth=1.2)
LEVELS = 24


@cache
def feature_table() -> np.ndarray:
    """256 x 256: the level of (x - y) / (x + y). Levels are finest near 0, where most pairs lie."""
    x, y = np.ogrid[:256, :256]
    difference = (x - y) / np.maximum(x + y, 1)
    even = np.linspace(-1, 1, LEVELS + 1)[1:-1]
    return np.digitize(difference, 0.8 * even * np.abs(even)).astype(np.uint8)


def classify(model: Model, canvas: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return run_cascade(feature_table(), model, canvas, starts)


DETECTOR = scanner("npd", "Faces by pixel ratios", GRID, classify, priority=20)
