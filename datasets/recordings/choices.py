"""What the user has said about one recording, in a small TOML file that every command reads."""

import os
import tomllib
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash

from facesieve.core.camera.orientation import Orientation
from facesieve.core.errors import FacesieveError
from facesieve.core.files import replacing
from facesieve.core.folders import user_folder
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, read_text, reading
from facesieve.datasets.recordings.units import parse_unit

FORMAT_VERSION = 1
FILE_NAME = "facesieve.toml"
NONE = "none"  # as the choice of a stream


@dataclass(frozen=True)
class Choices:
    """None leaves a matter to the recording.

    `colour` and `depth` are patterns of file names, relative to the recording. `offset` moves the
    depth right and down, in pixels of the stored colour picture. `tolerance` is in seconds.
    """

    colour: str | None = None
    depth: str | None = None
    colour_stream: str | None = None
    depth_stream: str | None = None
    tolerance: float | None = None
    depth_unit: str | float | None = None
    camera: str | None = None
    registered: bool | None = None
    offset: tuple[int, int] = (0, 0)
    turns: int = 0
    mirrored: bool = False

    @property
    def orientation(self) -> Orientation:
        return Orientation(self.turns % 4, self.mirrored)


_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("folder", "colour", "depth", "colour_stream", "depth_stream"), (str,)),
    **dict.fromkeys(("registered", "mirrored"), (bool,)),
    **dict.fromkeys(("format_version", "turns"), (int,)),
    "camera": (str,),
    "tolerance": (float, int),
    "depth_unit": (str, float, int),
    "offset": (list,),
}


def read_choices(file: Path) -> tuple[Path, Choices]:
    """The recording that a TOML file describes, and what it says."""
    with reading(file):
        table = tomllib.loads(read_text(file, MOST_TEXT_BYTES))
        version = table.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError("a newer Facesieve wrote it")
        for key, value in table.items():
            if key not in _TYPES:
                raise ValueError(f"'{key}' is not one of {', '.join(sorted(_TYPES))}")
            if type(value) not in _TYPES[key]:
                raise ValueError(f"'{key}' must be of type {_TYPES[key][0].__name__}")
        table["offset"] = tuple(table.get("offset", (0, 0)))
        if [type(part) for part in table["offset"]] != [int, int]:
            raise ValueError("'offset' must be two whole numbers")
    try:
        parse_unit(table.get("depth_unit", "m"))
    except FacesieveError as error:
        raise FacesieveError(f"Cannot read {file}: {error}") from error
    table.pop("format_version", None)
    container = file.name.removesuffix(f".{FILE_NAME}") if file.name != FILE_NAME else ""
    own = container if container != file.name else ""
    return file.parent / table.pop("folder", own), Choices(**table)


def folder_of(recording: Path) -> Path:
    return recording if recording.is_dir() else recording.parent


def moved_camera(camera: str | None, old: Path, new: Path, root: Path) -> str | None:
    """A camera's file is named relative to its recording. Name it for another recording.

    Only a file within `root` stays relative, as it will travel with the data.
    """
    if camera is None or not (file := folder_of(old) / camera).exists():
        return camera
    file = Path(os.path.normpath(file))
    if not file.is_relative_to(folder_of(root)):
        return str(file)
    return Path(os.path.relpath(file, folder_of(new))).as_posix()


def choices_files(recording: Path) -> tuple[Path, Path]:
    """In the user's folder, which comes first, and beside the data."""
    name = xxhash.xxh3_64_hexdigest(os.fsencode(recording.resolve()))
    beside = recording / FILE_NAME if recording.is_dir() else Path(f"{recording}.{FILE_NAME}")
    return user_folder("data") / "recordings" / f"{name}.toml", beside


def saved_choices(recording: Path) -> Choices:
    file = next((file for file in choices_files(recording) if file.is_file()), None)
    return read_choices(file)[1] if file else Choices()


def save_choices(recording: Path, choices: Choices, *, beside: bool = True) -> Path:
    """Write beside the data if that is wanted and allowed, or else in the user's folder."""
    private, shared = choices_files(recording)
    if beside:
        with suppress(FacesieveError):
            _write(shared, choices)
            private.unlink(missing_ok=True)
            return shared
    with suppress(OSError):  # the write then fails, and says why
        private.parent.mkdir(parents=True, exist_ok=True)
    _write(private, choices)
    return private


def _write(file: Path, choices: Choices) -> None:
    import tomli_w

    defaults = asdict(Choices())
    table: dict[str, Any] = {"format_version": FORMAT_VERSION}
    table |= {key: value for key, value in asdict(choices).items() if value != defaults[key]}
    with replacing(file) as temporary:
        temporary.write_text(tomli_w.dumps(table), encoding="utf-8")
