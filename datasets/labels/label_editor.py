"""Changing a dataset's labels in memory, and saving the changes."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.attributes import Attribute
from facesieve.core.labels.checking import as_stored, checked_labels, is_typed
from facesieve.core.labels.edits import replay, with_ids_of
from facesieve.core.labels.faces import NO_LABELS, Decision, FrameLabels, with_ids
from facesieve.core.labels.records import FrameState
from facesieve.core.text import shortened
from facesieve.datasets.labels.backups import BackupKeeper
from facesieve.datasets.labels.label_set import LabelSet
from facesieve.datasets.labels.offers import Offer, OfferKind, added_to, resized
from facesieve.datasets.labels.recording_labels import Change, RecordingLabels
from facesieve.datasets.recordings.dataset import Dataset

HASHED_AT_ONCE = 20  # pictures, which a window can read in a screen refresh or two


class AppliedEdit(NamedTuple):
    """A change in memory. Each call of `reverse` undoes or redoes it, and returns the frames."""

    frames: Collection[int]
    reverse: Callable[[], Collection[int]]


class LabelEditor(LabelSet):
    """`change`, `redeclare` and `answer` work in memory, one thread at a time, and `retry` saves.

    The steps of undo are left to `DatasetLabels` and to the window.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        replacement: Path | Literal["none"] | None = None,
        store_folder: str | Path | None = None,
    ) -> None:
        super().__init__(dataset, replacement=replacement, store_folder=store_folder)
        self._writer = secrets.token_hex(4)  # stands for this session in the versions of labels
        self._backups = BackupKeeper(self._problems)
        self._due: set[RecordingLabels] = set()  # to be written even if no frame is unsaved
        self._written: set[RecordingLabels] = set()  # their stores may lack some hashes

    def change(
        self,
        labels: Mapping[int, FrameLabels],
        decisions: Mapping[int, Sequence[Decision]] | None = None,
        *,
        seen: Mapping[int, FrameLabels] | None = None,
    ) -> AppliedEdit:
        """Give these frames these labels and decisions. A bad value raises, and changes nothing.

        `seen` has the labels that a frame's new ones were made from, if not its present ones.
        """
        attributes = {own.name: own for own in self._latest_declaration().attributes}
        decisions, wanted = decisions or {}, {}
        for given in {**labels, **decisions}:
            index = self._checked_index(given)
            state = self._state(index)
            new, decided = state.labels, state.decisions
            try:
                if index in labels:
                    new = checked_labels(labels[index], new, attributes)
                if index in decisions:
                    decided = tuple(dict.fromkeys(as_stored(decisions[index], list[Decision])))
            except ValueError as error:
                frame = self.dataset.ids[index]
                raise FacesieveError(f"These labels of {frame} are refused: {error}.") from error
            earlier = seen.get(index, state.labels) if seen else state.labels
            new = with_ids_of(earlier, new)
            if earlier is not state.labels:
                new = with_ids(self.dataset.ids[index], new)
                new = replay(FrameState(earlier), FrameState(new), onto=state).labels
            wanted[index] = FrameState(new, decided, state.answered)
        return self._put(wanted)

    def redeclare(self, attributes: Sequence[Attribute], index: int = 0) -> AppliedEdit:
        """These become the declared attributes. Each store gets them with its next edit, and
        that of the frame `index` at once."""
        self._require_editable()
        recording, other = self._holder_of(index), tuple(self.attributes.values())

        def exchange() -> list[int]:
            nonlocal attributes, other
            wanted = as_stored(attributes, tuple[Attribute, ...])
            self._declaration = self._latest_declaration().followed_by(wanted)
            self._due.add(recording)
            attributes, other = other, wanted
            return []

        try:
            return AppliedEdit(exchange(), exchange)
        except ValueError as error:
            raise FacesieveError(f"These attributes are refused: {error}.") from error

    def retype(self) -> AppliedEdit:
        """Give the values that faces already have the kinds that are declared for them."""
        attributes = self.attributes
        return self.change(
            {
                index: labels
                for index, labels in self.all().items()
                if any(not is_typed(face, attributes) for face in labels.faces)
            }
        )

    def offered(self, offer: Offer) -> FrameLabels:
        """The labels of an offer, as they would lie on its frame."""
        if offer.frame is None:
            return offer.labels
        view, labels = self._holder_of(offer.frame).view, offer.labels
        if offer.kind == OfferKind.CHANGED and labels.faces:
            labels = resized(labels, offer.size, view.pictures.size(view.position_of(offer.frame)))
        return view.displayed(offer.frame, FrameState(labels)).labels

    def answer(self, offers: Iterable[Offer], *, accept: bool) -> AppliedEdit:
        """Accept or decline offers. Those that have no frame are passed over."""
        states: dict[int, FrameState] = {}
        for offer in offers:
            if (index := offer.frame) is None:
                continue
            state = states.get(index) or self._state(index)
            labels = state.labels
            if accept and (offer.kind == OfferKind.CONFLICT or offer.instead_of != NO_LABELS):
                ours = self._holder_of(index).view.displayed(index, FrameState(offer.instead_of))
                theirs = FrameState(self.offered(offer))
                labels = replay(ours, theirs, onto=FrameState(labels)).labels
            elif accept:
                labels = added_to(labels, self.offered(offer))
            states[index] = FrameState(labels, state.decisions, (*state.answered, offer.key))
        return self._put(states)

    @property
    def unsaved(self) -> list[int]:
        """The frames whose edits are only in memory."""
        return sorted(index for recording in self._opened for index in recording.unsaved.copy())

    def saved(self, index: int) -> FrameLabels:
        """A frame's labels without the edits that are only in memory."""
        labels = self.get(index)  # first, as another thread may be editing
        start = self._holder_of(index).unsaved.get(index)
        return start.labels if start else labels

    def retry(self) -> None:
        """Write whatever is unsaved, or raise."""
        declaration, errors = self._latest_declaration(), []
        hash_later = self.is_interactive and len(self.unsaved) > HASHED_AT_ONCE
        for recording in self._opened:
            is_due = recording in self._due
            if not recording.unsaved and not is_due:
                continue
            try:
                wait = is_due or not self.is_interactive
                recording.save(self._writer, declaration, hash_later=hash_later, wait=wait)
            except FacesieveError as error:
                errors.append(str(error))
                continue
            if declaration is self._declaration:
                self._due.discard(recording)
            self._written.add(recording)
            self._backups.edited(recording.stores.place.store, once_calm=hash_later)
        if errors:
            raise FacesieveError("\n".join(shortened(errors)))

    @property
    def has_unhashed_pictures(self) -> bool:
        return any(own.stores.loaded and own.stores.loaded.unhashed for own in self._written.copy())

    def hash_pictures(self) -> bool:
        """Record the hashes of a few pictures that a large edit left out, or that were copied.

        Returns False when all is done. Only stores that this session has written are touched.
        """
        for recording in self._written.copy():
            if recording.hash_pictures(HASHED_AT_ONCE * (1 if self.is_interactive else 50)):
                return True
            self._written.discard(recording)
        return False

    def close(self) -> None:
        """Back up what was edited. Unsaved edits get one more try: look at `unsaved` first."""
        self._due.update(recording for recording in self._opened if recording.has_rescued)
        with suppress(FacesieveError):
            self.retry()
        while not self.is_interactive and self.hash_pictures():
            pass
        self._backups.close(wait=not self.is_interactive)

    def _put(self, states: Mapping[int, FrameState]) -> AppliedEdit:
        """Whatever another window has done to these frames since they were read stays too."""
        self._require_editable()
        changes = {}
        for index, state in states.items():
            view = self._holder_of(index).view
            state = view.stored(index, state)  # and back, as it will come from the store
            labels = with_ids(self.dataset.ids[index], state.labels)
            state = view.displayed(index, FrameState(labels, state.decisions, state.answered))
            changes[index] = Change(self._state(index), state)
        applied = self._apply(changes, is_undo=False)

        def reverse() -> Collection[int]:
            nonlocal applied
            backwards = {index: Change(after, before) for index, (before, after) in applied.items()}
            applied = self._apply(backwards, is_undo=True)
            return applied.keys()

        frames = [i for i, (seen, _) in changes.items() if i in applied or self._state(i) != seen]
        return AppliedEdit(frames, reverse)

    def _apply(self, changes: Mapping[int, Change], *, is_undo: bool) -> dict[int, Change]:
        by_recording: dict[RecordingLabels, dict[int, Change]] = defaultdict(dict)
        for index, change in changes.items():
            by_recording[self._holder_of(index)][index] = change
        applied: dict[int, Change] = {}
        for recording, own in by_recording.items():
            applied |= recording.apply(own, is_undo=is_undo)
        return applied

    def _require_editable(self) -> None:
        if self.replacement is not None:
            raise FacesieveError("Labels that stand in for the dataset's own cannot be edited.")

    def _checked_index(self, index: int) -> int:
        if not hasattr(index, "__index__") or not 0 <= index < len(self.dataset):
            last = len(self.dataset) - 1
            raise FacesieveError(f"There is no frame {index!r}: they go from 0 to {last}.")
        return int(index)
