"""Telling whether a whole depth crop is a face (Mattheij et al. 2012), literally and improved."""

from typing import Any

import numpy as np

from facesieve.core.imaging.depth_windows import ANCHOR_COLUMN, ANCHOR_ROW, CELLS, window_features
from facesieve.core.kernel import kernel

TREES = 50
PROBE_RADIUS = 0.08  # metres; the paper leaves the constant out


def literal_pixel_features(
    crop: np.ndarray, count: int, rng: np.random.Generator, *, focal: float
) -> np.ndarray:
    """At `count` fresh random pixels, the largest difference among 12 probes on a ring.

    `crop` is H x W float32 metres with NaN in holes, which count as 0 as they do in the paper.
    """
    return _ring_ranges(np.nan_to_num(crop), _positions(crop, count, rng), PROBE_RADIUS * focal)


def literal_region_features(crop: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """At `count` fresh random points, the largest difference between the sums of two squares
    that meet there, over four layouts and every size that fits. Holes count as 0."""
    integral = np.zeros((crop.shape[0] + 1, crop.shape[1] + 1))
    integral[1:, 1:] = np.nan_to_num(crop).cumsum(0, dtype=float).cumsum(1)
    return _square_contrasts(integral, _positions(crop, count, rng))


def improved_features(crop: np.ndarray, comparisons: np.ndarray) -> np.ndarray:
    """The signed `comparisons` of `draw_comparisons`, on a grid stretched over the crop."""
    height, width = crop.shape
    middle = crop[height // 4 : height - height // 4, width // 4 : width - width // 4]
    valid = middle[np.isfinite(middle)]
    across, down = width / CELLS, height / CELLS
    anchor = (ANCHOR_COLUMN + 0.5) * across - 0.5, (ANCHOR_ROW + 0.5) * down - 0.5
    place = [*anchor, np.median(valid) if valid.size else np.nan, across, down]
    return window_features(np.ascontiguousarray(crop), np.array([place]), comparisons)[0]


def fit_forest(features: np.ndarray, is_face: np.ndarray, *, seed: int) -> Any:
    """The paper's classifier for N x F features: a random forest, with Breiman's defaults."""
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(TREES, random_state=seed).fit(features, is_face)


def _positions(crop: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(0, crop.shape, (count, 2))


@kernel
def _ring_ranges(crop: np.ndarray, positions: np.ndarray, radius_at_a_metre: float) -> np.ndarray:
    height, width = crop.shape
    angles = np.arange(12) * np.pi / 6
    sines, cosines = np.sin(angles), np.cos(angles)
    features = np.zeros(len(positions))
    for index in range(len(positions)):
        y, x = positions[index]
        radius = radius_at_a_metre / max(crop[y, x], 1e-3)
        low, high = np.inf, 0.0
        for probe in range(12):
            row = min(max(round(y + radius * sines[probe]), 0), height - 1)
            column = min(max(round(x + radius * cosines[probe]), 0), width - 1)
            low, high = min(low, crop[row, column]), max(high, crop[row, column])
        features[index] = high - low
    return features


@kernel
def _square_contrasts(integral: np.ndarray, positions: np.ndarray) -> np.ndarray:
    def square(top: int, left: int, side: int) -> float:
        bottom, right = top + side, left + side
        whole = integral[bottom, right] + integral[top, left]
        return whole - integral[top, right] - integral[bottom, left]

    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    features = np.zeros(len(positions))
    for index in range(len(positions)):
        y, x = positions[index]
        rows, columns = min(y, height - y), min(x, width - x)
        best = 0.0
        for r in range(1, max(rows, columns) + 1):
            half = r // 2
            if r <= columns and half <= y <= height - r + half:
                best = max(best, abs(square(y - half, x - r, r) - square(y - half, x, r)))
            if r <= rows and half <= x <= width - r + half:
                best = max(best, abs(square(y - r, x - half, r) - square(y, x - half, r)))
            if r <= min(rows, columns):
                best = max(best, abs(square(y - r, x - r, r) - square(y, x, r)))
                best = max(best, abs(square(y - r, x, r) - square(y, x - r, r)))
        features[index] = best
    return features
