"""Making a good photograph look like the colour stream of a depth camera."""

import cv2
import numpy as np


def degrade(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey or RGB uint8 picture with a random mix of blur, poor light, noise and JPEG blocks.

    Give it the picture at the size that the camera would have recorded.
    """
    blurred, slanted, dim, glaring, noisy, compressed = rng.random(6) < (
        0.5, 0.5, 0.45, 0.25, 0.6, 0.4,
    )  # fmt: skip
    light = cv2.LUT(picture, _tone_curve(rng))
    if blurred:
        light = cv2.GaussianBlur(light, (5, 5), rng.uniform(0.3, 1), sigmaY=rng.uniform(0.3, 1))
    if slanted:
        corners = rng.uniform(0.45, 1.2, (2, 2)).astype(np.float32)
        shade = cv2.resize(corners, (picture.shape[1], picture.shape[0]))
        light *= shade if picture.ndim == 2 else shade[..., None]
    if dim:
        light = light * rng.uniform(0.25, 0.8) + rng.uniform(-5, 20)
    elif glaring:
        light *= rng.uniform(1.1, 1.8)
    if noisy:
        light += rng.uniform(0.5, 3) * rng.standard_normal(light.shape, np.float32)
    recorded = cv2.convertScaleAbs(cv2.max(light, np.zeros_like(light)))
    return _compressed(recorded, rng) if compressed else recorded


def _tone_curve(rng: np.random.Generator) -> np.ndarray:
    return 255 * (np.arange(256, dtype=np.float32) / 255) ** (1.6 ** rng.uniform(-1, 1))


def _compressed(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # Without the margin, the blocks would lie at the same place in every crop.
    top, left, quality = rng.integers((0, 0, 60), (8, 8, 96)).tolist()
    shifted = cv2.copyMakeBorder(picture, top, 0, left, 0, cv2.BORDER_REPLICATE)
    _, content = cv2.imencode(".jpg", shifted, (cv2.IMWRITE_JPEG_QUALITY, quality))
    return np.ascontiguousarray(cv2.imdecode(content, cv2.IMREAD_UNCHANGED)[top:, left:])
