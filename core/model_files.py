"""Model files: plain arrays in a .npz that says what it is. Nothing in one is ever executed."""

import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.files import replacing
from facesieve.resources import MODELS

FORMAT_VERSION = 1
LARGEST_MODEL_BYTES = 500_000_000

Model = Mapping[str, np.ndarray]


def shipped_model(kind: str) -> Path:
    return MODELS / f"{kind}.npz"


def save_model(path: Path, kind: str, arrays: Model) -> None:
    content: dict[str, Any] = {"kind": kind, "format_version": FORMAT_VERSION, **arrays}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **content, checksum=_checksum(arrays))


def load_model(kind: str, path: Path | None = None) -> Model:
    """The arrays of a model of this kind: the shipped one unless `path` names another.

    The file is read once, and again when it has changed.
    """
    path = path or shipped_model(kind)
    return _read(kind, path, file_stamp(path))


def file_hash(path: Path) -> str:
    return _hash(path, file_stamp(path))


@lru_cache(maxsize=64)
def _hash(path: Path, _stamp: object) -> str:
    try:
        return xxhash.xxh3_128_hexdigest(path.read_bytes())
    except OSError as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror}") from error


@lru_cache(maxsize=32)
def _read(kind: str, path: Path, _stamp: object) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL_BYTES:
                raise FacesieveError(f"{path} unpacks to over 500 MB, the limit for a model.")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        found, version = str(arrays.pop("kind")), int(arrays.pop("format_version"))
        checksum = str(arrays.pop("checksum"))
    except (FileNotFoundError, PermissionError) as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror}") from error
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise FacesieveError(f"{path} is damaged, or is not a Facesieve model.") from None
    if version > FORMAT_VERSION:
        raise FacesieveError(f"{path} was made by a newer Facesieve. Upgrade to use it.")
    if found != kind:
        raise FacesieveError(f"{path} is a model for '{found}', not for '{kind}'.")
    # Kernels index with these arrays unchecked, so an edited file must not reach them.
    if checksum != _checksum(arrays):
        raise FacesieveError(f"{path} is damaged: its arrays do not match its checksum.")
    return arrays


def _checksum(arrays: Model) -> str:
    digest = xxhash.xxh3_128()
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
