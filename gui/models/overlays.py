"""What other views want drawn in the panes."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from facesieve.core.filters.base import Evidence
from facesieve.core.labels.faces import Face
from facesieve.gui.models.frames import Frames


class Overlays(QObject):
    """Candidates whose verdict flips during `Settings.drag` light up without being asked for."""

    changed = Signal()

    def __init__(self, frames: Frames, parent: QObject) -> None:
        super().__init__(parent)
        self.evidence: Sequence[tuple[Evidence, str]] = ()
        self.solo: str | None = None
        self.other_faces: Callable[[int], Sequence[Face]] | None = None
        self.other_name = ""
        self.shows_outcomes = self.shows_rejected = True
        frames.moved.connect(self._forget_evidence)

    def show_evidence(self, evidence: Sequence[tuple[Evidence, str]]) -> None:
        """Each with its colour. It is drawn until the frame changes."""
        self.evidence = evidence
        self.changed.emit()

    def show_candidates(self, *, outcomes: bool, rejected: bool) -> None:
        """`outcomes` are the hits, false positives and missed faces. Suggestions always show."""
        self.shows_outcomes, self.shows_rejected = outcomes, rejected
        self.changed.emit()

    def set_solo(self, name: str | None) -> None:
        """Draw only the candidates that this filter rejects, whether it is enabled or not."""
        self.solo = name
        self.changed.emit()

    def compare(self, name: str, faces: Callable[[int], Sequence[Face]] | None) -> None:
        """Draw another labeller's `faces` of each frame, captioned `name`. None stops it."""
        self.other_name, self.other_faces = name, faces
        self.changed.emit()

    def _forget_evidence(self) -> None:
        self.evidence = ()
