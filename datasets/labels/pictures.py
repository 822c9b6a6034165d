"""Telling whether a frame still has the picture that its labels were drawn on."""

import os
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import xxhash

from facesieve.datasets.labels.importing import stored_size
from facesieve.datasets.labels.store import Picture
from facesieve.datasets.recordings.dataset import Dataset

_HASHED_BYTES = 4 * 2**20  # all of a picture, and of a container as much as fits into an edit
_KNOWN: WeakKeyDictionary[Dataset, dict[int, Picture]] = WeakKeyDictionary()


def picture_of(dataset: Dataset, index: int) -> Picture:
    """Remembered, so a large edit is quick if its frames were asked for in the background.

    A picture that cannot be read has no size and no hash.
    """
    path, known = _file_of(dataset, index), _KNOWN.setdefault(dataset, {})
    stamp = _stamp(path)
    if index not in known or known[index].stamp != stamp:
        known[index] = Picture(stored_size(dataset, index) or (0, 0), _hash(path, stamp), stamp)
    return known[index]


def is_same(dataset: Dataset, index: int, remembered: Picture) -> bool | None:
    """None if either picture is unknown."""
    path = _file_of(dataset, index)
    stamp = _stamp(path)
    if not stamp or not remembered.content_hash:
        return None
    return stamp == remembered.stamp or _hash(path, stamp) == remembered.content_hash


def _file_of(dataset: Dataset, index: int) -> str:
    picture = dataset.source(index).picture
    return picture.files[0] if picture.files else picture.path


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the look)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"


@lru_cache(maxsize=64)
def _hash(path: str, stamp: str) -> str:
    try:
        with Path(path).open("rb") as file:
            length = stamp.partition(":")[0]
            return f"{length}:{xxhash.xxh3_64_hexdigest(file.read(_HASHED_BYTES))}"
    except OSError:
        return ""
