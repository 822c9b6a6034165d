"""All that the panes and the loupes share."""

from PySide6.QtCore import QObject

from facesieve.core.geometry import Box
from facesieve.gui.document import Document
from facesieve.gui.labelling.editor import Editor
from facesieve.gui.labelling.gestures import Gestures
from facesieve.gui.labelling.suggestions import Suggestions
from facesieve.gui.models.memory import recall
from facesieve.gui.panes.marks import Marks
from facesieve.gui.panes.pictures import Pictures
from facesieve.gui.panes.viewport import Viewport


class Scene(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.viewport = Viewport(self)
        self.pictures = Pictures(document, self.viewport)
        self.suggestions = Suggestions(document)
        self.editor = Editor(document, self.suggestions)
        self.gestures = Gestures(document, self.suggestions, self.editor)
        self.marks = Marks(document, self.suggestions, self.gestures)
        self.has_loupe = recall("loupe", True)
        self._awaited: Box | None = None  # to be revealed once its frame has loaded
        document.frames.moved.connect(self._await_nothing)
        document.frames.loaded.connect(self._reveal_awaited)
        document.selection.revealed.connect(self._reveal)
        document.selection.sought.connect(self._bring_into_view)

    def _bring_into_view(self, box: Box) -> None:
        if not self.viewport.visible.contains(box.centre):
            self.viewport.fit()

    def _await_nothing(self) -> None:
        self._awaited = None

    def _reveal(self, box: Box | None) -> None:
        self._awaited = box
        if box is None:
            self.viewport.fit()
        elif not self.document.frames.loading:
            self._reveal_awaited()

    def _reveal_awaited(self) -> None:
        """A zoom to a face ends with its frame, whereas one that the user made stays."""
        box, self._awaited = self._awaited, None
        if box:
            self.viewport.reveal(box)
        elif self.viewport.is_on_a_face:
            self.viewport.fit()
