"""Taking a preset's own models along, beside a saved preset or inside an export."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
import xxhash

from facesieve.core.errors import FacesieveError, FacesieveWarning
from facesieve.core.files import replacing
from facesieve.core.folders import user_folder
from facesieve.core.hdf5_limits import attribute, check_chunks, member
from facesieve.core.model_files import LARGEST_MODEL_BYTES, file_hash
from facesieve.core.paths import real_path
from facesieve.core.pipeline.plan import model_files
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry

if TYPE_CHECKING:
    import h5py


class UsedModel(NamedTuple):
    """A file as it was when a result was measured. Only a model of the user's has `content`."""

    file: Path
    hash: str
    content: bytes | None


def own_models(preset: Preset) -> dict[str, Path]:
    """The user's model files, by their part. A file of detections belongs to its recording, and is
    no model."""
    detections = {name for name, part in registry().detectors.items() if part.reads_frame_id}
    return {name: file for name, file in preset.own_files.items() if name not in detections}


def used_models(preset: Preset, hashes: Mapping[Path, str]) -> dict[str, UsedModel]:
    """`hashes` are those that the files had when they were used."""
    used, own = {}, own_models(preset)
    for name, file in model_files(preset).items():
        content = _content(file) if name in own else None
        is_same = content is not None and xxhash.xxh3_128_hexdigest(content) == hashes[file]
        used[name] = UsedModel(file, hashes[file], content if is_same else None)
    return used


def with_models_beside(preset: Preset, path: Path) -> Preset:
    """Copy the models that lie elsewhere into a folder beside the preset's file `path`."""
    folder = real_path(path).parent
    for name, file in own_models(preset).items():
        is_beside = folder in real_path(file).parents[:2]
        if not is_beside and (content := _content(file)) is not None:
            copy = _stored(content, file.name, folder / f"{path.stem}.models")
            preset = preset.with_files({name: copy})
    return preset


def write_models(export: "h5py.File", models: Mapping[str, UsedModel]) -> None:
    export.attrs["models"] = json.dumps({name: model.hash for name, model in models.items()})
    for name, model in models.items():
        if model.content is not None:
            export[f"models/{name}"] = np.frombuffer(model.content, np.uint8)


def with_exported_models(
    preset: Preset, export: "h5py.File", path: Path, replaced: Mapping[str, object]
) -> Preset:
    """Unpack the export's models, and hold every file that is not `replaced` against its hash."""
    hashes = msgspec.json.decode(str(attribute(export, "models", "{}")), type=dict[str, str])
    for name, file in model_files(preset).items():
        if name in replaced or name not in hashes:
            continue
        if (stored := member(export, f"models/{name}")) is not None:
            if getattr(stored, "shape", None) is None:
                raise ValueError(f"its model for '{name}' is damaged")
            if stored.nbytes > LARGEST_MODEL_BYTES:
                raise ValueError(f"its model for '{name}' is over 500 MB")
            check_chunks(stored)
            content = np.asarray(stored).tobytes()
            if xxhash.xxh3_128_hexdigest(content) != hashes[name]:
                raise ValueError(f"its model for '{name}' is damaged")
            unpacked = _stored(content, file.name, user_folder("data") / "models")
            preset = preset.with_files({name: unpacked})
        elif file.exists() and file_hash(file) != hashes[name]:
            if name in preset.own_files:
                error = FacesieveError(
                    f"{file} has changed since {path.name} was written, so that run cannot be "
                    "repeated."
                )
                error.add_note(f"To use it as it is now, give --model {name}={file}.")
                raise error
            changed = f"The model of '{name}' is not the one that {path.name} was measured with"
            warnings.warn(f"{changed}, so figures may differ.", FacesieveWarning, stacklevel=4)
    return preset


def _content(file: Path) -> bytes | None:
    """None where there is no model to take. Whatever needs it says so when it runs."""
    try:
        is_model = file.is_file() and file.stat().st_size <= LARGEST_MODEL_BYTES
        return file.read_bytes() if is_model else None
    except OSError:
        return None


def _stored(content: bytes, name: str, folder: Path) -> Path:
    """Its name ends in a part of its hash, so it never replaces another model."""
    digest, wanted = xxhash.xxh3_128_hexdigest(content)[:12], Path(name)
    file = folder / f"{wanted.stem.removesuffix(f'-{digest}')}-{digest}{wanted.suffix}"
    if _content(file) != content:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FacesieveError(f"Cannot write {folder}: {error.strerror}") from error
        with replacing(file) as temporary:
            temporary.write_bytes(content)
    return file
