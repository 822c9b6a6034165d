"""Labels that are kept but not shown, until a person says that they belong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from facesieve.core.geometry import Box, Point, same_head
from facesieve.core.labels.faces import FrameLabels, bare_name
from facesieve.core.labels.records import FrameRecord, merged
from facesieve.core.text import counted
from facesieve.datasets.files.frame_names import stem
from facesieve.datasets.labels.gathering import Gathering
from facesieve.datasets.labels.pictures import RecordingPictures
from facesieve.datasets.labels.problems import listed
from facesieve.datasets.labels.rows import Row

_NO_LABELS = FrameLabels()


class OfferKind(StrEnum):
    CHANGED = "changed"  # drawn on another picture of this name, say before it became a JPEG
    CONFLICT = "conflict"  # another store's version of what this one has changed too
    ELSEWHERE = "elsewhere"  # drawn on this very picture, in what may be another recording
    GONE = "gone"  # no frame has its picture or its name, so it can only be exported


_REASONS = {
    OfferKind.CHANGED: "drawn on another picture than this frame has now",
    OfferKind.CONFLICT: "another copy of the store has changed the same labels",
    OfferKind.ELSEWHERE: "drawn on this picture, perhaps in another recording",
    OfferKind.GONE: "its picture is gone",
}
_NOTICES = {
    OfferKind.CHANGED: "{title}: the labels of {count} were drawn on other pictures than it has "
    "now, and are kept but not shown: {names}.",
    OfferKind.CONFLICT: "{title}: another copy of its label store has other labels in {count}, "
    "which are kept but not shown: {names}.",
    OfferKind.ELSEWHERE: "{title}: {store} has labels for {count} with the same pictures, which "
    "are not shown: {names}.",
    OfferKind.GONE: "{title} no longer has {count} with labels, which are kept in {store}: "
    "{names}.",
}


class Offer(NamedTuple):
    """`labels` are in the pixels of the stored picture that they were drawn on, of `size`.

    `frame` would get them, in place of those `instead_of`. It is None if the offer is GONE.
    """

    kind: OfferKind
    frame: int | None
    name: str
    labels: FrameLabels
    instead_of: FrameLabels
    size: tuple[int, int]
    store: Path
    key: str

    @property
    def reason(self) -> str:
        return _REASONS[self.kind]


class Unplaced:
    """What follows from the rows that are on no frame, or no longer on their first."""

    def __init__(
        self, gathering: Gathering, pictures: RecordingPictures, *, is_alone: bool
    ) -> None:
        """Only a recording that `is_alone` in its dataset is offered its neighbours' strays."""
        self._gathering, self._pictures, self._is_alone = gathering, pictures, is_alone

    def offers(self, own_store: Path) -> Iterator[Offer]:
        """Answered or not, and with positions for frames."""
        for row, position, store in self._lost:
            if row.record.state.labels != _NO_LABELS:
                kind = OfferKind.GONE if position is None else OfferKind.CHANGED
                yield _offer(kind, position, row, store)
        for position, row, store in self._gathering.doubtful:
            if row.record.state.labels != _NO_LABELS:
                yield _offer(OfferKind.ELSEWHERE, position, row, store)
        gathering = self._gathering
        disputed = {*gathering.own, *gathering.others}
        disputed.update(p for p, row in list(gathering.target.items()) if row.record.rivals)
        for position in sorted(disputed):
            whole = gathering.row(position)
            assert whole
            for key, ours, theirs in ((r.key, r.ours, r.theirs) for r in whole.record.rivals):
                name, size = self._pictures.names[position], whole.picture.size
                yield Offer(OfferKind.CONFLICT, position, name, theirs, ours, size, own_store, key)

    @cached_property
    def answered_on_lost_frames(self) -> set[str]:
        return {key for row, _, _ in self._lost for key in row.record.state.answered}

    @cached_property
    def vacated(self) -> dict[int, FrameRecord]:
        """The frames that have the name of labelled pictures that they no longer show."""
        positions = self._pictures.positions
        former = [(position, row) for row, position, _ in self._lost]
        former += [(positions.get(row.name), row) for row, _, _ in self._lost]
        former += [(positions.get(row.first_name or row.name), row) for row in self._moved.values()]
        return {p: row.record for p, row in former if p is not None and row.record.owns_labels}

    @cached_property
    def _moved(self) -> dict[int, Row]:
        gathering, names = self._gathering, self._pictures.names
        return {
            position: row
            for rows in (gathering.others, gathering.own, gathering.target)
            for position, row in list(rows.items())
            if (row.first_name or row.name) != names[position]
        }

    @cached_property
    def _lost(self) -> list[tuple[Row, int | None, Path]]:
        """Each picture once, with the frame that seems to have taken its place."""
        joined: dict[tuple[str, str], tuple[Row, Path]] = {}
        for row, store in self._gathering.lost:
            if self._is_alone or not row.is_outside:
                first, store = joined.get(row.key, (row, store))
                row = Row(row.name, first.picture, merged(first.record, row.record))
                joined[row.key] = row, store
        lost = [(row, self._namesake(row.name), store) for row, store in joined.values()]
        if lost and not self._gathering.positions() and all(p is None for _, p, _ in lost):
            lost = [(row, self._in_its_place(row), store) for row, _, store in lost]
        return [(row, None if p in self._moved else p, store) for row, p, store in lost]

    def _namesake(self, name: str) -> int | None:
        if name in self._pictures.positions:
            return self._pictures.positions[name]
        alike = self._by_bare_name.get(bare_name(name), [])
        if len(alike) > 1:
            alike = [p for p in alike if stem(self._pictures.names[p]) == stem(name)]
        return alike[0] if len(alike) == 1 else None

    def _in_its_place(self, row: Row) -> int | None:
        """For a recording that was both renamed and re-encoded."""
        samples = self._gathering.about.samples
        is_as_long = bool(samples) and samples[-1].position == len(self._pictures) - 1
        is_within = 0 <= row.picture.position < len(self._pictures)
        return row.picture.position if is_as_long and is_within else None

    @cached_property
    def _by_bare_name(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self._pictures.names):
            positions[bare_name(name)].append(position)
        return positions


