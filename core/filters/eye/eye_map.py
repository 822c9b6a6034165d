"""Eyes as round spots that are dark and unlike skin (Skodras and Fakotakis 2012)."""

import cv2
import numpy as np

from facesieve.core.kernel import fast_kernel

EYE_DISTANCE = 48  # in the strip, so that an eye's region is 40 px wide and an iris 4 px in radius
STRIP = (32, 88)  # rows and columns, centred between the eyes
REGION_WIDTH = 40
RADII = np.array([2, 3, 4, 6, 8])
GRADIENT_FLOOR = 0.02
MOST_VOTES = 9.9
_DISCS = [cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (5, 3)]


def eye_likeness(luma: np.ndarray, red: np.ndarray, blue: np.ndarray) -> np.ndarray:
    """The radial symmetry of the eye map plus that of the luminance, for uint8 Y, Cr and Cb.

    Luminance is taken relative to its mean, so that dim faces score as bright ones do. In a grey
    picture the colour term is constant, and luminance alone decides.
    """
    cr, cb = (np.maximum(plane, 1) * np.float32(1 / 255) for plane in (red, blue))
    colour = (_stretched(cb**2) + _stretched((1 - cr) ** 2) + _stretched(cb / cr)) / 3
    darkest = cv2.erode(luma, _DISCS[1]).astype(np.float32)
    darkest /= darkest.mean() + 8
    eye_map = cv2.dilate(colour, _DISCS[0]) / (darkest + 1)
    return radial_symmetry(eye_map) + radial_symmetry(-darkest)


def peaks(likeness: np.ndarray) -> tuple[np.ndarray, float]:
    """The right and left eye as x + iy in the strip, and the weaker one's likeness."""
    eyes, heights = [], []
    for left in (0, likeness.shape[1] - REGION_WIDTH):
        _, height, _, (x, y) = cv2.minMaxLoc(likeness[:, left : left + REGION_WIDTH])
        eyes.append(complex(left + x, y))
        heights.append(height)
    return np.array(eyes), min(heights)


def radial_symmetry(picture: np.ndarray) -> np.ndarray:
    """How far each pixel is the centre of a bright disc (Loy and Zelinsky 2003), strictness 1."""
    votes = _votes(cv2.Sobel(picture, -1, 1, 0), cv2.Sobel(picture, -1, 0, 1), RADII)
    total = np.zeros_like(picture)
    for radius, own in zip(RADII.tolist(), votes, strict=True):
        total += cv2.GaussianBlur(own, (radius | 1,) * 2, radius / 4) * (radius / len(RADII))
    return total


def _stretched(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, except that a range as small as sensor noise stays near 1."""
    low, high, _, _ = cv2.minMaxLoc(values)
    return (values + (0.02 - low)) / (high - low + 0.02)


@fast_kernel
def _votes(across: np.ndarray, down: np.ndarray, radii: np.ndarray) -> np.ndarray:
    rows, columns = across.shape
    counts = np.zeros((len(radii), rows, columns), np.float32)
    strengths = np.zeros_like(counts)
    for y in range(rows):
        for x in range(columns):
            magnitude = np.sqrt(across[y, x] ** 2 + down[y, x] ** 2)
            if magnitude < GRADIENT_FLOOR:
                continue
            dx, dy = across[y, x] / magnitude, down[y, x] / magnitude
            for index, radius in enumerate(radii):
                column, row = x + radius * dx + 0.5, y + radius * dy + 0.5
                if 0 <= column < columns and 0 <= row < rows:
                    counts[index, int(row), int(column)] += 1
                    strengths[index, int(row), int(column)] += magnitude
    return strengths * np.minimum(counts, np.float32(MOST_VOTES)) / np.float32(MOST_VOTES**2)
