"""What the formats with one label file for each picture share."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TypeVar

from facesieve.core.errors import FacesieveError
from facesieve.core.files import STORE_FOLDER
from facesieve.core.paths import walk_folders
from facesieve.datasets.files.frame_names import plain, stem
from facesieve.datasets.files.pictures import PICTURE_SUFFIXES
from facesieve.datasets.files.text_files import start_of
from facesieve.datasets.labels.formats.base import Entry, LabelFile

Read = TypeVar("Read")


def walk(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder from `path` down with its files, but for hidden ones and our stores."""
    for folder, names in walk_folders(path, _is_shown):
        yield folder, [name for name in names if not name.startswith(".")]


def _is_shown(folder: str) -> bool:
    return not (folder.startswith((".", "__MACOSX")) or folder.endswith(STORE_FOLDER))


def files_in(path: Path, suffix: str) -> Iterator[tuple[Path, str]]:
    """One file, or all in a folder and below, each with its path from there less the suffix."""
    if not path.is_dir():
        yield path, path.stem
        return
    for folder, names in walk(path):
        inner = Path(folder).relative_to(path).as_posix()
        start = "" if inner == "." else f"{inner}/"
        for name in names:
            if name.lower().endswith(suffix):
                yield Path(folder, name), start + name[: -len(suffix)]


def read_each(
    path: Path,
    suffix: str,
    fits: Callable[[str], object],
    read: Callable[[Path, str], Read],
    file: LabelFile,
) -> list[Read]:
    """A file that cannot be read costs only itself, and one of another kind is left alone.

    One that lies beside a picture of its name is taken for labels, so that its damage is told.
    """
    found = []
    for source, name in files_in(path, suffix):
        try:
            start = "" if source == path else start_of(source)
            is_cut_short = len(start) < 200 and not start.rstrip().endswith(("}", "]", ">"))
            if source == path or fits(start) or (is_cut_short and picture_suffix(source, file)):
                file.files.append(source)
                found.append(read(source, name))
        except FacesieveError as error:
            file.errors.append(str(error))
    return found


def picture_suffix(label_file: Path | str, file: LabelFile) -> str:
    """The extension of the picture that has this file's folder and stem, or '' if none has."""
    folder, name = os.path.split(label_file)
    if folder not in file.pictures_in:
        file.pictures_in[folder] = found = {}
        with suppress(OSError):
            for own in sorted(os.listdir(folder or "."), reverse=True):  # noqa: PTH208
                if own.lower().endswith(PICTURE_SUFFIXES):
                    start, dot, suffix = own.rpartition(".")
                    found[start] = dot + suffix
    return file.pictures_in[folder].get(name.rpartition(".")[0], "")


def picture_elsewhere(
    label_file: Path, labels: str, pictures: str, start: Path, file: LabelFile
) -> str:
    """The path from `start` of the picture that lies under `pictures` as this file lies under
    `labels`, or ''."""
    before, found, after = label_file.absolute().as_posix().rpartition(f"/{labels}/")
    if not found or not (suffix := picture_suffix(twin := f"{before}/{pictures}/{after}", file)):
        return ""
    return os.path.relpath(twin.rpartition(".")[0] + suffix, start).replace(os.sep, "/")


def inner_name(name: str) -> str:
    """A picture's name as a path that stays inside the folder which it is written to."""
    name = plain(name)
    if PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts:
        raise FacesieveError(
            f"The labels of {name} would lie outside the chosen folder. "
            "Give the dataset, so that the names become its frame ids."
        )
    return name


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
        name = inner_name(entry.name)
        file = place(stem(name)) + suffix
        if names.setdefault(file.casefold(), name) != name:
            raise FacesieveError(
                f"{names[file.casefold()]} and {name} would share the label file {file}. "
                "Rename one, or choose a format that is one file."
            )
        files[file] = text(entry).encode()
    return files
