"""labelme's JSON: a file for each picture, whose shapes are tied together by `group_id`."""

import json
import math
import posixpath
from collections.abc import Sequence
from pathlib import Path

from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.frame_names import plain
from facesieve.datasets.files.reading import reading
from facesieve.datasets.files.text_files import read_json
from facesieve.datasets.labels.formats.base import (
    MAKER,
    Entry,
    LabelFile,
    LabelFormat,
    SizesOf,
)
from facesieve.datasets.labels.formats.folders import file_for_each, files_in
from facesieve.datasets.labels.formats.shapes import Drawing, Shape, read_drawings, shapes_of

_KINDS = {
    "rectangle": "box",
    "oriented_rectangle": "box",
    "polygon": "outline",
    "circle": "outline",
    "mask": "outline",
    "point": "points",
}


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    drawings, errors, ours = [], [], True
    for file, name in files_in(path, ".json"):
        try:
            content = read_json(file)
            if path.is_dir() and not (isinstance(content, dict) and "shapes" in content):
                continue  # a camera file, say
            with reading(file):
                drawings.append(_drawing(content, name))
                ours &= content.get("madeBy") == MAKER
        except FacesieveError as error:
            errors.append(str(error))
    with reading(path):
        result = read_drawings(drawings, sides_are_sure=ours)
    result.errors += errors
    return result


def write(entries: Sequence[Entry]) -> dict[str, bytes]:
    return file_for_each(entries, ".json", _text)


def _drawing(content: dict, name: str) -> Drawing:
    picture = plain(content.get("imagePath") or "")
    if not picture:
        picture = name
    elif not posixpath.isabs(picture) and ":" not in picture[:2]:
        picture = plain(posixpath.join(posixpath.dirname(name), picture))
    width, height = content.get("imageWidth"), content.get("imageHeight")
    size = (int(width), int(height)) if width and height else None
    return Drawing(picture, size, [_shape(shape) for shape in content["shapes"]])


def _shape(shape: dict) -> Shape:
    kind = shape.get("shape_type") or "polygon"
    points = tuple((float(x), float(y)) for x, y in shape["points"])
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points)
        points = (x - radius, y - radius), (x + radius, y + radius)
    ignore = bool((shape.get("flags") or {}).get("ignore"))
    return Shape(str(shape["label"]), _KINDS.get(kind, kind), points, shape.get("group_id"), ignore)


def _text(entry: Entry) -> str:
    width, height = entry.size or (None, None)
    shapes = [
        {
            "label": shape.label,
            "points": shape.points,
            "group_id": shape.group,
            "description": "",
            "shape_type": "rectangle" if shape.kind == "box" else "point",
            "flags": {"ignore": shape.ignore} if shape.kind == "box" else {},
            "mask": None,
        }
        for shape in shapes_of(entry.labels.faces)
    ]
    content: dict[str, object] = {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": posixpath.basename(plain(entry.name)),
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
        "madeBy": MAKER,
    }
    return json.dumps(content, indent=2)


FORMAT = LabelFormat("labelme", "labelme", (".json",), read, write, is_folder=True)
