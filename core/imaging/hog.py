"""Histograms of oriented gradients (Felzenszwalb et al. 2010), and linear filters over them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facesieve.core.kernel import fast_kernel

CELL = 4  # pixels
SIGNED = 18
CHANNELS = SIGNED + SIGNED // 2 + 4
CLIP = 0.2
NOISE_ENERGY = 100.0  # a block of gradients this weak, about one grey level, is not amplified
ROWS_AT_ONCE = 4  # of filter responses, so that the products stay in the processor's cache


def hog(grey: np.ndarray) -> np.ndarray:
    """Rows x 31 x columns float32 features of an H x W picture of grey levels 0 to 255.

    There is one cell for each whole 4 x 4 pixels. Its channels are 18 signed orientations,
    9 unsigned ones and 4 energies. Channels lie in the middle so that a band of rows is a matrix.
    """
    return _normalise(_histograms(np.ascontiguousarray(grey, np.float32)))


def to_cells(pixels: np.ndarray) -> np.ndarray:
    """Pixel coordinates as cell coordinates, which are whole at a cell's centre."""
    return (pixels + 0.5) / CELL - 0.5


def to_pixels(cells: np.ndarray) -> np.ndarray:
    return (cells + 0.5) * CELL - 0.5


def windows(features: np.ndarray, side: int) -> np.ndarray:
    """A view of every square of cells, by its first row and column: ... x side x 31 x side."""
    return sliding_window_view(features, (side, CHANNELS, side))[:, 0]


def responses(features: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """The product of each of N filters (side x 31 x side) with each window: N x rows x columns."""
    count, side = filters.shape[:2]
    rows, columns = features.shape[0] - side + 1, features.shape[2] - side + 1
    bands = sliding_window_view(features, (side, *features.shape[1:]))
    bands = bands.reshape(rows, side * CHANNELS, -1)
    filter_columns = filters.transpose(3, 0, 1, 2).reshape(side * count, -1)
    result = np.zeros((count, rows, columns), np.float32)
    for row in range(0, rows, ROWS_AT_ONCE):
        _add_shifted(filter_columns @ bands[row : row + ROWS_AT_ONCE], result, row)
    return result


@fast_kernel
def _add_shifted(products: np.ndarray, result: np.ndarray, first_row: int) -> None:
    count = len(result)
    for row in range(len(products)):
        for index in range(products.shape[1]):
            source = products[row, index, index // count :]
            target = result[index % count, first_row + row]
            for x in range(len(target)):
                target[x] += source[x]


@fast_kernel
def _gradients(grey: np.ndarray, y: int, magnitude: np.ndarray, orientation: np.ndarray) -> None:
    """Of one row. Orientations are in bins, from an arctangent that is within 0.3 degrees."""
    above, row, below = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, len(grey) - 1)]
    turn = np.float32(SIGNED)
    eighth, quarter, half = turn / np.float32(8), turn / np.float32(4), turn / np.float32(2)
    bulge = np.float32(0.273 * SIGNED / (2 * np.pi))
    for x in range(len(row) - 2):
        across, down = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        slope = min(abs(across), abs(down)) / (max(abs(across), abs(down)) + np.float32(1e-6))
        angle = slope * (eighth + bulge - bulge * slope)
        angle = quarter - angle if abs(down) > abs(across) else angle
        angle = half - angle if across < 0 else angle
        orientation[x + 1] = turn - angle if down < 0 else angle
        magnitude[x + 1] = np.sqrt(across * across + down * down)


@fast_kernel
def _histograms(grey: np.ndarray) -> np.ndarray:
    """Votes shared between neighbouring cells and orientations, with a border of one cell."""
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    one, half = np.float32(1), np.float32(0.5)
    histograms = np.zeros((rows + 2, SIGNED * (columns + 2)), np.float32)
    line = np.empty(histograms.shape[1], np.float32)
    magnitude, orientation = np.zeros_like(grey[0]), np.zeros_like(grey[0])
    stride = np.uint32(columns + 2)
    for y in range(rows * CELL):
        _gradients(grey, y, magnitude, orientation)
        line[:] = 0
        for x in range(columns * CELL):
            bin_ = min(np.uint32(orientation[x]), np.uint32(SIGNED - 1))
            upper = magnitude[x] * (orientation[x] - np.float32(bin_))
            lower = magnitude[x] - upper
            cell = np.uint32((x + CELL // 2) // CELL)
            right = (np.float32((x + CELL // 2) % CELL) + half) / np.float32(CELL)
            first = np.uint32(bin_ * stride + cell)
            second = cell if bin_ == SIGNED - 1 else np.uint32(first + stride)
            line[first] += lower * (one - right)
            line[first + np.uint32(1)] += lower * right
            line[second] += upper * (one - right)
            line[second + np.uint32(1)] += upper * right
        row, phase = divmod(y + CELL // 2, CELL)
        below = (np.float32(phase) + half) / np.float32(CELL)
        for target, share in ((histograms[row], one - below), (histograms[row + 1], below)):
            for i in range(len(line)):
                target[i] += share * line[i]
    return histograms.reshape(rows + 2, SIGNED, columns + 2)


@fast_kernel
def _normalise(histograms: np.ndarray) -> np.ndarray:
    """Divide each cell by the energy of each of the four 2 x 2 blocks that hold it."""
    rows, columns, unsigned = len(histograms) - 2, histograms.shape[2] - 2, SIGNED // 2
    energy = np.zeros((rows + 2, columns + 2), np.float32)
    for y in range(rows + 2):
        for o in range(unsigned):
            for x in range(columns + 2):
                energy[y, x] += (histograms[y, o, x] + histograms[y, o + unsigned, x]) ** 2
    gain = np.empty((rows + 1, columns + 1), np.float32)
    for y in range(rows + 1):
        for x in range(columns + 1):
            block = energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1]
            gain[y, x] = np.float32(1) / np.sqrt(block + np.float32(NOISE_ENERGY))

    clip, half, texture = np.float32(CLIP), np.float32(0.5), np.float32(SIGNED**-0.5)
    features = np.zeros((rows, CHANNELS, columns), np.float32)
    for y in range(rows):
        for block in range(4):
            gains = gain[y + block // 2, block % 2 :]
            energies = features[y, SIGNED + unsigned + block]
            for o in range(unsigned):
                forth, back = histograms[y + 1, o, 1:], histograms[y + 1, o + unsigned, 1:]
                forths, backs = features[y, o], features[y, o + unsigned]
                boths = features[y, SIGNED + o]
                for x in range(columns):
                    a, b = min(forth[x] * gains[x], clip), min(back[x] * gains[x], clip)
                    forths[x] += half * a
                    backs[x] += half * b
                    boths[x] += half * min(a + b, clip)
                    energies[x] += texture * (a + b)
    return features
