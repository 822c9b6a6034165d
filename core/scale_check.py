"""Faces are all about one size, which shows when a depth unit or a focal length is wrong."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facesieve.core.geometry import FACE_WIDTH

USUAL_WIDTH = FACE_WIDTH * 0.063  # metres; an adult's eyes are 63 mm apart
_FEWEST_FACES = 3
_TOLERATED = 1.45  # children, and detectors' boxes, stay within this factor
_UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "1/5000": 2e-4, "1/8000": 1.25e-4, "1/10000": 1e-4}
_FOCAL_ERRORS = 3.2  # a focal length meant for another resolution is off by up to this factor


@dataclass(frozen=True)
class ScaleAdvice:
    """One of `depth_unit` and `focal_length` is the correction, as its flag takes it."""

    message: str
    depth_unit: str | None = None
    focal_length: float | None = None


def check_scale(widths: ArrayLike, *, unit: object, fx: float) -> ScaleAdvice | None:
    """`widths` are those of one recording's faces, in metres, before any filter on size.

    `unit` is its metres per stored step. None unless nearly all of them are too large or too small.
    """
    known = np.asarray(widths, float)
    known = known[np.isfinite(known) & (known > 0)]
    if len(known) < _FEWEST_FACES:
        return None
    low, middle, high = np.quantile(known / USUAL_WIDTH, (0.15, 0.5, 0.85))
    # False positives come in all sizes, and faces in one.
    if (low < _TOLERATED and high > 1 / _TOLERATED) or high > 2 * low:
        return None
    found = (
        f"The faces measure {middle * USUAL_WIDTH:.3g} m across, "
        f"and real ones about {USUAL_WIDTH:.2f} m."
    )
    if isinstance(unit, float) and not 1 / _FOCAL_ERRORS < middle < _FOCAL_ERRORS:
        name = min(_UNITS, key=lambda name: abs(math.log(middle * _UNITS[name] / unit)))
        if 1 / _TOLERATED < middle * _UNITS[name] / unit < _TOLERATED:
            advice = f"The depth unit seems to be {name} (--depth-unit {name})."
            return ScaleAdvice(f"{found} {advice}", depth_unit=name)
        step = f"{unit / middle:.2g}"
        advice = f"One step of depth seems to be about {step} m (--depth-unit {step})."
        return ScaleAdvice(f"{found} {advice}", depth_unit=step)
    focal_length = round(float(fx * middle))
    advice = f"The focal length seems to be about {focal_length} px (--camera {focal_length})"
    return ScaleAdvice(f"{found} {advice}, not {fx:.0f}.", focal_length=focal_length)
