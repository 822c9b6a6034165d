"""Principal component analysis."""

import numpy as np


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows and the variance along each, the largest first."""
    centred = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
    return axes.T[::-1], np.maximum(variances[::-1], 0)
