"""Which stores hold a recording's labels, and which one takes its edits.

| Role     | Where                                                                   |
|----------|-------------------------------------------------------------------------|
| own      | In the recording's folder, or beside its container                      |
| related  | A sync tool's copy of that, or the store of its subfolder or its video  |
| outer    | In a folder above, which was once opened as the recording               |
| distant  | In the user's folder or under --store, or left behind by a move         |
| doubtful | A distant one that may be another recording's: its labels are offered   |
"""

import errno
import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.files import STORE_FOLDER
from facesieve.core.folders import user_folder
from facesieve.core.labels.records import digest
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.labels.pictures import RecordingPictures, is_file_of, video_of
from facesieve.datasets.labels.recognition import Likeness, StoreCandidate, StoreIndex
from facesieve.datasets.labels.rows import Row
from facesieve.datasets.labels.store import FILE_NAME, LabelStore, Revision
from facesieve.datasets.labels.store_folders import (
    StorePlace,
    home_of,
    homes_of,
    note_home,
    place_beside,
    store_files,
    store_folders_in,
    stores_of_siblings,
    takes_edits,
)

_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS)


class FoundStore(NamedTuple):
    """`folder` leads from a related store's recording to it, or from an outer store to that."""

    path: Path
    role: Literal["own", "related", "outer", "distant", "doubtful"]
    folder: str = ""
    is_at_this_path: bool = False  # a distant store was once written for this path


