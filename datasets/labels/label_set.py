"""A dataset's labels: reading them, changing them in memory, and saving the changes."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.attributes import Attribute, Declaration
from facesieve.core.labels.checking import as_stored, checked_labels
from facesieve.core.labels.edits import replay, with_ids_of
from facesieve.core.labels.faces import Decision, FrameLabels, with_ids
from facesieve.core.labels.records import NO_STATE, FrameState
from facesieve.datasets.labels.backups import BackupKeeper
from facesieve.datasets.labels.frame_view import FrameView
from facesieve.datasets.labels.importing import NO_LABELS
from facesieve.datasets.labels.offers import Offer
from facesieve.datasets.labels.places import Places, StorePlace
from facesieve.datasets.labels.problems import LabelProblems, shortened
from facesieve.datasets.labels.recording_labels import Change, RecordingLabels
from facesieve.datasets.labels.sources import SourceLabels, read_replacement, replacement_files
from facesieve.datasets.labels.strays import StrayStore, strays
from facesieve.datasets.recordings.dataset import Dataset, Recording

QUICK_FRAMES = 20  # are saved with their pictures' hashes in the time of a screen refresh or two


class AppliedEdit(NamedTuple):
    """A change in memory. Each call of `reverse` undoes or redoes it, and returns the frames."""

    frames: Collection[int]
    reverse: Callable[[], Collection[int]]


class LabelSet:
    """What `DatasetLabels` and the window share. A change is made in memory, and `retry` saves it.

    Any thread may read and save, and one at a time may change.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        replacement: Path | Literal["none"] | None = None,
        store_folder: str | Path | None = None,
    ) -> None:
        self.dataset, self.replacement = dataset, replacement
        self.store_folder = Path(store_folder).absolute() if store_folder else None
        self.waits = True  # a window clears this: it reads everything in the background
        self._problems = LabelProblems()
        self._places = Places(dataset.target, self.store_folder)
        self._sources = SourceLabels(dataset, self._problems)
        self._keeper = BackupKeeper(self._problems)
        self._parts: dict[Path, RecordingLabels] = {}
        self._opening = threading.Lock()
        self._writer = secrets.token_hex(4)  # stands for this session in the versions of labels
        self._declaration = Declaration()
        self._undeclared: set[RecordingLabels] = set()  # their stores must hear of it
        self._written: set[RecordingLabels] = set()
        self._strays: list[StrayStore] | None = None

    def get(self, index: int) -> FrameLabels:
        """A frame's labels, which are empty if it has none."""
        if self.replacement is not None:
            return self._replaced.get(index, NO_LABELS)
        return self._state(index).labels

    def all(self) -> dict[int, FrameLabels]:
        """The frames that have any labels, in order."""
        if self.replacement is not None:
            return dict(sorted(self._replaced.items()))
        states = self._states()
        return {
            i: own for i in sorted(states) if (own := states[i].labels).faces or own != NO_LABELS
        }

    def decisions(self, index: int) -> tuple[Decision, ...]:
        """A frame's dismissed suggestions, and its other decisions that are no labels."""
        return self._state(index).decisions

    def all_decisions(self) -> dict[int, tuple[Decision, ...]]:
        """A window gets those met so far."""
        if self.waits:
            self._states()
        return {i: own for part in self._open_parts() for i, own in part.decisions().items()}

    @property
    def attributes(self) -> dict[str, Attribute]:
        """Those declared for any recording."""
        if self.waits:
            self._states()
        return {attribute.name: attribute for attribute in self._latest_declaration().attributes}

    def offers(self) -> list[Offer]:
        """The labels that are kept but not shown, for `accept` or `decline`."""
        if self.waits:
            self._states()
        return [offer for part in self._open_parts() for offer in part.offers()]

    @property
    def has_acceptable_offers(self) -> bool:
        """Whether any met so far has a frame to go on."""
        return any(own.frame is not None for part in self._open_parts() for own in part.offers())

    @property
    def strays(self) -> Sequence[StrayStore]:
        """After `all`: the stores in or beside the dataset that belong to none of its frames."""
        return self._strays or ()

    @property
    def errors(self) -> list[str]:
        """About labels that exist and could not be read, so far."""
        errors = [str(part.failure) for part in self._open_parts() if part.failure]
        for part in self._open_parts():
            errors += part.stores.gathering.errors if part.stores.gathering else []
        return [*shortened(list(dict.fromkeys(errors))), *self._problems.errors]

    @property
    def notices(self) -> list[str]:
        """What deserves a look, apart from offers and strays."""
        gone = [
            f"The label store {part.stores.place.store.path} is gone, but has backups to restore."
            for part in self._open_parts()
            if part.stores.has_only_backups
        ]
        return [*shortened(gone), *self._problems.notices]

    def offer_notices(self) -> list[str]:
        return shortened([line for part in self._open_parts() for line in part.offer_notices()])

    @property
    def unreadable_stores(self) -> list[Recording]:
        """The recordings whose stores were found to be unreadable, so far."""
        failed = {part.view.pictures.path for part in self._open_parts() if part.failure}
        return [recording for recording in self.dataset.recordings if recording.path in failed]

    def place_of(self, index: int) -> StorePlace:
        """Where the store of this frame's recording is, or will be."""
        return self._part_of(index).stores.place

    def files(self) -> Iterator[str | Path]:
        """All that the dataset and its labels are read from, for a `WriteGuard`."""
        yield from (self.dataset.path, *self._sources.files())
        for recording in self.dataset.recordings:
            yield from recording.files()
        for stores in (self._part(path).stores for path in self._recordings):
            yield from (stores.place.store.path, *(found.path for found in stores.found))
        if self.replacement not in (None, "none"):
            yield from replacement_files(Path(self.replacement))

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
        part, other = self._part_of(index), tuple(self.attributes.values())

        def exchange() -> list[int]:
            nonlocal attributes, other
            wanted = as_stored(attributes, tuple[Attribute, ...])
            self._declaration = self._latest_declaration().followed_by(wanted)
            self._undeclared.add(part)
            attributes, other = other, wanted
            return []

        try:
            return AppliedEdit(exchange(), exchange)
        except ValueError as error:
            raise FacesieveError(f"These attributes are refused: {error}.") from error

    @property
    def unsaved(self) -> list[int]:
        """The frames whose edits are only in memory."""
        return sorted(index for part in self._open_parts() for index in part.unsaved.copy())

    @property
    def is_quick_to_save(self) -> bool:
        parts = self._unsaved_parts()
        gatherings = [part.stores.gathering for part in parts]
        work = sum(len(part.unsaved) for part in parts)
        for gathering in filter(None, gatherings):
            is_old = gathering.revision and gathering.revision.format_version == 1
            work += (len(gathering.unwritten) + (len(gathering.target) if is_old else 0)) // 50
        is_unread = any(
            own is None and not p.failure for p, own in zip(parts, gatherings, strict=True)
        )
        return work <= QUICK_FRAMES and not is_unread

    def retry(self) -> None:
        """Write whatever is unsaved, or raise."""
        errors, hurry = [], not self.waits and len(self.unsaved) > QUICK_FRAMES
        declaration = self._latest_declaration()
        for part in self._unsaved_parts():
            try:
                part.save(self._writer, declaration, hurry=hurry)
            except FacesieveError as error:
                errors.append(str(error))
                continue
            if declaration is self._declaration:
                self._undeclared.discard(part)
            self._written.add(part)
            self._keeper.edited(part.stores.place.store)
        if errors:
            raise FacesieveError("\n".join(shortened(errors)))

    @property
    def has_undescribed_pictures(self) -> bool:
        gatherings = (part.stores.gathering for part in self._written.copy())
        return any(gathering.undescribed for gathering in gatherings if gathering)

    def describe_pictures(self) -> bool:
        """Record the hashes of a few pictures that were saved in a hurry, or have been copied.

        Returns False when all is done. Only stores that this session has written are touched.
        """
        for part in self._written.copy():
            if part.describe(50 * QUICK_FRAMES if self.waits else QUICK_FRAMES):
                return True
            self._written.discard(part)
        return False

    def look(self) -> None:
        """The slow half of `refresh`, for another thread. It changes nothing that is shown."""
        for part in self._open_parts():
            part.look()

    def refresh(self, *, look: bool = True) -> list[int]:
        """Take in what other windows have written, and return the frames that changed."""
        return sorted(index for part in self._open_parts() for index in part.refresh(look=look))

    def close(self) -> None:
        """Back up what was edited. Unsaved edits get one more try: look at `unsaved` first."""
        self._undeclared.update(part for part in self._open_parts() if part.has_rescued)
        with suppress(FacesieveError):
            self.retry()
        while self.waits and self.describe_pictures():
            pass
        self._keeper.close()

    def _put(self, states: Mapping[int, FrameState]) -> AppliedEdit:
        """Whatever another window has done to these frames since they were read stays too."""
        self._require_editable()
        changes = {}
        for index, state in states.items():
            view = self._part_of(index).view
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
        by_part: dict[RecordingLabels, dict[int, Change]] = defaultdict(dict)
        for index, change in changes.items():
            by_part[self._part_of(index)][index] = change
        applied: dict[int, Change] = {}
        for part, own in by_part.items():
            applied |= part.apply(own, is_undo=is_undo)
        return applied

    def _require_editable(self) -> None:
        if self.replacement is not None:
            raise FacesieveError("Labels that stand in for the dataset's own cannot be edited.")

    def _checked_index(self, index: int) -> int:
        if not hasattr(index, "__index__") or not 0 <= index < len(self.dataset):
            last = len(self.dataset) - 1
            raise FacesieveError(f"There is no frame {index!r}: they go from 0 to {last}.")
        return int(index)

    def _state(self, index: int) -> FrameState:
        if self.replacement is not None:
            return NO_STATE
        index = index + len(self.dataset) if index < 0 else index
        return self._part_of(index).get(index, wait=self.waits)

    def _states(self) -> dict[int, FrameState]:
        states: dict[int, FrameState] = {}
        if self.replacement is None:
            for path in self._recordings:
                states |= self._part(path).all()
            if self._strays is None:
                self._strays = strays(self.dataset, self._places, self._open_parts())
        return states

    def _latest_declaration(self) -> Declaration:
        for part in self._open_parts():
            if (gathering := part.stores.gathering) and gathering.declaration.time_ns:
                merged = gathering.declaration.merged(self._declaration)
                if merged != self._declaration:
                    self._declaration = merged
        return self._declaration

    def _unsaved_parts(self) -> list[RecordingLabels]:
        return [part for part in self._open_parts() if part.unsaved or part in self._undeclared]

    def _open_parts(self) -> list[RecordingLabels]:
        return list(self._parts.values())

    def _part_of(self, index: int) -> RecordingLabels:
        return self._part(self.dataset.recording_of(index).path)

    def _part(self, path: Path) -> RecordingLabels:
        if path not in self._parts:
            with self._opening:
                if path not in self._parts:
                    view = FrameView(self.dataset, self._recordings[path], self._sources)
                    is_alone = len(self._recordings) == 1
                    self._parts[path] = RecordingLabels(view, self._places, is_alone=is_alone)
        return self._parts[path]

    @cached_property
    def _recordings(self) -> dict[Path, list[Recording]]:
        """Those of one container share a store."""
        by_path = defaultdict(list)
        for recording in self.dataset.recordings:
            by_path[recording.path].append(recording)
        return by_path

    @cached_property
    def _replaced(self) -> dict[int, FrameLabels]:
        if self.replacement is None or self.replacement == "none":
            return {}
        return read_replacement(self.dataset, Path(self.replacement), self._problems)
