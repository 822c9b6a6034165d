"""Moving depth from its own camera onto the colour picture."""

import math
from dataclasses import astuple
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.orientation import Size
from facesieve.core.kernel import kernel

# Positive floats are ordered as their bits are, and NaN comes after them all. So the z-buffer is
# one of integers, and where nothing lands it is already a hole.
_HOLE = np.float32("nan").view(np.int32)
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
    nearest = np.full((size[1] + splat + 1, size[0] + splat + 1), _HOLE)
    corner = np.add(offset, splat / 2 + 1, dtype=np.float32)
    _scatter(np.ascontiguousarray(depth, np.float32), *projection.terms, corner, nearest)
    registered = np.empty(size[::-1], np.int32)
    _spread(nearest, splat, registered)
    return registered.view(np.float32)


def colour_pixels(depth: np.ndarray, calibration: Calibration, size: Size) -> np.ndarray:
    """3 x H x W: the column, row and depth at which the colour camera sees each depth pixel."""
    return _projection(calibration, depth.shape[::-1], size).project(depth)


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
        lens = calibration.colour.at(colour_size)
        rotation = np.reshape(calibration.rotation, (3, 3))
        rays = np.tensordot(rotation, _rays(calibration.depth.at(depth_size)), 1)
        widest = _widest_radius(lens.distortion) ** 2
        values = *calibration.translation, *astuple(lens.camera), widest
        self.terms = (
            rays.astype(np.float32),
            tuple(map(np.float32, values)),
            tuple(map(np.float32, lens.distortion or [0] * 8)),
        )
        self.splat = self._spacing(depth_size, colour_size)

    def project(self, depth: np.ndarray) -> np.ndarray:
        seen = np.empty((len(depth), 3, depth.shape[1]), np.float32)
        for row, values in enumerate(np.ascontiguousarray(depth, np.float32)):
            _project_row(values, row, *self.terms, seen[row])
        return seen.swapaxes(0, 1)

    def _spacing(self, depth_size: Size, size: Size) -> int:
        """Colour pixels from one depth sample to the next, on a distant wall."""
        x, y, _ = self.project(np.full(depth_size[::-1], 100, np.float32))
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


def _distort(x: Any, y: Any, terms: tuple[Any, ...]) -> tuple[Any, Any]:
    """For numbers or arrays."""
    k1, k2, p1, p2, k3, k4, k5, k6 = terms
    r2 = x * x + y * y
    one = np.float32(1)  # a plain 1 would make a kernel compute in double precision
    scale = (one + r2 * (k1 + r2 * (k2 + r2 * k3))) / (one + r2 * (k4 + r2 * (k5 + r2 * k6)))
    scale += (p1 + p1) * y + (p2 + p2) * x
    return x * scale + p2 * r2, y * scale + p1 * r2


def _widest_radius(terms: tuple[float, ...]) -> float:
    """Past this, the polynomial turns round and would fold rays from outside into the picture."""
    if not terms:
        return math.inf
    radii = np.linspace(0, 4, 801)
    with np.errstate(all="ignore"):
        falling = np.diff(_distort(radii, np.zeros_like(radii), terms)[0]) <= 0
    return float(radii[falling.argmax() if falling.any() else -1])


_distort_point = kernel(_distort)


@kernel
def _project_row(
    depth: np.ndarray, row: int, rays: np.ndarray, values: Any, distortion: Any, seen: np.ndarray
) -> None:
    """Fills `seen` with the columns, rows and depths in the colour camera, or with NaN."""
    tx, ty, tz, fx, fy, cx, cy, widest = values
    across, down, ahead = rays[0, row], rays[1, row], rays[2, row]
    columns, rows, depths = seen[0], seen[1], seen[2]
    for index in range(len(depth)):
        z = ahead[index] * depth[index] + tz
        z = z if z > 0 else np.float32(np.nan)
        x, y = (across[index] * depth[index] + tx) / z, (down[index] * depth[index] + ty) / z
        x, y = _distort_point(x if x * x + y * y <= widest else np.float32(np.nan), y, distortion)
        columns[index], rows[index], depths[index] = x * fx + cx, y * fy + cy, z


@kernel
def _scatter(
    depth: np.ndarray,
    rays: np.ndarray,
    values: Any,
    distortion: Any,
    corner: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Keeps the nearest sample in each cell. Those outside, and holes, go to the first cell."""
    height, width = nearest.shape
    seen, cells = np.empty((3, depth.shape[1]), np.float32), np.empty(depth.shape[1], np.uint32)
    flat, bits = nearest.reshape(-1), seen.view(np.int32)[2]
    left, top = corner[0], corner[1]
    for row in range(len(depth)):
        _project_row(depth[row], row, rays, values, distortion, seen)
        for index in range(len(cells)):
            x, y = seen[0, index] + left, seen[1, index] + top
            inside = (x >= 0) & (x < np.float32(width)) & (y >= 0) & (y < np.float32(height))
            cells[index] = (np.int32(y) * np.int32(width) + np.int32(x)) if inside else 0
        for index in range(len(cells)):
            cell = cells[index]
            if cell:
                flat[cell] = min(flat[cell], bits[index])


@kernel
def _spread(nearest: np.ndarray, splat: int, registered: np.ndarray) -> None:
    """Each pixel takes the least of a square of cells."""
    least = np.empty(nearest.shape[1], np.int32)
    for y in range(len(registered)):
        for step in range(splat):
            _lower(least, nearest[y + 1 + step], step == 0)
        for step in range(splat):
            _lower(registered[y], least[1 + step :], step == 0)


@kernel
def _lower(values: np.ndarray, others: np.ndarray, first: bool) -> None:
    for index in range(len(values)):
        values[index] = others[index] if first else min(values[index], others[index])
