"""A dataset's labels as every command sees them, with edits, undo and backups."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.core.file_stamp import file_stamp
from facesieve.core.labels.attributes import Attribute
from facesieve.core.labels.edits import replay, replay_untouched
from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.labels import backups as label_backups
from facesieve.datasets.labels.backups import Backup, BackupKeeper
from facesieve.datasets.labels.formats.base import counted
from facesieve.datasets.labels.formats.folders import files_in
from facesieve.datasets.labels.importing import NO_LABELS, Placer
from facesieve.datasets.labels.places import Places, StorePlace
from facesieve.datasets.labels.problems import LabelProblems, listed
from facesieve.datasets.labels.recording_labels import Change, RecordingLabels
from facesieve.datasets.labels.sources import SourceLabels
from facesieve.datasets.labels.store import DamagedStore, LabelStore
from facesieve.datasets.recordings.dataset import Dataset, Recording


class _Step(NamedTuple):
    description: str
    changes: dict[int, Change]


class DatasetLabels:
    """Frames go by their indices in `dataset`, and coordinates are as displayed.

    A `replacement` is a label file, or "none". It stands in for the dataset's own labels, and
    cannot be edited. `store_folder` keeps the stores there, and not beside the recordings.
    `get`, `all` and `problems` may be used from any thread, and the rest from one.
    """

    def __init__(
        self,
        dataset: Dataset,
        *,
        replacement: Path | Literal["none"] | None = None,
        store_folder: Path | None = None,
    ) -> None:
        self.dataset, self.replacement = dataset, replacement
        self._problems = LabelProblems()
        self._places = Places(store_folder and Path(store_folder).absolute())
        self._sources = SourceLabels(dataset, self._problems)
        self._keeper = BackupKeeper(self._problems)
        self._parts: dict[Path, RecordingLabels] = {}
        self._opening = threading.Lock()
        self.attributes: dict[str, Attribute] = {}
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []

    def get(self, index: int) -> FrameLabels:
        if self.replacement is not None:
            return self._replaced.get(index, NO_LABELS)
        return self._part_of(index).get(index)

    def all(self) -> dict[int, FrameLabels]:
        """The frames that have any labels, in order."""
        if self.replacement is not None:
            return dict(sorted(self._replaced.items()))
        return dict(sorted(item for part in self._every_part() for item in part.all().items()))

    @property
    def problems(self) -> Sequence[str]:
        """Those met so far: after `all`, every one. Labels that could not be read come first."""
        return [*self._problems.errors, *self._problems.notices]

    def require_readable(self) -> None:
        """Read everything, and raise if some labels exist but could not be read."""
        self.all()
        if errors := self._problems.errors:
            advice = "Mend these labels, or give others with --labels FILE or --labels none."
            raise FacesieveError("\n".join([*errors, advice]))

    def files(self) -> Iterator[str | Path]:
        """All that the dataset and its labels are read from, for a `WriteGuard`."""
        yield from (self.dataset.path, *self._sources.files())
        for recording in self.dataset.recordings:
            yield from recording.files()
        yield from (part.place.store.path for part in self._every_part())
        if isinstance(self.replacement, Path):
            yield from _label_files(self.replacement)

    def reads(self, path: Path) -> bool:
        """Whether the dataset or its labels come from that file, under whatever name."""
        return self.input_files()(path)

    def input_files(self) -> Callable[[Path], bool]:
        """`reads`, for asking about many files: the inputs are listed once, at first need."""

        @cache
        def stamps() -> set[tuple[int, ...]]:
            return set(map(file_stamp, self.files()))

        return lambda path: path.is_file() and file_stamp(path) in stamps()

    def edit(self, changes: Mapping[int, FrameLabels], description: str) -> None:
        """Give these frames these labels, as one undo step that is on disk when this returns.

        Whatever another window has done to them since `get` stays too. A failed write raises
        FacesieveError, and leaves the edit in memory and in `unsaved`.
        """
        if self.replacement is not None:
            raise FacesieveError("Labels that stand in for the dataset's own cannot be edited.")
        wanted = {index: Change(self.get(index), labels) for index, labels in changes.items()}
        applied = self._apply(wanted, replay)
        if any(self.get(index) != change.before for index, change in wanted.items()):
            self._record(_Step(description, applied))
        self.retry()

    def undo(self) -> list[int]:
        """The frames that changed. Raises like `edit`; `unsaved` then has the frames."""
        return self._reverse(self._undo, self._redo)

    def redo(self) -> list[int]:
        return self._reverse(self._redo, self._undo)

    @property
    def undo_description(self) -> str | None:
        return self._undo[-1].description if self._undo else None

    @property
    def unsaved(self) -> list[int]:
        """The frames whose edits are only in memory."""
        return sorted(index for part in list(self._parts.values()) for index in part.unsaved)

    def retry(self) -> None:
        """Write whatever is unsaved, or raise."""
        errors = []
        for part in [part for part in list(self._parts.values()) if part.unsaved]:
            try:
                part.save()
                self._keeper.edited(part.place.store)
            except FacesieveError as error:
                errors.append(str(error))
        if errors:
            raise FacesieveError("\n".join(errors))

    def refresh(self) -> list[int]:
        """Take in what other windows have written, and return the frames that changed."""
        return sorted(index for part in list(self._parts.values()) for index in part.refresh())

    def place_of(self, index: int) -> StorePlace:
        """Where the store of this frame's recording is, or will be."""
        return self._part_of(index).place

    @property
    def unreadable_stores(self) -> list[Recording]:
        """The recordings whose stores were found to be unreadable, so far."""
        failed = {path for path, part in list(self._parts.items()) if part.failure}
        return [recording for recording in self.dataset.recordings if recording.path in failed]

    def backups(self, index: int) -> list[Backup]:
        """Of the store of this frame's recording, newest first."""
        return label_backups.list_backups(self.place_of(index).store)

    def restore(self, index: int, backup: Backup) -> list[int]:
        """Bring this frame's recording back to a backup, and return the frames that changed.

        For a sound store that is an undo step. A damaged one is kept under another name.
        """
        part = self._part_of(index)
        before, store = part.all(), part.place.store
        is_damaged = isinstance(part.failure, DamagedStore) and part.failure.path == store.path
        if store.path.exists() and not is_damaged:
            self.edit(part.as_in(LabelStore(backup.path)), "restoring a backup")
        else:
            label_backups.restore(store, backup)
            part.reload()
            if part.all() != before:
                self._record(_Step("restoring a backup", {}))  # there is no going back to damage
            self.retry()
        after = part.all()
        return sorted(i for i in {*before, *after} if before.get(i) != after.get(i))

    def close(self) -> None:
        """Back up what was edited. Unsaved edits get one more try: look at `unsaved` first."""
        with suppress(FacesieveError):
            self.retry()
        self._keeper.close()

    def _record(self, step: _Step) -> None:
        self._undo.append(step)
        self._redo.clear()

    def _reverse(self, source: list[_Step], target: list[_Step]) -> list[int]:
        if not source:
            return []
        description, changes = source.pop()
        backwards = {index: Change(after, before) for index, (before, after) in changes.items()}
        applied = self._apply(backwards, replay_untouched)
        target.append(_Step(description, applied))
        self.retry()
        return sorted(applied)

    def _apply(
        self, changes: Mapping[int, Change], combine: Callable[..., FrameLabels]
    ) -> dict[int, Change]:
        by_part: dict[RecordingLabels, dict[int, Change]] = defaultdict(dict)
        for index, change in changes.items():
            by_part[self._part_of(index)][index] = change
        applied: dict[int, Change] = {}
        for part, own in by_part.items():
            applied |= part.apply(own, combine)
        return applied

    def _part_of(self, index: int) -> RecordingLabels:
        return self._part(self.dataset.recording_of(index).path)

    def _every_part(self) -> Iterable[RecordingLabels]:
        return map(self._part, self._recordings)

    def _part(self, path: Path) -> RecordingLabels:
        if path not in self._parts:
            with self._opening:
                if path not in self._parts:
                    shared = self._places, self._sources, self._problems
                    self._parts[path] = RecordingLabels(
                        self.dataset, self._recordings[path], *shared
                    )
        return self._parts[path]

    @cached_property
    def _recordings(self) -> dict[Path, list[Recording]]:
        by_path = defaultdict(list)
        for recording in self.dataset.recordings:
            by_path[recording.path].append(recording)
        return by_path

    @cached_property
    def _replaced(self) -> dict[int, FrameLabels]:
        if self.replacement is None or self.replacement == "none":
            return {}
        path = Path(self.replacement)
        try:
            placed = Placer(self.dataset).read(path)
        except FacesieveError as error:
            self._problems.set(path, errors=[str(error)])
            return {}
        errors, notices = placed.errors, [f"{path}: {remark}" for remark in placed.remarks]
        if placed.unmatched:
            (notices if placed.labels else errors).append(
                f"{path} has labels of {counted(len(placed.unmatched), 'picture')} that fit no "
                f"frame. {listed(placed.unmatched)}."
            )
        self._problems.set(path, errors=errors, notices=notices)
        return placed.labels


def _label_files(path: Path) -> list[Path]:
    from facesieve.datasets.labels.formats.catalogue import recognise

    if path.is_dir() and (format_ := recognise(path)):
        return [file for file, _ in files_in(path, format_.suffixes[0])]
    return [path]
