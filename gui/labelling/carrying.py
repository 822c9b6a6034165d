"""Carries the previous frame's faces into the visible one, by tracking."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from facesieve.core.labels.faces import Face
from facesieve.core.tracking.following import track_faces
from facesieve.gui.document import Document
from facesieve.gui.models.frames import SETTLE_MS
from facesieve.gui.models.memory import recall, remember


class Carried(QObject):
    """Faces that were carried but not accepted are carried on, so frames can be skipped."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.enabled = recall("tracking", True)
        self.faces: Sequence[Face] = ()
        self._last: tuple[int, Sequence[Face]] = -1, ()
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settling.timeout.connect(self._track)
        document.frames.moved.connect(self._forget)
        document.frames.loaded.connect(self._begin)

    @property
    def is_pending(self) -> bool:
        return self._settling.isActive() or self._document.tasks.is_running(self)

    def set_enabled(self, enabled: bool) -> None:
        self.enabled = enabled
        remember("tracking", enabled)
        self._forget()
        self._begin()
        self.changed.emit()

    def _forget(self) -> None:
        self._settling.stop()
        self._document.tasks.cancel(self)
        self.faces = ()

    def _begin(self) -> None:
        if self._sources():
            self._settling.start()

    def _sources(self) -> Sequence[Face]:
        document, index = self._document, self._document.frames.index
        follows = index - 1 in document.dataset.recording_of(index).frames
        if (
            not (self.enabled and follows and document.frames.frame)
            or document.labels.current.checked
        ):
            return ()
        previous = document.labels.get(index - 1)
        if previous.faces or previous.checked or self._last[0] != index - 1:
            return previous.faces
        return self._last[1]

    def _track(self) -> None:
        frames, load, faces = self._document.frames, self._document.dataset.load, self._sources()
        index, frame = frames.index, frames.frame
        assert frame
        self._document.tasks.run(
            lambda: track_faces(load(index - 1), faces, frame),
            self._take,
            failed=lambda _: self._take(()),  # the frame list shows the unreadable frame
            key=self,
        )

    def _take(self, faces: Sequence[Face]) -> None:
        self.faces = faces
        self._last = self._document.frames.index, faces
        self.changed.emit()
