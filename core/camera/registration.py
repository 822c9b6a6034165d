"""Moving depth from its own camera onto the colour picture."""

import math
from functools import lru_cache

import cv2
import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.orientation import Size

_FAR = np.float32(1e30)  # an empty cell of the z-buffer
_WIDEST_SPLAT = 16


def register(
    depth: np.ndarray, calibration: Calibration, size: Size, *, offset: tuple[int, int] = (0, 0)
) -> np.ndarray:
    """`depth` as the colour camera of `size` sees it, moved right and down by `offset` pixels.

    Both are float32 metres with NaN in holes. Each sample covers a square as wide as the gap to
    its neighbours and the nearest wins, so no value is interpolated across an edge.
    """
    projection = _projection(calibration, depth.shape[::-1], size)
    splat = projection.splat
    # The buffer has a margin for samples that are partly outside, and a rim for those wholly so.
    width, height = size[0] + splat + 1, size[1] + splat + 1
    nearest = np.full(height * width, _FAR)
    for rows in projection.bands:
        x, y, z = projection.project(depth, rows)
        column, row = (
            np.fmin(np.fmax(position + (shift + splat / 2 + 1), 0), end - 1).astype(np.int32)
            for position, shift, end in ((x, offset[0], width), (y, offset[1], height))
        )
        np.minimum.at(nearest, (row * width + column).ravel(), np.fmin(z, _FAR).ravel())
    buffer = nearest.reshape(height, width)[1:-1, 1:-1]
    if splat > 1:
        buffer = cv2.erode(buffer, np.ones((splat, splat), np.uint8), anchor=(0, 0))
    registered = buffer[: size[1], : size[0]].copy()
    registered[registered == _FAR] = np.nan
    return registered


def colour_pixels(depth: np.ndarray, calibration: Calibration, size: Size) -> np.ndarray:
    """3 x H x W: the column, row and depth at which the colour camera sees each depth pixel."""
    return np.stack(_projection(calibration, depth.shape[::-1], size).project(depth, slice(None)))


def shifted(depth: np.ndarray, offset: tuple[int, int]) -> np.ndarray:
    """Moved right and down by whole pixels, with holes where nothing arrives."""
    move = np.array([[1, 0, offset[0]], [0, 1, offset[1]]], float)
    return cv2.warpAffine(
        depth, move, depth.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=math.nan
    )


class _Projection:
    """All that does not change from frame to frame."""

    def __init__(self, calibration: Calibration, depth_size: Size, colour_size: Size) -> None:
        assert calibration.colour and calibration.depth and calibration.translation
        self._lens = calibration.colour.at(colour_size)
        self._translation = calibration.translation
        self._widest = _widest_radius(self._lens.distortion) ** 2
        rotation = np.reshape(calibration.rotation, (3, 3))
        rays = np.tensordot(rotation, _rays(calibration.depth.at(depth_size)), 1)
        self._rays = rays.astype(np.float32)
        # A band's intermediate arrays stay in the processor's cache.
        step = max(1, 32768 // depth_size[0])
        self.bands = [slice(top, top + step) for top in range(0, depth_size[1], step)]
        self.splat = self._spacing(colour_size)

    def project(self, depth: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x, y, z = (
            ray[rows] * depth[rows] + shift
            for ray, shift in zip(self._rays, self._translation, strict=True)
        )
        with np.errstate(all="ignore"):
            z[z <= 0] = np.nan
            x /= z
            y /= z
            if self._lens.distortion:
                x[x * x + y * y > self._widest] = np.nan
                x, y = _distort(x, y, self._lens.distortion)
            camera = self._lens.camera
            return x * camera.fx + camera.cx, y * camera.fy + camera.cy, z

    def _spacing(self, size: Size) -> int:
        """Colour pixels from one depth sample to the next, on a distant wall."""
        x, y, _ = self.project(np.full(self._rays.shape[1:], 100, np.float32), slice(None))
        gaps = np.maximum(abs(np.diff(x, axis=1))[:-1], abs(np.diff(y, axis=0))[:, :-1])
        seen = ((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]))[:-1, :-1] & np.isfinite(gaps)
        widest = np.quantile(gaps[seen], 0.95) if seen.any() else 1
        return min(max(math.ceil(widest - 0.001), 1), _WIDEST_SPLAT)


_projection = lru_cache(maxsize=4)(_Projection)


def _rays(lens: Lens) -> np.ndarray:
    """3 x H x W: each pixel's direction, at a depth of 1."""
    assert lens.size
    camera = lens.camera
    x, y = np.meshgrid(
        (np.arange(lens.size[0]) - camera.cx) / camera.fx,
        (np.arange(lens.size[1]) - camera.cy) / camera.fy,
    )
    if lens.distortion and lens.inverse_distortion:
        x, y = _distort(x, y, lens.distortion)
    elif lens.distortion:
        points = np.stack([x, y], axis=-1).reshape(-1, 1, 2)
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01 / camera.fx)
        rays = cv2.undistortPointsIter(
            points, np.eye(3), np.array(lens.distortion), None, None, until
        )
        x, y = rays.T.reshape(2, *x.shape)
    return np.stack([x, y, np.ones_like(x)])


def _distort(
    x: np.ndarray, y: np.ndarray, terms: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    k1, k2, p1, p2, k3, k4, k5, k6 = terms
    r2 = x * x + y * y
    scale = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
    if k4 or k5 or k6:
        scale /= 1 + r2 * (k4 + r2 * (k5 + r2 * k6))
    scale += 2 * p1 * y + 2 * p2 * x
    return x * scale + p2 * r2, y * scale + p1 * r2


def _widest_radius(terms: tuple[float, ...]) -> float:
    """Past this, the polynomial turns round and would fold rays from outside into the picture."""
    if not terms:
        return math.inf
    radii = np.linspace(0, 4, 801)
    with np.errstate(all="ignore"):
        falling = np.diff(_distort(radii, np.zeros_like(radii), terms)[0]) <= 0
    return float(radii[falling.argmax() if falling.any() else -1])
