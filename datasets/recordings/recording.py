"""One recording of a dataset: its frames, paired and with their camera settled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from facesieve.core.camera.orientation import Orientation
from facesieve.datasets.recordings.camera_setup import resolve_setup
from facesieve.datasets.recordings.choices import Choices, choices_files
from facesieve.datasets.recordings.listing import Listing, nearest_in_time
from facesieve.datasets.recordings.source import FrameSource

_MOST_NAMED = 20
_TOLERANCES = (0.12, 0.5)


class Recording:
    """`path` is its folder or container. A frame's id is `prefix` and its id within the recording.

    `frames` are its indices in the dataset. `camera_origin` and `unit_origin` say where those
    came from, and `unsettled` maps a flag to the reason why it is needed.
    """

    def __init__(self, listing: Listing, choices: Choices, root: Path) -> None:
        self._listing, self.choices = listing, choices
        self.path, self.layout = listing.path, listing.layout
        self.colour_streams, self.depth_streams = listing.colour_streams, listing.depth_streams
        relative = self.path.relative_to(root).as_posix()
        self.name = listing.part or (root.name if relative == "." else relative)
        if self.path.is_dir():
            self.prefix = "" if relative == "." else f"{relative}/"
        else:
            self.prefix = "" if listing.part else f"{relative}#"
        self.frames = range(0)

        self._settled = settled = resolve_setup(listing, choices)
        self.setup, self.usual_unit = settled.setup, settled.usual_unit
        self.camera_origin, self.unit_origin = settled.camera_origin, settled.unit_origin
        self.unsettled: Mapping[str, str] = settled.unsettled

        leading = listing.colour or listing.depth
        assert leading
        self.own_ids: Sequence[str] = leading.ids
        unknown = np.full(len(leading.ids), np.nan)
        self.times = unknown if leading.times is None else leading.times
        self._partners, self.gaps = self._pair(unknown)

    @property
    def orientation(self) -> Orientation:
        return self.choices.orientation

    @property
    def has_colour(self) -> bool:
        return self._listing.colour is not None

    @property
    def has_depth(self) -> bool:
        return self._listing.depth is not None

    @property
    def pairs_by_time(self) -> bool:
        return self.has_colour and self.has_depth and self._listing.partners is None

    def lacks(self, choice: str) -> bool:
        """Whether that field of `Choices` would help to resolve_setup it."""
        undecided = self.has_depth and self.setup.registered is None
        flag = f"--{choice.replace('_', '-')}"
        return flag in self.unsettled or (undecided and choice in ("camera", "registered"))

    def _pair(self, unknown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        colour, depth = self._listing.colour, self._listing.depth
        if colour is None or depth is None:
            return np.full(len(unknown), -1) if colour else np.arange(len(unknown)), unknown
        if self._listing.partners is not None:
            return np.asarray(self._listing.partners), unknown
        assert colour.times is not None and depth.times is not None
        partners = nearest_in_time(colour.times, depth.times)
        gaps = depth.times[partners] - colour.times
        return np.where(abs(gaps) <= self.tolerance, partners, -1), gaps

    @cached_property
    def tolerance(self) -> float:
        """The most seconds between a colour picture and its depth. Sparse depth gets more."""
        for stated in (self.choices.tolerance, self._listing.tolerance):
            if stated is not None:
                return stated
        times = self._listing.depth.times if self._listing.depth else None
        interval = np.inf if times is None or len(times) < 2 else np.median(np.diff(times))
        return float(np.clip(interval / 2, *_TOLERANCES))

    def source(self, position: int) -> FrameSource:
        """`position` counts this recording's frames, before any range or stride."""
        listing, partner, setup = self._listing, int(self._partners[position]), self.setup
        colour = listing.colour.item(position) if listing.colour else None
        depth = listing.depth.item(partner) if listing.depth and partner >= 0 else None
        if depth and listing.per_frame:
            calibration, unit = listing.per_frame(partner)
            if self.choices.camera is None:
                setup = replace(setup, calibration=calibration)
            if self.choices.depth_unit is None:
                setup = replace(setup, unit=unit)
        return FrameSource(self.prefix + self.own_ids[position], colour, depth, setup)

    def problems(self, positions: np.ndarray) -> list[str]:
        """Of the recording as a whole, and of the frames at `positions`."""
        found, depth = list(self._listing.problems), self._listing.depth
        if depth is None or not self.has_colour:
            return found
        lonely = positions[self._partners[positions] < 0]
        for position in lonely[:_MOST_NAMED]:
            gap = abs(self.gaps[position])
            cause = (
                "no depth file has its name"
                if np.isnan(gap)
                else f"the nearest is {gap:.3f} s away, over the tolerance of {self.tolerance:g} s"
            )
            found.append(f"{self.prefix}{self.own_ids[position]} has no depth: {cause}.")
        if len(lonely) > _MOST_NAMED:
            found.append(f"{len(lonely) - _MOST_NAMED} more frames of {self.name} have no depth.")
        if self._listing.partners is not None:
            used = np.zeros(len(depth.ids) + 1, bool)
            used[self._partners] = True
            if len(unused := np.flatnonzero(~used[:-1])):
                more = f", like {len(unused) - 1} more" if len(unused) > 1 else ""
                name = self.prefix + depth.ids[unused[0]]
                found.append(f"{name} has no colour picture and is left out{more}.")
        return found

    def files(self) -> Iterator[str | Path]:
        yield from (self.path, *choices_files(self.path), *self._listing.other_files)
        if self._settled.camera_file:
            yield self._settled.camera_file
        for stream in filter(None, (self._listing.colour, self._listing.depth)):
            yield from {stream.item(index).path for index in range(len(stream.ids))}
