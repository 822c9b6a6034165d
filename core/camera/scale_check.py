"""Faces are all about one size, which shows when a depth unit or a focal length is wrong."""

import numpy as np
from numpy.typing import ArrayLike

from facesieve.core.camera.advice import Advice

USUAL_WIDTH = 0.15  # metres, of the box around an adult's face
_FEWEST_FACES = 3
_TOLERATED = 1.45  # children, and detectors' boxes, stay within this factor
_ALIKE = 1.6  # the factor between the widest and the narrowest of a group of faces
_FOCAL_ERRORS = 3.2  # a focal length meant for another resolution is off by up to this factor
# The most common come first.
_UNITS = {"mm": 0.001, "m": 1.0, "1/5000": 2e-4, "cm": 0.01, "1/10000": 1e-4}
# A head's size cannot tell these from the unit before, so both are named.
_TWINS = {"1/5000": ("1/4000", "TUM", "an L515"), "1/10000": ("1/8000", "a D405", "an SR300")}


def check_scale(widths: ArrayLike, *, unit: object, fx: float) -> Advice | None:
    """`widths` are those of one recording's faces, in metres, before any filter on size.

    `unit` is its metres per stored step. False positives come in all sizes and faces in one, so
    the largest group of like widths is judged. None if that is of a usual size, or in doubt.
    """
    ratios = np.sort(np.asarray(widths, float)) / USUAL_WIDTH
    ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
    if len(ratios) < _FEWEST_FACES:
        return None
    ends = np.searchsorted(ratios, ratios * _ALIKE)
    first = np.argmax(ends - np.arange(len(ratios)))
    group = ratios[first : ends[first]]
    usual = np.count_nonzero((ratios > 1 / _TOLERATED) & (ratios < _TOLERATED))
    if len(group) < max(_FEWEST_FACES, (len(ratios) + 1) // 2, 3 * int(usual)):
        return None
    ratio = float(np.median(group))
    found = (
        f"The faces that were found measure {ratio * USUAL_WIDTH:.3g} m across, "
        f"not about {USUAL_WIDTH} m. If they are real faces,"
    )
    if isinstance(unit, float) and not 1 / _FOCAL_ERRORS < ratio < _FOCAL_ERRORS:
        step = unit / ratio
        near = (name for name, own in _UNITS.items() if 1 / _TOLERATED < own / step < _TOLERATED)
        name = next(near, f"{step:.2g}")
        finding, flags = f"{found} the depth's unit is wrong, and {name}", f"--depth-unit {name}"
        if name in _TWINS:
            twin, user, twins_user = _TWINS[name]
            finding += f" (as with {user}) or {twin} (as with {twins_user})"
            flags += f" or {twin}"
        return Advice(f"{finding} would fit.", {"depth_unit": name}, flags)
    focal_length = str(round(fx * ratio))
    finding = f"{found} the focal length of {fx:.0f} px is wrong, and {focal_length} px would fit."
    return Advice(finding, {"camera": focal_length}, f"--camera {focal_length}")
