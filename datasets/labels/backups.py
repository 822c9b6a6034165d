"""Rolling copies of a label store, in a folder beside it."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.problems import LabelProblems
from facesieve.datasets.labels.store import LabelStore

INTERVAL_S = 300
CALM_AFTER_S = 4  # by then a window has caught up with a large edit
KEPT_LATEST = 10
KEPT_DAYS = 10  # of the days with edits, each keeps its last copy
_FOR_GOOD = ".format-1"
_STAMP = "%Y%m%dT%H%M%S.%fZ"


class Backup(NamedTuple):
    made: datetime
    path: Path


class BackupKeeper:
    """Backs up edited stores in the background: at once, then every few minutes, and at the end."""

    def __init__(self, problems: LabelProblems) -> None:
        self._problems = problems
        self._worker = ThreadPoolExecutor(1, "label backups")
        self._copied_at: dict[Path, float] = {}
        self._behind: set[Path] = set()
        self._closing = threading.Event()

    def edited(self, store: LabelStore, *, once_calm: bool = False) -> None:
        if time.monotonic() < self._copied_at.get(store.path, -math.inf) + INTERVAL_S:
            self._behind.add(store.path)
            return
        self._copied_at[store.path] = time.monotonic()
        self._behind.discard(store.path)
        due = time.monotonic() + once_calm * CALM_AFTER_S
        self._worker.submit(lambda: self._closing.wait(due - time.monotonic()))
        self._worker.submit(self._back_up, store.path)

    def close(self, *, wait: bool) -> None:
        """Without `wait`, the last copies are made behind the caller, and before Python exits."""
        self._closing.set()
        if wait:
            self._worker.submit(int).result()  # the copies under way
        while self._behind:
            path = self._behind.pop()
            self._back_up(path) if wait else self._worker.submit(self._back_up, path)

    def _back_up(self, path: Path) -> None:
        try:
            back_up(LabelStore(path))
            self._problems.set((self, path))
        except FacesieveError as error:
            self._problems.set((self, path), notices=[f"No backup was made. {error}"])


def list_backups(store: LabelStore) -> list[Backup]:
    """Newest first."""
    backups = []
    for path in _folder(store).glob("*.sqlite"):
        with suppress(ValueError):
            made = datetime.strptime(path.stem.removesuffix(_FOR_GOOD), _STAMP)
            backups.append(Backup(made.replace(tzinfo=UTC), path))
    return sorted(backups, reverse=True)


def back_up(store: LabelStore, *, for_good: bool = False) -> None:
    """Add a copy and drop old ones. A damaged store raises, so it never displaces a good copy.

    The copy of a store that is about to be migrated is kept `for_good`.
    """
    copy = LabelStore(_folder(store) / f"{_now()}{_FOR_GOOD if for_good else ''}.sqlite")
    try:
        store.read()
        copy.path.parent.mkdir(exist_ok=True)
        copy.create(copy_of=store)
        backups = [own for own in list_backups(store) if _FOR_GOOD not in own.path.name]
        last_of_day = {backup.made.date(): backup for backup in reversed(backups)}
        kept = {*backups[:KEPT_LATEST], *list(last_of_day.values())[-KEPT_DAYS:]}
        for backup in set(backups) - kept:
            backup.path.unlink(missing_ok=True)
    except OSError as error:
        raise FacesieveError(f"Cannot back up {store.path}: {error.strerror or error}") from error


def restore(store: LabelStore, backup: Backup) -> None:
    """Put a copy of `backup` in the store's place. What was there is kept under another name."""
    source = LabelStore(backup.path)
    source.read()
    copy = LabelStore(store.path.with_name(f".restoring-{_now()}"))
    copy.create(copy_of=source)
    aside = f"replaced-{_now()}.sqlite"
    try:
        # A journal left behind would be played into the restored file.
        for ending in ("-journal", ""):
            with suppress(FileNotFoundError):
                Path(f"{store.path}{ending}").rename(store.path.with_name(aside + ending))
        copy.path.rename(store.path)
    except OSError as error:
        raise FacesieveError(f"Cannot restore {store.path}: {error.strerror or error}") from error


def _folder(store: LabelStore) -> Path:
    return store.path.with_name("backups")


def _now() -> str:
    return datetime.now(UTC).strftime(_STAMP)
