"""What has to be measured for a preset, and the keys under which each part is cached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import xxhash

from facesieve.core.detectors.base import Detector, Search
from facesieve.core.detectors.poses import POSES
from facesieve.core.errors import FacesieveError
from facesieve.core.filters.base import Filter
from facesieve.core.imaging.segmentation import SegmentationSettings
from facesieve.core.model_files import file_hash, shipped_model
from facesieve.core.paths import real_path
from facesieve.core.pipeline.code_hashes import own_code_hash, plug_in_hash
from facesieve.core.pipeline.eyes.placing import POSE_MODEL
from facesieve.core.pipeline.preset import Eyes, Preset
from facesieve.core.pipeline.registry import registry


@dataclass(frozen=True)
class DetectorPass:
    """One detector at one pose. `key` holds all that decides its results but the floor.

    `recipe` holds the settings among that, and so outlasts a change to a file or to the code.
    """

    detector: str
    search: Search
    fallback: bool
    key: str
    recipe: str = ""


@dataclass(frozen=True)
class FilterPass:
    """One filter's measuring, which no limit affects. It has keys as a `DetectorPass` has."""

    filter: str
    file: Path | None
    key: str
    recipe: str = ""


@dataclass(frozen=True)
class Plan:
    scans: tuple[DetectorPass, ...]
    filter_passes: tuple[FilterPass, ...]
    segmentation: SegmentationSettings
    eyes: Eyes
    refiner: Path | None
    models: tuple[tuple[Path, str], ...]  # each file, and the hash that went into the keys
    code: tuple[int | str, ...]  # the hash of our code that went into the keys, then the plug-ins'
    final: bool = False  # it is a finished result's, and stays true whatever changes on disk

    @classmethod
    def of(cls, preset: Preset) -> "Plan":
        scans = [scan for name in preset.enabled_detectors for scan in _scans(preset, name)]
        filters = [name for name in registry().filters if preset.filters[name].enabled]
        return cls(
            tuple(scans),
            tuple(_filter_pass(preset, name) for name in filters),
            preset.segmentation,
            preset.eyes,
            _refiner_file(preset),
            tuple((file, _hash_of(file)) for file in model_files(preset).values()),
            (own_code_hash(), *map(_code_on_disk, (*(scan.detector for scan in scans), *filters))),
        )

    @property
    def outdated(self) -> bool:
        """A model has been replaced, so what is measured now does not belong under these keys."""
        return any(_hash_of(file) != known for file, known in self.models)

    @property
    def is_for_this_code(self) -> bool:
        """Whether this process runs the code that went into the keys."""
        parts = *(scan.detector for scan in self.scans), *(p.filter for p in self.filter_passes)
        return self.code == (own_code_hash(), *map(registry().loaded_code.get, parts))

    @cached_property
    def key(self) -> str:
        scans = [(scan.key, scan.search.floor) for scan in self.scans]
        return cache_key(scans, [filter_pass.key for filter_pass in self.filter_passes])

    def covers(self, needed: "Plan") -> bool:
        """Whether a frame measured by this plan has all that `needed` would measure."""

        def same(own: DetectorPass | FilterPass, other: DetectorPass | FilterPass) -> bool:
            return own.key == other.key or (self.final and own.recipe == other.recipe)

        # Linking gives the track filter its values, so no frame is read again for that.
        filters = [other for other in needed.filter_passes if other.filter != "track"]
        return all(
            any(same(own, other) for own in self.filter_passes) for other in filters
        ) and all(
            any(same(own, other) and own.search.floor <= other.search.floor for own in self.scans)
            for other in needed.scans
        )


def planned_settings(preset: Preset) -> tuple[object, ...]:
    """All that `Plan.of` reads of a preset: no limit, and no threshold that is above its floor."""
    return (
        [
            (name, _floor(preset, name), own.poses, own.fallback)
            for name, own in preset.detectors.items()
            if own.enabled
        ],
        [preset.detectors[name].file for name in detectors_in_use(preset)],
        {name: own.file for name, own in preset.filters.items() if own.enabled},
        preset.segmentation,
        preset.eyes,
        preset.refiner_file,
        preset.guided,
    )


