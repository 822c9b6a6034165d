"""Depth around a point at a fixed scale in metres, as the depth filters' networks see it."""

import cv2
import numpy as np

from facesieve.core.imaging.sampling import patch

SIDE = 32
REACH = 0.3  # metres before and behind the face


def relief(depth: np.ndarray, centre: complex, step: complex, distance: float) -> np.ndarray:
    """SIDE x SIDE metres behind `distance`, NaN in holes. A small hole takes the mean around it."""
    samples = patch(depth, centre, step / 2, 2 * SIDE) - np.float32(distance)
    valid = np.isfinite(samples)
    both = cv2.merge([np.where(valid, samples.clip(-REACH, REACH), 0), valid.astype(np.float32)])
    own = cv2.resize(both, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    total, share = cv2.split(np.where(own[..., 1:] > 0, own, cv2.blur(own, (3, 3))))
    return total / np.where(share > 0.2, share, np.float32(np.nan))


def as_picture(metres: np.ndarray) -> np.ndarray:
    """For a network: fine near the face, coarse far from it, and holes just past the end."""
    return np.where(np.isnan(metres), np.float32(2), np.arcsinh(metres / 0.02) / 2)
