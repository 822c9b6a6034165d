"""What the formats with one label file for each picture share."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.files.frame_names import plain, stem
from facesieve.datasets.files.pictures import PICTURE_SUFFIXES
from facesieve.datasets.labels.formats.base import Entry, LabelFile


def files_in(path: Path, suffix: str) -> Iterator[tuple[Path, str]]:
    """One file, or all in a folder and below, each with its path from there less the suffix."""
    if not path.is_dir():
        yield path, path.stem
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if name.lower().endswith(suffix) and not name.startswith("."):
                file = Path(folder, name)
                yield file, file.relative_to(path).with_suffix("").as_posix()


def picture_suffix(label_file: Path) -> str:
    """The extension of the picture that has this file's folder and stem, or '' if none has."""
    for suffix in (*PICTURE_SUFFIXES, *map(str.upper, PICTURE_SUFFIXES)):
        if label_file.with_suffix(suffix).is_file():
            return suffix
    return ""


def read_beside_pictures(path: Path, suffix: str, read: Callable[[Path], FrameLabels]) -> LabelFile:
    result = LabelFile()
    for file, name in files_in(path, suffix):
        try:
            result.entries.append(Entry(name + picture_suffix(file), read(file)))
        except FacesieveError as error:
            result.errors.append(str(error))
    return result


def file_for_each(
    entries: Sequence[Entry],
    suffix: str,
    text: Callable[[Entry], str],
    *,
    place: Callable[[str], str] = str,
) -> dict[str, bytes]:
    """Each entry's `text`, by its picture's path with `suffix`, which `place` may move."""
    names: dict[str, str] = {}
    files = {}
    for entry in entries:
        name = plain(entry.name)
        if PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts:
            raise FacesieveError(
                f"The labels of {entry.name} would lie outside the chosen folder. "
                "Give the dataset, so that the names become its frame ids."
            )
        file = place(stem(name)) + suffix
        if names.setdefault(file.casefold(), name) != name:
            raise FacesieveError(
                f"{names[file.casefold()]} and {name} would share the label file {file}. "
                "Rename one, or choose a format that is one file."
            )
        files[file] = text(entry).encode()
    return files
