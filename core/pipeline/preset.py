"""Every setting of an analysis, as one immutable value."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import msgspec
import numpy as np

from facesieve.core.detectors.base import Detector
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Filter
from facesieve.core.imaging.segmentation import SETTING_RANGES, SegmentationSettings
from facesieve.core.paths import real_path
from facesieve.core.pipeline.registry import registry

# "auto" refines the eyes of built-in detectors, and keeps those that a file or a plug-in brings.
Eyes = Literal["auto", "refined", "detector", "fixed"]
Setting = TypeVar("Setting")
Range = tuple[float, float]

ANY_SCORE = (-math.inf, 1e30)
KEYS = {"weight": "lambda"}  # fields that have another name in a file


class Limits(NamedTuple):
    """Both are included. An infinite one is no limit."""

    low: float
    high: float


@dataclass(frozen=True)
class DetectorSetting:
    enabled: bool
    threshold: float
    floor: float  # detections are measured down to here, so the threshold moves freely above it
    poses: bool = False
    fallback: bool = False  # it runs only on frames that have no colour
    file: Path | None = None

    @classmethod
    def of(cls, detector: Detector) -> "DetectorSetting":
        return cls(False, detector.threshold, detector.floor)


@dataclass(frozen=True)
class FilterSetting:
    enabled: bool
    limits: Mapping[str, Limits]
    file: Path | None = None

    @classmethod
    def of(cls, filter_: Filter) -> "FilterSetting":
        limits = {
            m.name: Limits(
                -math.inf if m.low is None else m.low, math.inf if m.high is None else m.high
            )
            for m in filter_.measurements
        }
        return cls(False, limits)


@dataclass(frozen=True)
class Merging:
    """Detections whose centres are within the radius are one candidate.

    In "box" units the radius is a share of the narrower box's width, and boxes of very different
    widths stay apart. The paper uses 30 "px".
    """

    radius: float = 0.5
    unit: Literal["box", "px"] = "box"
    across_detectors: bool = True
    within_file: bool = False  # else a file of detections is scored as it is, duplicates and all
    within_plug_in: bool = False  # the same for a plug-in's detections, unless it looks at poses


RADIUS_RANGES = {"box": (0.0, 2.0), "px": (0.0, 500.0)}


@dataclass(frozen=True)
class Preset:
    """Holds a setting for every known detector and filter, on or off. `Preset()` has all off.

    The order of `filters` is the funnel's. It changes no verdict. A wrong value raises
    `FacesieveError`, whether it comes from a file or from Python.

    Attributes
    ----------
    detectors : dict of str to DetectorSetting
        Each has `enabled`, `threshold`, `floor`, `poses`, `fallback` and `file`.
    filters : dict of str to FilterSetting
        Each has `enabled`, `file`, and `limits`: a (low, high) for each of its measurements.
    merging, segmentation, eyes, refiner_file, guided
        As in a preset file. `dataclasses.replace` changes them.
    """

    detectors: Mapping[str, DetectorSetting] = field(default_factory=dict)
    filters: Mapping[str, FilterSetting] = field(default_factory=dict)
    merging: Merging = field(default_factory=Merging)
    segmentation: SegmentationSettings = field(default_factory=SegmentationSettings)
    eyes: Eyes = "auto"
    refiner_file: Path | None = None  # the user's own model for refined eyes
    guided: bool = False  # depth chooses the places and sizes to scan
    # Marks of the frames that were scored while it was tuned, by hand or not.
    tuned_on: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        unit = typed(self.merging.unit, Literal["box", "px"], "merging.unit")
        detectors = _checked_parts(self.detectors, registry().detectors, _checked_detector)
        checked = {
            "detectors": {name: detectors[name] for name in registry().detectors},
            "filters": _checked_parts(self.filters, registry().filters, _checked_filter),
            "merging": _checked(self.merging, "merging", {"radius": RADIUS_RANGES[unit]}),
            "segmentation": _checked(self.segmentation, "segmentation", SETTING_RANGES),
            "eyes": typed(self.eyes, Eyes, "eyes"),
            "refiner_file": typed(self.refiner_file, Path | None, "refiner_file"),
            "guided": typed(self.guided, bool, "guided"),
            "tuned_on": typed(self.tuned_on, str, "tuned_on"),
        }
        vars(self).update(checked)

    @property
    def enabled_detectors(self) -> list[str]:
        """The names of those that are on."""
        return [name for name, setting in self.detectors.items() if setting.enabled]

    @property
    def enabled_filters(self) -> list[str]:
        """The names of those that are on, in the funnel's order."""
        return [name for name, setting in self.filters.items() if setting.enabled]

    @property
    def enabled_parts(self) -> list[str]:
        """The names of the detectors that are on, and then of the filters."""
        return [*self.enabled_detectors, *self.enabled_filters]

    @property
    def enabled_plug_in_detectors(self) -> list[str]:
        """The names of the detectors that are on, and come from other packages."""
        ours = {*registry().built_in, "csv"}
        return [name for name in self.enabled_detectors if name not in ours]

    @property
    def own_files(self) -> dict[str, Path]:
        """The files that the user chose, by the name of their detector or filter, or "eyes"."""
        parts: dict[str, DetectorSetting | FilterSetting] = {**self.detectors, **self.filters}
        files = {name: setting.file for name, setting in parts.items()} | {
            "eyes": self.refiner_file
        }
        return {name: file for name, file in files.items() if file}

    def with_files(self, files: Mapping[str, str | Path]) -> "Preset":
        """A copy with other files, by the names of `own_files`."""
        preset = self
        for name, given in files.items():
            file = real_path(Path(given).expanduser())
            if name == "eyes":
                preset = replace(preset, refiner_file=file)
            else:
                preset = preset.with_part(name, file=file)
        return preset

    def with_detector(self, name: str, **changes: Any) -> "Preset":
        """A copy with fields of one detector's setting changed, such as `threshold=3`."""
        setting = _changed(look_up(self.detectors, name, "detector"), changes)
        return replace(self, detectors={**self.detectors, name: setting})

    def with_filter(self, name: str, **changes: Any) -> "Preset":
        """A copy with fields of one filter's setting changed, such as `enabled=True`."""
        setting = _changed(look_up(self.filters, name, "filter"), changes)
        return replace(self, filters={**self.filters, name: setting})

    def with_part(self, name: str, **changes: Any) -> "Preset":
        """A copy with `enabled` or `file` changed, for a detector or a filter."""
        look_up({**self.detectors, **self.filters}, name, "detector or filter")
        change = self.with_detector if name in self.detectors else self.with_filter
        return change(name, **changes)

    def with_limits(
        self, name: str, measurement: str, *, low: float | None = None, high: float | None = None
    ) -> "Preset":
        """A copy with one or both limits of a filter's measurement changed."""
        limits = look_up(self.filters, name, "filter").limits
        old = look_up(limits, measurement, f"measurement of {name}")
        new = Limits(old.low if low is None else low, old.high if high is None else high)
        return self.with_filter(name, limits={**limits, measurement: new})

    def with_only_detectors(self, names: Collection[str]) -> "Preset":
        """Exactly these detectors, upright, at their own default sensitivity."""
        preset = replace(self, detectors=Preset().detectors)
        for name, setting in self.detectors.items():
            preset = preset.with_detector(name, file=setting.file)
        for name in names:
            preset = preset.with_detector(name, enabled=True)
        return preset

    def with_only_filters(self, names: Collection[str]) -> "Preset":
        """Exactly these filters, at this preset's limits."""
        for name in names:
            look_up(self.filters, name, "filter")
        filters = {
            name: own if own.enabled == (name in names) else replace(own, enabled=name in names)
            for name, own in self.filters.items()
        }
        return replace(self, filters=filters)

    def with_poses(self) -> "Preset":
        """Each enabled detector that has poses also looks at +20 and -20 degrees."""
        preset = self
        for name in self.enabled_detectors:
            preset = preset.with_detector(name, poses=registry().detectors[name].has_poses)
        return preset


