"""Where a head and its eyes are, in metres, taken from the head's own surface."""

from collections.abc import Sequence

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.kernel import kernel
from facesieve.core.labels.faces import Face

# In the colour camera's frame: x to the right, y down, z ahead.
POSITIONS = tuple(f"{of}{axis}_m" for of in ("", "right_eye_", "left_eye_") for axis in "xyz")

GRID = 13  # an ellipse is sampled on at most this many rows and columns
MIDDLE = 0.35  # the radii of the middle of a face, in box widths and heights
LEAST_SHARE = 0.15  # of an ellipse's samples have to lie on a surface for it to count

# Metres.
HEAD_WIDTHS = (0.06, 0.45)
HEAD_RELIEF = 0.07  # a face lies this near to its median depth
EYE_RADII = (0.009, 0.018, 0.03)  # tried in turn, as an eye itself is often a hole
BROW_AND_CHEEK = 0.032  # lie this far above and below an eye, clear of spectacles
SOCKET = (-0.011, 0.035)  # how far an eye can lie behind the line from brow to cheek


def positions(frame: Frame, boxes: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """N x 9 `POSITIONS` for N x 4 boxes and N x 4 eyes, with NaN for what cannot be known.

    A head's position is the middle of its box, at the median depth of its face. A hidden eye is
    given as NaN.
    """
    found = np.full((len(boxes), len(POSITIONS)), np.nan, np.float32)
    if len(boxes) and frame.depth is not None and (camera := frame.camera):
        heads = np.concatenate([boxes, eyes], axis=1, dtype=np.float64)
        lens = float(camera.fx), float(camera.fy), float(camera.cx), float(camera.cy)
        _locate(np.ascontiguousarray(frame.depth, np.float32), lens, heads, found)
    return found


def label_positions(frame: Frame, faces: Sequence[Face]) -> np.ndarray:
    """N x 9 `POSITIONS` of labels."""
    hidden = np.nan, np.nan
    rows = [(*f.box, *(f.right_eye or hidden), *(f.left_eye or hidden)) for f in faces]
    heads = np.array(rows, float).reshape(-1, 8)
    return positions(frame, heads[:, :4], heads[:, 4:])


@kernel
def _locate(
    depth: np.ndarray, lens: tuple[float, float, float, float], heads: np.ndarray, found: np.ndarray
) -> None:
    fx, fy, cx, cy = lens
    samples = np.empty(GRID * GRID)
    for row in range(len(heads)):
        width, height = heads[row, 2], heads[row, 3]
        x, y = heads[row, 0] + width / 2, heads[row, 1] + height / 2
        count, seen = _sample(depth, x, y, MIDDLE * width, MIDDLE * height, 0.0, np.inf, samples)
        z = head = _head_depth(samples, count, seen, width / fx)
        if np.isnan(head):
            continue
        for point in range(3):
            if point:
                x, y = heads[row, 2 + 2 * point], heads[row, 3 + 2 * point]
                z = _eye_depth(depth, x, y, head, fx / head, samples)
            found[row, 3 * point] = (x - cx) / fx * z
            found[row, 3 * point + 1] = (y - cy) / fy * z
            found[row, 3 * point + 2] = z


@kernel
def _head_depth(samples: np.ndarray, count: int, seen: int, angle: float) -> float:
    """The median of the layer of depth with the most samples, among those where a box `angle`
    radians wide is a head's size.

    Any other layer has to fill the box, as a poster does. Else it is the wall, seen past a hole.
    """
    best, best_rank, end = np.nan, 0, 0
    for first in range(count):
        while end < count and samples[end] <= samples[first] + 2 * HEAD_RELIEF:
            end += 1
        size, median = end - first, samples[(first + end) // 2]
        fits = HEAD_WIDTHS[0] <= angle * median <= HEAD_WIDTHS[1]
        rank = size + seen * fits
        if rank > best_rank and size >= seen * (LEAST_SHARE if fits else 0.75):
            best, best_rank = median, rank
    return best


@kernel
def _eye_depth(
    depth: np.ndarray, x: float, y: float, head: float, pixels_a_metre: float, samples: np.ndarray
) -> float:
    small, step = EYE_RADII[0] * pixels_a_metre, BROW_AND_CHEEK * pixels_a_metre
    brow = _surface(depth, x, y - step, small, head, samples)
    line = (brow + _surface(depth, x, y + step, small, head, samples)) / 2
    for radius in EYE_RADII:
        z = _surface(depth, x, y, radius * pixels_a_metre, head, samples)
        if z < line + SOCKET[0] or z > line + SOCKET[1]:
            return line  # a lens, or what is mirrored in one
        if not np.isnan(z):
            return z
    return line


@kernel
def _surface(
    depth: np.ndarray, x: float, y: float, radius: float, head: float, samples: np.ndarray
) -> float:
    """The median depth of the head's surface in a disc."""
    radius = max(radius, 1.5)
    near, far = head - HEAD_RELIEF, head + HEAD_RELIEF
    count, seen = _sample(depth, x, y, radius, radius, near, far, samples)
    if count == 0 or count < 2 * LEAST_SHARE * seen:
        return np.nan
    return (samples[(count - 1) // 2] + samples[count // 2]) / 2


@kernel
def _sample(
    depth: np.ndarray,
    x: float,
    y: float,
    across: float,
    down: float,
    near: float,
    far: float,
    samples: np.ndarray,
) -> tuple[int, int]:
    """Put an ellipse's depths between `near` and `far` into `samples`, in rising order.

    Returns their count, and that of the samples which were inside the frame.
    """
    count = seen = 0
    for row in range(GRID):
        for column in range(GRID):
            u, v = (2 * column + 1) / GRID - 1, (2 * row + 1) / GRID - 1
            at_x, at_y = x + u * across + 0.5, y + v * down + 0.5
            if u * u + v * v <= 1 and 0 <= at_x < depth.shape[1] and 0 <= at_y < depth.shape[0]:
                seen += 1
                z = depth[int(at_y), int(at_x)]
                if near < z < far:
                    # By insertion, as numba takes seconds to compile a call of `sort`.
                    place = count
                    while place > 0 and samples[place - 1] > z:
                        samples[place] = samples[place - 1]
                        place -= 1
                    samples[place] = z
                    count += 1
    return count, seen
