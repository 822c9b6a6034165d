"""One recording's labels in memory, and how they keep in step with its stores.

Three tables say all there is to know about a frame:

    _shown     its labels as the caller last saw or set them
    unsaved    if it has edits that are not on disk: the labels that they started from
    _outdated  it is in here if the stores may hold something else than it started from

What is shown changes only by an edit of that frame or by `refresh`. So an edit is always compared
with what its maker saw, and cannot drop what they have not seen.

The stores are in one of three states:

    not loaded  single frames are peeked at, and are outdated until `_load` has read everything
    loaded      `poll` marks what others wrote as outdated, and `refresh` shows it
    failed      nothing is read or written, and each `save` or `refresh` tries to `reload`
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.attributes import Declaration
from facesieve.core.labels.edits import replay
from facesieve.core.labels.faces import Decision
from facesieve.core.labels.records import NO_RECORD, NO_STATE, FrameRecord, FrameState, revised
from facesieve.datasets.labels.frame_view import FrameView
from facesieve.datasets.labels.loading import LoadedStores, merged_rows
from facesieve.datasets.labels.matching import match
from facesieve.datasets.labels.places import StoreFinder
from facesieve.datasets.labels.recording_offers import RecordingOffers
from facesieve.datasets.labels.recording_stores import RecordingStores, Revisions
from facesieve.datasets.labels.rows import Row
from facesieve.datasets.labels.store import DamagedStore, LabelStore

FEW_FRAMES = 500  # up to here, asking for one frame's labels reads them all


class Change(NamedTuple):
    before: FrameState
    after: FrameState


class RecordingLabels:
    """Frames go by their indices in the dataset, and labels are as displayed.

    Reading never raises: `failure` says why the stores cannot be read. While one thread loads or
    saves, another can still read and edit.
    """

    def __init__(self, view: FrameView, finder: StoreFinder, *, is_alone: bool) -> None:
        """`is_alone` if the dataset has no other recording."""
        self.view = view
        self.stores = RecordingStores(view.pictures, finder)
        self.failure: FacesieveError | None = None
        self.unsaved: dict[int, FrameState] = {}
        self._shown: dict[int, FrameState] = {}
        # Not a method, as a cycle would keep a closed dataset until the next full collection.
        unsaved = partial(_unsaved_states, view, self.unsaved, self._shown)
        self.offers = RecordingOffers(view, self.stores, unsaved, is_alone=is_alone)
        self._outdated: set[int] = set()
        self._unreported: set[int] = set()  # changed by others, for `refresh` to return
        self._shows_all = False  # every frame with labels is in `_shown`
        self._memory = threading.RLock()  # guards the tables, and is held only briefly
        self._disk = threading.RLock()  # guards `stores`; taken first if both are

    # Reading

    def get(self, index: int, *, wait: bool = True) -> FrameState:
        """Without `wait`, a large recording gives what is quick to find, until `refresh`."""
        if index not in self._shown and not self._shows_all and not self.failure:
            with self._noting_failure():
                self._shown.setdefault(index, self._first_read(index, wait))
        return self._shown.get(index, NO_STATE)

    def all(self) -> dict[int, FrameState]:
        """Slow the first time."""
        if not self._shows_all and not self.failure:
            with self._noting_failure():
                self._show_all()
        return self._shown.copy()

    def decisions(self) -> dict[int, tuple[Decision, ...]]:
        """Of the frames that have been read."""
        return {i: state.decisions for i, state in self._shown.copy().items() if state.decisions}

    @property
    def errors(self) -> list[str]:
        own = [str(self.failure)] if self.failure else []
        return own + (self.stores.loaded.errors if self.stores.loaded else [])

    def as_in(self, store: LabelStore) -> dict[int, FrameState]:
        """Each frame that either store has, as it would be if `store` took the edits."""
        loaded, rows, states = self._load(), dict(match(store.read(), self.view.pictures).rows), {}
        for position in {*rows, *loaded.target}:
            if (index := self.view.index_of(position)) is not None:
                row = merged_rows((loaded.own.get(position), rows.get(position)))
                states[index] = self._state(index, row)
        return states

    def _first_read(self, index: int, wait: bool) -> FrameState:
        position = self.view.position_of(index)
        frames = len(self.view.pictures) if wait else self.view.frames_in_dataset
        if self.stores.loaded is None and frames > FEW_FRAMES:
            row, is_certain = self.stores.peek(position)
            if is_certain or not wait:
                self._outdated.add(index)
                return self.view.state(index, row)
        return self._state(index, self._load().row(position))

    def _show_all(self) -> None:
        loaded, in_files = self._load(), self.view.labelled_in_files()
        for position in loaded.positions():
            if (index := self.view.index_of(position)) is not None:
                self._shown.setdefault(index, self._state(index, loaded.row(position)))
        for index in in_files - self._shown.keys():
            self._shown.setdefault(index, self._state(index, None))
        self._shows_all = True

    def _load(self) -> LoadedStores:
        """Reads the stores the first time."""
        if (loaded := self.stores.loaded) is not None:
            return loaded
        with self._disk:
            loaded = self.stores.loaded or self.stores.load()
            self._outdated.update(self._shown.copy())
            return loaded

    def _state(self, index: int, row: Row | None) -> FrameState:
        former = None if row and row.record.owns_labels else self.offers.former_record(index)
        return self.view.state(index, row, former)

    # Editing and saving

    def apply(self, changes: Mapping[int, Change], *, is_undo: bool) -> dict[int, Change]:
        """Replay each change on the latest labels, in memory. Returns what really changed."""
        with self._disk_if_free() as is_free:
            if is_free and self.stores.loaded and not self.failure:
                with suppress(FacesieveError):  # saving will meet it again
                    self._catch_up()
                self._update(self._outdated & changes.keys())
        applied = {}
        with self._memory:
            for index, (before, after) in changes.items():
                latest = self._shown.get(index, NO_STATE)
                result = replay(before, after, onto=latest, is_undo=is_undo)
                if result != latest:
                    self.unsaved.setdefault(index, latest)
                    self._shown[index] = result
                    applied[index] = Change(latest, result)
                    if result.answered != latest.answered:
                        self.offers.forget()
        return applied

    def save(self, writer: str, declaration: Declaration, *, hash_later: bool, wait: bool) -> None:
        """Write the unsaved frames in one transaction, or raise and keep them.

        Without `wait`, a few frames are written ahead of the first reading, where that is safe.
        """
        if not (wait or hash_later or self.failure):
            edits, revisions = self._unsaved_edits(writer)
            if self.stores.write_before_loading(revisions, declaration):
                self._note_saved(edits)
                return
        with self._disk:
            if self.failure:
                self.reload()
            if self.failure:
                raise self.failure
            if self._shows_all and self.view.is_whole and self.stores.was_deleted:
                self.stores.recreate()
            edits, revisions = self._unsaved_edits(writer)
            try:
                self._load()
                self.stores.write(revisions, declaration, hash_later=hash_later)
            except DamagedStore as error:
                self.failure = error
                raise
            self._note_saved(edits)
            self._note_changes()
            self._update(self._outdated & edits.keys())

    def hash_pictures(self, most: int) -> bool:
        """As in `RecordingStores`. It can be left to another session, so it never raises."""
        with self._disk, suppress(FacesieveError):
            return not self.failure and self.stores.hash_pictures(most)
        return False

    @property
    def has_rescued(self) -> bool:
        """Whether labels of a swapped store are now only in memory."""
        return self.stores.loaded is not None and self.stores.loaded.has_rescued

    def _unsaved_edits(self, writer: str) -> tuple[dict[int, Change], Revisions]:
        with self._memory:
            edits = {i: Change(start, self._shown[i]) for i, start in self.unsaved.items()}
        return edits, {
            self.view.position_of(index): partial(self._revised, index, edit, writer)
            for index, edit in edits.items()
        }

    def _revised(self, index: int, edit: Change, writer: str, row: Row | None) -> FrameRecord:
        latest = self._state(index, row)
        result = replay(*edit, onto=latest)
        if result != edit.after:
            self._outdated.add(index)
        size = row.picture.size if row else (0, 0)
        before, after = (self.view.stored(index, state, size) for state in (latest, result))
        return revised(row.record if row else NO_RECORD, before, after, writer)

    def _note_saved(self, edits: Mapping[int, Change]) -> None:
        with self._memory:
            for index, (_, saved) in edits.items():
                if self._shown[index] is saved:
                    del self.unsaved[index]
                else:  # edited again meanwhile
                    self.unsaved[index] = saved

    # Following what others write

    def refresh(self, *, poll: bool) -> set[int]:
        """Show what others have written, and return the frames that changed."""
        with self._disk_if_free() as is_free:
            if is_free and self.failure:
                self.reload()
            elif is_free:
                if poll:
                    self.poll()
                self._update(self._outdated)
        with self._memory:
            changed, self._unreported = self._unreported, set()
        return changed

    def look_again(self) -> None:
        """Before the first edit: a `refresh` that does not wait for a large store to be read."""
        if self.stores.loaded is None and not self.failure:
            self._shown.clear()
        else:
            self.refresh(poll=True)

    def poll(self) -> None:
        """The slow half of `refresh`, which changes nothing that is shown."""
        with self._disk:
            try:
                if not self.failure and (self.stores.loaded or self._shown):
                    self._catch_up()
            except DamagedStore as error:
                self.failure = error
            except FacesieveError:
                pass  # busy or unplugged for now: what is shown stays, and an edit would say so

    def reload(self) -> None:
        """Read everything anew, from a store that was mended or replaced."""
        with self._disk, self._noting_failure():
            self.stores.forget()
            self._outdated |= self.view.indices_of(self._load().positions())
            self._update(self._outdated)
            self._show_all()
            self.failure = None

    def _catch_up(self) -> None:
        self._load()
        self.stores.catch_up()
        self._note_changes()

    def _note_changes(self) -> None:
        if changed := self.stores.changed:
            self._outdated |= self.view.indices_of(changed)
            self.offers.forget()
            changed.clear()

    def _update(self, indices: set[int]) -> None:
        """Show what the stores hold for these frames, with the unsaved edits on top."""
        if (loaded := self.stores.loaded) is None:
            return
        for index in list(indices):
            state = self._state(index, loaded.row(self.view.position_of(index)))
            with self._memory:
                shown = self._shown.get(index, NO_STATE)
                if index in self.unsaved:
                    start, self.unsaved[index] = self.unsaved[index], state
                    state = replay(start, shown, onto=state)
                if state != shown:
                    self._unreported.add(index)
                self._shown[index] = state
                self._outdated.discard(index)

    @contextmanager
    def _disk_if_free(self) -> Iterator[bool]:
        is_free = self._disk.acquire(blocking=False)
        try:
            yield is_free
        finally:
            if is_free:
                self._disk.release()

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except FacesieveError as error:
            self.failure = error


def _unsaved_states(
    view: FrameView, unsaved: dict[int, FrameState], shown: dict[int, FrameState]
) -> dict[int, FrameState]:
    return {view.position_of(index): shown[index] for index in unsaved.copy()}