def look_up(known: Mapping[str, Setting], name: str, kind: str) -> Setting:
    if name not in known:
        raise FacesieveError(f"Unknown {kind} '{name}'. Choose from: {', '.join(known)}.")
    return known[name]


def typed(value: Any, kind: Any, name: str) -> Any:
    """`value` as the plain type `kind`, or an error that says what the setting `name` must be."""
    plain = value.item() if isinstance(value, np.generic) else value
    try:
        return msgspec.convert(plain, kind, dec_hook=lambda _, path: Path(path).absolute())
    except msgspec.ValidationError:
        wanted = _WORDS.get(kind) or " or ".join(map(repr, get_args(kind)))
        raise FacesieveError(f"{name} = {value!r:.80} must be {wanted}.") from None


_WORDS: dict[Any, str] = {
    bool: "false or true",
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    float | None: "a number",
    Path | None: "a path in quotes",
    dict: "a table",
    list[str]: "a list of names",
}


def _changed(setting: Any, changes: Mapping[str, Any]) -> Any:
    for name in changes:
        look_up(setting.__dataclass_fields__, name, "setting")
    return replace(setting, **changes)


def _checked_parts(
    settings: Mapping[str, Any], known: Mapping[str, Any], check: Callable[[Any, Any], Any]
) -> dict[str, Any]:
    """A drag makes a preset at each move, so a setting is marked, and not checked again."""
    checked = dict(settings)
    for name in {**settings, **known}:
        if getattr(setting := settings.get(name), "_checked_for", None) != name:
            kind = "detector" if check is _checked_detector else "filter"
            checked[name] = check(look_up(known, name, kind), setting)
            vars(checked[name])["_checked_for"] = name
    return checked


