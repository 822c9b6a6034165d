"""Reading a dataset's labels from all its stores and label files."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from facesieve.core.labels.attributes import Attribute, Declaration
from facesieve.core.labels.faces import NO_LABELS, Decision, FrameLabels
from facesieve.core.labels.records import NO_STATE, FrameState
from facesieve.core.text import shortened
from facesieve.datasets.labels.frame_view import FrameView
from facesieve.datasets.labels.offers import Offer
from facesieve.datasets.labels.places import StoreFinder
from facesieve.datasets.labels.problems import LabelProblems
from facesieve.datasets.labels.recording_labels import RecordingLabels
from facesieve.datasets.labels.sources import SourceLabels, read_replacement, replacement_files
from facesieve.datasets.labels.store_folders import StorePlace
from facesieve.datasets.labels.strays import StrayStore, strays
from facesieve.datasets.recordings.dataset import Dataset, Recording, open_dataset


class LabelSet:
    """A dataset's labels, for reading from any thread. Each recording's are read when first needed.

    A window sets `is_interactive`. No call but `all` then waits for a long read: each gives what
    has been read so far, or is quick to find.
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
        self.is_interactive = False
        self._problems = LabelProblems()
        self._finder = StoreFinder(dataset.target, self.store_folder)
        self._sources = SourceLabels(dataset, self._problems)
        self._by_path: dict[Path, RecordingLabels] = {}
        self._opening = threading.Lock()
        self._declaration = Declaration()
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
        states = self._read_all()
        return {
            i: own for i in sorted(states) if (own := states[i].labels).faces or own != NO_LABELS
        }

    def decisions(self, index: int) -> tuple[Decision, ...]:
        """A frame's dismissed suggestions, and its other decisions that are no labels."""
        return self._state(index).decisions

    def all_decisions(self) -> dict[int, tuple[Decision, ...]]:
        self._read_all_unless_interactive()
        return {i: own for recording in self._opened for i, own in recording.decisions().items()}

    @property
    def attributes(self) -> dict[str, Attribute]:
        """Those declared for any recording."""
        self._read_all_unless_interactive()
        return {attribute.name: attribute for attribute in self._latest_declaration().attributes}

    @cached_property
    def people_elsewhere(self) -> frozenset[tuple[int, str]]:
        """Those labelled in frames that the range or the stride leaves out, each as the number of
        their recording and their name. Slow the first time."""
        dataset = self.dataset
        numbers = {
            (own.path, own.prefix): number
            for number, own in enumerate(dataset.recordings)
            if len(own.frames) < len(own.own_ids)
        }
        if not numbers or self.replacement is not None:
            return frozenset()
        options = replace(dataset.options, start=None, stop=None, stride=1)
        whole, found = open_dataset(dataset.path, options), set()
        for index, labels in LabelSet(whole, store_folder=self.store_folder).all().items():
            own = whole.recording_of(index)
            number = numbers.get((own.path, own.prefix))
            if number is not None and dataset.index_of(whole.ids[index]) is None:
                found |= {(number, face.person) for face in labels.faces if face.person}
        return frozenset(found)

    def offers(self) -> list[Offer]:
        """The labels that are kept but not shown, for `accept` or `decline`."""
        self._read_all_unless_interactive()
        return [offer for recording in self._opened for offer in recording.offers.unanswered()]

    @property
    def has_acceptable_offers(self) -> bool:
        """Whether any offer met so far has a frame to go on."""
        offers = (offer for own in self._opened for offer in own.offers.unanswered())
        return any(offer.frame is not None for offer in offers)

    def offer_notices(self) -> list[str]:
        return shortened([line for own in self._opened for line in own.offers.notices()])

    @property
    def strays(self) -> Sequence[StrayStore]:
        """After `all`: the stores in or beside the dataset that belong to none of its frames."""
        return self._strays or ()

    @property
    def errors(self) -> list[str]:
        """About labels that exist and could not be read, so far."""
        errors = dict.fromkeys(error for recording in self._opened for error in recording.errors)
        return [*shortened(list(errors)), *self._problems.errors]

    @property
    def notices(self) -> list[str]:
        """What deserves a look, apart from offers and strays."""
        gone = [
            f"The label store {own.stores.place.store.path} is gone, but has backups to restore."
            for own in self._opened
            if own.stores.has_only_backups
        ]
        return [*shortened(gone), *self._problems.notices]

    @property
    def unreadable_stores(self) -> list[Recording]:
        """The recordings whose stores were found to be unreadable, so far."""
        failed = {own.view.pictures.path for own in self._opened if own.failure}
        return [recording for recording in self.dataset.recordings if recording.path in failed]

    def place_of(self, index: int) -> StorePlace:
        """Where the store of this frame's recording is, or will be."""
        return self._holder_of(index).stores.place

    def files(self) -> Iterator[str | Path]:
        """All that the dataset and its labels are read from, for a `WriteGuard`."""
        yield from (self.dataset.path, *self._sources.files())
        for recording in self.dataset.recordings:
            yield from recording.files()
        for stores in (self._open(path).stores for path in self._recordings):
            yield from (stores.place.store.path, *(found.path for found in stores.found))
        if self.replacement not in (None, "none"):
            yield from replacement_files(Path(self.replacement))

    def poll(self) -> None:
        """The slow half of `refresh`, for another thread. `refresh(look=False)` is the other."""
        for recording in self._opened:
            recording.poll()

    def refresh(self, *, look: bool = True) -> list[int]:
        """Take in what other windows have written, and return the frames that changed."""
        return sorted(index for recording in self._opened for index in recording.refresh(poll=look))

    def look_again(self) -> None:
        """Before the first edit: a `refresh` that does not wait for a large store to be read."""
        for recording in self._opened:
            recording.look_again()

    def _state(self, index: int) -> FrameState:
        if self.replacement is not None:
            return NO_STATE
        index = index + len(self.dataset) if index < 0 else index
        return self._holder_of(index).get(index, wait=not self.is_interactive)

    def _read_all(self) -> dict[int, FrameState]:
        states: dict[int, FrameState] = {}
        for path in self._recordings:
            states |= self._open(path).all()
        if self._strays is None:
            self._strays = strays(self.dataset, self._finder, self._opened)
        return states

    def _read_all_unless_interactive(self) -> None:
        if not self.is_interactive and self.replacement is None:
            self._read_all()

    def _latest_declaration(self) -> Declaration:
        for recording in self._opened:
            if (loaded := recording.stores.loaded) and loaded.declaration.time_ns:
                merged = loaded.declaration.merged(self._declaration)
                if merged != self._declaration:
                    self._declaration = merged
        return self._declaration

    @property
    def _opened(self) -> list[RecordingLabels]:
        """A copy, as another thread may open more."""
        return list(self._by_path.values())

    def _holder_of(self, index: int) -> RecordingLabels:
        return self._open(self.dataset.recording_of(index).path)

    def _open(self, path: Path) -> RecordingLabels:
        if path not in self._by_path:
            with self._opening:
                if path not in self._by_path:
                    view = FrameView(self.dataset, self._recordings[path], self._sources)
                    is_alone = len(self._recordings) == 1
                    self._by_path[path] = RecordingLabels(view, self._finder, is_alone=is_alone)
        return self._by_path[path]

    @cached_property
    def _recordings(self) -> dict[Path, list[Recording]]:
        """By path, as the recordings of one container share a store."""
        by_path = defaultdict(list)
        for recording in self.dataset.recordings:
            by_path[recording.path].append(recording)
        return by_path

    @cached_property
    def _replaced(self) -> dict[int, FrameLabels]:
        if self.replacement is None or self.replacement == "none":
            return {}
        return read_replacement(self.dataset, Path(self.replacement), self._problems)
