"""Soft cascades of trees whose every node looks at two pixels.

A feature table gives a level to each pair of grey values. A node is six bytes: the row and column
of each pixel in the window, and the lowest and highest level that go right. Trees are complete:
node 1 is the root, the children of node i are 2i and 2i + 1, and node 0 is unused.
"""

import numpy as np

from facesieve.core.kernel import kernel
from facesieve.core.model_files import Model

BATCH = 8192  # windows whose pixels stay in the processor's cache from tree to tree

# The plainest feature table: level 1 where the first pixel is no brighter than the second.
COMPARISON = np.triu(np.ones((256, 256), np.uint8))


def as_canvas(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """N x size x size patches as one tall canvas, and the start of each in it."""
    count, size, _ = patches.shape
    return patches.reshape(-1, size), np.arange(count, dtype=np.uint32) * size**2


def run_cascade(
    table: np.ndarray, model: Model, canvas: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The windows whose running sum of leaves never falls below a tree's threshold, and the sums.

    The model has `nodes` (trees x 2^depth x 6), `leaves` (trees x 2^depth) and `thresholds`.
    """
    return _cascade(canvas, starts, table, model["nodes"], model["leaves"], model["thresholds"])


@kernel
def _cascade(
    canvas: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    nodes: np.ndarray,
    leaves: np.ndarray,
    thresholds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    # Indices are unsigned throughout, which spares numba's test for negative ones.
    pixels, levels, width = canvas.ravel(), table.ravel(), canvas.shape[1]
    trees, size = leaves.shape
    tests = np.empty((trees, size, 4), np.uint32)
    for tree in range(trees):
        for index in range(size):
            tests[tree, index, 0] = nodes[tree, index, 0] * width + nodes[tree, index, 1]
            tests[tree, index, 1] = nodes[tree, index, 2] * width + nodes[tree, index, 3]
            tests[tree, index, 2] = nodes[tree, index, 4]
            tests[tree, index, 3] = nodes[tree, index, 5] - nodes[tree, index, 4]

    passed, sums = np.empty(len(starts), np.uint32), np.empty(len(starts), np.float32)
    reached = np.empty(BATCH, np.uint32)
    total = 0
    for first in range(0, len(starts), BATCH):
        count = min(BATCH, len(starts) - first)
        alive, running = passed[total:], sums[total:]
        for i in range(count):
            alive[i], running[i] = starts[first + i], 0
        for tree in range(trees):
            if count == 0:
                break
            # All windows take one step down together, so that no load waits for the one before.
            test, leaf, threshold = tests[tree].ravel(), leaves[tree], thresholds[tree]
            reached[:count] = 1
            for _ in range(round(np.log2(size))):
                for i in range(count):
                    start, at = np.uint64(alive[i]), np.uint64(4 * reached[i])
                    one, other = pixels[start + test[at]], pixels[start + test[at + np.uint64(1)]]
                    above_lowest = levels[np.uint64(256 * one + other)] - test[at + np.uint64(2)]
                    inside = np.uint32(above_lowest) <= test[at + np.uint64(3)]
                    reached[i] = 2 * reached[i] + inside
            kept = np.uint64(0)
            for i in range(count):
                response = running[i] + leaf[np.uint64(reached[i] - size)]
                alive[kept], running[kept] = alive[i], response
                kept += np.uint64(response >= threshold)
            count = np.int64(kept)  # type: ignore[assignment]
        total += count
    return passed[:total], sums[:total]
