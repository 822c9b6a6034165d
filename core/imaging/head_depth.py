"""How far away the head in a box is, whatever else the box holds."""

import numpy as np

from facesieve.core.kernel import kernel

GRID = 13  # an ellipse is sampled on at most this many rows and columns
MIDDLE = 0.35  # the radii of the part of a box that is sampled, in its widths and heights
NOSE_ROW = 0.43  # its centre, in box heights: a little high, as monitors and hands hide chins
LEAST_SHARE = 0.12  # of the samples have to lie on a layer, and more where the size is odd

# Metres. A size is the root of a box's area, which changes little as a head turns.
HEAD_RELIEF = 0.07  # a face lies this near to its median depth
USUAL_SIZE = 0.165
SIZE_SPREAD = 0.3  # as the deviation of its logarithm, with children and loose boxes
LARGEST_MISFIT = 2.3  # in such deviations
FILLING_SHARE, NEAR_FILLING_SHARE = 0.7, 0.4  # what is too near cannot be the wall
NEARER_FAVOUR = 1.3  # of two layers that fit, the further is more often the wall


def size_misfit(metres: np.ndarray) -> np.ndarray:
    """How far sizes are from a usual head's, in deviations."""
    return np.log(metres / USUAL_SIZE) / SIZE_SPREAD


def head_depths(depth: np.ndarray, focal: float, boxes: np.ndarray) -> np.ndarray:
    """The median depth of the face in each of N x 4 boxes, or NaN where there is none.

    A box may also hold the wall, a monitor, a hand and holes, all the more where the depth is
    registered a few pixels off. So of its layers of depth, this takes the fullest among those at
    which the box has a head's size. If there is none, the median counts only where depth fills
    the box, as on a poster. Else it may be the wall, seen past a hole.
    """
    boxes = np.ascontiguousarray(boxes[:, :4], np.float64)
    depths, seen = np.full((len(boxes), GRID * GRID), np.inf, np.float32), np.zeros(len(boxes))
    _sample_ellipses(np.ascontiguousarray(depth, np.float32), boxes, depths, seen)
    depths.sort()  # here, as numpy's is vectorised and numba's takes seconds to compile
    counts, angles = np.isfinite(depths).sum(axis=1), np.sqrt(boxes[:, 2] * boxes[:, 3]) / focal
    return _fullest_layers(depths.astype(float), counts, seen, angles)


@kernel
def _fullest_layers(
    depths: np.ndarray, counts: np.ndarray, seen: np.ndarray, angles: np.ndarray
) -> np.ndarray:
    found = np.full(len(depths), np.nan)
    for row in range(len(depths)):
        samples, count, angle, best, end = depths[row], counts[row], angles[row], 0.0, 0
        for first in range(count):
            if end == count or (first and samples[end] > samples[first] + 2 * HEAD_RELIEF):
                continue  # this layer is a part of the last
            while end < count and samples[end] <= samples[first] + 2 * HEAD_RELIEF:
                end += 1
            share, median = (end - first) / seen[row], samples[(first + end) // 2]
            misfit = np.log(angle * median / USUAL_SIZE) / SIZE_SPREAD
            rank = np.sqrt(share) * np.exp(-0.5 * misfit**2)
            if median > found[row] + 2 * HEAD_RELIEF:
                rank /= NEARER_FAVOUR
            if (
                rank > best
                and share >= LEAST_SHARE * (1 + misfit**2)
                and abs(misfit) < LARGEST_MISFIT
            ):
                found[row], best = median, rank
        if best == 0 and count:
            median = samples[count // 2]
            is_near = angle * median < USUAL_SIZE
            if count > (NEAR_FILLING_SHARE if is_near else FILLING_SHARE) * seen[row]:
                found[row] = median
    return found


@kernel
def _sample_ellipses(
    depth: np.ndarray, boxes: np.ndarray, depths: np.ndarray, seen: np.ndarray
) -> None:
    """Fill in the `depths` in each box's middle, and count the samples `seen` inside the frame."""
    for box in range(len(boxes)):
        width, height, count = boxes[box, 2], boxes[box, 3], 0
        x, y = boxes[box, 0] + width / 2, boxes[box, 1] + NOSE_ROW * height
        for row in range(GRID):
            for column in range(GRID):
                u, v = (2 * column + 1) / GRID - 1, (2 * row + 1) / GRID - 1
                at_x, at_y = x + u * (MIDDLE * width) + 0.5, y + v * (MIDDLE * height) + 0.5
                if u * u + v * v <= 1 and 0 <= at_x < depth.shape[1] and 0 <= at_y < depth.shape[0]:
                    count += 1
                    z = depth[int(at_y), int(at_x)]
                    if z > 0:
                        depths[box, row * GRID + column] = z
        seen[box] = count
