"""Least-squares ellipse fitting, as in Gal's fit_ellipse."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Ellipse:
    centre: np.ndarray
    radii: np.ndarray  # the major one first
    axes: np.ndarray  # their directions, as rows
    residual: float  # mean of |left side - 1| of the conic, over the fitted points

    @property
    def tilt(self) -> float:
        """Degrees clockwise from upright to the major axis, in [-90, 90)."""
        x, y = self.axes[0]
        return (math.degrees(math.atan2(x, -y)) + 90) % 180 - 90

    def outline(self) -> np.ndarray:
        angles = np.linspace(0, 2 * np.pi, 65)
        return self.centre + np.c_[np.cos(angles), np.sin(angles)] * self.radii @ self.axes


def fit_ellipse(points: np.ndarray) -> Ellipse | None:
    """Fit ax² + bxy + cy² + dx + ey = 1 to N x 2 points. None if that is no ellipse."""
    if len(points) < 5:
        return None
    mean = points.mean(axis=0)
    x, y = (points - mean).T
    terms = np.array([x * x, x * y, y * y, x, y]).T
    conic, _, rank, _ = np.linalg.lstsq(terms, np.ones(len(points)))
    a, b, c, d, e = conic
    if rank < 5 or a <= 0 or 4 * a * c <= b * b:
        return None
    centre = np.array([b * e - 2 * c * d, b * d - 2 * a * e]) / (4 * a * c - b * b)
    curvatures, directions = np.linalg.eigh([[a, b / 2], [b / 2, c]])
    radii = np.sqrt((1 - centre @ (d, e) / 2) / curvatures)
    return Ellipse(mean + centre, radii, directions.T, float(np.abs(terms @ conic - 1).mean()))
