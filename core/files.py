"""Writing files safely: a crash leaves the old content or the new, and nobody's work is replaced
unasked."""

import hashlib
import os
import secrets
import shutil
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import xxhash

from facesieve.core.errors import FacesieveError
from facesieve.core.folders import user_folder

STORE_FOLDER = "facesieve-labels"
MOST_DOTS = 2000  # tomllib's memory grows with the square of the dots in a key
# A file that a job reads, or a function that lists many. It is called only if a target exists.
Input = str | Path | None | Callable[[], Iterable[str | Path]]

_ANNOTATION_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".xml", ".yaml", ".yml"),
    *(".eye", ".pts", ".mat", ".sqlite", ".xlsx", ".zip"),
}
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".bmp", ".tif", ".tiff", ".webp")
_DEVICES = Path("/dev")  # where stdout may be a link to an ordinary file
_DIGEST_BYTES = 8
_MOST_LEDGER_BYTES = 2**23
_MOST_DIGESTED_BYTES = 2**31  # a larger file is not read, and so counts as someone else's

_partial_paths: set[Path] = set()  # being written, by any thread
_moving = threading.RLock()


class WouldOverwrite(FacesieveError):
    """`reason` says which file and why, for a dialog that asks instead."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} Choose another name, or give --overwrite.")
        self.reason = reason


class WriteGuard:
    """Refuses to replace a job's `inputs`, a recording's own labels, or others' annotations.

    A folder among the inputs stands for all that is in it. A file of a kind that holds
    annotations counts as someone else's, unless it is still exactly as Facesieve wrote it.
    """

    def __init__(self, *inputs: Input, overwrite: bool = False) -> None:
        self._inputs, self._overwrite = inputs, overwrite

    def check(self, *targets: str | Path | None) -> None:
        """Raise WouldOverwrite for the first target that must not be replaced."""
        for target in map(Path, filter(None, targets)):
            _require_replaceable(target)
            if self._overwrite:
                continue
            if _identity(target) and not target.is_dir() and (why := self._objection(target)):
                raise WouldOverwrite(f"{target} {why}.")

    def _objection(self, target: Path) -> str:
        real = target.resolve()
        if _identity(real) in self._read or any(map(real.is_relative_to, self._folders)):
            return "is one of the files being read"
        if _holds_own_labels(target) or _holds_own_labels(real):
            return "holds a recording's own labels"
        if _may_hold_annotations(target) and _digest(target) not in self._written:
            return "may hold annotations: it is not as Facesieve wrote it"
        return ""

    @cached_property
    def _read(self) -> set[tuple[int, int] | None]:
        listed = (given() if callable(given) else [given] for given in self._inputs if given)
        return {_identity(file) for files in listed for file in files}

    @cached_property
    def _folders(self) -> list[Path]:
        named = (Path(given) for given in self._inputs if given and not callable(given))
        return [path.resolve() for path in named if path.is_dir()]

    @cached_property
    def _written(self) -> set[bytes]:
        try:
            with _ledger().open("rb") as file:
                ledger = file.read(2 * _MOST_LEDGER_BYTES)
        except OSError:
            return set()
        return {ledger[at : at + _DIGEST_BYTES] for at in range(0, len(ledger), _DIGEST_BYTES)}


@contextmanager
def partial_path(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A hidden name in `folder`. What is made under it goes when the block or the process ends."""
    path = folder / f".{secrets.token_hex(4)}.partial{suffix}"
    try:
        _partial_paths.add(path)
        yield path
    finally:
        _remove(path)
        _partial_paths.discard(path)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a temporary path beside `target`, which takes its place if the block succeeds."""
    try:
        _require_replaceable(target)
        with partial_path(target.parent, target.suffix) as temporary:
            temporary.touch()
            yield temporary
            _sync(temporary)
            _move_all([(temporary, target)])
    except OSError as error:
        raise FacesieveError(f"Cannot write {target}: {error.strerror or error}") from error
    except UnicodeEncodeError as error:
        line = error.object.split("\n")[error.object.count("\n", 0, error.start)]
        raise FacesieveError(
            f"Cannot write {target}: the name in {line} is not UTF-8. Rename that file or folder."
        ) from error


@contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """Yield an empty temporary folder, whose files move to the same paths in `folder` if the block
    succeeds. Otherwise nothing is left of it, nor of a `folder` that had to be made."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        with partial_path(folder) as temporary:
            temporary.mkdir(parents=True)
            yield temporary
            files = [file for file in temporary.rglob("*") if file.is_file()]
            moves = [(file, folder / file.relative_to(temporary)) for file in files]
            for file, target in moves:
                if len(files) == 1 or target.exists():  # a crash must not cost the old content too
                    _sync(file)
            _move_all(moves)
    except OSError as error:
        raise FacesieveError(f"Cannot write to {folder}: {error.strerror or error}") from error
    finally:
        for path in made:
            with suppress(OSError):  # which one that has files raises
                path.rmdir()


