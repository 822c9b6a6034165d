"""One recording's labels: its store, over whatever labels lay there before."""

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.edits import replay
from facesieve.core.labels.faces import FrameLabels, with_ids
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.labels.backups import list_backups
from facesieve.datasets.labels.formats.base import counted
from facesieve.datasets.labels.formats.columns import to_displayed, to_stored
from facesieve.datasets.labels.importing import NO_LABELS, stored_size
from facesieve.datasets.labels.pictures import is_same, picture_of
from facesieve.datasets.labels.places import Places, StorePlace
from facesieve.datasets.labels.problems import LabelProblems, listed
from facesieve.datasets.labels.sources import SourceLabels
from facesieve.datasets.labels.store import DamagedStore, LabelStore, Revision, StoredFrame
from facesieve.datasets.recordings.dataset import Dataset, Recording


class Change(NamedTuple):
    before: FrameLabels
    after: FrameLabels


class RecordingLabels:
    """`recordings` are those of one folder or file, which share a store. Frames go by their
    indices in the dataset, and labels are as displayed.

    What `get` or `all` has returned changes only by an edit of that frame or by `refresh`. So an
    edit is always compared with what its maker saw, and cannot drop what they have not seen.
    """

    def __init__(
        self,
        dataset: Dataset,
        recordings: Sequence[Recording],
        places: Places,
        sources: SourceLabels,
        problems: LabelProblems,
    ) -> None:
        self._dataset, self._recordings, self._places = dataset, recordings, places
        self._sources, self._problems = sources, problems
        self._lock = threading.RLock()
        self._shown: dict[int, FrameLabels] = {}
        self._is_complete = False  # every frame with labels is in `_shown`
        self.unsaved: dict[int, FrameLabels] = {}  # each frame as it was before its unsaved edits
        self._surprises: set[int] = set()  # edits that met another window's
        self._revision: Revision | None = None  # of the store, once there is one
        self.failure: FacesieveError | None = None  # why the store cannot be read
        beside = places.beside(recordings[0].path, self._fits)
        self.place: StorePlace = places.for_edits(beside, self._fits)
        is_under = self.place != beside and beside.store.path.exists()
        self._lower_store = beside.store if is_under else None
        try:
            self._open()
        except FacesieveError as error:
            self._set_failure(error)

    def get(self, index: int) -> FrameLabels:
        if index not in self._shown and not self._is_complete and not self.failure:
            try:
                row = self._store.get(self._key(index)) if self._revision else None
                self._shown.setdefault(index, self._labels(index, row))
            except FacesieveError as error:
                self._set_failure(error)
        return self._shown.get(index, NO_LABELS)

    def all(self) -> dict[int, FrameLabels]:
        """Slow the first time, and so made to run beside edits without holding them up."""
        if not self._is_complete and not self.failure:
            try:
                for index, labels in self._read_all().items():
                    self._shown.setdefault(index, labels)
                self._is_complete = True
            except FacesieveError as error:
                self._set_failure(error)
        shown = self._shown.copy()
        return {index: labels for index, labels in shown.items() if labels != NO_LABELS}

    def apply(
        self, changes: Mapping[int, Change], combine: Callable[..., FrameLabels]
    ) -> dict[int, Change]:
        """`combine` each change with the latest labels, in memory. Returns what really changed."""
        with self._lock:
            elsewhere: dict[int, FrameLabels] = {}
            if not self.failure:
                with suppress(FacesieveError):  # saving will meet it again
                    elsewhere = self._written_since()[1]
            applied = {}
            for index, (before, after) in changes.items():
                latest = shown = self.get(index)
                if index not in self.unsaved:
                    latest = elsewhere.get(index, shown)
                result = combine(before, self._settled(index, after), onto=latest)
                if latest != shown:
                    self._surprises.add(index)
                self._shown[index] = result
                if result != latest:
                    self.unsaved.setdefault(index, latest)
                    applied[index] = Change(latest, result)
            return applied

    def save(self) -> None:
        """Write the unsaved frames in one transaction, or raise and keep them."""
        with self._lock:
            if self.failure:
                self.reload()
            if self.failure:
                raise self.failure
            if self._can_replace_deleted_store():
                self._forget_store()
            indices = {self._key(index): index for index in self.unsaved}
            pictures = {index: picture_of(self._dataset, index) for index in self.unsaved}
            saved = {}

            def merged(key: str, row: StoredFrame | None) -> StoredFrame:
                index = indices[key]
                latest = self._displayed(index, row) if row else self._beneath(index)
                saved[index] = replay(self.unsaved[index], self._shown[index], onto=latest)
                orientation = self._dataset.recording_of(index).orientation
                picture = pictures[index]
                return StoredFrame(to_stored(saved[index], orientation, picture.size), picture)

            try:
                self._prepare()
                number = self._store.update(indices, merged)
            except DamagedStore as error:
                self._set_failure(error)
                raise
            assert self._revision
            if number == self._revision.number + 1:
                self._revision = self._revision._replace(number=number)
            self._surprises.update(i for i, labels in saved.items() if labels != self._shown[i])
            self._shown.update(saved)
            self.unsaved.clear()
            for index in saved:
                self._problems.set(index)

    def refresh(self) -> set[int]:
        """The frames that another window has changed."""
        with self._lock:
            try:
                if not self.failure:
                    revision, written = self._written_since()
                    if self._revision and revision and revision.identity != self._revision.identity:
                        self.reload()
                    else:
                        self._revision = revision
                        self._take(written)
                else:
                    self.reload()
            except DamagedStore as error:
                self._set_failure(error)
            except FacesieveError:
                pass  # busy or unplugged for now: what is shown stays, and an edit would say so
            changed, self._surprises = self._surprises, set()
            return changed

    def reload(self) -> None:
        """Read everything anew, from a store that was mended or replaced."""
        try:
            self._open()
            labels = self._read_all()
        except FacesieveError as error:
            self._set_failure(error)
            return
        self._set_failure(None)
        self._take(dict.fromkeys(self._shown.copy(), NO_LABELS) | labels)
        self._is_complete = True

    def as_in(self, store: LabelStore) -> dict[int, FrameLabels]:
        """Each frame that either store has, as it would be if `store` were the recording's."""
        rows = self._by_index(store.read())
        frames = {*rows, *self._by_index(self._store.read())}
        return {index: self._labels(index, rows.get(index)) for index in frames}

    @property
    def _store(self) -> LabelStore:
        return self.place.store

    def _open(self) -> None:
        if self._lower_store:
            self._lower_store.check()
        if self._revision or self._store.path.exists():
            self._store.check()
            self._revision = self._store.revision()
        elif list_backups(self._store):
            notice = f"The label store {self._store.path} is gone, but it has backups to restore."
            self._problems.set((self, "gone"), notices=[notice])

    def _can_replace_deleted_store(self) -> bool:
        """Only if every frame is in memory. With its pictures gone too, a drive is unplugged."""
        return (
            self._revision is not None
            and self.place.reason == "beside"
            and not os.path.exists(self.place.folder)  # noqa: PTH110 (it never raises)
            and self._is_complete
            and None not in self._indices.values()
            and all(picture_of(self._dataset, index).stamp for index in self.unsaved)
        )

    def _forget_store(self) -> None:
        """All that it held counts as unsaved again."""
        for index, labels in self._shown.copy().items():
            beneath = self._beneath(index)
            if labels != beneath or index in self.unsaved:
                self.unsaved[index] = beneath
        self._revision = None

    def _prepare(self) -> None:
        if self._revision is None or self.place.reason != "beside":
            self.place = self._places.prepared(self.place)
        if self._revision is None:
            if not self._store.path.exists():
                self._store.create()
            self._revision = self._store.revision()._replace(number=0)

    def _written_since(self) -> tuple[Revision | None, dict[int, FrameLabels]]:
        if self._revision is None and not self._store.path.exists():
            return None, {}
        if (revision := self._store.revision()) == self._revision:
            return revision, {}
        rows = self._store.read(since=self._revision.number if self._revision else 0)
        return revision, {i: self._displayed(i, row) for i, row in self._by_index(rows).items()}

    def _take(self, written: Mapping[int, FrameLabels]) -> None:
        for index, labels in written.items():
            if index in self.unsaved:
                saved, self.unsaved[index] = self.unsaved[index], labels
                labels = replay(saved, self._shown[index], onto=labels)
            if labels != self._shown.get(index):
                self._shown[index] = labels
                self._surprises.add(index)

    def _set_failure(self, error: FacesieveError | None) -> None:
        self.failure = error
        self._problems.set(self, errors=[str(error)] if error else [])
        self._problems.set((self, "gone"))

    def _read_all(self) -> dict[int, FrameLabels]:
        rows = self._lower_store.read() if self._lower_store else {}
        rows |= self._store.read() if self._revision else {}
        if vanished := [k for k in rows.keys() - self._indices if rows[k].labels != NO_LABELS]:
            notice = (
                f"{self._recordings[0].name} no longer has {counted(len(vanished), 'frame')} with "
                f"labels, which are kept: {listed(sorted(vanished))}."
            )
            self._problems.set((self, "vanished"), notices=[notice])
        labels = {index: self._labels(index, row) for index, row in self._by_index(rows).items()}
        for recording in self._recordings:
            lying = self._sources.labelled_in(recording) - labels.keys()
            labels.update((index, self._source(index)) for index in lying)
        return labels

    def _labels(self, index: int, row: StoredFrame | None) -> FrameLabels:
        if row is None:
            return self._beneath(index)
        if row.labels != NO_LABELS and is_same(self._dataset, index, row.picture) is False:
            size = stored_size(self._dataset, index) or row.picture.size
            sizes = ", from {}x{} to {}x{}".format(*row.picture.size, *size)
            notice = (
                f"{self._dataset.ids[index]} has changed since it was labelled"
                f"{sizes if size != row.picture.size else ''}. Check its labels."
            )
            self._problems.set(index, notices=[notice])
        return self._displayed(index, row)

    def _beneath(self, index: int) -> FrameLabels:
        row = self._lower_store.get(self._key(index)) if self._lower_store else None
        return self._labels(index, row) if row else self._source(index)

    def _source(self, index: int) -> FrameLabels:
        return with_ids(self._dataset.ids[index], self._sources.get(index))

    def _displayed(self, index: int, row: StoredFrame) -> FrameLabels:
        orientation = self._dataset.recording_of(index).orientation
        labels = with_ids(self._dataset.ids[index], row.labels)
        return to_displayed(labels, orientation, row.picture.size)

    def _settled(self, index: int, labels: FrameLabels) -> FrameLabels:
        """As they will come back from the store."""
        labels = with_ids(self._dataset.ids[index], labels)
        orientation = self._dataset.recording_of(index).orientation
        if orientation.is_identity:
            return labels
        size = stored_size(self._dataset, index) or (0, 0)
        return to_displayed(to_stored(labels, orientation, size), orientation, size)

    def _fits(self, store: LabelStore) -> bool:
        with suppress(FacesieveError):
            rows = self._by_index(store.read(limit=50))
            return any(is_same(self._dataset, index, row.picture) for index, row in rows.items())
        return False

    def _key(self, index: int) -> str:
        return plain(self._dataset.ids[index][len(self._recordings[0].prefix) :])

    def _by_index(self, rows: Mapping[str, StoredFrame]) -> dict[int, StoredFrame]:
        indices = ((self._indices.get(key), row) for key, row in rows.items())
        return {index: row for index, row in indices if index is not None}

    @cached_property
    def _indices(self) -> dict[str, int | None]:
        """None for a frame that the range or the stride leaves out."""
        return {
            plain(own): self._dataset.index_of(recording.prefix + own)
            for recording in self._recordings
            for own in recording.own_ids
        }
