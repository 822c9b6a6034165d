"""Presets as TOML files. A key that is unknown or a value out of range is named, never ignored."""

import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import tomli_w

from facesieve.core.errors import FacesieveError
from facesieve.core.files import replacing
from facesieve.core.imaging.segmentation import SETTING_RANGES, SegmentationSettings
from facesieve.core.pipeline.preset import (
    RADIUS_RANGES,
    DetectorSetting,
    Eyes,
    FilterSetting,
    Limits,
    Merging,
    Preset,
    look_up,
)
from facesieve.core.pipeline.registry import registry
from facesieve.resources import PRESETS

FORMAT_VERSION = 1


def shipped_presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_preset(source: str | Path = "default") -> Preset:
    """A shipped preset by its name, or a TOML file."""
    path = PRESETS / f"{source}.toml" if source in shipped_presets() else Path(source)
    if not path.is_file():
        names = ", ".join(shipped_presets())
        raise FacesieveError(f"The preset '{source}' is not a file, nor one of: {names}.")
    try:
        return parse_preset(path.read_text("utf-8-sig"), source=path)
    except UnicodeDecodeError:
        raise FacesieveError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror}") from error


def save_preset(preset: Preset, path: str | Path) -> None:
    with replacing(Path(path)) as temporary:
        temporary.write_text(preset_text(preset, folder=temporary.parent), "utf-8")


def preset_text(preset: Preset, *, folder: Path | None = None) -> str:
    """Every value in use is spelled out, so that a later change of defaults changes nothing.

    Files are named relative to `folder`, or by their bare names without one.
    """
    defaults, segmentation = Preset(), preset.segmentation

    def table(setting: DetectorSetting | FilterSetting, values: dict[str, Any]) -> dict[str, Any]:
        file = {} if setting.file is None else {"file": _relative(setting.file, folder)}
        return ({} if setting.enabled else {"enabled": False}) | file | values

    def limits(name: str) -> dict[str, float]:
        return {
            f"{measurement}_{side}": float(value)
            for measurement, pair in preset.filters[name].limits.items()
            for side, value, default in zip(
                ("min", "max"), pair, defaults.filters[name].limits[measurement], strict=True
            )
            if math.isfinite(value) or math.isfinite(default)
        }

    reordered = list(preset.filters) != list(defaults.filters)
    content = {
        "format_version": FORMAT_VERSION,
        "eyes": preset.eyes,
        **({"refiner_file": _relative(preset.refiner_file, folder)} if preset.refiner_file else {}),
        "guided": preset.guided,
        **({"funnel": list(preset.filters)} if reordered else {}),
        "merging": asdict(preset.merging),
        "segmentation": {
            "lambda": "auto" if segmentation.weight is None else segmentation.weight,
            "bandwidth": segmentation.bandwidth,
            "smallest_region": segmentation.smallest_region,
        },
        "detectors": {
            name: table(
                s,
                {"threshold": float(s.threshold), "floor": float(s.floor), "poses": s.poses}
                | ({"fallback": True} if s.fallback else {}),
            )
            for name, s in preset.detectors.items()
            if s != defaults.detectors[name]
        },
        "filters": {
            name: table(setting, limits(name))
            for name, setting in preset.filters.items()
            if setting != defaults.filters[name]
        },
    }
    return tomli_w.dumps(content)


def parse_preset(text: str, *, source: Path) -> Preset:
    """A detector or filter is on when it has a table. An absent value takes its default."""
    try:
        if not (values := tomllib.loads(text)):
            raise FacesieveError("It has no settings. A preset needs a table like [detectors.net].")
        return _preset(_Table(values, "", source.parent))
    except (tomllib.TOMLDecodeError, FacesieveError) as error:
        raise FacesieveError(f"{source}: {error}") from error


def _preset(top: "_Table") -> Preset:
    if top.number("format_version", FORMAT_VERSION, (1, math.inf)) > FORMAT_VERSION:
        raise FacesieveError("It was saved by a newer Facesieve. Upgrade to open it.")
    preset = Preset(
        merging=_merging(top.table("merging")),
        segmentation=_segmentation(top.table("segmentation")),
        eyes=top.choice("eyes", "refined", get_args(Eyes)),
        refiner_file=top.file("refiner_file"),
        guided=top.flag("guided", False),
    )
    detectors, filters = dict(preset.detectors), dict(preset.filters)
    for name, table in top.table("detectors").tables().items():
        detectors[name] = _detector(name, table)
    for name, table in top.table("filters").tables().items():
        filters[name] = _filter(name, table)
    funnel = {name: look_up(filters, name, "filter in funnel") for name in top.words("funnel")}
    top.finish()
    return replace(preset, detectors=detectors, filters=funnel | filters)


