"""Which file holds a recording's saved choices, also after a move, a copy or a new name.

A file in a recording's folder travels with it. One in the user's folder, or beside a container,
does not, so it carries a mark of the recording's content.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import xxhash

from facesieve.core.file_stamp import FileStamp, file_stamp
from facesieve.core.files import STORE_FOLDER, is_writable
from facesieve.core.folders import user_folder
from facesieve.core.paths import walk_folders
from facesieve.datasets.recordings.names import is_role

FILE_NAME = "facesieve.toml"
_MARK_LINE = re.compile(rb'^content = "(\w+)"', re.MULTILINE)
_MARKED_BYTES = 2**18  # of each of a few files
_NOT_CONTENT = (".toml", ".csv", ".json", ".txt", ".xml", ".yaml", ".yml", ".h5", ".html", ".db")
_MOST_ENTRIES = 50  # a recording's folder with more holds its pictures itself


def choices_files(recording: Path) -> tuple[Path, Path]:
    """In the user's folder, which comes first, and beside the data."""
    name = "-".join(filter(None, (_path_digest(recording), content_mark(recording))))
    private = _private_folder() / f"{name}.toml"
    return private, _beside(recording)


def find_choices_file(recording: Path) -> Path | None:
    private, beside = _marked_files(_private_folder()), _beside(recording)
    siblings = {} if recording.is_dir() else _marked_files(recording.parent, f".{FILE_NAME}")
    mark = content_mark(recording) if private or siblings else ""
    digest = _path_digest(recording)
    same_content = private.get(mark, []) if mark else []
    for_this_path = [file for file in same_content if file.name.startswith(digest)]
    for_this_path.append(_private_folder() / f"{digest}.toml")  # from before there were marks
    if private and is_writable(recording):  # so it was changed, and is no other card
        for_this_path += private.get(digest, [])
    renamed = siblings.get(mark, []) if mark else []
    own = [beside] if beside in renamed or not renamed else []
    return next((f for f in (*for_this_path, *own, *renamed, *same_content) if f.is_file()), None)


def remove_private_files(recording: Path, but: Path | None = None) -> None:
    """After a save: those in the user's folder that would come before the new file."""
    digest, files = _path_digest(recording), [choices_files(recording)[0]]
    if is_writable(recording):
        files += _private_folder().glob(f"{digest}-*.toml")
    for file in {*files, _private_folder() / f"{digest}.toml"}:
        if file != but:
            with suppress(OSError):
                file.unlink()
    _read_marks.cache_clear()  # a folder's time may be too coarse to show the save


def relatives(recording: Path) -> Iterator[Path]:
    """The folders that show the same pictures: take for take/color, and the other way round."""
    if is_role(recording.name):
        yield recording.parent
    with suppress(OSError), os.scandir(recording) as entries:
        names = [entry.name for entry in islice(entries, _MOST_ENTRIES) if entry.is_dir()]
        yield from (recording / name for name in sorted(names) if is_role(name))


def content_mark(recording: Path) -> str:
    """From the names and the starts of a few files. Empty for a folder that has none."""
    digest, files = xxhash.xxh3_64(), list(islice(_telling_files(recording), 3))
    for file in files:
        with suppress(OSError), file.open("rb") as opened:
            digest.update(os.fsencode(file.relative_to(recording)) + opened.read(_MARKED_BYTES))
            digest.update(str(file.stat().st_size).encode())
    return digest.hexdigest() if files else ""


def _telling_files(recording: Path) -> Iterator[Path]:
    """The first, the middle and the last of each folder."""
    if recording.is_file():
        yield recording
    for folder, names in walk_folders(recording, lambda n: n[0] != "." and STORE_FOLDER not in n):
        names = [n for n in names if n[0] != "." and not n.lower().endswith(_NOT_CONTENT)]
        chosen = dict.fromkeys((*names[:1], *names[len(names) // 2 :][:1], *names[-1:]))
        yield from (file for name in chosen if (file := Path(folder, name)).is_file())


def _marked_files(folder: Path, ending: str = ".toml") -> dict[str, list[Path]]:
    """By their marks, and by the digests of paths that their names start with."""
    stamp = file_stamp(folder)
    return _read_marks(folder, ending, stamp) if stamp else {}


@lru_cache(maxsize=8)
def _read_marks(folder: Path, ending: str, _stamp: FileStamp) -> dict[str, list[Path]]:
    by_mark = defaultdict(list)
    for file in sorted(file for file in folder.glob(f"*{ending}") if file.is_file()):
        with suppress(OSError), file.open("rb") as opened:
            if line := _MARK_LINE.search(opened.read(_MARKED_BYTES)):
                by_mark[line[1].decode()].append(file)
                by_mark[file.name.partition("-")[0]].append(file)
    return dict(by_mark)


def _beside(recording: Path) -> Path:
    return recording / FILE_NAME if recording.is_dir() else Path(f"{recording}.{FILE_NAME}")


def _private_folder() -> Path:
    return user_folder("data") / "recordings"


def _path_digest(recording: Path) -> str:
    return xxhash.xxh3_64_hexdigest(os.fsencode(os.path.realpath(recording)))
