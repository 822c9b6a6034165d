"""Opening a folder or a file as a sequence of frames. Nothing is decoded until it is asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.frame import Frame
from facesieve.datasets.calibrations import parse_camera
from facesieve.datasets.recordings.choices import (
    NONE,
    Choices,
    folder_of,
    moved_camera,
    read_choices,
    saved_choices,
)
from facesieve.datasets.recordings.find import Finder
from facesieve.datasets.recordings.listing import Listing
from facesieve.datasets.recordings.recording import Recording
from facesieve.datasets.recordings.source import FrameSource
from facesieve.datasets.recordings.units import parse_unit

__all__ = ["Dataset", "FrameSource", "OpenOptions", "Recording", "Unrecognised", "open_dataset"]


@dataclass(frozen=True)
class OpenOptions:
    """`depth_unit`, `camera` and `registered` each go to the recordings that lack them. If none
    does, they override what every recording says.

    `start`, `stop` and `stride` slice the dataset's frames. `choices` stands in for the saved
    choices of every recording, to try them out.
    """

    depth_unit: str | float | None = None
    camera: str | None = None
    registered: bool | None = None
    colour_stream: str | None = None
    depth_stream: str | None = None
    tolerance: float | None = None
    start: int | None = None
    stop: int | None = None
    stride: int = 1
    choices: Choices | None = None


class Unrecognised(FacesieveError):
    """No frame was found. Patterns of file names may still find some."""


class Dataset:
    """`path` and `options` opened it, and ids are relative to the folder `root`.

    `times` are the frames' seconds and `gaps` the seconds from each to its nearest depth, both NaN
    if unknown. `unreadable` has a message for each recording that had to be left out.
    """

    def __init__(
        self,
        path: Path,
        options: OpenOptions,
        target: Path,
        root: Path,
        parts: Sequence[tuple[Recording, np.ndarray]],
        unreadable: Sequence[str],
    ) -> None:
        self.path, self.options, self.root, self.unreadable = path, options, root, unreadable
        self.target = target  # `path`, or what the import file at `path` describes
        self.recordings: Sequence[Recording] = [recording for recording, _ in parts]
        ids: list[str] = []
        problems = list(unreadable)
        for recording, positions in parts:
            recording.frames = range(len(ids), len(ids) + len(positions))
            prefix, own = recording.prefix, recording.own_ids
            ids += [prefix + own[position] for position in positions.tolist()]
            problems += recording.problems(positions)
        self.ids: Sequence[str] = ids
        self.problems: Sequence[str] = problems
        self.layout = ", ".join(dict.fromkeys(recording.layout for recording in self.recordings))
        self.recording_index = np.repeat(np.arange(len(parts)), [len(own) for _, own in parts])
        self.times = np.concatenate([recording.times[own] for recording, own in parts])
        self.gaps = np.concatenate([recording.gaps[own] for recording, own in parts])
        self._positions = np.concatenate([own for _, own in parts])

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    def index_of(self, frame_id: str) -> int | None:
        return self._indices.get(frame_id)

    def recording_of(self, index: int) -> Recording:
        return self.recordings[self.recording_index[index]]

    def source(self, index: int) -> FrameSource:
        return self.recording_of(index).source(int(self._positions[index]))

    def load(self, index: int) -> Frame:
        """Safe from any thread. Raises FacesieveError, naming the file and the cause."""
        return self.source(index).load()

    @property
    def unsettled(self) -> Sequence[str]:
        """What must be supplied before the depth can be used. Until then frames have none."""
        return [
            f"{recording.name} needs {flag}: {cause.rstrip('.')}."
            for recording in self.recordings
            for flag, cause in recording.unsettled.items()
        ]

    def require_settled(self) -> None:
        if unsettled := self.unsettled:
            more = [f"... and {len(unsettled) - 9} more."] if len(unsettled) > 9 else []
            raise FacesieveError("\n".join([*unsettled[:9], *more]))


def open_dataset(path: str | Path, options: OpenOptions = OpenOptions()) -> Dataset:
    """Open a recording, a folder of recordings, one picture, a container or an import file."""
    opened = target = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (keeps links)
    flags = _checked_flags(options)
    described: dict[Path, Choices] = {}
    if opened.suffix.lower() == ".toml" and opened.is_file():
        named, choices = read_choices(opened)
        target = Path(os.path.normpath(named))
        camera = moved_camera(choices.camera, opened.parent, target, target)
        described[target] = replace(choices, camera=camera)
    if not target.exists():
        raise FacesieveError(f"Cannot open {target}: there is no such file or folder.")

    def choices_for(recording: Path) -> Choices:
        saved = options.choices or described.get(target) or saved_choices(recording)
        names = ("colour_stream", "depth_stream", "tolerance")
        given = {name: getattr(options, name) for name in names}
        return replace(saved, **{name: value for name, value in given.items() if value is not None})

    finder = Finder(choices_for)
    root, listings, single = _find(target, finder)
    pairs = [(listing, choices_for(listing.path)) for listing in listings]
    recordings = _with_flags([pair for pair in pairs if _keep_streams(*pair)], flags, root)
    if not recordings:
        raise Unrecognised(
            "\n".join(finder.unreadable)
            or f"Cannot open {target}: it holds no pictures, and no recording of a known format."
        )
    parts = _select(recordings, target if single else None, options)
    return Dataset(opened, options, target, root, parts, finder.unreadable)


def _checked_flags(options: OpenOptions) -> dict[str, object]:
    if options.stride < 1:
        raise FacesieveError(f"The stride must be at least 1, not {options.stride}.")
    if options.depth_unit is not None:
        parse_unit(options.depth_unit)
    camera = options.camera
    if camera is not None:
        camera = str(parse_camera(camera, Path.cwd())[1] or camera)
    flags = {"camera": camera, "registered": options.registered, "depth_unit": options.depth_unit}
    return {name: value for name, value in flags.items() if value is not None}


def _find(path: Path, finder: Finder) -> tuple[Path, list[Listing], bool]:
    """The root, its recordings, and whether `path` is the file of a single frame."""
    if path.is_dir():
        return path, list(finder.in_tree(path)), False
    if listings := finder.in_container(path):
        return folder_of(listings[0].path), listings, False
    # A picture opens as a frame of its recording, and so with the same depth and labels.
    listings = finder.around(path)
    return listings[0].path if listings else path.parent, listings, True


def _keep_streams(listing: Listing, choices: Choices) -> bool:
    if choices.colour_stream == NONE:
        listing.colour = None
    if choices.depth_stream == NONE:
        listing.depth = None
    return bool(listing.colour or listing.depth)


def _with_flags(
    found: list[tuple[Listing, Choices]], flags: dict[str, object], root: Path
) -> list[Recording]:
    recordings = [Recording(listing, choices, root) for listing, choices in found]
    lacking = {
        name: [index for index, recording in enumerate(recordings) if recording.lacks(name)]
        for name in flags
    }
    for index, (listing, choices) in enumerate(found):
        given = {n: value for n, value in flags.items() if index in (lacking[n] or [index])}
        if given and listing.depth:
            recordings[index] = Recording(listing, replace(choices, **given), root)  # type: ignore[arg-type]
    return recordings


def _select(
    recordings: list[Recording], single: Path | None, options: OpenOptions
) -> list[tuple[Recording, np.ndarray]]:
    counts = [len(recording.own_ids) for recording in recordings]
    kept = np.arange(sum(counts))
    if single is not None:
        sources = map(recordings[0].source, range(counts[0]))
        files = [[item.path for item in (own.colour, own.depth) if item] for own in sources]
        name = f"{recordings[0].path}/{single.relative_to(recordings[0].path).as_posix()}"
        kept = kept[[name in own for own in files]]
    kept = kept[options.start : options.stop : options.stride]
    if not len(kept):
        raise FacesieveError(f"No frame is in the chosen range: there are {sum(counts)} frames.")
    starts = np.cumsum([0, *counts[:-1]])
    groups = np.split(kept, np.searchsorted(kept, starts[1:]))
    parts = zip(recordings, groups, starts, strict=True)
    return [(recording, group - start) for recording, group, start in parts if len(group)]