def remove_partial_files() -> None:
    """Just before the process ends without waiting for the threads that write them."""
    with _moving:
        for path in _partial_paths.copy():
            with suppress(OSError):  # out of a writer's way, who would otherwise add to a folder
                path = path.rename(path.with_name(f".{path.name}"))
            _remove(path)


def _require_replaceable(target: Path) -> None:
    """A file is written by a rename, which in a container would take /dev/null's place."""
    try:
        mode = target.stat().st_mode
    except OSError:
        return
    if not stat.S_ISDIR(mode) and (not stat.S_ISREG(mode) or target.parent.absolute() == _DEVICES):
        raise FacesieveError(f"Cannot write {target}: it is a pipe or a device. Name a file.")


def _sync(file: Path) -> None:
    with file.open("rb+") as written:
        os.fsync(written.fileno())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Once begun, it is finished before Ctrl+C or `remove_partial_files` has its way."""

    def move(left: list[tuple[Path, Path]]) -> None:
        for folder in {target.parent for file, target in left if file.parent != target.parent}:
            folder.mkdir(parents=True, exist_ok=True)
        for file, target in left:
            file.replace(target)

    for file, _ in moves:
        if _may_hold_annotations(file):
            _note_as_written(file)
    with _moving:
        try:
            move(moves)
        except KeyboardInterrupt:
            move([(file, target) for file, target in moves if file.exists()])
            raise


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


def is_writable(path: Path) -> bool:
    """An administrator may write anywhere, but what is marked read-only is left alone."""
    with suppress(OSError):
        return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
    return False


def _identity(path: str | Path) -> tuple[int, int] | None:
    """The same under each of a file's names. None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the look)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or hash(os.path.realpath(path))  # some shares have no inode


def _holds_own_labels(path: Path) -> bool:
    if path.suffix.lower() in (".eye", ".pts"):
        suffixes = (*_PICTURE_SUFFIXES, *map(str.upper, _PICTURE_SUFFIXES))
        return any(path.with_suffix(suffix).exists() for suffix in suffixes)
    in_store = any(folder.endswith(STORE_FOLDER) for folder in path.parts[-3:-1])
    return in_store or path.name.lower() == "labels.csv"


def _may_hold_annotations(path: Path) -> bool:
    return path.suffix.lower() in _ANNOTATION_SUFFIXES and path.is_file()


def _ledger() -> Path:
    """The digests of the annotation files written here. Losing it costs only a question."""
    path = user_folder("cache") / "written-files"
    if path.exists() and not path.is_file():  # opening a pipe would wait for ever
        path.unlink()
    return path


def _digest(path: Path) -> bytes:
    with suppress(OSError):
        if path.stat().st_size <= _MOST_DIGESTED_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, xxhash.xxh3_64).digest()
    return b""


def _note_as_written(path: Path) -> None:
    with suppress(OSError):
        (ledger := _ledger()).parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("ab") as file:
            file.write(_digest(path))
            is_full = file.tell() > _MOST_LEDGER_BYTES
        if is_full:
            ledger.write_bytes(ledger.read_bytes()[-_MOST_LEDGER_BYTES // 2 :])
