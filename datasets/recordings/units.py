"""The names of depth units."""

import math

from facesieve.core.camera.depth_units import Unit
from facesieve.core.errors import FacesieveError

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
