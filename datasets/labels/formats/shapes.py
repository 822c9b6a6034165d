"""Faces from the freely named boxes and points of a drawing tool, such as labelme or CVAT."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from facesieve.core.camera.orientation import Size
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.datasets.labels.formats.base import (
    Entry,
    LabelFile,
    check_coordinates,
    checked,
    imported_face,
    tidy,
)
from facesieve.datasets.labels.formats.landmarks import (
    eye_side,
    eyes_by_position,
    middle,
    names_a_face,
)

CORNER_ORIGIN = 0.5  # these tools put the centre of the first pixel here


@dataclass(frozen=True)
class Shape:
    """`points` are in the tool's coordinates. An area is given by points on its outline."""

    label: str
    kind: str  # "box", "outline" for any other area, "points", or the tool's name for the rest
    points: tuple[Point, ...]
    group: object = None
    ignore: bool = False

    def __post_init__(self) -> None:
        check_coordinates(value for point in self.points for value in point)


@dataclass(frozen=True)
class Drawing:
    name: str
    size: Size | None
    shapes: list[Shape]


@dataclass
class _Head:
    box: Box | None = None
    ignore: bool = False
    eyes: list[tuple[str | None, Point]] = field(default_factory=list)  # with their sides


def read_drawings(drawings: Sequence[Drawing], *, sides_are_sure: bool) -> LabelFile:
    """Areas named face or head are the faces. If none is so named, every box is one."""
    areas = [s for drawing in drawings for s in drawing.shapes if s.kind in ("box", "outline")]
    areas = [shape for shape in areas if not eye_side(shape.label)]
    result = LabelFile(sides_are_sure=sides_are_sure)
    face_labels = {shape.label for shape in areas if names_a_face(shape.label)}
    if not face_labels and (face_labels := {s.label for s in areas if s.kind == "box"}):
        result.remarks.append(
            f"No shape is named face or head, so {_listed(face_labels)} were read as faces."
        )
    unused: Counter[str] = Counter()
    for drawing in drawings:
        shapes = [_shifted(shape) for shape in drawing.shapes]
        faces = _faces(shapes, face_labels, unused)
        result.entries.append(Entry(drawing.name, checked(faces), drawing.size))
    if unused:
        result.remarks.append(
            f"Shapes that belong to no face were passed over: {unused.total():,}, named "
            f"{_listed(set(unused))}."
        )
    return result


def _faces(shapes: list[Shape], face_labels: set[str], unused: Counter[str]) -> list[Face]:
    heads: list[_Head] = []
    grouped: dict[object, list[_Head]] = defaultdict(list)
    marks = []
    for shape in shapes:
        if shape.label in face_labels and shape.kind in ("box", "outline"):
            box = _bounds(shape.points)
            if box.width > 0 and box.height > 0:
                heads.append(_Head(box, shape.ignore))
                grouped[shape.group].append(heads[-1])
                continue
        if eyes := _eyes(shape):
            marks.append((shape, eyes))
        else:
            unused[shape.label] += 1
    boxed = list(heads)
    for shape, eyes in marks:
        own = grouped[shape.group] if shape.group is not None else []
        head = own[0] if len(own) == 1 else _around(eyes[0][1], own or boxed)
        if head is None:
            # Eyes without a box pair up by their group, or else in the order of drawing.
            last = heads[-1] if heads and shape.group is None else None
            if last and last.box is None and len(last.eyes) == 1:
                head = last
            else:
                heads.append(head := _Head(ignore=shape.ignore))
        if shape.group is not None and not own:
            own.append(head)
        head.eyes += eyes
    faces = [_face(head) for head in heads]
    unused.update(["a lone eye"] * faces.count(None))
    return [face for face in faces if face]


def _eyes(shape: Shape) -> list[tuple[str | None, Point]]:
    side, points = eye_side(shape.label), shape.points
    if side == "either" and shape.kind in ("points", "line") and len(points) == 2:
        return [(side, point) for point in points]
    if side and points:
        centre = middle(points) if shape.kind == "points" else _bounds(points).centre
        return [(side, centre)] if centre else []
    if shape.kind == "points" and len(points) > 1 and re.search("face|landmark", shape.label, re.I):
        try:
            eyes = eyes_by_position(points)
        except ValueError:
            return []
        return [(side, eye) for side, eye in zip(("right", "left"), eyes, strict=True) if eye]
    return []


def _around(point: Point, heads: list[_Head]) -> _Head | None:
    """Of the heads whose boxes hold the point, that with the nearest centre for its size."""

    def offset(head: _Head) -> float:
        assert head.box is not None
        x, y = head.box.centre
        return abs(point[0] - x) / head.box.width + abs(point[1] - y) / head.box.height

    holding = (head for head in heads if head.box and head.box.contains(point))
    return min(holding, key=offset, default=None)


def _face(head: _Head) -> Face | None:
    right, left = (
        middle([point for side, point in head.eyes if side == wanted])
        for wanted in ("right", "left")
    )
    unsided = sorted(point for side, point in head.eyes if side == "either")
    if len(unsided) == 2 and not right and not left:
        right, left = unsided
    elif len(unsided) == 1:
        if left or (not right and head.box and unsided[0][0] < head.box.centre[0]):
            right = right or unsided[0]
        else:
            left = unsided[0]
    if head.box is None and not (right and left):
        return None
    return imported_face(head.box, right, left, ignore=head.ignore)


def _shifted(shape: Shape) -> Shape:
    points = tuple((x - CORNER_ORIGIN, y - CORNER_ORIGIN) for x, y in shape.points)
    return replace(shape, points=points)


def _bounds(points: Sequence[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box.from_corners((min(xs), min(ys)), (max(xs), max(ys)))


def _listed(labels: set[str]) -> str:
    return ", ".join(f"'{label}'" for label in sorted(labels)[:10])


def shapes_of(faces: Sequence[Face]) -> list[Shape]:
    """A box and its eyes share a group, numbered from 1."""

    def shifted(*points: Point) -> tuple[Point, ...]:
        return tuple((tidy(x + CORNER_ORIGIN), tidy(y + CORNER_ORIGIN)) for x, y in points)

    shapes = []
    for group, face in enumerate(faces, 1):
        x, y, width, height = face.box
        corners = shifted((x, y), (x + width, y + height))
        shapes.append(Shape("face", "box", corners, group, face.ignore))
        for label, eye in (("right_eye", face.right_eye), ("left_eye", face.left_eye)):
            if eye:
                shapes.append(Shape(label, "points", shifted(eye), group))
    return shapes
