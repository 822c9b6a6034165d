"""Each file in an opened folder, and each part of a container: used, or passed over and why."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facesieve.core.paths import MOST_LEVELS
from facesieve.core.text import shortened
from facesieve.datasets.files.arrays import ARRAY_SUFFIXES
from facesieve.datasets.files.pictures import PICTURE_SUFFIXES, has_further_pages
from facesieve.datasets.recordings.dataset import Dataset, Recording
from facesieve.datasets.recordings.names import (
    UNREAD_SUFFIXES,
    VIDEO_SUFFIXES,
    is_stray,
    role_of,
)

_FRAME_SUFFIXES = {*PICTURE_SUFFIXES, *ARRAY_SUFFIXES, ".raw", ".pcd"}
_PAGED_SUFFIXES = (".tif", ".tiff", ".gif", ".webp", ".apng", ".avif")
_MOST_SAMPLED = 200


class PassedOver(NamedTuple):
    """`name` has a * if it stands for several files. `has_frames` if they may hold some."""

    name: str
    number: int
    reason: str
    has_frames: bool = False

    def __str__(self) -> str:
        return f"{self.name}{f' ({self.number:,} files)' * (self.number > 1)}: {self.reason}"


class FileAccount(NamedTuple):
    used: int
    passed_over: list[PassedOver]

    def lines(self, most: int) -> list[str]:
        lines = [f"Files in use: {self.used:,}", *["Passed over:"] * bool(self.passed_over)]
        return lines + [f"  {line}" for line in shortened([*map(str, self.passed_over)], most)]


def account(dataset: Dataset, label_files: Iterable[str | Path] = ()) -> FileAccount:
    """It lists every folder again, so it is no part of opening."""
    used = {_plain(file) for one in dataset.all_recordings for file in one.files()}
    used |= {_plain(file) for file in (dataset.path, *label_files)}
    recordings = {one.path: one for one in dataset.all_recordings}
    groups: dict[tuple[Path, str, str, bool], list[str]] = defaultdict(list)
    count = 0 if dataset.target.is_dir() else 1
    for folder, entries in _listed(dataset.target) if not count else ():
        owner = next(
            (recordings[one] for one in (folder, *folder.parents) if one in recordings), None
        )
        for entry in entries:
            if entry.path in used or entry.name.endswith("facesieve-labels"):
                count += 1
            else:
                suffix = os.path.splitext(entry.name)[1].lower()  # noqa: PTH122
                groups[folder, suffix, *_reason(entry, suffix, owner, dataset)].append(entry.name)
    passed_over = [
        PassedOver(
            _name(folder.relative_to(dataset.target), suffix, names), len(names), why, frames
        )
        for (folder, suffix, why, frames), names in groups.items()
    ]
    paged = sorted(file for file in used if file.lower().endswith(_PAGED_SUFFIXES))
    for file in map(Path, paged[:: len(paged) // _MOST_SAMPLED + 1]):
        if has_further_pages(file):
            name = f"{os.path.relpath(file, dataset.root)}: all but its first page"
            passed_over.append(PassedOver(name, 1, "one file is one frame. Split it", True))
    for recording in dataset.recordings:
        parts = recording.passed_over.items()
        passed_over += [PassedOver(f"{recording.name}: {part}", 1, why) for part, why in parts]
    return FileAccount(count, sorted(passed_over, key=lambda one: (not one.has_frames, one.name)))


def _plain(file: str | Path) -> str:
    """As a folder's entries spell it."""
    return file if isinstance(file, str) and os.sep == "/" else os.path.normpath(file)


def _name(folder: Path, suffix: str, names: list[str]) -> str:
    if len(names) == 1:
        return (folder / names[0]).as_posix()
    start = os.path.commonprefix(names).rstrip("0123456789")  # noqa: RUF071
    return (folder / f"{start}*{suffix}").as_posix()


def _listed(folder: Path) -> Iterator[tuple[Path, list[os.DirEntry[str]]]]:
    """Each folder with its files, among which are the folders that are not looked into."""
    top, waiting = folder.resolve(), [(folder, MOST_LEVELS)]
    seen: set[Path] = set()
    while waiting:
        folder, levels = waiting.pop()
        files = []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                entered = _is_folder(entry) and levels > 1 and not is_stray(entry.name)
                real = Path(entry.path).resolve() if entered else None
                if real is None or real in seen or top.is_relative_to(real):
                    files.append(entry)
                else:
                    seen.add(real)
                    waiting.append((folder / entry.name, levels - 1))
        yield folder, files


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112


def _reason(
    entry: os.DirEntry[str], suffix: str, owner: Recording | None, dataset: Dataset
) -> tuple[str, bool]:
    """Why a file is not used, and whether it looks as if it held frames."""
    if is_stray(entry.name):
        return "hidden, or the system's own", False
    if _is_folder(entry):
        return "a link to a folder that is read already, or a folder that lies too deep", False
    if not (os.path.isfile(entry) if entry.is_symlink() else entry.is_file()):  # noqa: PTH113
        return "a link that leads nowhere, a pipe or a device", False
    if suffix in _FRAME_SUFFIXES:
        return _why_no_frame(Path(entry.path), owner)
    if any(entry.path in message for message in dataset.unreadable):
        return "it cannot be read", False
    if suffix in VIDEO_SUFFIXES:
        return "a video beside a recording that has its own frames. It opens by its name", True
    if suffix in UNREAD_SUFFIXES:
        return f"Facesieve does not read {suffix} files", True
    if suffix in (".h5", ".hdf5"):
        return "an export opens only by its name", False
    return "no frames, camera or labels are read from it", False


def _why_no_frame(file: Path, owner: Recording | None) -> tuple[str, bool]:
    if owner is None:
        return "part of no recording of a known layout. Patterns of file names can open it", True
    name = file.as_posix()[len(owner.path.as_posix()) + 1 :]
    if name.partition("/")[0] in (*owner.colour_streams, *owner.depth_streams) and "/" in name:
        return "another stream, or another kind of file in this one, is in use", False
    if role_of(name) == "depth" and owner.has_depth:
        return "a preview, or another kind of depth than the one in use", False
    if "confid" in name.lower() or "mask" in name.lower():
        return "masks and confidence are not used", False
    return f"part of no stream of {owner.name}", True