class StoreFinder:
    """Finds the stores of the recordings in `opened`. A `chosen` folder takes all their edits."""

    def __init__(self, opened: Path, chosen: Path | None) -> None:
        self._opened, self._chosen = opened, chosen
        self.distant_folder = chosen or user_folder("data") / "labels"
        self._outer_files = cache(store_files)  # many recordings share a parent
        self._displaced_rows: dict[Path, tuple[object, list[Row]]] = {}

    def find(
        self, pictures: RecordingPictures, *, thorough: bool
    ) -> tuple[StorePlace, list[FoundStore]]:
        """Where edits go, and the stores that exist, those that win a conflict first.

        Unless `thorough`, only what is quick to find.
        """
        found = self._found_by_path(pictures, thorough=thorough)
        known, home = {store.path for store in found}, pictures.path.resolve()
        # With a store of its own there, the many stores of other copies need no look.
        seems_kept_here = self._elsewhere.has_store_of(home)
        kept = self._elsewhere.like(pictures, thorough=thorough, copies=not seems_kept_here)
        left = self._left_behind.like(pictures, thorough=True) if thorough else {}
        place = self._for_edits(pictures, kept)
        is_kept_here = place.store.path.exists() and any(
            other.folder == place.folder and home in other.homes for other in kept
        )
        if seems_kept_here and not is_kept_here:
            kept = self._elsewhere.like(pictures, thorough=thorough)
        of_originals = _stores_of_originals(kept | left, place, is_kept_here=is_kept_here)
        for candidate, likeness in (kept | left).items():
            if candidate not in of_originals:
                is_same = likeness == Likeness.SAME and not _was_labelled_apart(home, candidate)
                is_here = home in candidate.homes
                found += [
                    FoundStore(file, "distant" if is_same else "doubtful", is_at_this_path=is_here)
                    for file in store_files(candidate.folder)
                    if file not in known
                ]
        return place, found

    def has_distant_stores(self) -> bool:
        return bool(self._elsewhere)

    def own_files(self, recording: Path) -> list[Path]:
        """The recording's own store, and a sync tool's copies of it."""
        return store_files(place_beside(recording).folder)

    def displaced_rows(self, outer: Path) -> list[Row]:
        """Those of an outer store whose pictures are no longer where they were."""
        stamp, home = file_stamp(outer), outer.parent.parent
        if self._displaced_rows.get(outer, (None, []))[0] != stamp:
            rows = [
                row
                for row in LabelStore(outer).read()
                if not is_file_of(home / row.name, row.picture.stamp, row.picture.content_hash)
                and not ((video := video_of(row.name)) and (home / video).is_file())
            ]
            self._displaced_rows[outer] = stamp, rows
        return self._displaced_rows[outer][1]

    def prepared(self, place: StorePlace, pictures: RecordingPictures) -> StorePlace:
        """Make the folder. If the recording turns out to be read-only, make it elsewhere."""
        try:
            place.folder.mkdir(parents=place.reason != "beside", exist_ok=True)
            if place.reason != "beside":
                note_home(place.folder, place.recording.resolve())
        except OSError as error:
            if place.reason == "beside" and error.errno in _REFUSALS:
                return self.prepared(self._new_place(pictures), pictures)
            raise FacesieveError(f"Cannot make {place.folder}: {error.strerror}.") from error
        return place

    @cached_property
    def nearby(self) -> list[Path]:
        """Every store folder inside the opened folder, or beside the opened file."""
        if not self._opened.is_dir():
            return sorted(self._opened.parent.glob(f"*.{STORE_FOLDER}*"))
        return sorted(store_folders_in(self._opened))

    def _found_by_path(self, pictures: RecordingPictures, *, thorough: bool) -> list[FoundStore]:
        """Its own store, and the related and outer ones."""
        recording, beside = pictures.path, place_beside(pictures.path)
        found = [
            FoundStore(file, "own" if file == beside.store.path else "related")
            for file in store_files(beside.folder)
        ]
        copies = self._copied_folders.get(recording, ()) if thorough else ()
        found += [FoundStore(file, "related") for own in copies for file in store_files(own)]
        for folder in sorted(pictures.folders()):
            files = store_files(recording / folder / STORE_FOLDER)
            found += [FoundStore(file, "related", f"{folder}/") for file in files]
        # A video is a recording of its own, until depth lies beside it.
        if (video := pictures.video) and video != recording:
            way = plain(video.relative_to(recording).as_posix())
            found += [FoundStore(file, "related", f"{way}#") for file in self.own_files(video)]
        for parent in recording.parents if video or not pictures.in_container else ():
            for file in self._outer_files(parent / STORE_FOLDER):
                way = plain(recording.relative_to(parent).as_posix())
                found.append(FoundStore(file, "outer", way + ("#" if video == recording else "/")))
        return found

    @cached_property
    def _copied_folders(self) -> dict[Path, list[Path]]:
        """By recording: what a sync tool renamed when two computers each made a store."""
        copies = defaultdict(list)
        for folder in self.nearby:
            if not folder.name.endswith(STORE_FOLDER):
                copies[home_of(folder)].append(folder)
        return copies

    @cached_property
    def _left_behind(self) -> StoreIndex:
        """The nearby stores, and those of sibling folders, whose pictures are no longer there."""
        folders = *self.nearby, *stores_of_siblings(self._opened)
        candidates = (StoreCandidate(folder, [home_of(folder)]) for folder in folders)
        return StoreIndex(own for own in candidates if own.samples and not own.present_homes)

    @cached_property
    def _elsewhere(self) -> StoreIndex:
        """Read once. Two windows that start a store meanwhile agree on its name."""
        folders = {self.distant_folder, user_folder("data") / "labels"}
        stores = [file.parent for folder in folders for file in folder.glob(f"*/{FILE_NAME}")]
        return StoreIndex(StoreCandidate(folder, homes_of(folder)) for folder in stores)

    def _for_edits(
        self, pictures: RecordingPictures, kept: dict[StoreCandidate, Likeness]
    ) -> StorePlace:
        beside = place_beside(pictures.path)
        if not self._chosen and takes_edits(beside):
            return beside
        home = pictures.path.resolve()
        usable = [
            candidate
            for candidate, likeness in kept.items()
            if likeness == Likeness.SAME
            and candidate.folder.parent == self.distant_folder
            and (home in candidate.homes or not candidate.present_homes)
        ]
        if not usable:
            return self._new_place(pictures)
        best = max(usable, key=lambda candidate: home in candidate.homes)
        return StorePlace(pictures.path, best.folder, "chosen" if self._chosen else "read-only")

    def _new_place(self, pictures: RecordingPictures) -> StorePlace:
        """Named by content too, as two cards may be mounted at one path."""
        ends = [pictures.file_hash(p) for p in (0, len(pictures) // 2, len(pictures) - 1)]
        name = digest(os.fsencode(pictures.path.resolve()), len(pictures), ends)
        folder = self.distant_folder / f"{pictures.path.name[:40]}-{name}"
        return StorePlace(pictures.path, folder, "chosen" if self._chosen else "read-only")


def _is_another_copy(home: Path, candidate: StoreCandidate) -> bool:
    """False if the candidate's recording is this one: moved, or opened through another folder."""
    return home not in candidate.homes and not all(
        other.is_relative_to(home) or home.is_relative_to(other)
        for other in candidate.present_homes
    )


def _stores_of_originals(
    candidates: Collection[StoreCandidate], place: StorePlace, *, is_kept_here: bool
) -> set[StoreCandidate]:
    """If the recording is an edited copy, the candidates that are stores of its original.

    A copy starts with the original's labels, and has its own from its first edit.
    """
    if not (candidates and place.store.path.exists()):
        return set()
    home, absorbed = place.recording.resolve(), set()
    if not is_kept_here:
        with suppress(FacesieveError), place.store.open() as connection:
            absorbed = set(map(plain, connection.about().absorbed))
    return {
        candidate
        for candidate in candidates
        if candidate.folder != place.folder
        and (is_kept_here or plain(candidate.folder.name) in absorbed)
        and _is_another_copy(home, candidate)
    }


def _was_labelled_apart(home: Path, candidate: StoreCandidate) -> bool:
    """Whether the candidate is of another copy, and this one's own store did not come from that."""
    own = place_beside(home).store.path
    if not (own.exists() and _is_another_copy(home, candidate)):
        return False
    theirs = [place_beside(other).store.path for other in candidate.present_homes]
    return not any(_last_write(own) == _last_write(file) for file in theirs)


def _last_write(store: Path) -> Revision | None:
    with suppress(FacesieveError), LabelStore(store).open() as connection:
        return connection.revision()
    return None
