"""Following links and folders, however they loop or nest."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

MOST_LEVELS = 64  # of folders within folders


def real_path(path: str | Path) -> Path:
    """Before Python 3.13, `Path.resolve` raises a RuntimeError for a link that loops."""
    return Path(os.path.realpath(path))


def walk_folders(top: Path, is_entered: Callable[[str], bool]) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its sorted files, among which are the folders that lie too deep."""
    deepest = len(top.parts) + MOST_LEVELS - 1
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(filter(is_entered, folders))
        if folders and len(Path(folder).parts) >= deepest:
            names += folders
            folders.clear()
        yield folder, sorted(names)


def files_below(top: Path) -> Iterator[Path]:
    return (Path(folder, name) for folder, names in walk_folders(top, bool) for name in names)
