"""The columns that our CSV and HDF5 share. Both hold pixels of the picture as displayed."""

from collections.abc import Mapping
from dataclasses import replace

from facesieve.core.camera.orientation import Orientation, Size
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import AttributeValue, Face, FrameLabels, Origin
from facesieve.datasets.labels.formats.base import Entry, imported_face, typed

BOX_COLUMNS = ("x", "y", "width", "height")
EYE_COLUMNS = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")
GEOMETRY_COLUMNS = (*BOX_COLUMNS, *EYE_COLUMNS)
TEXT_COLUMNS = ("id", "person", "origin", "labeller")  # each named like its field of a face


def geometry_cells(face: Face) -> tuple[float | None, ...]:
    return *face.box, *(face.right_eye or (None, None)), *(face.left_eye or (None, None))


def face_from_cells(
    cells: list[float | None],
    *,
    ignore: bool = False,
    texts: Mapping[str, str] | None = None,
    attributes: Mapping[str, AttributeValue] | None = None,
) -> Face:
    """`cells` follow `GEOMETRY_COLUMNS`, with None for an empty one. `texts` has the cells of
    `TEXT_COLUMNS` that the table has."""
    x, y, width, height, right_x, right_y, left_x, left_y = cells
    if x is not None and y is not None and width is not None and height is not None:
        box = Box(x, y, width, height)
    elif cells[:4] == [None] * 4:
        box = None
    else:
        raise ValueError(f"{BOX_COLUMNS[cells.index(None)]} is empty")
    eyes = _eye(right_x, right_y), _eye(left_x, left_y)
    face = imported_face(box, *eyes, ignore=ignore, attributes=attributes)
    if not texts:
        return face
    face_id, person, origin, labeller = [typed(texts.get(title, "")) for title in TEXT_COLUMNS]
    return Face(
        face.box, *eyes, ignore, _origin(origin), labeller, person, face.attributes, face_id
    )


def displayed(entry: Entry) -> FrameLabels:
    if entry.orientation.is_identity:
        return entry.labels
    assert entry.size is not None
    return to_displayed(entry.labels, entry.orientation, entry.size)


def from_displayed(
    name: str, labels: FrameLabels, orientation: Orientation, displayed_size: Size | None
) -> Entry:
    if orientation.is_identity:
        return Entry(name, labels, displayed_size)
    if displayed_size is None:
        raise ValueError("a turned or mirrored picture needs its width and height")
    size = orientation.displayed_size(displayed_size)  # swapping the sides twice restores them
    return Entry(name, to_stored(labels, orientation, size), size, orientation)


def to_displayed(labels: FrameLabels, orientation: Orientation, size: Size) -> FrameLabels:
    if orientation.is_identity:
        return labels
    faces = (_rounded(orientation.face_to_displayed(face, size)) for face in labels.faces)
    return replace(labels, faces=tuple(faces))


def to_stored(labels: FrameLabels, orientation: Orientation, size: Size) -> FrameLabels:
    if orientation.is_identity:
        return labels
    faces = (_rounded(orientation.face_to_stored(face, size)) for face in labels.faces)
    return replace(labels, faces=tuple(faces))


def _rounded(face: Face) -> Face:
    """So that a face is equal to itself after a turn there and back."""

    def point(point: Point | None) -> Point | None:
        return point and (round(point[0], 9), round(point[1], 9))

    box = Box(*(round(value, 9) for value in face.box))
    return replace(face, box=box, right_eye=point(face.right_eye), left_eye=point(face.left_eye))


def _eye(x: float | None, y: float | None) -> Point | None:
    if x is not None and y is not None:
        return x, y
    if x is None and y is None:
        return None
    raise ValueError("an eye has only one of its two coordinates")


def _origin(text: str) -> Origin:
    try:
        return Origin(text.strip().casefold() or Origin.IMPORTED)
    except ValueError:
        raise ValueError(f"origin is '{text}', and not one of {', '.join(Origin)}") from None
