"""Keeping the window's labels and their stores in step, without holding up the window."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks

LOOK_EVERY_MS = 1500  # for other windows' edits
DESCRIBE_AFTER_CLOSING_S = 20
RESCUE = "To rescue them, use File > Export labels, as CSV."


class Saver(QObject):
    """A small edit is on disk when `save` returns, and a large one follows from another thread.

    `looked` is emitted when that thread has seen what other windows wrote.
    """

    looked = Signal()

    def __init__(
        self,
        source: DatasetLabels,
        tasks: Tasks,
        messages: Messages,
        retry: Callable[[], object],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._source, self._tasks, self._messages, self._retry = source, tasks, messages, retry
        self._thread = ThreadPoolExecutor(1, "label saving")
        self._saving: Future[None] | None = None
        self._looking: Future[None] | None = None
        self._is_describing = self._is_closed = False
        self._watcher = QTimer(self, interval=LOOK_EVERY_MS)
        self._watcher.timeout.connect(self._look)

    @property
    def is_saving(self) -> bool:
        return self._saving is not None

    def watch(self) -> None:
        self._watcher.start()

    def save(self, *, wait: bool = False) -> None:
        if not wait and (self.is_saving or not self._source.is_quick_to_save):
            self._saving = self._thread.submit(self._source.retry)
            self._tasks.watch(self._saving, lambda _: self._saved(), failed=self._failed, key=self)
            return
        self._tasks.cancel(self)
        try:
            self._source.retry()
        except FacesieveError as error:
            self._failed(error)
        else:
            self._saved()

    def close(self) -> None:
        """Pictures that are still to be hashed get a little longer, behind the closed window."""
        self._watcher.stop()
        self._source.close()
        if not self._is_closed:
            self._is_closed = True
            self._thread.submit(self._describe_until, time.monotonic() + DESCRIBE_AFTER_CLOSING_S)
            self._thread.shutdown(wait=False)

    def _saved(self) -> None:
        self._saving = None
        self._messages.withdraw("unsaved")
        if not self._is_describing:
            self._describe(self._source.has_undescribed_pictures)

    def _failed(self, error: FacesieveError) -> None:
        self._saving = None
        kept = f"Your edits are NOT saved yet, but this window keeps them. {RESCUE} "
        text = f"{kept if self._source.unsaved else ''}{error}"
        self._messages.error(text, key="unsaved", buttons={"Retry": self._retry})

    def _describe(self, is_more_to_do: bool) -> None:
        """A few pictures at a time, so that a save never waits long."""
        self._is_describing = is_more_to_do and not self._is_closed
        if self._is_describing:
            self._tasks.watch(self._thread.submit(self._source.describe_pictures), self._describe)

    def _describe_until(self, deadline: float) -> None:
        while time.monotonic() < deadline and self._source.describe_pictures():
            pass

    def _look(self) -> None:
        if self._looking is None or self._looking.done():
            self._looking = looking = self._thread.submit(self._source.look)
            looking.add_done_callback(
                lambda _: self._tasks.post(lambda: self._have_looked(looking))
            )

    def _have_looked(self, looking: Future[None]) -> None:
        looking.result()
        self.looked.emit()
