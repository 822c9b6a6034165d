"""What has to be measured for a preset, and the keys under which each part is cached."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import xxhash

from facesieve.core.detectors.base import Search
from facesieve.core.detectors.poses import POSES
from facesieve.core.errors import FacesieveError
from facesieve.core.imaging.segmentation import SegmentationSettings
from facesieve.core.model_files import file_hash, shipped_model
from facesieve.core.pipeline.preset import Eyes, Preset
from facesieve.core.pipeline.registry import registry


@dataclass(frozen=True)
class DetectorPass:
    """One detector at one pose. `key` holds all that decides its results but the floor."""

    detector: str
    search: Search
    fallback: bool
    key: str


@dataclass(frozen=True)
class FilterPass:
    """One filter's measuring, which no limit affects. `key` holds all that decides its values."""

    filter: str
    file: Path | None
    key: str


@dataclass(frozen=True)
class Plan:
    scans: tuple[DetectorPass, ...]
    filter_passes: tuple[FilterPass, ...]
    segmentation: SegmentationSettings
    eyes: Eyes
    refiner: Path | None
    models: tuple[tuple[Path, str], ...]  # each file, and the hash that went into the keys

    @classmethod
    def of(cls, preset: Preset) -> "Plan":
        scans = [scan for name in preset.enabled_detectors for scan in _scans(preset, name)]
        filter_passes = [
            _filter_pass(preset, n) for n in registry().filters if preset.filters[n].enabled
        ]
        models = tuple((file, _hash_of(file)) for file in _model_files(preset).values())
        refiner = _refiner_file(preset)
        return cls(
            tuple(scans), tuple(filter_passes), preset.segmentation, preset.eyes, refiner, models
        )

    @property
    def outdated(self) -> bool:
        """A model has been replaced, so what is measured now does not belong under these keys."""
        return any(_hash_of(file) != known for file, known in self.models)

    @cached_property
    def key(self) -> str:
        scans = [(scan.key, scan.search.floor) for scan in self.scans]
        return digest(scans, [filter_pass.key for filter_pass in self.filter_passes])

    def covers(self, needed: "Plan") -> bool:
        """Whether a frame measured by this plan has all that `needed` would measure."""
        floors = {scan.key: scan.search.floor for scan in self.scans}
        return {g.key for g in needed.filter_passes} <= {g.key for g in self.filter_passes} and all(
            scan.key in floors and floors[scan.key] <= scan.search.floor for scan in needed.scans
        )


def with_everything(preset: Preset, *, detectors: bool) -> Preset:
    """All that a toggle could ask for: each filter and, if `detectors`, each detector and pose."""
    preset = preset.with_only_filters(preset.filters)
    for name, detector in registry().detectors.items() if detectors else ():
        setting = preset.detectors[name]
        if setting.file or not detector.file_prompt:
            floor = min(detector.floor, setting.floor, setting.threshold)
            preset = preset.with_detector(name, enabled=True, floor=floor, poses=detector.has_poses)
    return preset


def model_hashes(preset: Preset) -> dict[str, str]:
    """The hash of each model file that the preset uses, by the name of its user."""
    return {name: _hash_of(file) for name, file in _model_files(preset).items()}


def _model_files(preset: Preset) -> dict[str, Path]:
    files = {
        **{name: _detector_file(preset, name) for name in preset.enabled_detectors},
        **{name: _filter_file(preset, name) for name in preset.enabled_filters},
        "eyes": _refiner_file(preset),
    }
    return {name: file for name, file in files.items() if file}


def digest(*parts: object) -> str:
    """A cache key. It changes with our own code too, so an upgrade retires every result."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode(), seed=_code_hash())


def _scans(preset: Preset, name: str) -> list[DetectorPass]:
    detector, setting = registry().detectors[name], preset.detectors[name]
    # Under the preset's floor, go all the way down, so that one drag asks for one new plan.
    floor = setting.floor if setting.threshold >= setting.floor else detector.floor
    search = Search(float(min(floor, setting.threshold)), guided=preset.guided, file=setting.file)
    key = digest(
        (name, detector.version, _source_hash(detector.detect), preset.guided, preset.eyes),
        setting.fallback,
        [_hash_of(file) for file in (_detector_file(preset, name), _refiner_file(preset))],
    )
    poses = POSES if setting.poses and detector.has_poses else POSES[:1]
    return [
        DetectorPass(name, replace(search, pose=pose), setting.fallback, f"{key}{pose:+}")
        for pose in poses
    ]


def _filter_pass(preset: Preset, name: str) -> FilterPass:
    filter_ = registry().filters[name]
    key = digest(
        (name, filter_.version, _source_hash(filter_.measure)),
        [measurement.name for measurement in filter_.measurements],
        preset.segmentation if filter_.uses_segmentation else None,
        _hash_of(_filter_file(preset, name)),
    )
    return FilterPass(name, preset.filters[name].file, key)


def _detector_file(preset: Preset, name: str) -> Path | None:
    return preset.detectors[name].file or registry().detectors[name].model


def _filter_file(preset: Preset, name: str) -> Path | None:
    return preset.filters[name].file or registry().filters[name].model


def _refiner_file(preset: Preset) -> Path | None:
    refines = preset.eyes in ("auto", "refined")
    return (preset.refiner_file or shipped_model("eyes")) if refines else None


def _hash_of(file: Path | None) -> str:
    try:
        return file_hash(file) if file else ""
    except FacesieveError:
        return "unreadable"  # the detector or filter that needs it says so when it runs


@cache
def _code_hash() -> int:
    package = Path(__file__).parents[2]
    layers = "core", "datasets", "analysis"
    files = [file for layer in layers for file in (package / layer).rglob("*.py")]
    return xxhash.xxh3_64_intdigest(b"".join(file.read_bytes() for file in sorted(files)))


@cache
def _source_hash(function: Callable[..., object]) -> str:
    """So that editing a plug-in retires its cached results."""
    file = getattr(inspect.getmodule(function), "__file__", None)
    return _hash_of(file and Path(file))
