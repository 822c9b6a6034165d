"""Every setting of an analysis, as one immutable value."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from facesieve.core.detectors.base import Detector
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Filter
from facesieve.core.imaging.segmentation import SegmentationSettings
from facesieve.core.pipeline.registry import registry

Eyes = Literal["refined", "detector", "fixed"]
Setting = TypeVar("Setting")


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


RADIUS_RANGES = {"box": (0.0, 2.0), "px": (0.0, 500.0)}


@dataclass(frozen=True)
class Preset:
    """Holds a setting for every known detector and filter, on or off. `Preset()` has all off.

    The order of `filters` is the funnel's. It changes no verdict.
    """

    detectors: Mapping[str, DetectorSetting] = field(
        default_factory=lambda: {n: DetectorSetting.of(d) for n, d in registry().detectors.items()}
    )
    filters: Mapping[str, FilterSetting] = field(
        default_factory=lambda: {n: FilterSetting.of(f) for n, f in registry().filters.items()}
    )
    merging: Merging = field(default_factory=Merging)
    segmentation: SegmentationSettings = field(default_factory=SegmentationSettings)
    eyes: Eyes = "refined"
    refiner_file: Path | None = None  # the user's own model for refined eyes
    guided: bool = False  # depth chooses the places and sizes to scan

    @property
    def enabled_detectors(self) -> list[str]:
        return [name for name, setting in self.detectors.items() if setting.enabled]

    @property
    def enabled_filters(self) -> list[str]:
        return [name for name, setting in self.filters.items() if setting.enabled]

    def with_detector(self, name: str, **changes: Any) -> "Preset":
        """A copy with fields of one `DetectorSetting` changed."""
        setting = replace(look_up(self.detectors, name, "detector"), **changes)
        return replace(self, detectors={**self.detectors, name: setting})

    def with_filter(self, name: str, **changes: Any) -> "Preset":
        """A copy with fields of one `FilterSetting` changed."""
        setting = replace(look_up(self.filters, name, "filter"), **changes)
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
        preset = self
        for name in (*self.filters, *names):
            preset = preset.with_filter(name, enabled=name in names)
        return preset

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
