"""Model files: plain arrays in a .npz that says what it is. Nothing in one is ever executed."""

import hashlib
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
from facesieve.core.paths import files_below
from facesieve.resources import MODELS

FORMAT_VERSION = 1
LARGEST_MODEL_BYTES = 500_000_000
MOST_ARRAYS = 10_000
LARGEST_FILE_BYTES = 4_000_000_000  # of detections, or of a plug-in's weights

_DAMAGE = (
    OSError, ValueError, TypeError, KeyError, EOFError, RuntimeError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip

Model = Mapping[str, np.ndarray]


def shipped_model(kind: str) -> Path:
    return MODELS / f"{kind}.npz"


def save_model(path: Path, kind: str, arrays: Model) -> None:
    content: dict[str, Any] = {"kind": kind, "format_version": FORMAT_VERSION, **arrays}
    # Networks, which are arrays of bytes, barely shrink, and unpacking them slows every start.
    has_network = any(array.dtype == np.uint8 and array.ndim == 1 for array in arrays.values())
    with replacing(path) as temporary, temporary.open("wb") as file:
        (np.savez if has_network else np.savez_compressed)(
            file, **content, checksum=_checksum(arrays)
        )


def load_model(kind: str, path: Path | None = None) -> Model:
    """The arrays of a model of this kind: the shipped one unless `path` names another.

    The file is read once, and again when it has changed.
    """
    path = path or shipped_model(kind)
    return _read(kind, path, file_stamp(path))


def file_hash(path: Path) -> str:
    if path.is_dir():  # of YOLO's predictions, say
        return _folder_hash(path, (file_stamp(path), file_stamp(path / "labels")))
    return _hash(path, file_stamp(path))


def forget_folder_hashes() -> None:
    """A folder's stamp stays when its files are overwritten, and looking at them all is slow."""
    _folder_hash.cache_clear()


@lru_cache(maxsize=8)
def _folder_hash(path: Path, _stamps: object) -> str:
    files = sorted(file for file in files_below(path) if file.match("*.txt") and file.is_file())
    parts = [(file.name, _hash.__wrapped__(file, None)) for file in files]
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


@lru_cache(maxsize=64)
def _hash(path: Path, _stamp: object) -> str:
    try:
        if path.exists() and not path.is_file():  # reading a pipe or a device may never end
            raise FacesieveError(f"Cannot read {path}: it is not a plain file.")
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise FacesieveError(f"{path} is over 4 GB, the limit for a detector's file.")
        with path.open("rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    except OSError as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror}") from error


@lru_cache(maxsize=32)
def _read(kind: str, path: Path, _stamp: object) -> Model:
    try:
        arrays = _arrays(path)
        found, version = str(arrays.pop("kind")), int(arrays.pop("format_version"))
        checksum = str(arrays.pop("checksum"))
    except (FileNotFoundError, PermissionError) as error:
        raise FacesieveError(f"Cannot read {path}: {error.strerror}") from error
    except _DAMAGE:
        raise FacesieveError(f"{path} is damaged, or is not a Facesieve model.") from None
    if version > FORMAT_VERSION:
        raise FacesieveError(f"{path} was made by a newer Facesieve. Upgrade to use it.")
    if found != kind:
        raise FacesieveError(f"{path} is a model for '{found}', not for '{kind}'.")
    # Kernels index with these arrays unchecked, so an edited file must not reach them.
    if checksum != _checksum(arrays):
        raise FacesieveError(f"{path} is damaged: its arrays do not match its checksum.")
    return arrays


def _arrays(path: Path) -> dict[str, np.ndarray]:
    """numpy.load would unpack any amount, and allocate what an array's header claims."""
    past_limit = FacesieveError(f"{path} is past the limit for a model: 500 MB in 10,000 arrays.")
    if path.stat().st_size > LARGEST_MODEL_BYTES:
        raise past_limit
    if not path.is_file():
        raise ValueError
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MOST_ARRAYS or sum(m.file_size for m in members) > LARGEST_MODEL_BYTES:
            raise past_limit
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError  # zipfile unpacks the others without regard to their stated size
            with archive.open(member) as stream:
                if np.lib.format.read_magic(stream) != (1, 0):
                    raise ValueError
                shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
                values = np.frombuffer(bytearray(stream.read(member.file_size)), dtype)
            order: Any = "F" if fortran else "C"
            arrays[member.filename.removesuffix(".npy")] = values.reshape(shape, order=order)
    return arrays


def _checksum(arrays: Model) -> str:
    digest = xxhash.xxh3_128()
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
