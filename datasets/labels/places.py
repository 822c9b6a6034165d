"""Where a recording's label store lies, and finding it again after the recording has moved."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import xxhash

from facesieve.core.errors import FacesieveError
from facesieve.core.folders import user_folder
from facesieve.datasets.labels.store import LabelStore

FOLDER_NAME = "facesieve-labels"
FILE_NAME = "labels.sqlite"
_PATHS = "recording.txt"  # in a store that lies elsewhere: the paths that its recording has had
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS)


@dataclass(frozen=True)
class StorePlace:
    """`folder` holds the store and its backups. It is made at the first edit."""

    recording: Path
    folder: Path
    reason: Literal["beside", "read-only", "chosen"]

    @property
    def store(self) -> LabelStore:
        return LabelStore(self.folder / FILE_NAME)


class Places:
    """`fits` callbacks say whether a store's labels were drawn on the recording's pictures."""

    def __init__(self, chosen_folder: Path | None) -> None:
        self._folder = chosen_folder or user_folder("data") / "labels"
        self._reason: Literal["read-only", "chosen"] = "chosen" if chosen_folder else "read-only"

    def beside(self, recording: Path, fits: Callable[[LabelStore], bool]) -> StorePlace:
        if recording.is_dir():
            return StorePlace(recording, recording / FOLDER_NAME, "beside")
        place = StorePlace(recording, Path(f"{recording}.{FOLDER_NAME}"), "beside")
        if not place.folder.exists():
            # A container that was renamed has left its store under the old name.
            for folder in recording.parent.glob(f"*.{FOLDER_NAME}"):
                left = StorePlace(recording, folder, "beside")
                if not folder.with_suffix("").exists() and fits(left.store):
                    try:
                        folder.rename(place.folder)
                    except OSError:
                        return left
                    break
        return place

    def for_edits(self, beside: StorePlace, fits: Callable[[LabelStore], bool]) -> StorePlace:
        """A store that was once kept elsewhere stays there, as it has the newest labels."""
        recording = beside.recording
        path = str(recording.resolve())
        for folder, paths in self._known.items():
            if path in paths:
                return StorePlace(recording, folder, self._reason)
        for folder in self._orphans():
            if fits((place := StorePlace(recording, folder, self._reason)).store):
                self._known[folder].append(path)  # so that no twin recording takes it too
                return place
        if self._reason == "read-only" and _is_writable(beside):
            return beside
        return self._elsewhere(recording)

    def prepared(self, place: StorePlace) -> StorePlace:
        """Make the folder. If the recording turns out to be read-only, make it elsewhere."""
        try:
            place.folder.mkdir(parents=place.reason != "beside", exist_ok=True)
            path = str(place.recording.resolve())
            if place.reason != "beside" and path not in _paths_in(place.folder):
                with (place.folder / _PATHS).open("ab") as paths:
                    paths.write(b"\n" + os.fsencode(path) + b"\n")
                    paths.flush()
                    os.fsync(paths.fileno())
        except OSError as error:
            if place.reason == "beside" and error.errno in _REFUSALS:
                return self.prepared(self._elsewhere(place.recording))
            raise FacesieveError(f"Cannot make {place.folder}: {error.strerror}.") from error
        return place

    def _elsewhere(self, recording: Path) -> StorePlace:
        digest = xxhash.xxh3_64_hexdigest(os.fsencode(recording.resolve()))
        return StorePlace(recording, self._folder / f"{recording.name[:40]}-{digest}", self._reason)

    def _orphans(self) -> Iterator[Path]:
        for folder, paths in self._known.items():
            if not any(map(os.path.exists, paths)):
                yield folder

    @cached_property
    def _known(self) -> dict[Path, list[str]]:
        folders = sorted(file.parent for file in self._folder.glob(f"*/{_PATHS}"))
        return {folder: _paths_in(folder) for folder in folders}


def _paths_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return [os.fsdecode(line) for line in (folder / _PATHS).read_bytes().splitlines() if line]
    return []


def _is_writable(place: StorePlace) -> bool:
    needed = (place.store.path, place.folder) if place.folder.exists() else (place.folder.parent,)
    # An administrator may write anywhere, but data that is marked read-only is left alone.
    with suppress(OSError):
        return all(
            os.access(path, os.W_OK) and path.stat().st_mode & 0o222
            for path in needed
            if path.exists()
        )
    return False
