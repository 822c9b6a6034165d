"""Depth around a point at a fixed scale in metres, as the depth filters' networks see it."""

import numpy as np

from facesieve.core.imaging.sampling import patch
from facesieve.core.kernel import kernel

SIDE = 32
REACH = 0.3  # metres before and behind the face
LEAST_AROUND = 7.2  # of the 36 samples around a hole have to have depth, for it to be filled


def relief(depth: np.ndarray, centre: complex, step: complex, distance: float) -> np.ndarray:
    """SIDE x SIDE metres behind `distance`, NaN in holes. A small hole takes the mean around it."""
    return _halved(patch(depth, centre, step / 2, 2 * SIDE), float(distance))


def as_picture(metres: np.ndarray) -> np.ndarray:
    """For a network: fine near the face, coarse far from it, and holes just past the end."""
    return np.where(np.isnan(metres), np.float32(2), np.arcsinh(metres / 0.02) / 2)


@kernel
def _halved(samples: np.ndarray, distance: float) -> np.ndarray:
    sums, counts = np.zeros((SIDE, SIDE), np.float32), np.zeros((SIDE, SIDE), np.float32)
    for y in range(2 * SIDE):
        for x in range(2 * SIDE):
            if not np.isnan(samples[y, x]):
                sums[y // 2, x // 2] += min(max(samples[y, x] - distance, -REACH), REACH)
                counts[y // 2, x // 2] += 1
    means = np.empty((SIDE, SIDE), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            total, count, least = sums[y, x], counts[y, x], 0.0
            if count == 0:
                least = LEAST_AROUND
                for row in (abs(y - 1), y, y + 1 if y + 1 < SIDE else y - 1):
                    for column in (abs(x - 1), x, x + 1 if x + 1 < SIDE else x - 1):
                        total, count = total + sums[row, column], count + counts[row, column]
            means[y, x] = total / count if count > least else np.nan
    return means