def with_everything(preset: Preset, *, detectors: bool) -> Preset:
    """All that a toggle could ask for: each filter and, if `detectors`, each detector and pose."""
    preset = preset.with_only_filters(preset.filters)
    for name, detector in registry().detectors.items() if detectors else ():
        setting = preset.detectors[name]
        if all(_has_its_file(preset, used) for used in (name, *detector.borrows)):
            floor = min(detector.floor, setting.floor, setting.threshold)
            preset = preset.with_detector(name, enabled=True, floor=floor, poses=detector.has_poses)
    return preset


def detectors_in_use(preset: Preset) -> list[str]:
    """Those that are on, and those whose files they borrow."""
    known = registry().detectors
    return [used for name in preset.enabled_detectors for used in (name, *known[name].borrows)]


def model_files(preset: Preset) -> dict[str, Path]:
    """Each file that the preset uses, shipped or not, by the name of its part."""
    files = {
        **{name: _detector_file(preset, name) for name in detectors_in_use(preset)},
        **{name: _filter_file(preset, name) for name in preset.enabled_filters},
        "eyes": _refiner_file(preset),
    }
    return {name: file for name, file in files.items() if file}


def cache_key(*parts: object) -> str:
    """A cache key. It changes with our code and the libraries too, so an upgrade retires it."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode(), seed=own_code_hash())


def notice_edited_plug_ins() -> None:
    """Look at the plug-ins' files again. Workers that start from now on run what is there."""
    _code_on_disk.cache_clear()


def _has_its_file(preset: Preset, name: str) -> bool:
    return bool(preset.detectors[name].file) or not registry().detectors[name].file_prompt


def _scans(preset: Preset, name: str) -> list[DetectorPass]:
    detector, setting = registry().detectors[name], preset.detectors[name]
    borrowed = tuple(_detector_file(preset, other) for other in detector.borrows)
    floor, refiner = _floor(preset, name), _refiner_file(preset)
    search = Search(floor, guided=preset.guided, file=setting.file, borrowed=borrowed)
    files = _detector_file(preset, name), *borrowed, refiner, refiner and POSE_MODEL
    key, recipe = _keys(detector, (preset.guided, preset.eyes, setting.fallback), files)
    poses = POSES if setting.poses and detector.has_poses else POSES[:1]
    return [
        DetectorPass(
            name,
            replace(search, pose=pose),
            setting.fallback,
            f"{key}{pose:+}",
            f"{recipe}{pose:+}",
        )
        for pose in poses
    ]


def _floor(preset: Preset, name: str) -> float:
    """Under the preset's floor it goes all the way down, so that a drag asks for one new plan."""
    setting = preset.detectors[name]
    if setting.threshold >= setting.floor:
        return float(setting.floor)
    return float(min(registry().detectors[name].floor, setting.threshold))


def _filter_pass(preset: Preset, name: str) -> FilterPass:
    filter_ = registry().filters[name]
    settings = (
        [measurement.name for measurement in filter_.measurements],
        preset.segmentation if filter_.uses_segmentation else None,
    )
    keys = _keys(filter_, settings, [_filter_file(preset, name)])
    return FilterPass(name, preset.filters[name].file, *keys)


def _keys(
    part: Detector | Filter, settings: object, files: Sequence[Path | None]
) -> tuple[str, str]:
    """A pass's key and its recipe."""
    recipe = cache_key(part.name, part.version, settings, files)
    # Our own methods see only a model's content. Others may read what lies around their file.
    place = None if part.name in registry().built_in else files[0] and real_path(files[0])
    contents = [_hash_of(file) for file in files]
    return cache_key(
        part.name, part.version, settings, contents, place, _code_on_disk(part.name)
    ), recipe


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
def _code_on_disk(name: str) -> str:
    return plug_in_hash(*registry().modules.get(name, ()))
