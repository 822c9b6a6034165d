"""What a stored depth value means."""

import math
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from facesieve.core.camera.calibration import Calibration
from facesieve.core.errors import FacesieveError

# Metres per step; raw Kinect disparity; or millimetres with their 16 bits rotated left by 3.
Unit = float | Literal["disparity", "sunrgbd"]

NAMED_UNITS: dict[str, Unit] = {
    "mm": 0.001,
    "m": 1.0,
    "cm": 0.01,
    "1/5000": 0.0002,
    "1/4000": 0.00025,
    "1/8000": 0.000125,
    "1/10000": 0.0001,
    "disparity": "disparity",
    "sunrgbd": "sunrgbd",
}


def parse_unit(given: str | float) -> Unit:
    """A name, or metres per step. No sensor's step is over 1 m, so more is steps per metre."""
    text = str(given).strip().lower()
    if text in NAMED_UNITS:
        return NAMED_UNITS[text]
    try:
        top, _, bottom = text.partition("/")
        number = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not 1e-9 < number < 1e9:
        raise FacesieveError(
            f"'{given}' is not a depth unit. Give mm, cm, m, disparity, sunrgbd, "
            "or the metres in one step, such as 0.001 or 1/5000."
        )
    return number if number <= 1 else 1 / number


def unit_name(unit: Unit) -> str:
    """Text that `parse_unit` reads."""
    text = unit if isinstance(unit, str) else f"{unit:.6g}"
    same = unit if isinstance(unit, str) else float(text)
    return next((name for name, named in NAMED_UNITS.items() if named == same), text)


def to_metres(stored: np.ndarray, unit: Unit, calibration: Calibration | None) -> np.ndarray:
    """H x W float32, NaN where the stored value is zero, negative, saturated or not finite."""
    if stored.ndim != 2:
        raise ValueError("it is a coloured picture of depth, which holds no distances")
    if unit == "disparity":
        assert calibration and calibration.disparity
        return calibration.disparity(stored)
    shift = calibration.depth_shift if calibration else 0.0
    if stored.dtype == np.uint16:
        return cv2.LUT(stored, _table(unit, shift))
    if unit == "sunrgbd":
        raise ValueError("it is not 16-bit, as SUN RGB-D's depth is")
    return _scaled(stored, unit, shift)


def _scaled(stored: np.ndarray, unit: float, shift: float) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        metres = np.divide(stored, 1 / unit, dtype=np.float32)
        holes = ~((metres > max(-shift, 0)) & (metres < math.inf))
    np.copyto(metres, np.float32("nan"), where=holes)
    return metres + shift if shift else metres


@lru_cache(maxsize=8)
def _table(unit: float | Literal["sunrgbd"], shift: float) -> np.ndarray:
    """Metres for each 16-bit value. Looking them up is four times as fast as computing them."""
    stored = np.arange(2**16, dtype=np.uint16)
    stored[-1] = 0
    if unit == "sunrgbd":
        return _scaled((stored >> 3) | (stored << 13), 0.001, shift)
    return _scaled(stored, unit, shift)
