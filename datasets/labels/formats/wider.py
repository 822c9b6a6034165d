"""WIDER FACE's list: boxes of whole pixels with five attributes, or with a score. No eyes."""

from collections.abc import Sequence
from pathlib import Path

from facesieve.core.geometry import Box
from facesieve.core.labels.attributes import as_text
from facesieve.core.labels.faces import AttributeValue, Face
from facesieve.datasets.files.text_files import at
from facesieve.datasets.labels.formats.base import (
    ALL_GEOMETRY,
    SCORE,
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    ReadRequest,
    Skipped,
    checked,
    imported_face,
    whole_box,
)
from facesieve.datasets.labels.formats.counted_lists import first_row, pictures_in

_FIELDS = ("blur", "expression", "illumination", "invalid", "occlusion", "pose")


def read(path: Path, _request: ReadRequest) -> LabelFile:
    file, lengths = LabelFile(), set()
    for name, rows in pictures_in(path):
        faces = []
        for line, numbers in rows:
            with at(path, line):
                lengths.add(len(numbers))
                if len(numbers) not in (4, 5, 10) or len(lengths) > 1:
                    raise ValueError(
                        f"it has {len(numbers)} numbers. Every row of WIDER FACE has 10, or 4 for "
                        "a box alone, or 5 with a score"
                    )
                if min(numbers[2:4]) > 0:
                    faces.append(_face(numbers))
        file.skip(Skipped.NO_AREA, count=len(rows) - len(faces))
        file.entries.append(Entry(name, checked(faces)))
    file.has_scores = lengths == {5}
    return file


def _face(numbers: list[float]) -> Face:
    x, y, width, height, *rest = numbers
    fields: dict[str, AttributeValue] = {SCORE: rest[0]} if len(rest) == 1 else {}
    if len(rest) == len(_FIELDS):
        if any(value not in (0, 1, 2) for value in rest):
            raise ValueError(f"{', '.join(_FIELDS)} must each be 0, 1 or 2")
        fields = dict(zip(_FIELDS, map(as_text, rest), strict=True))
    ignore = fields.pop("invalid", "0") != "0"
    return imported_face(Box(x - 0.5, y - 0.5, width, height), ignore=ignore, attributes=fields)


def write(entries: Sequence[Entry]) -> bytes:
    lines = []
    for entry in entries:
        rows = [(*whole_box(face.box), *_fields(face)) for face in entry.labels.faces]
        lines += [entry.name, str(len(rows))]
        lines += ["".join(f"{value} " for value in row) for row in rows or [(0,) * 10]]
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _fields(face: Face) -> list[str]:
    values = {**face.attributes, "invalid": face.ignore}
    return [as_text(values.get(name, "0")) for name in _FIELDS]


FORMAT = LabelFormat(
    "wider",
    "WIDER FACE",
    (".txt",),
    read,
    write,
    lambda start: first_row(start) is not None,
    holds=ALL_GEOMETRY & ~Holds.EYES & ~Holds.FRACTIONS,
    holds_attribute=lambda name, value: (
        name in _FIELDS and name != "invalid" and as_text(value) in ("0", "1", "2")
    ),
)
