"""Reading all the stores of a recording, and merging their rows frame by frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from facesieve.core.errors import FacesieveError
from facesieve.core.labels.attributes import Declaration
from facesieve.core.labels.records import NO_RECORD, FrameRecord, merged, revised
from facesieve.datasets.labels.matching import Matches, match
from facesieve.datasets.labels.pictures import RecordingPictures
from facesieve.datasets.labels.places import FoundStore, Places
from facesieve.datasets.labels.rows import About, Row
from facesieve.datasets.labels.store import LabelStore, Revision

Rows = dict[int, Row]  # by the position of the frame that has each row's picture


@dataclass
class Gathering:
    """The `target` store takes the edits. The recording's `own` is apart only if it does not."""

    own: Rows = field(default_factory=dict)
    target: Rows = field(default_factory=dict)
    others: Rows = field(default_factory=dict)
    lost: list[tuple[Row, Path]] = field(default_factory=list)  # on no frame; with its store
    doubtful: list[tuple[int, Row, Path]] = field(default_factory=list)
    revision: Revision | None = None  # of the target, once it exists
    about: About = field(default_factory=About)
    declaration: Declaration = field(default_factory=Declaration)
    unwritten: set[int] = field(default_factory=set)  # the target lacks their labels or names
    undescribed: set[int] = field(default_factory=set)  # it lacks their pictures' stamps or hashes
    has_rescued: bool = False  # `others` has rows that are in no file
    errors: list[str] = field(default_factory=list)  # about stores that the others can do without

    def row(self, position: int) -> Row | None:
        """All that the stores say of a frame."""
        if position not in self.own and position not in self.others:
            return self.target.get(position)
        return merged_rows(rows.get(position) for rows in (self.own, self.target, self.others))

    def record(self, position: int) -> FrameRecord:
        return row.record if (row := self.row(position)) else NO_RECORD

    def positions(self) -> set[int]:
        return {*self.own, *self.target, *self.others}

    def add_other(self, position: int, row: Row) -> None:
        self.others[position] = merged_rows((self.others.get(position), row)) or row
        whole, written = self.row(position), self.target.get(position)
        if whole is None or written is None or whole.record != written.record:
            self.unwritten.add(position)


def merged_rows(rows: Iterable[Row | None]) -> Row | None:
    """Of one frame. An earlier row wins a conflict."""
    first = None
    for row in rows:
        if row is not None:
            first = replace(first, record=merged(first.record, row.record)) if first else row
    return first


def gather(
    pictures: RecordingPictures,
    places: Places,
    target: FoundStore | None,
    others: Sequence[FoundStore],
) -> Gathering:
    """Raises if the target or the recording's own store cannot be read."""
    whole = Gathering()
    stores = [*filter(None, [target]), *others]
    own = next((found for found in stores if found.role == "own"), None)
    for found in sorted(stores, key=lambda found: found is not own):
        try:
            rows, revision, about = read_rows(found, places)
        except FacesieveError as error:
            if found in (target, own):
                raise
            whole.errors.append(str(error))
            continue
        matches = match(rows, pictures)
        if found.role == "doubtful":
            whole.doubtful += [(*own, found.path) for own in (*matches.unchanged, *matches.found)]
            if found.is_at_this_path:
                whole.lost += [(row, found.path) for row in matches.lost]
            continue
        placed = _by_position(matches, found, whole)
        whole.declaration = whole.declaration.merged(about.declaration)
        if revision.format_version == 1 and own and _was_laid_over(found, own):
            _lay_over(placed, whole.target if own is target else whole.own, whole)
        if found is target:
            whole.target, whole.revision, whole.about = placed, revision, about
            _note_outdated(matches, pictures, whole)
        elif found is own:
            whole.own = placed
        else:
            for position, row in placed.items():
                whole.add_other(position, row)
    return whole


def read_rows(found: FoundStore, places: Places) -> tuple[list[Row], Revision, About]:
    """Named as this recording names its frames."""
    with LabelStore(found.path).open() as connection:
        revision, about = connection.revision(), connection.about()
        if found.role == "outer":
            rows = connection.rows_in(found.folder)
        else:
            connection.check()
            rows = connection.rows()
    if found.role == "outer":
        # Pictures that have left the other folders may have come to this one.
        strays = [r for r in places.stray_rows(found.path) if not r.name.startswith(found.folder)]
        rows = [_renamed(row, row.name.removeprefix(found.folder)) for row in rows]
        rows += [_renamed(row, f"../{row.name}") for row in strays]
    elif found.folder:
        rows = [_renamed(row, found.folder + row.name) for row in rows]
    return rows, revision, about


def _renamed(row: Row, name: str) -> Row:
    return replace(row, name=name, first_name="")


def _by_position(matches: Matches, found: FoundStore, whole: Gathering) -> Rows:
    placed: Rows = {}
    lost = list(matches.lost)
    for position, row in (*matches.unchanged, *matches.found):
        if placed.setdefault(position, row) is not row:
            lost.append(row)
    whole.lost += [(row, found.path) for row in lost]
    return placed


def _note_outdated(matches: Matches, pictures: RecordingPictures, whole: Gathering) -> None:
    for position, row in matches.found:
        whole.undescribed.add(position)
        if row.name != pictures.names[position]:
            whole.unwritten.add(position)
    for position, row in matches.unchanged:
        if row.picture.position < 0 and (pictures.in_container or not row.picture.content_hash):
            whole.undescribed.add(position)


def _was_laid_over(found: FoundStore, own: FoundStore) -> bool:
    """Format 1 has no versions, but showed a distant store over the recording's own.

    That still decides, unless the recording's own store has been edited since.
    """
    try:
        return found.role == "distant" and own.path.stat().st_mtime <= found.path.stat().st_mtime
    except OSError:
        return False


def _lay_over(rows: Rows, beneath: Rows, whole: Gathering) -> None:
    for position in rows.keys() & beneath.keys():
        row, old = rows[position], beneath[position].record
        rows[position] = replace(row, record=revised(old, old.state, row.record.state, "format 1"))
        whole.unwritten.add(position)