def _merging(table: "_Table") -> Merging:
    unit = table.choice("unit", Merging.unit, tuple(RADIUS_RANGES))
    radius = table.number("radius", 30.0 if unit == "px" else Merging.radius, RADIUS_RANGES[unit])
    return Merging(radius, unit, table.flag("across_detectors", Merging.across_detectors))


def _segmentation(table: "_Table") -> SegmentationSettings:
    default = asdict(SegmentationSettings())

    def number(key: str, name: str) -> float:
        return table.number(key, default[name], SETTING_RANGES[name])

    return SegmentationSettings(
        None if table.take("lambda", None) == "auto" else number("lambda", "weight"),
        number("bandwidth", "bandwidth"),
        number("smallest_region", "smallest_region"),
    )


def _detector(name: str, table: "_Table") -> DetectorSetting:
    detector = look_up(registry().detectors, name, "detector")
    scores = (-1e30, 1e30) if detector.any_scale else (detector.floor, detector.ceiling)
    return DetectorSetting(
        enabled=table.flag("enabled", True),
        threshold=table.number("threshold", detector.threshold, scores),
        floor=table.number("floor", detector.floor, scores),
        poses=table.choice("poses", False, (False, True) if detector.has_poses else (False,)),
        fallback=table.flag("fallback", False),
        file=table.file(),
    )


def _filter(name: str, table: "_Table") -> FilterSetting:
    filter_ = look_up(registry().filters, name, "filter")
    limits = dict(FilterSetting.of(filter_).limits)
    for measurement in filter_.measurements:
        key, span = measurement.name, measurement.span
        low = table.number(f"{key}_min", limits[key].low, span, unlimited=-math.inf)
        high = table.number(f"{key}_max", limits[key].high, span, unlimited=math.inf)
        if low > high:
            raise FacesieveError(f"filters.{name}.{key}_min = {low} is above {key}_max = {high}.")
        limits[key] = Limits(low, high)
    return FilterSetting(table.flag("enabled", True), limits, table.file())


class _Table:
    """A TOML table that checks each value as it is asked for, and knows which keys never were."""

    def __init__(self, values: Mapping[str, Any], prefix: str, folder: Path) -> None:
        self._values, self._prefix, self._folder = values, prefix, folder
        self._asked: dict[str, None] = {}
        self._children: list[_Table] = []

    def take(self, key: str, default: Any) -> Any:
        self._asked[key] = None
        return self._values.get(key, default)

    def number(
        self, key: str, default: float, span: tuple[float, float], *, unlimited: float | None = None
    ) -> float:
        value = self.take(key, default)
        if type(value) not in (int, float):
            raise self._wrong(key, "a number")
        if key in self._values and not (span[0] <= value <= span[1] or value == unlimited):
            off = "" if unlimited is None else f", or {unlimited} for no limit"
            raise self._wrong(key, f"from {span[0]:g} to {span[1]:g}{off}")
        return float(value)

    def choice(self, key: str, default: Any, choices: tuple[Any, ...]) -> Any:
        value = self.take(key, default)
        if type(value) is not type(default) or value not in choices:
            raise self._wrong(key, " or ".join(repr(choice).lower() for choice in choices))
        return value

    def flag(self, key: str, default: bool) -> bool:
        return self.choice(key, default, (True, False))

    def words(self, key: str) -> list[str]:
        value = self.take(key, [])
        if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
            raise self._wrong(key, "a list of names")
        return value

    def file(self, key: str = "file") -> Path | None:
        value = self.take(key, "")
        if not isinstance(value, str):
            raise self._wrong(key, "a path in quotes")
        return (self._folder / Path(value).expanduser()).resolve() if value else None

    def table(self, key: str) -> "_Table":
        value = self.take(key, {})
        if not isinstance(value, dict):
            raise self._wrong(key, f"a table, as in [{self._prefix}{key}]")
        self._children.append(_Table(value, f"{self._prefix}{key}.", self._folder))
        return self._children[-1]

    def tables(self) -> dict[str, "_Table"]:
        return {key: self.table(key) for key in self._values}

    def finish(self) -> None:
        for key in self._values:
            look_up({self._prefix + asked: 0 for asked in self._asked}, self._prefix + key, "key")
        for child in self._children:
            child.finish()

    def _wrong(self, key: str, wanted: str) -> FacesieveError:
        return FacesieveError(f"{self._prefix}{key} = {self._values[key]!r} must be {wanted}.")


def _relative(file: Path, folder: Path | None) -> str:
    if folder is None:
        return file.name
    file, folder = file.resolve(), folder.resolve()
    # On Windows there is no relative path from one drive to another.
    return Path(os.path.relpath(file, folder) if file.anchor == folder.anchor else file).as_posix()
