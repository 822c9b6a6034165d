"""The `/frames` and `/labels` tables of our HDF5. A full export has more columns and tables."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from facesieve.core.camera.orientation import Orientation
from facesieve.core.labels.attributes import as_text
from facesieve.core.labels.checking import MOST_FACES
from facesieve.core.labels.faces import AttributeValue, Face, FrameLabels
from facesieve.datasets.files.hdf5_tables import (
    FORMAT_VERSION,
    open_export,
    read_table,
    write_table,
)
from facesieve.datasets.files.reading import reading
from facesieve.datasets.labels.formats.attributes import (
    attribute_column,
    attribute_in,
    attribute_names,
)
from facesieve.datasets.labels.formats.base import (
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    ReadRequest,
)
from facesieve.datasets.labels.formats.columns import (
    GEOMETRY_COLUMNS,
    TEXT_COLUMNS,
    displayed,
    face_from_cells,
    from_displayed,
    geometry_cells,
)

# What a run's export adds to /labels. A column that is not listed here is read as an attribute.
RESULT_COLUMNS = (
    *(f"{part}{axis}_m" for part in ("", "right_eye_", "left_eye_") for axis in "xyz"),
    "candidate",
    "ed",
)
_FIXED = frozenset(("frame", *GEOMETRY_COLUMNS, "ignore", *TEXT_COLUMNS, *RESULT_COLUMNS))
_NO_FLAG = -1


def frame_columns(
    labels: Sequence[FrameLabels], orientations: Sequence[Orientation]
) -> dict[str, np.ndarray]:
    """What `/frames` needs, besides `id`, `width` and `height`, to open again as labels."""
    return {
        "checked": np.array([frame.checked for frame in labels], bool),
        "flagged": np.array([frame.flagged for frame in labels], bool),
        "note": np.array([frame.note for frame in labels], object),
        "quarter_turns": np.array([turn.turns for turn in orientations], np.uint8),
        "mirrored": np.array([turn.mirrored for turn in orientations], bool),
    }


def label_columns(labels: Sequence[FrameLabels]) -> dict[str, np.ndarray]:
    """`/labels`, given the displayed labels of each row of `/frames`. A hidden eye is NaN."""
    faces = [face for frame in labels for face in frame.faces]
    counts = [len(frame.faces) for frame in labels]
    geometry = np.array([geometry_cells(face) for face in faces], np.float64).reshape(-1, 8)
    return {
        "frame": np.repeat(np.arange(len(labels), dtype=np.int32), counts),
        **dict(zip(GEOMETRY_COLUMNS, geometry.T, strict=True)),
        "ignore": np.array([face.ignore for face in faces], bool),
        **{title: np.array([getattr(f, title) for f in faces], object) for title in TEXT_COLUMNS},
        **{
            attribute_column(name, _FIXED): _column([face.attributes.get(name) for face in faces])
            for name in attribute_names(faces)
        },
    }


def _column(values: list[AttributeValue | None]) -> np.ndarray:
    given = [value for value in values if value is not None]
    if all(isinstance(value, bool) for value in given):
        return np.array([_NO_FLAG if value is None else value for value in values], np.int8)
    if not any(isinstance(value, str | bool) for value in given):
        return np.array(values, np.float64)
    return np.array(["" if value is None else as_text(value) for value in values], object)


def _attribute_values(column: np.ndarray) -> list[AttributeValue | None]:
    if column.dtype == np.int8:
        return [None if value == _NO_FLAG else bool(value) for value in column.tolist()]
    if column.dtype == object:
        return [text or None for text in column.tolist()]
    return [None if math.isnan(value) else value for value in column.astype(float).tolist()]


def read(path: Path, _request: ReadRequest) -> LabelFile:
    with open_export(path) as file:
        frames, labels = read_table(file, "frames"), read_table(file, "labels")
    with reading(path):
        _check_columns("frames", frames, ("width", "height", "checked"), ("id",))
        _check_columns("labels", labels, ("frame", *GEOMETRY_COLUMNS, "ignore"), ())
        if (most := np.unique(labels["frame"], return_counts=True)[1].max(initial=0)) > MOST_FACES:
            raise ValueError(f"{most:,} faces are over the limit of {MOST_FACES:,} in one picture")
        faces: dict[int, list[Face]] = {row: [] for row in range(len(frames["id"]))}
        attributes = {
            attribute_in(title, _FIXED): _attribute_values(labels.pop(title))
            for title in list(labels)
            if title not in _FIXED
        }
        for row, label in enumerate(_records(labels)):
            if label["frame"] not in faces:
                raise ValueError(f"a label is in row {label['frame']}, which /frames lacks")
            cells = [None if math.isnan(label[name]) else label[name] for name in GEOMETRY_COLUMNS]
            faces[label["frame"]].append(
                face_from_cells(
                    cells,
                    ignore=bool(label["ignore"]),
                    texts=label,
                    attributes={
                        n: own for n, v in attributes.items() if (own := v[row]) is not None
                    },
                )
            )
        entries = [_entry(frame, faces[row]) for row, frame in enumerate(_records(frames))]
        return LabelFile(entries, is_ours=True)


def _check_columns(
    name: str, table: dict[str, np.ndarray], numbers: Sequence[str], texts: Sequence[str]
) -> None:
    if missing := [title for title in (*numbers, *texts) if title not in table]:
        raise ValueError(f"/{name} lacks the columns {', '.join(missing)}")
    for title, column in table.items():
        is_text = title in (*TEXT_COLUMNS, "note") and (name, title) != ("labels", "note")
        kinds = "O" if is_text else "biuf" if title in (*numbers, "quarter_turns") else "biufO"
        if column.ndim != 1 or column.dtype.kind not in kinds:
            raise ValueError(f"the column {title} of /{name} is of the wrong type")


def write(entries: Sequence[Entry]) -> bytes:
    import h5py

    labels = [displayed(entry) for entry in entries]
    sizes = [entry.orientation.displayed_size(entry.size or (0, 0)) for entry in entries]
    width, height = np.array(sizes, np.int32).reshape(-1, 2).T
    frames = {
        "id": np.array([entry.name for entry in entries], object),
        "width": width,
        "height": height,
        **frame_columns(labels, [entry.orientation for entry in entries]),
    }
    output = io.BytesIO()
    with h5py.File(output, "w") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        write_table(file, "frames", frames)
        write_table(file, "labels", label_columns(labels))
    return output.getvalue()


def _records(table: dict[str, np.ndarray]) -> Iterator[dict]:
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return (dict(zip(table, row, strict=True)) for row in rows)


def _entry(frame: dict, faces: list[Face]) -> Entry:
    labels = FrameLabels(
        tuple(faces), bool(frame["checked"]), bool(frame.get("flagged")), frame.get("note", "")
    )
    size = (frame["width"], frame["height"]) if frame["width"] > 0 else None
    if not faces and size is None:  # a frame that was skipped
        return Entry(frame["id"], labels)
    orientation = Orientation(int(frame.get("quarter_turns", 0)) % 4, bool(frame.get("mirrored")))
    return from_displayed(frame["id"], labels, orientation, size)


FORMAT = LabelFormat("hdf5", "Facesieve HDF5", (".h5", ".hdf5"), read, write, holds=~Holds(0))
