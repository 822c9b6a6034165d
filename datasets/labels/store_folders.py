"""The folders that hold label stores, as they lie on disk.

A store's "home" is a path at which its recording is, or was.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path
from typing import Literal

from facesieve.core.files import STORE_FOLDER, is_writable
from facesieve.core.paths import MOST_LEVELS
from facesieve.datasets.files.reading import MOST_SETTINGS_BYTES, read_bytes
from facesieve.datasets.labels.store import FILE_NAME, LabelStore

_HOMES = "recording.txt"  # in a distant store: the paths that its recording has had
_MOST_SIBLINGS = 12  # whose stores are looked into
# Most sync tools mark a conflicted copy before its extension, and rclone after it.
_STORE_NAME = re.compile(r"labels.*\.sqlite(\.conflict\d*|\.\.path\d)?")


@dataclass(frozen=True)
class StorePlace:
    """Where edits go. `folder` holds the store and its backups, and is made at the first edit."""

    recording: Path
    folder: Path
    reason: Literal["beside", "read-only", "chosen"]

    @property
    def store(self) -> LabelStore:
        return LabelStore(self.folder / FILE_NAME)


def home_of(store_folder: Path) -> Path:
    """The recording that a store folder lies in or beside."""
    container, _, _ = store_folder.name.rpartition(f".{STORE_FOLDER}")
    return store_folder.parent / container


def place_beside(recording: Path) -> StorePlace:
    folder = recording / STORE_FOLDER if recording.is_dir() else Path(f"{recording}.{STORE_FOLDER}")
    return StorePlace(recording, folder, "beside")


def store_files(folder: Path) -> list[Path]:
    """The store first, and then the copies that a sync tool has made of it."""
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        return []
    files = (file for file in folder.glob("labels*") if _STORE_NAME.fullmatch(file.name))
    return sorted(files, key=lambda file: (file != folder / FILE_NAME, file))


def store_folders_in(folder: Path, levels: int = MOST_LEVELS) -> Iterator[Path]:
    with suppress(OSError):
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        for name in names:
            if name.startswith(STORE_FOLDER) or f".{STORE_FOLDER}" in name:
                yield folder / name
            elif levels > 1 and not name.startswith("."):
                yield from store_folders_in(folder / name, levels - 1)


def stores_of_siblings(opened: Path) -> list[Path]:
    """Those changed last, as moving pictures out of a folder changes it."""
    with suppress(OSError):
        stores = opened.parent.glob(f"*/{STORE_FOLDER}") if opened.is_dir() else ()
        others = [folder for folder in stores if folder.parent != opened]
        return nlargest(_MOST_SIBLINGS, others, key=lambda folder: folder.parent.stat().st_mtime)
    return []


def homes_of(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        lines = read_bytes(folder / _HOMES, MOST_SETTINGS_BYTES).splitlines()
        return [Path(os.fsdecode(line)) for line in lines if line]
    return []


def takes_edits(place: StorePlace) -> bool:
    needed = (place.store.path, place.folder) if place.folder.exists() else (place.folder.parent,)
    return all(is_writable(path) for path in needed if os.path.lexists(path))


def note_home(folder: Path, home: Path) -> None:
    if home not in homes_of(folder):
        with (folder / _HOMES).open("ab") as homes:
            homes.write(b"\n" + os.fsencode(home) + b"\n")
            homes.flush()
            os.fsync(homes.fileno())
