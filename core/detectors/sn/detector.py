"""SN: local SMQT features and split-up SNoW (Nilsson, Nordberg and Claesson 2007)."""

import numpy as np

from facesieve.core.detectors.cascades.scanning import scanner
from facesieve.core.imaging.pyramid import Grid
from facesieve.core.imaging.window import Window
from facesieve.core.kernel import kernel
from facesieve.core.model_files import Model

# Model files hold places in this window, so a change to it is a change to their format.
GRID = Grid(Window(size=32, eye_distance=12, eye_row=12), step=2, growth=1.2)
CODES = 512
BATCH = 4096  # windows whose codes stay in the processor's cache from stage to stage


@kernel
def smqt_codes(grey: np.ndarray) -> np.ndarray:
    """H x W uint16: for each 3 x 3 patch, one bit for each pixel that is above the patch's mean.

    Neither gain nor bias changes a code. The outermost pixels have none, and hold 0.
    """
    codes = np.zeros(grey.shape, np.uint16)
    for row in range(1, len(grey) - 1):
        above, middle, below, out = grey[row - 1], grey[row], grey[row + 1], codes[row, 1:]
        for x in range(len(middle) - 2):
            total = 0
            for i in range(3):
                total += np.int64(above[x + i]) + middle[x + i] + below[x + i]
            mean = np.uint8(np.uint16(total) // np.uint16(9))
            code = 0
            for i in range(3):
                code |= (above[x + i] > mean) << i
                code |= (middle[x + i] > mean) << i + 3
                code |= (below[x + i] > mean) << i + 6
            out[x] = code
    return codes


def classify(model: Model, canvas: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The windows that pass every stage, and their responses.

    The model has `positions` (rows and columns in the window, the most telling first), `table` (a
    weight for each position and code), and each stage's `ends` among these and `thresholds`.
    """
    offsets = (model["positions"] @ (canvas.shape[1], 1)).astype(np.uint32)
    codes = smqt_codes(canvas).ravel()
    return _split_up(codes, starts, offsets, model["table"], model["ends"], model["thresholds"])


@kernel
def _split_up(
    codes: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    ends: np.ndarray,
    thresholds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    passed, sums = np.empty(len(starts), np.uint32), np.empty(len(starts), np.float32)
    total = 0
    for first in range(0, len(starts), BATCH):
        count = min(BATCH, len(starts) - first)
        alive, running = passed[total:], sums[total:]
        for i in range(count):
            alive[i], running[i] = starts[first + i], 0
        begin = 0
        for stage in range(len(ends)):
            for p in range(begin, ends[stage], 4):  # four at a time: every end is a multiple
                a, b, c, d = offsets[p], offsets[p + 1], offsets[p + 2], offsets[p + 3]
                w = table[p : p + 4]
                for i in range(count):
                    at = np.uint64(alive[i])
                    running[i] += (w[0, codes[at + a]] + w[1, codes[at + b]]) + (
                        w[2, codes[at + c]] + w[3, codes[at + d]]
                    )
            kept = np.uint64(0)
            for i in range(count):
                response = running[i]
                alive[kept], running[kept] = alive[i], response
                kept += np.uint64(response >= thresholds[stage])
            begin, count = ends[stage], np.int64(kept)  # type: ignore[assignment]
            if count == 0:
                break
        total += count
    return passed[:total], sums[:total]


DETECTOR = scanner("sn", "Faces by local patterns", GRID, classify, priority=30)
