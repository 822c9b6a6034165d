"""WIDER FACE's list: a picture's path, a count, and that many boxes of whole pixels. No eyes."""

from collections.abc import Sequence
from pathlib import Path

from facesieve.core.geometry import Box
from facesieve.datasets.files.reading import read_text, reading
from facesieve.datasets.labels.formats.base import (
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    SizesOf,
    checked,
    counted,
    imported_face,
    whole_box,
)


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    numbered = enumerate(read_text(path).splitlines(), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    result, place, flat = LabelFile(), 0, 0
    with reading(path):
        while place < len(lines):
            number, name = lines[place]
            count = lines[place + 1][1] if place + 1 < len(lines) else ""
            if not count.isdecimal():
                raise ValueError(f"line {number} is not a picture followed by its number of faces")
            place += 2
            rows = []
            while place < len(lines) and (row := _numbers(lines[place][1])):
                rows.append(row)
                place += 1
            # A count of 0 is still followed by a row of zeros.
            if len(rows) != int(count) and (int(count) or any(map(any, rows))):
                raise ValueError(f"line {number} promises {count} faces, and {len(rows)} follow")
            faces = [
                imported_face(Box(x - 0.5, y - 0.5, w, h), None, None, ignore=_is_invalid(rest))
                for x, y, w, h, *rest in rows
                if w > 0 and h > 0
            ]
            flat += int(count) - len(faces)
            result.entries.append(Entry(name, checked(faces)))
    if flat:
        result.remarks.append(f"Passed over {counted(flat, 'box')} without area.")
    return result


def write(entries: Sequence[Entry]) -> bytes:
    lines = []
    for entry in entries:
        faces = entry.labels.faces
        rows = [(*whole_box(face.box), 0, 0, 0, int(face.ignore), 0, 0) for face in faces]
        lines += [entry.name, str(len(faces))]
        lines += ["".join(f"{value} " for value in row) for row in rows or [(0,) * 10]]
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _is_invalid(attributes: list[float]) -> bool:
    return attributes[3:4] == [1]  # after blur, expression and illumination


def _numbers(line: str) -> list[float]:
    try:
        numbers = [float(word) for word in line.split()]
    except ValueError:
        return []
    return numbers if len(numbers) >= 4 else []


FORMAT = LabelFormat(
    "wider",
    "WIDER FACE",
    (".txt",),
    read,
    write,
    holds=Holds.BOXES | Holds.OVERHANG | Holds.IGNORED_HEADS | Holds.ANY_NUMBER_OF_FACES,
)
