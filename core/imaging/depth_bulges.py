"""The places where depth stands out from its surroundings, as a head does."""

import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.imaging.depth_windows import CELL, REACH
from facesieve.core.kernel import kernel

NEAREST, FARTHEST = 0.25, 4.5  # metres
STRIDE = 0.03  # metres between windows, at most
RING = 0.15  # metres from the anchor to the probes that must, on average, lie behind it
LEAST_BULGE = 0.03


@kernel
def _bulges(depth: np.ndarray, fx: float, fy: float) -> np.ndarray:
    height, width = depth.shape
    found = []
    stride, far = max(int(STRIDE * fx / FARTHEST), 1), FARTHEST
    while far > NEAREST:
        wider = max(stride + 1, int(1.25 * stride))
        near = max(STRIDE * fx / wider, NEAREST)
        for y in range(stride // 2, height - 1, stride):
            for x in range(stride // 2, width - 1, stride):
                z = depth[y + 1, x + 1] if np.isnan(depth[y, x]) else depth[y, x]
                if not near < z <= far:
                    continue
                bulge = 0.0
                for down in range(-1, 2):
                    for across in range(-1, 2):
                        reach = (0.707 if down * across else 1.0) * RING / z
                        row, column = y + int(down * reach * fy), x + int(across * reach * fx)
                        inside = 0 <= row < height and 0 <= column < width
                        behind = depth[row, column] - z if inside else REACH
                        # A hand before the face must not outweigh the space around the head.
                        bulge += max(behind, -0.1) if behind < REACH else REACH
                if bulge > 8 * LEAST_BULGE:
                    found.append((float(x), float(y), float(z), CELL * fx / z, CELL * fy / z))
        stride, far = wider, min(near, far)
    return np.array(found) if len(found) else np.empty((0, 5))


def window_places(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """N x 5 places, as `fill_table` takes them, that stand out from their surroundings."""
    return _bulges(depth, float(camera.fx), float(camera.fy))
