"""Mean shift as the textbook has it, to hold the fast kernel against."""

import numpy as np
from scipy.spatial.distance import cdist


def exact_mean_shift(points: np.ndarray, bandwidth: float) -> np.ndarray:
    """Climb from every point with a flat kernel, then join modes within one bandwidth."""
    modes, density = points.astype(float), np.zeros(len(points))
    climbing = np.arange(len(points))
    while len(climbing):
        inside = cdist(modes[climbing], points) <= bandwidth
        density[climbing] = inside.sum(axis=1)
        moved = inside @ points.astype(float) / density[climbing, None]
        steps = np.linalg.norm(moved - modes[climbing], axis=1)
        modes[climbing] = moved
        climbing = climbing[steps >= 1e-3 * bandwidth]

    clusters = np.full(len(points), -1)
    for leader in np.argsort(-density):
        if clusters[leader] < 0:
            near = np.linalg.norm(modes - modes[leader], axis=1) < bandwidth
            clusters[near & (clusters < 0)] = leader
    return clusters
