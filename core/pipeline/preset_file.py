"""Presets as TOML files. A key that is unknown or a value out of range is named, never ignored."""

import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from facesieve.core.detectors.downloads import HUB_MODELS
from facesieve.core.errors import FacesieveError, came_from
from facesieve.core.files import MOST_DOTS, replacing
from facesieve.core.hdf5_limits import CheckedFile, attribute
from facesieve.core.paths import real_path
from facesieve.core.pipeline.plan import detectors_in_use
from facesieve.core.pipeline.preset import (
    KEYS,
    DetectorSetting,
    FilterSetting,
    Limits,
    Preset,
    look_up,
    typed,
)
from facesieve.core.pipeline.preset_format1 import upgraded
from facesieve.core.pipeline.preset_models import with_exported_models, with_models_beside
from facesieve.core.pipeline.registry import registry
from facesieve.resources import PRESETS

FORMAT_VERSION = 2
LARGEST_PRESET_BYTES = 10_000_000
_MOST_KEYS, _MOST_VALUES = 20_000, 1_000_000
PAPERS_RADIUS = 30.0  # the default where the unit is "px"
_HDF5_SIGNATURE = b"\x89HDF"


def shipped_presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_preset(
    source: Preset | str | os.PathLike[str] = "default",
    *,
    files: Mapping[str, str | Path] | None = None,
) -> Preset:
    """Read a preset.

    Parameters
    ----------
    source : str, path or Preset
        A shipped preset's name, a TOML file, or an HDF5 export. An export brings its own models,
        and raises if a file that it only names has changed since.
    files : dict of str to path, optional
        Other files for detectors, filters or the refiner "eyes", as `--model` gives them.
    """
    files = files or {}
    for name in (name for name in files if name in registry().built_in):
        _check_takes_a_file(name)
    if isinstance(source, Preset):
        return source.with_files(files)
    shipped = shipped_presets()
    path = PRESETS / f"{source}.toml" if source in shipped else Path(source).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (it does not raise for a name that is too long)
        raise FacesieveError(
            f"The preset '{source}' is not a file, nor one of: {', '.join(shipped)}."
        )
    try:
        with path.open("rb") as stream:
            is_export = stream.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
            stream.seek(0)
            if is_export:
                return _exported(path, files).with_files(files)
            text = stream.read(LARGEST_PRESET_BYTES + 1).decode("utf-8-sig")
        preset = parse_preset(text, source=path).with_files(files)
        return _with_fetched(preset) if source in shipped else preset
    except UnicodeDecodeError:
        raise FacesieveError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror or error}") from error


def missing_downloads(source: object) -> list[str]:
    """The detectors that a shipped preset runs too, once their weights have been fetched."""
    if source not in shipped_presets():
        return []
    preset = load_preset(str(source))
    used = detectors_in_use(preset)
    return [name for name in HUB_MODELS if name in used and not preset.detectors[name].file]


def _check_takes_a_file(name: str) -> None:
    detector = registry().detectors.get(name)
    if (detector or registry().filters[name]).model or (detector and detector.file_prompt):
        return
    raise FacesieveError(f"'{name}' takes no file.")


def _with_fetched(preset: Preset) -> Preset:
    for name, model in HUB_MODELS.items():
        if name in detectors_in_use(preset) and not preset.detectors[name].file:
            preset = preset.with_detector(name, file=model.path if model.path.exists() else None)
    return preset


def _exported(path: Path, replaced: Mapping[str, object]) -> Preset:
    import h5py

    try:
        with CheckedFile(path) as stream, h5py.File(stream) as export:
            if not isinstance(text := attribute(export, "preset"), str):
                raise FacesieveError(f"{path} holds no preset.")
            return with_exported_models(parse_preset(text, source=path), export, path, replaced)
    except (ValueError, TypeError, KeyError, RuntimeError) as error:
        if not (isinstance(error, ValueError | RecursionError) or came_from("h5py", error)):
            raise
        raise FacesieveError(f"Cannot read {path}: {error}.") from error


def save_preset(preset: Preset, path: str | os.PathLike[str], *, models: bool = True) -> None:
    """Write a preset as TOML.

    Parameters
    ----------
    preset : Preset
    path : str or path
    models : bool
        Copy each model of your own that lies elsewhere into the folder `NAME.models` beside it,
        so that the two can be handed on together.
    """
    path = Path(path).expanduser()
    with replacing(path) as temporary:
        saved = with_models_beside(preset, path) if models else preset
        temporary.write_text(preset_text(saved, folder=path.parent), "utf-8")


