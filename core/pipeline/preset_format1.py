"""Reads a preset of format 1 with the defaults of its day, so that it keeps its meaning."""

import math
from typing import Any

from facesieve.core.pipeline.registry import registry

# These never change. A setting that came later is listed with the value that format 1 implied.
DEFAULTS: dict[str, Any] = {
    "guided": False,
    "merging": {"across_detectors": True},
    "segmentation": {
        "lambda": 2.0,
        "bandwidth": 1.0,
        "smallest_region": 0.02,
        "colour_floor": 60.0,
    },
}
# "csv" is absent: its rows all count, unless the file itself states a threshold.
THRESHOLDS_AND_FLOORS = {
    "yunet": (0.6, 0.4),
    "net": (2, -2),
    "sfd": (0, -0.4),
    "fl": (5, 1),
    "rf": (-0.12, -1),
    "sn": (5, 1),
    "npd": (5, 1),
    "vj": (2, 1),
    "region": (1.5, -1.0),
    "pixel": (1.5, -1.0),
}
LIMITS: dict[str, dict[str, float]] = {
    "size": {"width_min": 0.075, "width_max": 0.35, "height_min": 0.075, "height_max": 0.35},
    "std": {"deviation_min": 0.007, "deviation_max": 2},
    "seg": {"share_min": 0.4},
    "ell": {"residual_max": 120},
    "eye": {"structure_min": 0, "symmetry_min": 1},
    "sec": {"ratio_min": 0.8},
    "wav": {
        "congruency_min": 0.003,
        "congruency_max": 0.13,
        "haar_min": 0.7,
        "haar_max": 30,
        "upright_haar_min": 0.7,
        "upright_haar_max": 30,
        "symmetry_mean_max": 0.45,
        "symmetry_variance_max": 0.14,
    },
    "learned": {"probability_min": 0.1},
}


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """The tables of a format 1 file, as format 2 says the same."""
    detectors = {
        name: {"enabled": False, "threshold": threshold, "floor": floor}
        for name, (threshold, floor) in THRESHOLDS_AND_FLOORS.items()
    }
    filters = {name: {"enabled": False} | _unlimited(name) | LIMITS[name] for name in LIMITS}
    parts = {"detectors": detectors, "filters": filters}
    for group, tables in parts.items():
        for name in tables.keys() & _names(content.get(group)):
            tables[name]["enabled"] = True
    content = _overlaid(DEFAULTS | parts, content)
    # Format 1 refined every eye. "auto" does the same, but for YuNet and a user's own detector.
    detectors = content["detectors"]
    on = {n for n in _names(detectors) if _is_on(detectors[n])}
    has_own = bool(on - registry().built_in)
    if content.get("eyes") == "refined" and not (has_own or "yunet" in on):
        content["eyes"] = "auto"
    elif "yunet" in on and on <= THRESHOLDS_AND_FLOORS.keys():
        content.setdefault("eyes", "refined")
    return content


def _is_on(table: object) -> bool:
    return isinstance(table, dict) and bool(table.get("enabled", True))


def _unlimited(filter_: str) -> dict[str, float]:
    names = [measurement.name for measurement in registry().filters[filter_].measurements]
    return {f"{n}_min": -math.inf for n in names} | {f"{n}_max": math.inf for n in names}


def _names(table: object) -> set[str]:
    return set(table) if isinstance(table, dict) else set()


def _overlaid(defaults: Any, given: Any) -> Any:
    if not (isinstance(defaults, dict) and isinstance(given, dict)):
        return given
    return defaults | {key: _overlaid(defaults.get(key), value) for key, value in given.items()}
