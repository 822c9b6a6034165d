"""Our CSV: one face a row, and a row with only `file` for a frame without faces."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from facesieve.core.camera.orientation import Orientation
from facesieve.core.labels.faces import FrameLabels, Origin
from facesieve.datasets.files.spreadsheet import Row, Sheet, unescaped, write_sheet
from facesieve.datasets.labels.formats.attributes import (
    attribute_column,
    attribute_in,
    attribute_names,
    attribute_text,
)
from facesieve.datasets.labels.formats.base import (
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    SizesOf,
    tidy,
)
from facesieve.datasets.labels.formats.columns import (
    BOX_COLUMNS,
    EYE_COLUMNS,
    GEOMETRY_COLUMNS,
    TEXT_COLUMNS,
    displayed,
    face_from_cells,
    from_displayed,
    geometry_cells,
)

COLUMNS = ("file", *GEOMETRY_COLUMNS, "ignore", "id", "person")
_UPRIGHT = Orientation()
_TURN_COLUMNS = ("quarter_turns", "mirrored", "picture_width", "picture_height")
# Each is written only if some row differs from this value.
_OPTIONAL = {
    "checked": 1,
    "origin": Origin.IMPORTED,
    "labeller": "",
    "flagged": 0,
    "note": "",
    **dict.fromkeys(_TURN_COLUMNS),
}
_FIXED = frozenset((*COLUMNS, *_OPTIONAL))


class LabelRows:
    """The rows by their frame's name. A frame's cells are read only when it is asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sheet = Sheet(
            path, required=("file",), either=(BOX_COLUMNS, EYE_COLUMNS), numeric=GEOMETRY_COLUMNS
        )
        others = self._sheet.other_columns(_FIXED)
        self._attributes = {place: attribute_in(title, _FIXED) for place, title in others.items()}
        self._rows = self._sheet.grouped_by("file")
        self.errors = [f"{path}, line {line}: file is empty." for line, _ in self._rows.pop("", ())]
        self.names = list(self._rows)

    def entry(self, name: str, errors: list[str]) -> Entry:
        """A frame with a bad row keeps its other rows, and is not checked. Adds to `errors`."""
        sheet, faces, checked, flagged = self._sheet, [], True, False
        notes: dict[str, str] = {}
        orientation, size = _UPRIGHT, None
        for line, cells in self._rows[name]:
            row = sheet.by_title(cells)
            try:
                numbers = sheet.numbers(row, GEOMETRY_COLUMNS)
                has_face = numbers != [None] * len(numbers)
                sheet.check_width(cells, at_least=GEOMETRY_COLUMNS if has_face else ())
                checked &= sheet.flag(row, "checked", default=True)
                flagged |= sheet.flag(row, "flagged")
                notes.setdefault((note := sheet.text(row, "note")).strip(), note)
                if row.get("quarter_turns"):
                    orientation, size = _turn(sheet, row)
                if has_face:
                    faces.append(
                        face_from_cells(
                            numbers,
                            ignore=sheet.flag(row, "ignore"),
                            texts={t: sheet.text(row, t) for t in TEXT_COLUMNS if t in row},
                            attributes={
                                name: unescaped(cells[place])
                                for place, name in self._attributes.items()
                                if place < len(cells) and cells[place].strip()
                            },
                        )
                    )
            except ValueError as error:
                errors.append(f"{self._path}, line {line}: {error}.")
                checked = False
        note = "\n".join(filter(None, notes.values()))
        labels = FrameLabels(tuple(faces), checked, flagged, note)
        return from_displayed(name, labels, orientation, size)


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    table = LabelRows(path)
    entries = [table.entry(name, table.errors) for name in table.names]
    return LabelFile(entries, errors=table.errors)


def write(entries: Sequence[Entry]) -> bytes:
    rows = [row for entry in entries for row in _rows(entry)]
    optional = [
        title
        for title, usual in _OPTIONAL.items()
        if any(row.get(title, usual) != usual for row in rows)
    ]
    names = attribute_names(face for entry in entries for face in entry.labels.faces)
    titles = (*COLUMNS, *optional, *(attribute_column(name, _FIXED) for name in names))
    return write_sheet(titles, ([row.get(title) for title in titles] for row in rows))


def _turn(sheet: Sheet, row: Row) -> tuple[Orientation, tuple[int, int]]:
    turns, width, height = sheet.numbers(row, ("quarter_turns", "picture_width", "picture_height"))
    if turns is None or turns not in range(4) or not width or not height:
        raise ValueError("quarter_turns must be 0 to 3, with picture_width and picture_height")
    return Orientation(int(turns), sheet.flag(row, "mirrored")), (int(width), int(height))


def _rows(entry: Entry) -> Iterator[dict[str, str | float | None]]:
    labels, orientation = displayed(entry), entry.orientation
    frame: dict[str, str | float | None] = {
        "file": entry.name,
        "checked": int(labels.checked),
        "flagged": int(labels.flagged),
        "note": labels.note,
    }
    if entry.size and not orientation.is_identity:
        size = orientation.displayed_size(entry.size)
        turn = (orientation.turns, int(orientation.mirrored), *size)
        frame.update(zip(_TURN_COLUMNS, turn, strict=True))
    if not labels.faces:
        yield frame
    for face in labels.faces:
        numbers = (None if value is None else tidy(value) for value in geometry_cells(face))
        yield {
            **frame,
            **dict(zip(GEOMETRY_COLUMNS, numbers, strict=True)),
            "ignore": int(face.ignore),
            **{title: getattr(face, title) for title in TEXT_COLUMNS},
            **{attribute_column(n, _FIXED): attribute_text(v) for n, v in face.attributes.items()},
        }


FORMAT = LabelFormat("csv", "Facesieve CSV", (".csv", ".tsv"), read, write, holds=~Holds(0))
