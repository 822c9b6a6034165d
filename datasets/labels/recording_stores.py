"""All the stores of one recording, read and written as if they were one."""

import heapq
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.labels.attributes import Declaration
from facesieve.core.labels.records import NO_RECORD, FrameRecord, Rival, digest, merged
from facesieve.datasets.labels.backups import back_up, list_backups
from facesieve.datasets.labels.gathering import Gathering, Rows, gather, merged_rows
from facesieve.datasets.labels.pictures import RecordingPictures
from facesieve.datasets.labels.places import FoundStore, Places
from facesieve.datasets.labels.rows import About, PictureRecord, Row
from facesieve.datasets.labels.store import NEW_STORE, LabelStore

_ATTEMPTS = 50  # to write, while other windows get in first

Revise = Callable[[int, Row | None], FrameRecord]  # a frame's new record, from its present row


class RecordingStores:
    """Frames go by their positions in `pictures`. Only `write` and `describe` touch the disk.

    `gathering` is None until `load`; before that, `peek` answers for single frames.
    """

    def __init__(self, pictures: RecordingPictures, places: Places) -> None:
        self.pictures, self._places = pictures, places
        self.place, self.found = places.find(pictures, thorough=False)
        self.gathering: Gathering | None = None
        self.changed: set[int] = set()  # by others, for the caller to take and clear
        self._exists = self.place.store.path.exists()  # then a missing store is not "no labels"
        self.has_only_backups = False
        self._others_seen: object = None
        self._is_sampled = False

    def peek(self, position: int) -> tuple[Row | None, bool]:
        """The frame's row by its name alone, and whether `load` could find no more than that."""
        name, rows = self.pictures.names[position], []
        for found in self.found:
            if found.role in ("own", "distant"):
                with LabelStore(found.path).open() as connection:
                    rows += connection.rows_named(name)
        row = merged_rows(row for row in rows if self.pictures.shows(position, row.picture))
        is_alone = [found.role for found in self.found] == ["own"]
        return row, row is not None and is_alone and not self._places.has_distant_stores()

    def load(self) -> Gathering:
        """Read everything anew."""
        earlier = self.gathering
        place, self.found = self._places.find(self.pictures, thorough=True)
        self.place = self.place if earlier or self._exists else place
        path = self.place.store.path
        self._exists = self._exists or path.exists()
        target = FoundStore(path, "own" if self.place.reason == "beside" else "distant")
        self.found = [found for found in self.found if found.path != path]
        seen = self._look_at_others()
        gathering = gather(
            self.pictures, self._places, target if self._exists else None, self.found
        )
        if earlier:
            if earlier.revision and earlier.revision.format_version > 1:
                _rescue(earlier, gathering)
            positions = earlier.positions() | gathering.positions()
            self.changed.update(p for p in positions if earlier.record(p) != gathering.record(p))
        self.has_only_backups = not self._exists and bool(list_backups(self.place.store))
        self.gathering, self._others_seen = gathering, seen
        return gathering

    def catch_up(self) -> Gathering:
        """Take in what other windows and sync tools have done."""
        gathering, store = self.gathering, self.place.store
        if gathering is None or self._look_at_others() != self._others_seen:
            return self.load()
        if gathering.revision is None:
            return self.load() if store.path.exists() else gathering
        with store.open() as connection:
            if (revision := connection.revision()) == gathering.revision:
                return gathering
            is_same_file = connection.continues(gathering.revision)
            rows = connection.rows_since(gathering.revision) if is_same_file else []
            about = connection.about()
        placed = {self._position_of(row): row for row in rows}
        if not is_same_file or None in placed:
            return self.load()
        gathering.target.update(placed)  # type: ignore[arg-type]
        gathering.revision, gathering.about = revision, about
        gathering.declaration = gathering.declaration.merged(about.declaration)
        self.changed.update(placed)  # type: ignore[arg-type]
        return gathering

    def write(
        self, positions: list[int], revise: Revise, declaration: Declaration, *, hurry: bool
    ) -> None:
        """Revise these frames in one transaction, which also takes in the other stores' labels.

        In a `hurry` new pictures are only stamped, and left to `describe`.
        """
        for _ in range(_ATTEMPTS):
            gathering = self._ready_to_write()
            rows = {p: gathering.row(p) for p in {*positions, *gathering.unwritten}}
            new = {p: self._row(p, rows[p], hurry=True) for p in gathering.unwritten}
            for position in positions:
                row = self._row(position, rows[position], hurry=hurry)
                new[position] = replace(row, record=revise(position, rows[position]))
            if self._commit(gathering, new, self._about(gathering, declaration)):
                gathering.unwritten, gathering.has_rescued = set(), False
                return
        raise FacesieveError(f"Other windows keep writing to {self.place.store.path}. Try again.")

    def describe(self, most: int) -> bool:
        """Record the hashes and stamps of some pictures that lack them. False when none do."""
        gathering = self.catch_up()
        if gathering.revision is None or gathering.revision.format_version == 1:
            return False
        positions = heapq.nsmallest(most, gathering.undescribed)  # a video is quickest in order
        written = [position for position in positions if position in gathering.target]
        new = {p: self._row(p, gathering.target[p], hurry=False) for p in written}
        if not new or self._commit(gathering, new, gathering.about):
            gathering.undescribed.difference_update(positions)
        return bool(positions)

    def start_again(self) -> None:
        """The store's folder was deleted: make a new store of all that had been read from it."""
        assert self.gathering
        path, gathering = self.place.store.path, self.gathering
        self.place = self._places.prepared(self.place, self.pictures)
        self.place.store.create()
        with self.place.store.update() as connection:
            connection.begin_revision()
            connection.set_about(gathering.about)
            for row in (*gathering.target.values(), *(r for r, at in gathering.lost if at == path)):
                connection.put(row)

    def forget(self) -> None:
        """The store has been put back from a backup, so what was read before does not count."""
        self.gathering = None

    def _ready_to_write(self) -> Gathering:
        gathering = self.catch_up()
        if gathering.revision is None or not self._is_sampled:
            place, self.place = self.place, self._places.prepared(self.place, self.pictures)
            if self.place != place:
                gathering = self.load()
        if gathering.revision is None:
            if not self.place.store.path.exists():
                self.place.store.create()
            gathering.revision, self._exists, self.has_only_backups = NEW_STORE, True, False
        elif gathering.revision.format_version == 1:
            back_up(self.place.store, for_good=True)
        return gathering

    def _commit(self, gathering: Gathering, rows: Mapping[int, Row], about: About) -> bool:
        """False if someone else has written since `gathering` caught up."""
        with self.place.store.update() as connection:
            if connection.revision() != gathering.revision:
                return False
            connection.begin_revision()
            for position, row in rows.items():
                if (old := gathering.target.get(position)) and old.key != row.key:
                    connection.delete(old)
            for row in rows.values():
                connection.put(row)
            if about != gathering.about:
                connection.set_about(about)
            revision = connection.revision()
        gathering.target.update(rows)
        gathering.revision, gathering.about, self._is_sampled = revision, about, True
        return True

    def _row(self, position: int, row: Row | None, *, hurry: bool) -> Row:
        """With the frame's present name and picture."""
        assert self.gathering
        name = self.pictures.names[position]
        if row and not self.pictures.shows(position, row.picture):
            return row  # the file was replaced while open: the labels stay with the old picture
        picture = self._picture(position, row.picture if row else None, hurry=hurry)
        if picture.position < 0 or not self.pictures.is_unchanged(position, picture):
            self.gathering.undescribed.add(position)
        if row is None:
            return Row(name, picture, NO_RECORD)
        return Row(name, picture, row.record, row.first_name or row.name * (row.name != name))

    def _picture(self, position: int, known: PictureRecord | None, *, hurry: bool) -> PictureRecord:
        if hurry:
            return known or self.pictures.stamped(position)
        if known and known.position == position and self.pictures.is_unchanged(position, known):
            return known
        picture = self.pictures.described(position)
        return picture if picture.content_hash else known or picture

    def _about(self, gathering: Gathering, declaration: Declaration) -> About:
        about = gathering.about
        samples = about.samples if self._is_sampled else self.pictures.samples() or about.samples
        distant = {found.path.parent.name for found in self.found if found.role == "distant"}
        absorbed = tuple(sorted(distant.union(about.absorbed)))
        return About(samples, declaration.merged(gathering.declaration), absorbed)

    def _position_of(self, row: Row) -> int | None:
        position = self.pictures.positions.get(row.name)
        is_there = position is not None and self.pictures.shows(position, row.picture)
        return position if is_there else None

    def _look_at_others(self) -> dict[Path, object]:
        paths = {*self._places.own_files(self.pictures.path), *(f.path for f in self.found)}
        return {path: file_stamp(path) for path in paths - {self.place.store.path}}


