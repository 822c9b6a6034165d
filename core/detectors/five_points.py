"""A face's yaw and box from its five points: right eye, left eye, nose, and mouth corners.

Lengths are in distances from the eyes to the mouth, which turning the head leaves alone. The
constants are least-squares fits to the faces of WIDER FACE that have both a box and points.
"""

import numpy as np

from facesieve.core.imaging.sampling import as_points

FRONTAL_EYE_SPAN = 0.95
PROFILE_NOSE = 0.42  # how far the nose stands out from the line between eyes and mouth
HIDING_YAW = 65.0  # degrees, beyond which the nose hides the far eye


def yaw_from_points(points: np.ndarray) -> np.ndarray:
    """Degrees for N x 5 x 2 points, positive towards the picture's right. NaN if one is missing."""
    _, _, span, nose = _proportions(points)
    return np.degrees(np.arctan2(nose / PROFILE_NOSE, span.clip(0) / FRONTAL_EYE_SPAN))


def eyes_shown(eyes: np.ndarray, yaws: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """N x 2 flags for N x 4 eyes: not behind the nose, and not beyond a picture of this shape."""
    places = eyes.reshape(-1, 2, 2) + 0.5
    inside = ((places >= 0) & (places <= shape[::-1])).all(axis=2)
    # A face that turns to the picture's right shows its right eye, and hides its left.
    return inside & ~(yaws[:, None] * (-1, 1) > HIDING_YAW)


def box_from_points(points: np.ndarray) -> np.ndarray:
    """N x 4 centres and sides of tight boxes, from forehead to chin and cheek to cheek."""
    eyes, down, span, nose = _proportions(points)
    centre = eyes + down * (0.32 + 0.98j * nose)
    width = np.abs(down) * (1.24 + 0.85 * span + 0.76 * np.abs(nose))
    height = np.abs(down) * (2.13 + 0.54 * span + 0.67 * np.abs(nose))
    return np.stack([centre.real, centre.imag, width, height], axis=1)


def _proportions(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Between the eyes, the way from there to the mouth, the eyes' span, and the nose's offset."""
    places = as_points(points.reshape(-1, 10))
    eyes = places[:, :2].mean(axis=1)
    down = places[:, 3:].mean(axis=1) - eyes
    with np.errstate(invalid="ignore", divide="ignore"):
        across = ((places - eyes[:, None]) * 1j / down[:, None]).real
    return eyes, down, across[:, 1] - across[:, 0], across[:, 2]
