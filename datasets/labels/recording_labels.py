"""One recording's labels in memory, and how they keep in step with its stores.

Three tables say all there is to know about a frame:

    _shown     its labels as the caller last saw or set them
    unsaved    if it has edits that are not on disk: the labels that they started from
    _outdated  it is in here if the stores may hold something else than it started from

What is shown changes only by an edit of that frame or by `refresh`. So an edit is always compared
with what its maker saw, and cannot drop what they have not seen.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.attributes import Declaration
from facesieve.core.labels.edits import replay
from facesieve.core.labels.faces import Decision
from facesieve.core.labels.records import NO_RECORD, NO_STATE, FrameRecord, FrameState, revised
from facesieve.datasets.labels.frame_view import FrameView
from facesieve.datasets.labels.gathering import Gathering, merged_rows
from facesieve.datasets.labels.matching import match
from facesieve.datasets.labels.offers import Offer, Unplaced, notices
from facesieve.datasets.labels.places import Places
from facesieve.datasets.labels.recording_stores import RecordingStores
from facesieve.datasets.labels.rows import Row
from facesieve.datasets.labels.store import DamagedStore, LabelStore

FEW_FRAMES = 500  # the labels of no more are read whole, even where one frame is asked for


class Change(NamedTuple):
    before: FrameState
    after: FrameState


class RecordingLabels:
    """Frames go by their indices in the dataset, and labels are as displayed.

    Reading never raises: `failure` says why the stores cannot be read. While one thread loads or
    saves, another can still read and edit.
    """

    def __init__(self, view: FrameView, places: Places, *, is_alone: bool) -> None:
        self.view, self._is_alone = view, is_alone
        self.stores = RecordingStores(view.pictures, places)
        self.failure: FacesieveError | None = None
        self.unsaved: dict[int, FrameState] = {}
        self._shown: dict[int, FrameState] = {}
        self._outdated: set[int] = set()
        self._news: set[int] = set()  # what `refresh` has yet to report
        self._shows_all = False  # every frame with labels is in `_shown`
        self._unplaced: tuple[Gathering, Unplaced] | None = None
        self._offers: list[Offer] | None = None
        self._noticed: tuple[list[Offer], list[str]] = [], []
        self._memory = threading.RLock()  # guards the tables, and is held only briefly
        self._disk = threading.RLock()  # guards `stores`; taken first if both are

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

    def apply(self, changes: Mapping[int, Change], *, is_undo: bool) -> dict[int, Change]:
        """Replay each change on the latest labels, in memory. Returns what really changed."""
        with self._disk_if_free() as is_free:
            if is_free and self.stores.gathering and not self.failure:
                with suppress(FacesieveError):  # saving will meet it again
                    self._look()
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
                        self._offers = None
        return applied

    def save(self, writer: str, declaration: Declaration, *, hurry: bool) -> None:
        """Write the unsaved frames in one transaction, or raise and keep them."""
        with self._disk:
            if self.failure:
                self.reload()
            if self.failure:
                raise self.failure
            if self._can_replace_deleted_store():
                self.stores.start_again()
            with self._memory:
                edits = {i: Change(start, self._shown[i]) for i, start in self.unsaved.items()}
            indices = {self.view.position_of(index): index for index in edits}

            def revise(position: int, row: Row | None) -> FrameRecord:
                return self._revised(indices[position], row, edits[indices[position]], writer)

            try:
                self._loaded()
                self.stores.write(list(indices), revise, declaration, hurry=hurry)
            except DamagedStore as error:
                self.failure = error
                raise
            with self._memory:
                for index, (_, saved) in edits.items():
                    if self._shown[index] is saved:
                        del self.unsaved[index]
                    else:  # edited again meanwhile
                        self.unsaved[index] = saved
            self._note_changes()
            self._update(self._outdated & edits.keys())

    def describe(self, most: int) -> bool:
        """See `RecordingStores.describe`. It can wait for another session, so it never raises."""
        with self._disk, suppress(FacesieveError):
            return not self.failure and self.stores.describe(most)
        return False

    @property
    def has_rescued(self) -> bool:
        """Whether labels of a swapped store are now only in memory."""
        return self.stores.gathering is not None and self.stores.gathering.has_rescued

    def refresh(self, *, look: bool) -> set[int]:
        """Show what others have written, and return the frames that changed."""
        with self._disk_if_free() as is_free:
            if is_free and self.failure:
                self.reload()
            elif is_free:
                if look:
                    self.look()
                self._update(self._outdated)
        with self._memory:
            news, self._news = self._news, set()
        return news

    def look(self) -> None:
        """The slow half of `refresh`, which changes nothing that is shown."""
        with self._disk:
            try:
                if not self.failure and (self.stores.gathering or self._shown):
                    self._look()
            except DamagedStore as error:
                self.failure = error
            except FacesieveError:
                pass  # busy or unplugged for now: what is shown stays, and an edit would say so

    def reload(self) -> None:
        """Read everything anew, from a store that was mended or replaced."""
        with self._disk, self._noting_failure():
            self.stores.forget()
            indices = map(self.view.index_of, self._loaded().positions())
            self._outdated.update(index for index in indices if index is not None)
            self._update(self._outdated)
            self._show_all()
            self.failure = None

    def as_in(self, store: LabelStore) -> dict[int, FrameState]:
        """Each frame that either store has, as it would be if `store` took the edits."""
        gathering, matches = self._loaded(), match(store.read(), self.view.pictures)
        rows, states = dict((*matches.unchanged, *matches.found)), {}
        for position in {*rows, *gathering.target}:
            if (index := self.view.index_of(position)) is not None:
                row = merged_rows((gathering.own.get(position), rows.get(position)))
                states[index] = self._state(index, row)
        return states

    def offers(self) -> list[Offer]:
        """Those that have not been answered, once the stores have been read."""
        if (gathering := self.stores.gathering) is None:
            return []
        unplaced = self._unplaced_in(gathering)
        if (offers := self._offers) is None:
            offers = list(unplaced.offers(self.stores.place.store.path))
            answered = self._answered(gathering, unplaced) if offers else set()
            offers = [offer for offer in offers if offer.key not in answered]
            self._offers = offers = list(self._in_view(offers))
        return offers

    def offer_notices(self) -> list[str]:
        if (offers := self.offers()) is not self._noticed[0]:
            self._noticed = offers, notices(self.view.pictures.title, offers)
        return self._noticed[1]

    def _first_read(self, index: int, wait: bool) -> FrameState:
        position = self.view.position_of(index)
        frames = len(self.view.pictures) if wait else self.view.frames_in_dataset
        if self.stores.gathering is None and frames > FEW_FRAMES:
            row, is_certain = self.stores.peek(position)
            if is_certain or not wait:
                self._outdated.add(index)
                return self.view.state(index, row)
        return self._state(index, self._loaded().row(position))

    def _show_all(self) -> None:
        gathering, unseen = self._loaded(), self.view.labelled_in_files()
        for position in gathering.positions():
            if (index := self.view.index_of(position)) is not None:
                self._shown.setdefault(index, self._state(index, gathering.row(position)))
        for index in unseen - self._shown.keys():
            self._shown.setdefault(index, self._state(index, None))
        self._shows_all = True

    def _loaded(self) -> Gathering:
        if (gathering := self.stores.gathering) is not None:
            return gathering
        with self._disk:
            gathering = self.stores.gathering or self.stores.load()
            self._outdated.update(self._shown.copy())
            return gathering

    def _look(self) -> None:
        self._loaded()
        self.stores.catch_up()
        self._note_changes()

    def _note_changes(self) -> None:
        if changed := self.stores.changed:
            self._outdated.update(i for i in map(self.view.index_of, changed) if i is not None)
            self._offers = None
            changed.clear()

    def _update(self, indices: set[int]) -> None:
        """Show what the stores hold for these frames, with the unsaved edits on top."""
        if (gathering := self.stores.gathering) is None:
            return
        for index in list(indices):
            state = self._state(index, gathering.row(self.view.position_of(index)))
            with self._memory:
                shown = self._shown.get(index, NO_STATE)
                if index in self.unsaved:
                    start, self.unsaved[index] = self.unsaved[index], state
                    state = replay(start, shown, onto=state)
                if state != shown:
                    self._news.add(index)
                self._shown[index] = state
                self._outdated.discard(index)

    def _state(self, index: int, row: Row | None) -> FrameState:
        if (row and row.record.owns_labels) or (gathering := self.stores.gathering) is None:
            return self.view.state(index, row)
        former = self._unplaced_in(gathering).vacated.get(self.view.position_of(index))
        return self.view.state(index, row, former)

    def _revised(self, index: int, row: Row | None, edit: Change, writer: str) -> FrameRecord:
        latest = self._state(index, row)
        result = replay(*edit, onto=latest)
        if result != edit.after:
            self._outdated.add(index)
        size = row.picture.size if row else (0, 0)
        before, after = (self.view.stored(index, state, size) for state in (latest, result))
        return revised(row.record if row else NO_RECORD, before, after, writer)

    def _unplaced_in(self, gathering: Gathering) -> Unplaced:
        if self._unplaced is None or self._unplaced[0] is not gathering:
            unplaced = Unplaced(gathering, self.view.pictures, is_alone=self._is_alone)
            self._unplaced, self._offers = (gathering, unplaced), None
        return self._unplaced[1]

    def _answered(self, gathering: Gathering, unplaced: Unplaced) -> set[str]:
        states = {p: row.record.state for p in gathering.positions() if (row := gathering.row(p))}
        states |= {self.view.position_of(i): self._shown[i] for i in self.unsaved.copy()}
        return unplaced.answered_on_lost_frames.union(*(own.answered for own in states.values()))

    def _in_view(self, offers: list[Offer]) -> Iterator[Offer]:
        for offer in offers:
            if offer.frame is None:
                yield offer
            elif (index := self.view.index_of(offer.frame)) is not None:
                yield offer._replace(frame=index)

    def _can_replace_deleted_store(self) -> bool:
        """With its pictures gone too, a drive is unplugged."""
        gathering, place = self.stores.gathering, self.stores.place
        return (
            gathering is not None
            and gathering.revision is not None
            and place.reason == "beside"
            and not os.path.exists(place.folder)  # noqa: PTH110 (it never raises)
            and self._shows_all
            and self.view.is_whole
            and bool(self.view.pictures.stamp(0))
        )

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
