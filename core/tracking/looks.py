"""The look of a head and of the clothes below it: a few colours, which recognise no face."""

import math

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.kernel import kernel

# Half the width, the top and the bottom of each patch, in box heights from the box's middle.
# A box's width would change as the head turns.
PATCHES = {
    "hair": (0.25, -0.7, -0.35),
    "face": (0.25, -0.25, 0.35),
    "chest": (0.5, 0.9, 1.7),
    "waist": (0.5, 1.7, 2.9),
}
# From logarithms of red, green and blue, so that a change of light moves the brightness alone.
QUALITIES = ("brightness", "red", "blue", "contrast")
LOOK = tuple(f"{patch}_{quality}" for patch in PATCHES for quality in QUALITIES)

GRID = 8  # samples along each side of a patch
LEAST_SHARE = 0.3  # of a patch has to show
BODY = -0.3, 0.6  # metres behind the face; what is nearer covers it, and what is farther is wall
_LOG = np.log(np.arange(256) + 24.0)  # the offset keeps the noise of dark pixels down


def looks(frame: Frame, boxes: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """N x `LOOK` for N x 4 boxes at N distances in metres, which may be NaN.

    A patch is NaN where it is covered or outside the picture, and in a frame without colour.
    """
    found = np.full((len(boxes), len(PATCHES), len(QUALITIES)), np.nan, np.float32)
    if len(boxes) and frame.colour is not None:
        depth = np.empty((0, 0)) if frame.depth is None else frame.depth
        _describe(
            np.ascontiguousarray(frame.colour),
            np.ascontiguousarray(depth, np.float32),
            np.column_stack([boxes, distances]).astype(np.float64),
            np.array(list(PATCHES.values())),
            found,
        )
    return found.reshape(len(boxes), len(LOOK))


@kernel
def _describe(
    colour: np.ndarray, depth: np.ndarray, heads: np.ndarray, patches: np.ndarray, found: np.ndarray
) -> None:
    for head in range(len(heads)):
        left, top, width, height, distance = heads[head]
        for patch in range(len(patches)):
            half, first, last = patches[patch]
            count = brightness = square = redness = blueness = 0.0
            for sample in range(GRID * GRID):
                across, down = (sample % GRID + 0.5) / GRID, (sample // GRID + 0.5) / GRID
                x = left + width / 2 + height * half * (2 * across - 1) + 0.5
                y = top + height * (0.5 + first + (last - first) * down) + 0.5
                if not (0 <= x < colour.shape[1] and 0 <= y < colour.shape[0]):
                    continue
                behind = depth[int(y), int(x)] - distance if depth.size else np.nan
                if behind < BODY[0] or behind > BODY[1]:
                    continue
                pixel = colour[int(y), int(x)]
                red, green, blue = _LOG[pixel[0]], _LOG[pixel[1]], _LOG[pixel[2]]
                mean = (red + green + blue) / 3
                count += 1
                brightness += mean
                square += mean * mean
                redness += red - green
                blueness += blue - green
            if count >= LEAST_SHARE * GRID * GRID:
                found[head, patch, 0] = brightness / count
                found[head, patch, 1] = redness / count
                found[head, patch, 2] = blueness / count
                found[head, patch, 3] = math.sqrt(abs(square / count - (brightness / count) ** 2))