def _checked_detector(detector: Detector, setting: DetectorSetting | None) -> DetectorSetting:
    if setting is None:
        return DetectorSetting.of(detector)
    scores = ANY_SCORE if detector.any_scale else (detector.floor, detector.ceiling)
    where = f"detectors.{detector.name}"
    setting = _checked(setting, where, {"threshold": scores, "floor": scores})
    if setting.poses and not detector.has_poses:
        raise FacesieveError(f"{where}.poses must be false, as this detector has no poses.")
    return setting


def _checked_filter(filter_: Filter, setting: FilterSetting | None) -> FilterSetting:
    default = FilterSetting.of(filter_)
    if setting is None:
        return default
    limits, spans = dict(default.limits), {m.name: m.span for m in filter_.measurements}
    where = f"filters.{filter_.name}"
    for name, pair in setting.limits.items():
        span = look_up(spans, name, f"measurement of {filter_.name}")
        low = _within(pair[0], span, f"{where}.{name}_min", limits[name].low, -math.inf)
        high = _within(pair[1], span, f"{where}.{name}_max", limits[name].high, math.inf)
        if low > high:
            raise FacesieveError(f"{where}.{name}_min = {low} is above {name}_max = {high}.")
        limits[name] = Limits(low, high)
    enabled = typed(setting.enabled, bool, f"{where}.enabled")
    return FilterSetting(enabled, limits, typed(setting.file, Path | None, f"{where}.file"))


def _checked(settings: Any, where: str, ranges: Mapping[str, Range]) -> Any:
    """A copy of a dataclass, with each value of its field's type and within its range."""
    values = {}
    for item in fields(settings):
        name = f"{where}.{KEYS.get(item.name, item.name)}"
        given = getattr(settings, item.name)
        value = values[item.name] = typed(given, item.type, name)
        if item.name in ranges and value is not None:
            _within(given, ranges[item.name], name)
    return type(settings)(**values)


def _within(given: Any, span: Range, name: str, *also: float) -> float:
    value = typed(given, float, name)
    if not (span[0] <= value <= span[1] or value in also):
        off = f", or {also[-1]} for no limit" if also else ""
        raise FacesieveError(f"{name} = {given} must be from {span[0]:g} to {span[1]:g}{off}.")
    return value