def preset_text(preset: Preset, *, folder: Path | None = None) -> str:
    """Every value in use is spelled out, so that a later change of defaults changes nothing.

    Files are named relative to `folder`, or by their bare names without one.
    """
    defaults = Preset()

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
        **({"tuned_on": preset.tuned_on} if preset.tuned_on else {}),
        "merging": asdict(preset.merging),
        "segmentation": {
            KEYS.get(name, name): "auto" if value is None else value
            for name, value in asdict(preset.segmentation).items()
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
        if len(text) > LARGEST_PRESET_BYTES or text.count(".") > MOST_DOTS:
            raise FacesieveError("It is past the limit for a preset: 10 MB, and 2,000 dots.")
        if sum(map(text.count, "=[")) > _MOST_KEYS or sum(map(text.count, ",\n")) > _MOST_VALUES:
            raise FacesieveError(
                f"It is past the limit for a preset: {_MOST_KEYS:,} keys and tables, and "
                f"{_MOST_VALUES:,} values and lines."
            )
        if not (content := tomllib.loads(text)):
            raise FacesieveError("It has no settings. A preset needs a table like [detectors.sfd].")
        version = typed(content.pop("format_version", 1), float, "format_version")
        if version > FORMAT_VERSION:
            raise FacesieveError("It was saved by a newer Facesieve. Upgrade to open it.")
        if version not in (1, FORMAT_VERSION):
            raise FacesieveError(f"format_version = {version:g} must be 1 or {FORMAT_VERSION}.")
        return _preset(upgraded(content) if version == 1 else content, source.parent)
    except RecursionError:
        raise FacesieveError(f"{source}: It is nested too deeply to be a preset.") from None
    except (ValueError, FacesieveError) as error:
        raise FacesieveError(f"{source}: {error}") from error


def _preset(content: dict[str, Any], folder: Path) -> Preset:
    """Puts each value in its place. `Preset` checks them."""
    default = Preset()
    top = _table(content, "", [*(item.name for item in fields(Preset)), "funnel"], folder)
    detectors, filters = dict(default.detectors), dict(default.filters)
    for name, table in typed(top.get("detectors", {}), dict, "detectors").items():
        setting = replace(look_up(detectors, name, "detector"), enabled=True)
        detectors[name] = _filled(setting, table, f"detectors.{name}", folder)
    for name, table in typed(top.get("filters", {}), dict, "filters").items():
        filters[name] = _filter(look_up(filters, name, "filter"), table, f"filters.{name}", folder)
    funnel = typed(top.pop("funnel", []), list[str], "funnel")
    filters = {name: look_up(filters, name, "filter in funnel") for name in funnel} | filters

    merging = _filled(default.merging, stated := top.get("merging", {}), "merging", folder)
    if merging.unit == "px" and "radius" not in stated:
        merging = replace(merging, radius=PAPERS_RADIUS)
    if "across_detectors" in stated:  # it was saved, perhaps before these were a choice
        plug_ins = Preset(detectors).enabled_plug_in_detectors
        own = {"within_file": detectors["csv"].enabled, "within_plug_in": bool(plug_ins)}
        merging = replace(merging, **{key: stated.get(key, was) for key, was in own.items()})
    segments = _filled(default.segmentation, top.get("segmentation", {}), "segmentation", folder)
    if segments.weight == "auto":
        segments = replace(segments, weight=None)
    top |= {"detectors": detectors, "filters": filters}
    return Preset(**top | {"merging": merging, "segmentation": segments})


def _filter(default: FilterSetting, given: object, where: str, folder: Path) -> FilterSetting:
    sides = [f"{name}_{side}" for name in default.limits for side in ("min", "max")]
    table = _table(given, where, [*sides, "enabled", "file"], folder)
    limits = {
        name: Limits(table.get(f"{name}_min", low), table.get(f"{name}_max", high))
        for name, (low, high) in default.limits.items()
    }
    return FilterSetting(table.get("enabled", True), limits, table.get("file"))


def _filled(default: Any, given: object, where: str, folder: Path) -> Any:
    """A copy of a dataclass, with the values that a table gives."""
    names = {KEYS.get(item.name, item.name): item.name for item in fields(default)}
    table = _table(given, where, names, folder)
    return replace(default, **{names[key]: value for key, value in table.items()})


def _table(given: object, where: str, keys: Iterable[str], folder: Path) -> dict[str, Any]:
    """A table that has no other keys than these, with its files found from `folder`."""
    table, prefix = dict(typed(given, dict, where)), where and f"{where}."
    known = dict.fromkeys(prefix + key for key in keys)
    for key, value in table.items():
        look_up(known, prefix + key, "key")
        if key.endswith("file") and isinstance(value, str):
            path = real_path(folder / os.path.expanduser(value))  # noqa: PTH111
            table[key] = path if value else None
    return table


def _relative(file: Path, folder: Path | None) -> str:
    if folder is None:
        return file.name.encode(errors="backslashreplace").decode()  # TOML holds only UTF-8
    file, folder = real_path(file), real_path(folder)
    # On Windows there is no relative path from one drive to another.
    return Path(os.path.relpath(file, folder) if file.anchor == folder.anchor else file).as_posix()
