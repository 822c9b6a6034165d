"""The pinhole model that turns pixels and depth into metres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Camera:
    """Focal lengths and principal point, in pixels."""

    fx: float  # focal length across
    fy: float  # focal length down
    cx: float  # the column on the optical axis, from 0
    cy: float  # the row on it

    def back_project(self, x: ArrayLike, y: ArrayLike, depth: ArrayLike) -> np.ndarray:
        """X, Y, Z in metres along a new last axis, from pixels and their depth in metres.

        The arguments broadcast.
        """
        z = np.asarray(depth)
        across = (np.asarray(x) - self.cx) / self.fx * z
        down = (np.asarray(y) - self.cy) / self.fy * z
        return np.stack(np.broadcast_arrays(across, down, z), axis=-1)