def _rescue(earlier: Gathering, now: Gathering) -> None:
    """Keep what a store has lost because another file was put in its place.

    If that file has work of its own, a sync tool put it there, and the two are merged. If it is
    only older, someone may have meant to go back, so what it lacks is offered.
    """
    missing: Rows = {}
    has_own_work = bool(now.target.keys() - earlier.positions())
    where = {row.picture.content_hash for row, _ in now.lost}
    for position in earlier.target.keys() | earlier.unwritten:
        old, new = earlier.row(position), now.row(position)
        if old is None or old == new or (new is None and old.picture.content_hash in where):
            continue
        if new and new.picture.content_hash != old.picture.content_hash and not _is_hurried(old):
            continue  # the pictures have changed, and not the store
        record = now.record(position)
        has_own_work |= merged(old.record, record) != old.record
        if merged(record, old.record) != record:
            missing[position] = old
    for position, old in missing.items():
        if not has_own_work:
            record = now.record(position)
            ours, theirs = record.state.labels, old.record.state.labels
            rivals = (Rival(digest(theirs, old.record.versions), ours, theirs),) * (ours != theirs)
            old = replace(old, record=replace(record, rivals=(*old.record.rivals, *rivals)))
        now.add_other(position, old)
        now.has_rescued = True


def _is_hurried(row: Row) -> bool:
    return row.picture.position < 0
