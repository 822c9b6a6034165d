"""Knowing a store that does not lie with its recording, by the pictures that it has sampled."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.pictures import (
    SAMPLES,
    RecordingPictures,
    is_file_of,
    length_in,
    video_of,
)
from facesieve.datasets.labels.rows import Row, Sample
from facesieve.datasets.labels.store import FILE_NAME, LabelStore

MOST_READ = 2000  # pictures of one recording that are hashed in search of the samples
_MOST_READ_IN_CONTAINER = 64


class Likeness(Enum):
    SAME = auto()  # most of its pictures are the recording's
    DOUBTFUL = auto()  # it has the recording's path, or a few of its pictures


class StoreCandidate:
    """A store folder, and the paths at which its recording has been seen."""

    def __init__(self, folder: Path, homes: Sequence[Path]) -> None:
        self.folder, self.homes = folder, list(homes)
        self.store = LabelStore(folder / FILE_NAME)
        self.is_readable, self.is_sampled, self.samples = False, False, tuple[Sample, ...]()
        with suppress(FacesieveError), self.store.open() as connection:
            self.is_sampled = bool(own := connection.about().samples)
            self.samples = own or _as_samples(connection.rows(limit=SAMPLES))
            self.is_readable = True

    @cached_property
    def present_homes(self) -> list[Path]:
        """Those that still hold its pictures."""
        return [home for home in self.homes if self._is_at(home)]

    def _is_at(self, home: Path) -> bool:
        held = 0
        for sample in self.samples:
            name = video_of(sample.name) or sample.name
            files = [home / name if os.path.isdir(home) else home]  # noqa: PTH112
            if sample.content_hash != sample.file_hash and os.path.isdir(home):  # noqa: PTH112
                files += home.glob("*.*")  # a bag that is a folder
            held += any(
                is_file_of(file, sample.stamp, sample.file_hash) for file in files[:SAMPLES]
            )
            if 2 * held > len(self.samples):
                return True
        return False


class StoreIndex:
    """Indexed by their samples, so that many stores and many recordings do not multiply."""

    def __init__(self, candidates: Iterable[StoreCandidate]) -> None:
        self._by_home: dict[Path, list[StoreCandidate]] = defaultdict(list)
        self._by_hash: dict[str, set[StoreCandidate]] = defaultdict(set)
        self._by_parent: dict[Path, list[StoreCandidate]] = defaultdict(list)
        self._by_stamp: dict[str, str] = {}  # the file hashes of files that have not changed
        self._names: set[str] = set()
        self._positions: set[int] = set()
        for candidate in candidates:
            for home in candidate.homes:
                self._by_home[home].append(candidate)
                for parent in home.parents:
                    self._by_parent[parent].append(candidate)
            for sample in candidate.samples:
                self._by_hash[sample.content_hash].add(candidate)
                self._by_hash[sample.file_hash].add(candidate)
                self._by_stamp[sample.stamp] = sample.file_hash
                self._names.add(sample.name.rpartition("/")[2])
                self._positions.add(sample.position)
        self._lengths = set(map(length_in, self._by_hash))
        self._homeless: dict[str, list[StoreCandidate]] = {}  # by hash, once asked for

    def __bool__(self) -> bool:
        return bool(self._by_home)

    def has_store_of(self, home: Path) -> bool:
        return home in self._by_home

    def like(
        self, pictures: RecordingPictures, *, thorough: bool, copies: bool = True
    ) -> dict[StoreCandidate, Likeness]:
        """Unless `thorough`, samples are sought only under their own names and positions.

        Without `copies`, it leaves out the stores of copies that are still in their own places.
        """
        if not self:
            return {}
        at_this_path = self._by_home.get(home := pictures.path.resolve(), [])
        proofs = dict.fromkeys(self._hashes_in(pictures, thorough=thorough), 1)
        if pictures.in_container:  # the same file needs no further proof
            proofs[self._file_hash(pictures, 0)] = SAMPLES
        nested = {*self._by_parent.get(home, ()), *at_this_path}
        nested.update(*(self._by_home.get(parent, ()) for parent in home.parents))
        hits = Counter[StoreCandidate]()
        for own in proofs.keys() & self._by_hash.keys():
            holders = self._by_hash[own]
            if not copies:
                holders = (holders & nested).union(self._homeless_with(own))
            hits.update(dict.fromkeys(holders, proofs[own]))
        found = {}
        for candidate in sorted({*hits, *at_this_path}, key=lambda own: own.folder):
            is_here = candidate in at_this_path
            kinds = len({sample.content_hash for sample in candidate.samples})
            least = min(kinds, 2) if candidate.is_sampled or is_here else 2
            if _is_most(hits[candidate], kinds, len(pictures), least) or (
                is_here and _has_its_rows(candidate, pictures)
            ):
                found[candidate] = Likeness.SAME
            elif is_here or (hits[candidate] >= min(kinds, 2) and not candidate.present_homes):
                found[candidate] = Likeness.DOUBTFUL
        return found

    def _homeless_with(self, sample_hash: str) -> list[StoreCandidate]:
        if sample_hash not in self._homeless:
            holders = self._by_hash[sample_hash]
            self._homeless[sample_hash] = [own for own in holders if not own.present_homes]
        return self._homeless[sample_hash]

    def _hashes_in(self, pictures: RecordingPictures, *, thorough: bool) -> set[str]:
        likely: list[int] = []
        others: list[int] = []
        for position, name in enumerate(pictures.names):
            is_likely = position in self._positions or name.rpartition("/")[2] in self._names
            (likely if is_likely else others).append(position)
        if pictures.in_container:
            if pictures.stamp(0) in self._by_stamp:
                return set()  # it is known as a whole
            return set(map(pictures.content_hash, likely[:_MOST_READ_IN_CONTAINER]))
        sought = [*likely, *others] if thorough else likely
        fitting = [p for p in sought if length_in(pictures.stamp(p)) in self._lengths]
        return {self._file_hash(pictures, position) for position in fitting[:MOST_READ]}

    def _file_hash(self, pictures: RecordingPictures, position: int) -> str:
        stamp = pictures.stamp(position)
        return (stamp and self._by_stamp.get(stamp)) or pictures.file_hash(position)


def _is_most(hits: int, sampled: int, frames: int, least: int) -> bool:
    return hits >= max(least, 1) and 2 * hits > min(sampled, frames)


def _has_its_rows(candidate: StoreCandidate, pictures: RecordingPictures) -> bool:
    """For a recording that was cut down so far that the samples are gone.

    A store that is empty, or cannot be read, has only its path to go by.
    """
    if not candidate.is_readable or not candidate.samples:
        return True
    try:
        with candidate.store.open() as connection:
            rows = connection.rows(limit=MOST_READ)
    except FacesieveError:
        return True
    named = [(pictures.positions.get(row.name), row.picture) for row in rows]
    present = [(position, picture) for position, picture in named if position is not None]
    same = [picture for position, picture in present if pictures.shows(position, picture)]
    kinds = {picture.content_hash or picture.stamp for picture in same}
    return len(kinds) >= 2 and 2 * len(same) > len(present)


def _as_samples(rows: Iterable[Row]) -> tuple[Sample, ...]:
    """Format 1 took no samples, so its labelled pictures stand in."""
    known = ((row.name, row.picture.content_hash, row.picture.stamp) for row in rows)
    return tuple(Sample(name, -1, own, own, stamp) for name, own, stamp in known if own)
