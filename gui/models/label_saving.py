"""Keeping the window's labels and their stores in step."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.errors import FacesieveError
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.gui.models.messages import Messages
from facesieve.gui.models.tasks import Tasks

POLL_EVERY_MS = 1500  # for other windows' edits
HASH_AFTER_CLOSING_S = 20
HASH_PAUSE_S = 0.2  # while other tasks run, as each busy thread lengthens the window's stalls
RESCUE = "To rescue them, use File > Export labels, as CSV."


class Saver(QObject):
    """Saves and reports a failure. Its thread hashes pictures, and polls the stores.

    `polled` is emitted when that thread has seen what other windows wrote.
    """

    polled = Signal()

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
        self._thread = ThreadPoolExecutor(1, "label stores")
        self._polling: Future[None] | None = None
        self._is_hashing = self._is_closed = False
        self._timer = QTimer(self, interval=POLL_EVERY_MS)
        self._timer.timeout.connect(self._poll)

    def start_polling(self) -> None:
        self._timer.start()

    def save(self) -> FacesieveError | None:
        """From any thread. Its result goes to `report`."""
        try:
            self._source.retry()
        except FacesieveError as error:
            return error
        return None

    def report(self, error: FacesieveError | None) -> None:
        if error:
            kept = f"Your edits are NOT saved yet, but this window keeps them. {RESCUE} "
            text = f"{kept if self._source.unsaved else ''}{error}"
            self._messages.error(text, key="unsaved", buttons={"Retry": self._retry})
            return
        self._messages.withdraw("unsaved")
        if not self._is_hashing:
            self._hash(self._source.has_unhashed_pictures)

    def close(self) -> None:
        """Pictures that are still to be hashed get a little longer, behind the closed window."""
        self._timer.stop()
        self._source.close()
        if not self._is_closed:
            self._is_closed = True
            self._thread.submit(_hash_until, self._source, time.monotonic() + HASH_AFTER_CLOSING_S)
            self._thread.shutdown(wait=False)

    def _hash(self, is_more_to_do: bool) -> None:
        """A few pictures at a time, so that a save never waits long."""
        self._is_hashing = is_more_to_do and not self._is_closed
        if self._is_hashing:
            self._thread.submit(time.sleep, HASH_PAUSE_S if self._tasks.busy else 0)
            self._tasks.watch(self._thread.submit(self._source.hash_pictures), self._hash)

    def _poll(self) -> None:
        if self._polling is None or self._polling.done():
            self._polling, post = self._thread.submit(self._source.poll), self._tasks.post
            self._polling.add_done_callback(lambda done: post(lambda: self._polled(done)))

    def _polled(self, polling: Future[None]) -> None:
        polling.result()  # raises a bug where it is seen
        self.polled.emit()


def _hash_until(source: DatasetLabels, deadline: float) -> None:
    while time.monotonic() < deadline and source.hash_pictures():
        pass