def notices(title: str, offers: Sequence[Offer]) -> list[str]:
    """One for each kind."""
    by_kind = defaultdict(list)
    for offer in offers:
        by_kind[offer.kind].append(offer)
    return [
        _NOTICES[kind].format(
            title=title,
            count=counted(len(names := sorted({offer.name for offer in own})), "frame"),
            names=listed(names),
            store=own[0].store,
        )
        for kind, own in by_kind.items()
    ]


def resized(labels: FrameLabels, old: tuple[int, int], new: tuple[int, int]) -> FrameLabels:
    """For a picture that was scaled. One of another shape was cut, nobody knows where."""
    if old == new or 0 in (*old, *new) or abs(old[0] * new[1] / (old[1] * new[0]) - 1) > 0.02:
        return labels
    across, down = new[0] / old[0], new[1] / old[1]

    def moved(point: Point) -> Point:
        return (point[0] + 0.5) * across - 0.5, (point[1] + 0.5) * down - 0.5

    faces = (
        replace(
            face,
            box=Box(*moved(face.box[:2]), face.box.width * across, face.box.height * down),
            right_eye=face.right_eye and moved(face.right_eye),
            left_eye=face.left_eye and moved(face.left_eye),
        )
        for face in labels.faces
    )
    return replace(labels, faces=tuple(faces))


def added_to(labels: FrameLabels, offered: FrameLabels) -> FrameLabels:
    """A head that has been labelled anew meanwhile keeps its new label."""
    new = [f for f in offered.faces if not any(same_head(f.box, own.box) for own in labels.faces)]
    notes = (labels.note,) if offered.note in labels.note else (labels.note, offered.note)
    return FrameLabels(
        (*labels.faces, *new),
        labels.checked or offered.checked,
        labels.flagged or offered.flagged,
        "\n".join(filter(None, notes)),
    )


def _offer(kind: OfferKind, position: int | None, row: Row, store: Path) -> Offer:
    labels, name = row.record.state.labels, row.name.removeprefix("../")
    return Offer(kind, position, name, labels, _NO_LABELS, row.picture.size, store, row.offer_key)
