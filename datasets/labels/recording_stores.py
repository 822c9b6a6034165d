"""All the stores of one recording, read and written as if they were one."""

import heapq
import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.labels.attributes import Declaration
from facesieve.core.labels.records import NO_RECORD, FrameRecord
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.labels.backups import back_up, list_backups
from facesieve.datasets.labels.loading import LoadedStores, load_stores, merged_rows, rescue
from facesieve.datasets.labels.pictures import RecordingPictures
from facesieve.datasets.labels.places import FoundStore, StoreFinder
from facesieve.datasets.labels.rows import About, PictureRecord, Row
from facesieve.datasets.labels.store import NEW_STORE, Connection, LabelStore

_ATTEMPTS = 50  # to write, while other windows get in first

# By position: what makes a frame's new record from its present row.
Revisions = Mapping[int, Callable[[Row | None], FrameRecord]]


class RecordingStores:
    """Frames go by their positions in `pictures`. Only the store at `place` is ever written.

    `loaded` is None until `load`. Before that, `peek` and `write_before_loading` serve single
    frames. Only those two may be called while another thread is at work here.
    """

    def __init__(self, pictures: RecordingPictures, finder: StoreFinder) -> None:
        self.pictures, self._finder = pictures, finder
        self.place, self.found = finder.find(pictures, thorough=False)
        self.loaded: LoadedStores | None = None
        self.changed: set[int] = set()  # by others, for the caller to take and clear
        self.has_only_backups = False
        self._exists = self.place.store.path.exists()  # then a missing store is not "no labels"
        self._is_only_store = [found.path for found in self.found] == [self.place.store.path]
        self._known_stamps: dict[Path, object] = {}  # of the other stores, when they were read
        self._has_written = False
        self._wrote_before_loading = False
        self._first_load = threading.Lock()  # its end waits for a `write_before_loading`

    def peek(self, position: int) -> tuple[Row | None, bool]:
        """The frame's row by its name alone, and whether `load` could find no more than that."""
        rows = []
        for found in self.found:
            if found.role in ("own", "distant"):
                with LabelStore(found.path).open() as connection:
                    rows.append(self._row_by_name(connection, position))
        row, is_alone = merged_rows(rows), [found.role for found in self.found] == ["own"]
        return row, row is not None and is_alone and not self._finder.has_distant_stores()

    def load(self) -> LoadedStores:
        """Read everything anew."""
        earlier = self.loaded
        place, found = self._finder.find(self.pictures, thorough=True)
        self.place = self.place if earlier or self._exists else place
        path = self.place.store.path
        self._exists = self._exists or path.exists()
        target = FoundStore(path, "own" if self.place.reason == "beside" else "distant")
        others = [other for other in found if other.path != path]
        self.found = [target, *others] if self._exists else others
        stamps = self._stamps_of_others()
        loaded = load_stores(self.pictures, self._finder, target if self._exists else None, others)
        if earlier:
            rescue(earlier, loaded, self.pictures)
            positions = earlier.positions() | loaded.positions()
            self.changed.update(p for p in positions if earlier.record(p) != loaded.record(p))
        self.has_only_backups = not self._exists and bool(list_backups(self.place.store))
        with self._first_load:
            self.loaded, self._known_stamps = loaded, stamps
            is_behind, self._wrote_before_loading = self._wrote_before_loading, False
        return self.catch_up() if is_behind else loaded

    def catch_up(self) -> LoadedStores:
        """Take in what other windows and sync tools have done."""
        loaded, store = self.loaded, self.place.store
        if loaded is None or self._stamps_of_others() != self._known_stamps:
            return self.load()
        if loaded.revision is None:
            return self.load() if store.path.exists() else loaded
        with store.open() as connection:
            if (revision := connection.revision()) == loaded.revision:
                return loaded
            is_same_file = connection.continues(loaded.revision)
            rows = connection.rows_since(loaded.revision) if is_same_file else []
            about = connection.about()
        placed = {p: row for row in rows if (p := self._position_of(row)) is not None}
        if not is_same_file or len(placed) < len(rows):
            return self.load()
        loaded.target.update(placed)
        loaded.revision, loaded.about = revision, about
        loaded.declaration = loaded.declaration.merged(about.declaration)
        self.changed.update(placed)
        return loaded

    def write(self, revisions: Revisions, declaration: Declaration, *, hash_later: bool) -> None:
        """Revise these frames in one transaction, which also takes in the other stores' labels.

        With `hash_later`, new pictures are only stamped, and left to `hash_pictures`.
        """
        for _ in range(_ATTEMPTS):
            loaded = self._ready_to_write()
            new = {p: self._row(p, loaded.row(p), hash_later=True) for p in loaded.unwritten}
            for position, revise in revisions.items():
                old = loaded.row(position)
                row = self._row(position, old, hash_later=hash_later)
                new[position] = replace(row, record=revise(old))
            if self._commit(loaded, new, self._about(loaded, declaration)):
                loaded.unwritten, loaded.has_rescued = set(), False
                return
        raise FacesieveError(f"Other windows keep writing to {self.place.store.path}. Try again.")

    def write_before_loading(self, revisions: Revisions, declaration: Declaration) -> bool:
        """Write a few frames as another window would, as `load` may take a minute.

        Writes nothing and returns False where only `load` can tell which rows are theirs.
        """
        with self._first_load:
            if self.loaded or not self._is_only_store:
                return False
            with self.place.store.update() as connection:
                if connection.format_version == 1:
                    return False
                rows = []
                for position, revise in revisions.items():
                    old = self._row_by_name(connection, position)
                    name = self.pictures.names[position]
                    row = old or Row(name, self.pictures.hashed(position), NO_RECORD)
                    if old is None and connection.has_picture(row.picture):
                        return False  # under another name
                    rows.append(replace(row, record=revise(old)))
                connection.begin_revision()
                for row in rows:
                    connection.put(row)
                about = connection.about()
                connection.set_about(
                    replace(about, declaration=declaration.merged(about.declaration))
                )
            self._wrote_before_loading = True
            return True

    def hash_pictures(self, most: int) -> bool:
        """Record the hashes and stamps of some pictures that lack them. False when none do."""
        loaded = self.catch_up()
        if loaded.revision is None or loaded.revision.format_version == 1:
            return False
        positions = heapq.nsmallest(most, loaded.unhashed)  # a video is quickest in order
        written = [position for position in positions if position in loaded.target]
        new = {p: self._row(p, loaded.target[p], hash_later=False) for p in written}
        if not new or self._commit(loaded, new, loaded.about):
            loaded.unhashed.difference_update(positions)
        return bool(positions)

    @property
    def was_deleted(self) -> bool:
        """Whether the store's folder is gone. If the pictures are too, a drive is unplugged."""
        return (
            self.loaded is not None
            and self.loaded.revision is not None
            and self.place.reason == "beside"
            and not os.path.exists(self.place.folder)  # noqa: PTH110 (it never raises)
            and bool(self.pictures.stamp(0))
        )

    def recreate(self) -> None:
        """Make a new store of all that had been read from one that `was_deleted`."""
        assert self.loaded
        path, loaded = self.place.store.path, self.loaded
        self.place = self._finder.prepared(self.place, self.pictures)
        self.place.store.create()
        with self.place.store.update() as connection:
            connection.begin_revision()
            connection.set_about(loaded.about)
            for row in (*loaded.target.values(), *(row for row, at in loaded.lost if at == path)):
                connection.put(row)

    def forget(self) -> None:
        """The store has been put back from a backup, so what was read before does not count."""
        self.loaded = None

    def _ready_to_write(self) -> LoadedStores:
        """Makes the store if there is none, and backs up one that is about to be migrated."""
        loaded = self.catch_up()
        if loaded.revision is None or not self._has_written:
            place, self.place = self.place, self._finder.prepared(self.place, self.pictures)
            if self.place != place:  # the recording turned out to be read-only
                loaded = self.load()
        if loaded.revision is None:
            if not self.place.store.path.exists():
                self.place.store.create()
            loaded.revision, self._exists, self.has_only_backups = NEW_STORE, True, False
        elif loaded.revision.format_version == 1:
            back_up(self.place.store, for_good=True)
        return loaded

    def _commit(self, loaded: LoadedStores, rows: Mapping[int, Row], about: About) -> bool:
        """False if someone else has written since `loaded` caught up."""
        with self.place.store.update() as connection:
            if connection.revision() != loaded.revision:
                return False
            connection.begin_revision()
            for position, row in rows.items():
                if (old := loaded.target.get(position)) and old.key != row.key:
                    connection.delete(old)
            for row in rows.values():
                connection.put(row)
            if about != loaded.about:
                connection.set_about(about)
            revision = connection.revision()
        loaded.target.update(rows)
        loaded.revision, loaded.about, self._has_written = revision, about, True
        return True

    def _row(self, position: int, row: Row | None, *, hash_later: bool) -> Row:
        """The row, or an empty one, with the frame's present name and picture."""
        assert self.loaded
        name = self.pictures.names[position]
        if row and not self.pictures.shows(position, row.picture):
            return row  # the file was replaced while open: the labels stay with the old picture
        picture = self._picture(position, row.picture if row else None, hash_later=hash_later)
        if not picture.is_hashed or not self.pictures.is_unchanged(position, picture):
            self.loaded.unhashed.add(position)
        if row is None:
            return Row(name, picture, NO_RECORD)
        first_name = row.first_name or (row.name if row.name != name else "")
        return Row(name, picture, row.record, first_name)

    def _picture(
        self, position: int, known: PictureRecord | None, *, hash_later: bool
    ) -> PictureRecord:
        if hash_later:
            return known or self.pictures.stamped(position)
        if known and known.position == position and self.pictures.is_unchanged(position, known):
            return known
        picture = self.pictures.hashed(position)
        return picture if picture.content_hash else known or picture

    def _about(self, loaded: LoadedStores, declaration: Declaration) -> About:
        """A session's first write samples the pictures anew."""
        about, target = loaded.about, self.place.store.path
        samples = about.samples if self._has_written else self.pictures.samples() or about.samples
        distant = (own.path for own in self.found if own.role == "distant" and own.path != target)
        absorbed = tuple(sorted({*about.absorbed, *(plain(path.parent.name) for path in distant)}))
        return About(samples, declaration.merged(loaded.declaration), absorbed)

    def _row_by_name(self, connection: Connection, position: int) -> Row | None:
        rows = connection.rows_named(self.pictures.names[position])
        return next((row for row in rows if self.pictures.shows(position, row.picture)), None)

    def _position_of(self, row: Row) -> int | None:
        position = self.pictures.positions.get(row.name)
        is_there = position is not None and self.pictures.shows(position, row.picture)
        return position if is_there else None

    def _stamps_of_others(self) -> dict[Path, object]:
        paths = {*self._finder.own_files(self.pictures.path), *(f.path for f in self.found)}
        return {path: file_stamp(path) for path in paths - {self.place.store.path}}
