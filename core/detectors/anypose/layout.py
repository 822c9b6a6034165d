"""What the two networks see and say. Detection and training must agree on all of it."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

# The proposer gives a score and a box for each square of this side. It works in cells of 2 x 2.
STRIDE = 8
CELL = 2 * STRIDE
USUAL_SIZE = 20.0  # its boxes are given against this. A size is the root of a box's area
SMALLEST, LARGEST = 7.0, 46.0  # the sizes that it learns, on any one level of the pyramid


class PatchView(NamedTuple):
    """The square patch that a verifier sees around each proposal."""

    side: int  # in pixels
    context: float  # the same, in sizes of the proposal

    @property
    def face(self) -> float:
        """A proposal's size in the patch's pixels."""
        return self.side / self.context


CLOSE = PatchView(64, 2.2)
# A verifier's outputs. Places count from the patch's centre, in sizes of the proposal.
LOG_ODDS, CENTRE, LOG_SIDES, POINTS, YAW = 0, slice(1, 3), slice(3, 5), slice(5, 15), 15
OUTPUTS = 16
YAW_UNIT = 90.0
MIRRORED_POINTS = [1, 0, 2, 4, 3]

DARKEST_WHITE = 16
_GREYS = np.arange(256, dtype=np.float32)


def tone_curve(white: float) -> np.ndarray:
    """A table that stretches 0 to `white` over all values, and lifts the shadows."""
    shares = (_GREYS / max(white, DARKEST_WHITE)).clip(0, 1)
    return (np.log1p(6 * shares) * (255 / np.log(7)) + 0.5).astype(np.uint8)


def toned(colour: np.ndarray) -> np.ndarray:
    """A picture as the networks see it, however it was exposed."""
    step = max(min(colour.shape[:2]) // 40, 1)
    sample = colour[::step, ::step].ravel()
    place = len(sample) - 1 - len(sample) // 300
    curve, pairs = _tables(int(np.partition(sample, place)[place]))
    if colour.size % 2:
        return cv2.LUT(colour, curve)
    looked_up = cv2.LUT(colour.ravel().view(np.uint16)[None], pairs)
    return looked_up.view(np.uint8).reshape(colour.shape)


@lru_cache(maxsize=16)
def _tables(brightest: int) -> tuple[np.ndarray, np.ndarray]:
    """The tone curve, and the same for two values at once, which takes half the time."""
    curve = tone_curve(1.15 * brightest)
    return curve, (curve.astype(np.uint16)[:, None] << 8 | curve).ravel()


def stretch_contrast(patch: np.ndarray) -> None:
    """Give a patch's middle the same brightness and nearly the same contrast in any light."""
    middle = slice(len(patch) // 4, -len(patch) // 4)
    means, deviations = cv2.meanStdDev(patch[middle, middle])
    gain = 48 / (sum(deviations.ravel().tolist()) / 3 + 10)
    cv2.addWeighted(patch, gain, patch, 0, 128 - gain * sum(means.ravel().tolist()) / 3, patch)
