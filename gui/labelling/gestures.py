"""What clicks and drags in a pane or a tile mean. There are no tools and no modes to choose."""

import math

from PySide6.QtCore import QObject, Qt, Signal

from facesieve.core.detectors.base import COLUMNS, Detections, detections
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.gui.document import Document
from facesieve.gui.labelling import edits
from facesieve.gui.labelling.editor import Editor
from facesieve.gui.labelling.grips import Grip, Pointer, edge_grip, eye_grip, innermost
from facesieve.gui.labelling.suggestions import Suggestion, Suggestions

DRAG_FROM, BOX_FROM = 3.0, 8.0  # screen pixels; a hand that slips in a click draws no box
CLOSEST_EYES = 4.0  # pixels; a nearer second click is a better aim at the first eye
FARTHEST_EYES = 0.75  # in widths of a candidate that was clicked; farther clicks only select

_Cursor = Qt.CursorShape
_RESIZERS = {1: _Cursor.SizeFDiagCursor, -1: _Cursor.SizeBDiagCursor}


class Gestures(QObject):
    """During a drag, `draft` is drawn in place of `original`. The release makes the one edit."""

    changed = Signal()

    def __init__(self, document: Document, suggestions: Suggestions, editor: Editor) -> None:
        super().__init__(document)
        self._document, self._suggestions, self._editor = document, suggestions, editor
        self.first_eye: Point | None = None
        self.is_adding = False  # as if Shift were held, until a face is made or given up
        self.draft: Face | None = None
        self._pressed: Pointer | None = None
        self._grip: Grip | None = None
        self._last_labels = document.labels.current
        document.frames.moved.connect(self.cancel)
        document.labels.changed.connect(self._follow_labels)
        document.history.changed.connect(self.cancel)
        suggestions.changed.connect(self._follow_proposal)

    @property
    def original(self) -> Face | None:
        return self._grip.face if self._grip and self.draft else None

    def begin_adding(self) -> None:
        self.cancel()
        self._suggestions.select(None)
        self.is_adding = True
        self.changed.emit()

    def press(self, pointer: Pointer, grip: Grip | None = None) -> None:
        """With a `grip`, the drag has begun already."""
        if self._document.frames.frame is not None:
            pointer = pointer._replace(draws=pointer.draws or self.is_adding)
            self._pressed, self._grip = pointer, grip or self._grip_at(pointer)
            self.draft = grip and self._dragged(pointer, pointer)
            self.changed.emit()

    def move(self, pointer: Pointer) -> None:
        if self._pressed is None:
            return
        needed = DRAG_FROM if self._grip else BOX_FROM
        if self.draft or pointer.screen_distance(self._pressed.exact) >= needed:
            self._forget_first_eye()
            self.draft = self._dragged(self._pressed, pointer)
            self.changed.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        pressed, grip, draft = self._pressed, self._grip, self.draft
        self._pressed = self._grip = self.draft = None
        if draft and grip and grip.eye:
            eye = self._editor.snapped(self._inside(pointer.point), edits.eye_distance(grip.face))
            self._editor.put_eye(grip.face, grip.eye, eye)
        elif draft and grip:
            title = "resizing a box" if any(grip.edges) else "moving a face"
            self._editor.put(draft, title, instead_of=grip.face)
        elif draft and min(draft.box[2:]) >= edits.SMALLEST_BOX:
            self._editor.put(draft, "drawing a box")
        elif pressed and grip and pressed.face and not draft:
            self._forget_first_eye()
            self._click_face(pressed, grip)
        elif pressed and not draft:
            self._click(pressed, grip)
        self.changed.emit()

    def accept_at(self, pointer: Pointer) -> bool:
        """A double click. False if there is nothing to accept."""
        chosen = self._suggestion_at(pointer.exact)
        if chosen is None or self._suggestions.is_on_a_label(chosen):
            return False
        self._editor.accept(chosen)
        return True

    def dismiss_at(self, pointer: Pointer) -> None:
        """A right click, which elsewhere gives up the face that was begun."""
        offered = {each.face: each for each in self._suggestions.offered}
        face = innermost(pointer.exact, list(offered))
        self.cancel()
        if face:
            self._suggestions.dismiss(offered[face])

    def cancel(self) -> None:
        self._forget_first_eye()
        self._pressed = self._grip = self.draft = None
        self.is_adding = False
        self._last_labels = self._document.labels.current
        self.changed.emit()

    def face_with(self, point: Point, *, regardless: bool = False) -> Face | None:
        """The face that a second click here would make, unless it is meant for something else."""
        first = self.first_eye
        if first is None or (apart := math.dist(first, point)) < CLOSEST_EYES:
            return None
        if not (regardless or self.is_adding):
            one, other = (self._suggestion_at(eye) for eye in (first, point))
            widths = [each.face.box.width for each in (one, other) if each]
            if one != other and apart > FARTHEST_EYES * min(widths):
                return None
            label = innermost(point, self._document.labels.current.faces)
            if label and not label.box.contains(first) and apart > FARTHEST_EYES * label.box.width:
                return None
        return edits.from_eyes(first, point)

    def cursor_at(self, pointer: Pointer) -> Qt.CursorShape:
        """Over an eye there is only the crosshair, as any cursor would hide the pupil."""
        grip = self._grip if self._pressed else self._grip_at(pointer)
        if grip is None or (self.face_with(pointer.point) and not pointer.face):
            return _Cursor.CrossCursor
        if grip.eye:
            return _Cursor.BlankCursor
        across, down = grip.edges
        if across and down:
            return _RESIZERS[across * down]
        if across or down:
            return _Cursor.SizeHorCursor if across else _Cursor.SizeVerCursor
        return _Cursor.CrossCursor if self._wants_an_eye(grip.face) else _Cursor.SizeAllCursor

    def _grip_at(self, pointer: Pointer) -> Grip | None:
        if face := pointer.face:
            return eye_grip(pointer, [face]) or edge_grip(pointer, face) or Grip(face)
        if pointer.draws or self.is_adding:
            return None
        labels, selected = self._document.labels.current.faces, self._editor.face
        suggested = [each.face for each in self._suggestions.offered]
        face = innermost(pointer.exact, labels)
        return (
            eye_grip(pointer, [*labels, *suggested, *([selected] if selected else [])])
            or (edge_grip(pointer, label) if (label := self._editor.label) else None)
            or (Grip(face) if face else None)
        )

    def _dragged(self, start: Pointer, pointer: Pointer) -> Face:
        grip, corner = self._grip, self._inside(pointer.corner, margin=0.5)
        if grip is None:
            return Face(Box.from_corners(self._inside(start.corner, margin=0.5), corner))
        if grip.eye:
            return edits.with_eye(grip.face, grip.eye, self._inside(pointer.point))
        if any(grip.edges):
            return edits.resized(grip.face, grip.edges, corner)
        (x, y), (from_x, from_y) = self._inside(pointer.point), start.point
        return edits.moved(grip.face, x - from_x, y - from_y)

    def _click(self, pointer: Pointer, grip: Grip | None) -> None:
        editor, labels = self._editor, self._document.labels.current.faces
        is_inside = self._inside(pointer.point, margin=0.5) == pointer.point
        face = self.face_with(pointer.point, regardless=pointer.draws) if is_inside else None
        self._forget_first_eye()
        if face:
            apart = edits.eye_distance(face)
            eyes = (editor.snapped(eye, apart) for eye in edits.eyes_of(face).values())
            editor.put(edits.from_eyes(*eyes), "drawing a face")
        elif grip and grip.face in labels:
            self._click_face(pointer, grip)
        else:
            chosen = None if pointer.draws else self._suggestion_at(pointer.exact)
            self._suggestions.select(chosen)
            if is_inside:
                self.first_eye = pointer.point
                if chosen is None:
                    self._suggestions.propose(pointer.point)

    def _click_face(self, pointer: Pointer, grip: Grip) -> None:
        editor, face = self._editor, grip.face
        is_plain = not grip.eye and not any(grip.edges)
        is_debugging = self._document.overlays.shows_outcomes and not pointer.face
        beneath = self._suggestion_at(pointer.exact) if is_debugging else None
        if is_plain and self._wants_an_eye(face) and face.box.contains(pointer.exact):
            eye = editor.snapped(self._inside(pointer.point), edits.eye_distance(face))
            changed = edits.with_further_eye(face, eye, self._detections())
            editor.put(changed, "placing an eye", instead_of=face)
        elif is_plain and face == editor.label and editor.eye is None and beneath:
            self._suggestions.select(beneath)
        else:
            editor.select(face, grip.eye)

    def _detections(self) -> Detections:
        """All of the visible frame's, however faint."""
        judgement, index = self._document.analysis.judgement, self._document.frames.index
        if judgement is None:
            return detections([], [])
        first, end = judgement.measurements.starts[index : index + 2]
        return judgement.measurements.values[: len(COLUMNS), first:end].T

    def _wants_an_eye(self, face: Face) -> bool:
        return face == self._editor.label and not face.ignore and len(edits.eyes_of(face)) < 2

    def _suggestion_at(self, point: Point) -> Suggestion | None:
        """Only among those that are drawn."""
        overlays = self._document.overlays
        drawn = [
            each
            for each in self._suggestions.candidates
            if (overlays.shows_outcomes if each.kept else overlays.shows_rejected or overlays.solo)
        ]
        for group in (self._suggestions.offered, drawn):
            by_face = {each.face: each for each in group}
            if face := innermost(point, list(by_face)):
                return by_face[face]
        return None

    def _inside(self, point: Point, *, margin: float = 0) -> Point:
        frame = self._document.frames.frame
        height, width = frame.shape if frame else (1, 1)
        x, y = point
        return min(max(x, -margin), width - 1 + margin), min(max(y, -margin), height - 1 + margin)

    def _forget_first_eye(self) -> None:
        self.first_eye = None
        self._suggestions.stop_proposing()

    def _follow_proposal(self) -> None:
        if self.is_adding and self._suggestions.selected:
            self.is_adding = False

    def _follow_labels(self) -> None:
        """Another window may have changed the face that is being dragged."""
        if self._document.labels.current != self._last_labels:
            self.cancel()
