"""Iris centres for faces whose lids are outlined.

People who mark an eye click its pupil, which is not midway between the lids when the gaze is
averted. The 68 points outline only the lids, so a dark disc is fitted between them.
"""

from functools import cache

import cv2
import numpy as np

from facesieve.core.imaging.sampling import as_points, cut, pyramid

SIDE = 48
EYE_DISTANCE = 96  # in pixels of the patch that is searched
RADII = (7.5, 8.5, 9.5, 10.5)
USUAL_HEIGHT = -1.0  # the upper lid covers more of the iris than the lower
SPREAD = (14.0, 3.0)  # of the iris about that place, across and down


def iris_centres(grey: np.ndarray, points68: np.ndarray) -> np.ndarray:
    """The right and left iris centre as complex numbers, or NaN where no iris shows clearly."""
    lids = as_points(points68[36:48]).reshape(2, 6)
    middles = lids.mean(axis=1)
    step = (middles[1] - middles[0]) / EYE_DISTANCE
    patches = cut(pyramid(grey), middles, np.full(2, step), SIDE)
    outlines = (lids - middles[:, None]) / step
    return middles + step * np.array(list(map(_fit_disc, patches, outlines)))


def _fit_disc(patch: np.ndarray, outline: np.ndarray) -> complex:
    """Where the brightness rises most across a circle, counting only what lies between the lids."""
    half = (SIDE - 1) / 2
    opening = np.zeros((SIDE, SIDE), np.float32)
    corners = np.stack([outline.real, outline.imag], axis=1) + half
    cv2.fillPoly(opening, [np.round(corners * 16).astype(np.int32)], 1, shift=4)
    if opening.sum() < 150:  # all but shut, and then people click between the lids
        return 0j
    smooth = cv2.GaussianBlur(np.log(patch + np.float32(20)), (0, 0), 1.3)
    smooth = (smooth - smooth[opening > 0].mean()) / (smooth[opening > 0].std() + 0.03)
    down, across = np.gradient(smooth) * opening
    fit = np.max(
        [
            cv2.filter2D(across, -1, ring.real.copy())
            + cv2.filter2D(down, -1, ring.imag.copy())
            - cv2.filter2D(smooth * opening, -1, disc)
            for ring, disc in _templates()
        ],
        axis=0,
    )
    y, x = np.mgrid[:SIDE, :SIDE] - half
    likely = fit * np.exp(-((x / SPREAD[0]) ** 2 + ((y - USUAL_HEIGHT) / SPREAD[1]) ** 2) / 8)
    if likely.max() < 0.15:
        return complex(np.nan, np.nan)
    peak = np.maximum(likely - 0.9 * likely.max(), 0)
    return complex((peak * (x + 1j * y)).sum() / peak.sum())


@cache
def _templates() -> list[tuple[np.ndarray, np.ndarray]]:
    """For each radius, a ring of outward directions and a disc."""
    y, x = np.mgrid[-12:13, -12:13]
    distance = np.hypot(x, y)
    templates = []
    for radius in RADII:
        ring = np.exp(-((distance - radius) ** 2) / 2)
        outward = (x + 1j * y) / np.maximum(distance, 1) * ring / ring.sum()
        disc = (distance < radius) / np.count_nonzero(distance < radius)
        templates.append((outward.astype(np.complex64), (0.25 * disc).astype(np.float32)))
    return templates
