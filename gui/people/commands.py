"""The commands on the selected lane and on the selected frames."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.candidate_faces import face_of
from facesieve.core.labels.faces import AttributeValue, Face, FrameLabels, Origin
from facesieve.core.people import operations
from facesieve.core.people.heads import face_on
from facesieve.core.people.lanes import Lane
from facesieve.core.people.operations import Edit, People
from facesieve.gui.document import Document
from facesieve.gui.labelling.edits import labeller
from facesieve.gui.widgets.text import counted

NO_LANE = "Select a lane first: click it on the timeline, or click its face."
LONGEST_LEAP = 10  # doubtful frames in a row that one key passes over


class Scope(StrEnum):
    FACE = "This face"
    STRETCH = "The selected stretch"
    PERSON = "The whole person"
    FRAMES = "Every face in the selected frames"


class PeopleCommands(QObject):
    """With frames selected, a command on a lane takes only that stretch of it."""

    target_changed = Signal()
    listing_changed = Signal()
    shown = Signal()  # the user went to the selected lane
    face_chosen = Signal()  # in the picture, and so its lane is selected

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._people, self._range = document, document.people, document.frame_range
        self.shows_dismissed = False
        self._is_showing = False
        self._people.selected_changed.connect(self.target_changed)
        self._range.changed.connect(self.target_changed)
        document.selection.changed.connect(self._follow_selection)

    @property
    def target(self) -> Lane | None:
        """The selected lane or stretch, unless that is empty."""
        lane = self._people.selected
        if lane and self._range:
            lane = lane.between(*self._range.frames[[0, -1]])
        return lane if lane and len(lane.heads) else None

    def show(self, lane: Lane | None, index: int | None = None) -> None:
        """Select a lane, and its face in that frame: by default the visible one, if it is there."""
        frames = self._document.frames
        if index is None:
            is_here = lane is None or frames.index in lane.heads.frames
            index = frames.index if is_here or not lane else lane.portrait[0]
        self._is_showing = True
        frames.go_to(index)
        self._people.select(lane)
        self._select_face(lane and lane.between(index, index))
        self._is_showing = False
        self.shown.emit()

    def show_dismissed(self, shown: bool) -> None:
        self.shows_dismissed = shown
        self.listing_changed.emit()

    def step_through_lanes(self, step: int) -> None:
        lanes = [lane for lane in self._people.lanes if self.shows_dismissed or not lane.dismissed]
        place = lanes.index(self._people.selected) if self._people.selected in lanes else None
        if lanes:
            self.show(lanes[min(step, 0) if place is None else (place + step) % len(lanes)])

    def go_to_doubtful(self, step: int) -> None:
        """In the selected lane, or in any once that has none left that way."""
        index, selected = self._document.frames.index, self._people.selected
        lanes = [lane for lane in self._people.lanes if not lane.dismissed]
        for group in ([selected] if selected else [], lanes):
            stops = [
                (abs(frame - index), frame, lane)
                for lane in group
                if (frame := _next_stop(lane.doubtful, index, step)) is not None
            ]
            if stops:
                _, frame, lane = min(stops, key=lambda stop: stop[0])
                self.show(lane, frame)
                return
        self._say(f"No frame {'after' if step > 0 else 'before'} this one is doubtful.")

    def accept(self) -> None:
        """With nothing selected, this only shows the first track, which must be seen first."""
        if self._people.selected is None and not self._range:
            self._show_next_track(0)
        else:
            self._edit_lane(self._accepting, go_on=True)

    def accept_people(self) -> None:
        """Every suggestion of everyone who has a name, in the selected frames if any are."""

        def accept() -> None:
            first, last = self._range.frames[[0, -1]] if self._range else (0, math.inf)
            people = [lane for lane in self._people.lanes if lane.person]
            count = sum(int(lane.between(first, last).heads.suggested.sum()) for lane in people)
            self._people.apply(operations.accept_people(people, first, last, labeller()))
            self._say(f"Accepted {counted(count, 'suggestion')}.")

        self._people.when_current(accept)

    def name(self, person: str) -> None:
        """The selected lane, or else a selected label that is in none."""
        if self._people.selected is None and self.visible_label():
            self._change_faces(
                lambda face: replace(face, person=person.strip()), "naming", Scope.FACE
            )
        else:
            self._edit_lane(lambda lane, people: operations.name(lane, person, people, labeller()))

    def join(self, other: Lane) -> None:
        def edit(lane: Lane, people: People) -> Edit:
            dataset, current = self._document.dataset, self._people.current(other)
            if not current or dataset.recording_of(other.first) is not dataset.recording_of(
                lane.first
            ):
                raise FacesieveError(operations.TWO_RECORDINGS)
            return operations.join(lane, current, people, labeller())

        self._edit_lane(edit, go_on=True)

    def detach(self) -> None:
        """Make the selected stretch a new person."""

        def edit(lane: Lane, people: People) -> Edit:
            return operations.name(lane, operations.new_name(people), people, labeller())

        self._edit_lane(edit)

    def partners(self) -> Iterator[Lane]:
        """The lanes that the target can join: people first, and of those the nearest in time.

        A stretch of a person can go to anyone, as the two then swap.
        """
        if (lane := self.target) is None:
            return
        recording, own = (
            self._document.dataset.recording_of(lane.first).frames,
            self._people.selected,
        )
        others = [
            each for each in self._people.lanes if each.first in recording and each is not own
        ]
        others.sort(key=lambda o: (not o.person, max(o.first - lane.last, lane.first - o.last)))
        for other in others:
            swaps = self._range and lane.person and other.person
            if not other.dismissed and (swaps or operations.can_join(lane, other)):
                yield other

    def split(self) -> None:
        index = self._document.frames.index
        self._range.clear()
        self._edit_lane(lambda lane, people: operations.split(lane, index, people, labeller()))

    def trim(self, side: int) -> None:
        """Cut off what is before the visible frame, or after it."""
        index = self._document.frames.index
        start, end = (index, math.inf) if side < 0 else (0, index)
        self._range.clear()
        self._edit_lane(lambda lane, people: operations.trim(lane, start, end, people, labeller()))

    def dismiss(self) -> None:
        self._edit_lane(lambda lane, _: operations.dismiss(lane), go_on=True)

    def delete(self) -> None:
        self._edit_lane(lambda lane, _: operations.delete(lane), go_on=True)

    def put_keyframe(self, lane: Lane, index: int, face: Face, title: str) -> None:
        """Give a person this box and these eyes in any frame, and follow them from there."""
        model, person = self._document.labels, lane.person
        labels, here = model.get(index), lane.between(index, index)
        old = next((each for each in labels.faces if each.person == person), None)
        old = old or self._first_label(here)
        base = old or replace(face, attributes=operations.lasting_attributes(model.get, lane))
        new = replace(base, origin=Origin.DRAWN, labeller=labeller(), person=person)
        new = operations.revised(new, face)
        faces = [new if each is old else each for each in labels.faces] + [new] * (old is None)
        model.edit({index: replace(labels, faces=tuple(faces))}, title)
        if new in model.get(index).faces:
            self._people.fills.follow_keyframe(index, new)

    def select_all(self, frames: np.ndarray) -> None:
        self._people.select(None)
        self._range.select(frames)

    def toggle_checked(self) -> None:
        self._people.when_current(self._toggle_checked)

    def _toggle_checked(self) -> None:
        frames = self._selected_frames()
        checked = not self._document.labels.table.checked[frames].all()
        verb = "checking" if checked else "unchecking"
        self._edit_frames(lambda labels: replace(labels, checked=checked), verb)
        if checked and (left := self._undecided_in(frames)):
            self._document.messages.notice(
                f"These frames still had {counted(left, 'suggestion')}, which now count as false "
                "positives. If they are faces, undo, and accept them first.",
                key="checked",
            )

    def toggle_flagged(self) -> None:
        flagged = not self._document.labels.flagged.issuperset(self._selected_frames().tolist())
        verb = "flagging" if flagged else "unflagging"
        self._edit_frames(lambda labels: replace(labels, flagged=flagged), verb)

    def toggle_ignored(self) -> None:
        """The selected lane or stretch, or else every label of the selected frames."""
        table, lane = self._document.labels.table, self.target
        if lane:
            ignored = lane.heads.ignore[lane.heads.labelled | (not lane.person)]
        else:
            ignored = table.ignore[np.isin(table.frame, self._selected_frames())]
        ignore = not ignored.all()
        title = "ignoring heads" if ignore else "counting heads again"
        scope = Scope.STRETCH if self._people.selected else Scope.FRAMES
        self._change_faces(lambda face: replace(face, ignore=ignore), title, scope)

    def scopes(self) -> dict[Scope, Face | None]:
        """What attributes can be set for now, the narrowest first, each with one of its labels."""
        lane, found = self._people.selected, dict[Scope, Face | None]()
        if self._range and lane and self.target:
            found[Scope.STRETCH] = self._first_label(self.target)
        elif self._range:
            table = self._document.labels.table
            frames = table.frame[self._range.mask[table.frame]][:1].tolist()
            found[Scope.FRAMES] = next(
                (self._document.labels.get(i).faces[0] for i in frames), None
            )
        if face := self.visible_label():
            found[Scope.FACE] = face
        if lane:
            found[Scope.PERSON] = self._first_label(lane)
        return found

    def set_attributes(self, values: Mapping[str, AttributeValue | None], scope: Scope) -> None:
        self._change_faces(operations.setting(values), f"setting {', '.join(values)}", scope)

    def _change_faces(self, change: Callable[[Face], Face], title: str, scope: Scope) -> None:
        if scope == Scope.FRAMES:
            frames = self._selected_frames()
            self._people.apply(
                operations.change_frames(frames, operations.every_face(change), title)
            )
        elif scope == Scope.FACE:
            labels, face = self._document.labels, self.visible_label()
            own = operations.every_face(lambda each: change(each) if each is face else each)
            labels.edit({self._document.frames.index: own(labels.current)}, title)
        else:
            if scope == Scope.PERSON:
                self._range.clear()
            self._edit_lane(
                lambda lane, people: operations.change_faces(
                    lane, change, title, people, labeller()
                )
            )

    def _accepting(self, lane: Lane, people: People) -> Edit:
        if not lane.heads.suggested.any():
            raise FacesieveError("Nothing in this lane is left to accept.")
        return operations.accept(lane, people, labeller())

    def _edit_lane(self, make: Callable[[Lane, People], Edit], *, go_on: bool = False) -> None:
        """After deciding on a whole track, `go_on` shows the next."""

        def edit() -> None:
            if (lane := self.target) is None:
                self._say(NO_LANE)
                return
            try:
                made = make(lane, self._people.of(lane))
            except FacesieveError as error:
                self._say(str(error))
                return
            goes_on = go_on and not lane.person and not self._range
            self._people.apply(
                made, partial(self._show_next_track, lane.first) if goes_on else None
            )
            self._say(f"Ctrl+Z undoes {made.title}.")

        self._people.when_current(edit)

    def _edit_frames(self, change: Callable[[FrameLabels], FrameLabels], verb: str) -> None:
        frames = self._selected_frames()
        title = f"{verb} {counted(len(frames), 'frame')}"
        self._people.apply(operations.change_frames(frames, change, title))
        self._say(f"Ctrl+Z undoes {title}.")

    def _selected_frames(self) -> np.ndarray:
        return self._range.frames if self._range else np.array([self._document.frames.index])

    def _undecided_in(self, frames: np.ndarray) -> int:
        heads = [lane.heads for lane in self._people.lanes if not lane.dismissed]
        open_ = [own.frames[own.kept & ~own.labelled] for own in heads]
        return int(np.isin(np.concatenate([frames[:0], *open_]), frames).sum())

    def _show_next_track(self, after: int) -> None:
        tracks = [lane for lane in self._people.lanes if not (lane.person or lane.dismissed)]
        if tracks:
            self.show(next((lane for lane in tracks if lane.first >= after), tracks[0]))
        else:
            self._say(
                "No track is left to decide. Shift+B shows all faces, and O the doubtful frames."
            )

    def _first_label(self, lane: Lane) -> Face | None:
        heads = lane.heads[lane.heads.labelled]
        faces = self._document.labels.get(int(heads.frames[0])).faces if len(heads) else ()
        return face_on(heads.face(0).box, faces) if faces else None

    def visible_label(self) -> Face | None:
        """The selected label, or else the selected lane's."""
        document, lane = self._document, self._people.selected
        if (place := document.selection.face) is not None:
            return document.labels.current.faces[place]
        index = document.frames.index
        return self._first_label(lane.between(index, index)) if lane else None

    def _select_face(self, here: Lane | None) -> None:
        document, index = self._document, self._document.frames.index
        judgement = document.analysis.judgement
        document.selection.clear()
        if not here or not len(here.heads) or judgement is None:
            return
        box = here.heads.face(0).box
        candidates = {face_of(judgement, n): n for n in judgement.candidates_in(index)}
        if label := self._first_label(here):
            place = document.labels.current.faces.index(label)
            document.selection.select_face(index, place, reveal=False)
        elif face := face_on(box, list(candidates)):
            document.selection.select_candidate(candidates[face], reveal=False)
        document.selection.bring_into_view(box)

    def _follow_selection(self) -> None:
        """Selecting a face selects its lane."""
        document = self._document
        place, box = document.selection.face, document.selection.candidate_box
        box = box if place is None else document.labels.current.faces[place].box
        if box and not self._is_showing:
            self._people.select_head(box)
            self.face_chosen.emit()

    def _say(self, text: str) -> None:
        self._document.messages.say(text)


def _next_stop(doubtful: np.ndarray, index: int, step: int) -> int | None:
    """Of doubtful frames in a row, only the first and then every few are stops."""
    places = np.arange(len(doubtful))
    firsts = np.maximum.accumulate(np.where(np.diff(doubtful, prepend=-2) > 1, places, 0))
    stops = doubtful[(places - firsts) % LONGEST_LEAP == 0]
    ahead = stops[(stops - index) * step > 0]
    return int(ahead[min(step, 0)]) if len(ahead) else None
