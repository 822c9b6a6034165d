"""Region and pixel comparisons (Mattheij et al. 2012) in windows of a fixed size in metres.

The paper draws new positions for every crop, so its forest sees only how the values are spread.
Here each comparison keeps its place, size and sign in a grid laid over the window.
"""

from typing import Literal

import numpy as np

from facesieve.core.kernel import kernel

Method = Literal["region", "pixel"]

CELLS = 24  # along each side of a window
CELL = 0.02  # metres
ANCHOR_ROW, ANCHOR_COLUMN = 9.5, 11.5  # where a window expects the midpoint of the eyes
REACH = 0.25  # metres before and behind the anchor; anything farther, or a hole, is background
TABLE = CELLS + 1  # an integral image starts with a row and a column of zeros

# The corners of two squares that meet at a point, in sides: beside, stacked and both diagonals.
LAYOUTS = np.array(
    [[[-0.5, -1], [-0.5, 0]], [[-1, -0.5], [0, -0.5]], [[-1, -1], [0, 0]], [[-1, 0], [0, -1]]]
)


def draw_comparisons(method: Method, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` x 3 int32: two places in the flat table, and the squares' side (0 for pixels)."""
    chosen: list[tuple[int, int, int]] = []
    while len(chosen) < count:
        centre, size = rng.integers(0, TABLE, 2), int(rng.integers(1, 9))
        if method == "region":
            side, pair = size, np.floor(centre + size * rng.choice(LAYOUTS))
        else:
            angles = np.radians(30 * rng.choice(12, 2, replace=False))
            side, pair = 0, np.rint(centre + size * np.c_[np.sin(angles), np.cos(angles)])
        first, second = (pair @ (TABLE, 1)).astype(int)
        if pair.min() >= (0 if side else 1) and pair.max() + side < TABLE and first != second:
            chosen.append((first, second, side))
    return np.array(chosen, np.int32)


@kernel
def fill_table(depth: np.ndarray, place: np.ndarray, integrate: bool, table: np.ndarray) -> None:
    """Write the window's cells, in mm behind its anchor, or their integral image.

    `place` is the anchor's x, y and depth, then a cell's width and height in pixels.
    """
    height, width = depth.shape
    distance, nudge = np.float32(place[2]), max(int(place[3] / 2), 1)
    # Positions count 1/1024 pixels, so that the inner loop needs only whole numbers.
    left, step = int(1024 * (place[0] - ANCHOR_COLUMN * place[3] + 0.5)), int(1024 * place[3])
    for row in range(CELLS):
        y = int(np.floor(place[1] + (row - ANCHOR_ROW) * place[4] + 0.5))
        running = 0
        for column in range(CELLS):
            x = (left + column * step) >> 10
            behind = np.float32(REACH)
            if 0 <= y < height and 0 <= x < width:
                # The second pixel keeps speckle from reading as background.
                z, spare = depth[y, x], depth[min(y + 1, height - 1), min(x + nudge, width - 1)]
                z = (spare if np.isnan(z) else z) - distance
                behind = max(z if z < behind else behind, -behind)
            at, cell = (row + 1) * TABLE + column + 1, int(np.float32(1000) * behind)
            running += cell
            table[at] = running + table[at - TABLE] if integrate else cell


@kernel
def compare(table: np.ndarray, first: int, second: int, side: int) -> int:
    def at(index: int) -> int:
        return table[np.uint32(index)]  # unsigned, or numba checks for a negative index

    if side == 0:
        return at(first) - at(second)
    down = side * TABLE
    one = at(first + down + side) - at(first + down) - at(first + side) + at(first)
    two = at(second + down + side) - at(second + down) - at(second + side) + at(second)
    return one - two


@kernel
def window_features(depth: np.ndarray, places: np.ndarray, comparisons: np.ndarray) -> np.ndarray:
    """N x F float32 for H x W float32 metres, N x 5 float64 places and F x 3 comparisons."""
    features = np.empty((len(places), len(comparisons)), np.float32)
    table = np.zeros(TABLE * TABLE, np.int32)
    for index in range(len(places)):
        fill_table(depth, places[index], comparisons[0, 2] > 0, table)
        for k in range(len(comparisons)):
            features[index, k] = compare(
                table, comparisons[k, 0], comparisons[k, 1], comparisons[k, 2]
            )
    return features
