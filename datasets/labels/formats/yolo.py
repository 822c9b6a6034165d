"""YOLO pose: a text file for each picture, in fractions of its size, and a `data.yaml`.

As in COCO, boxes are measured from the picture's corner, and keypoints from pixel 0.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.datasets.files.reading import read_text, reading
from facesieve.datasets.labels.formats.base import (
    ALL_GEOMETRY,
    MAKER,
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    SizesOf,
    checked,
)
from facesieve.datasets.labels.formats.folders import file_for_each, files_in, picture_suffix
from facesieve.datasets.labels.formats.keypoints import (
    VISIBLE,
    face_classes,
    keypoint_face,
    passed_over,
)

_DESCRIPTION = f"""\
# Made by {MAKER}. The picture of labels/NAME.txt belongs at images/NAME.jpg, or .png and so on.
train: images
val: images
names:
  0: face
kpt_shape: [2, 3]
flip_idx: [1, 0]
kpt_names:
  0: [left_eye, right_eye]
"""
_NOT_LABELS = re.compile(r"classes|train|val|valid|test|readme.*|licen[cs]e", re.IGNORECASE)
# The numbers for each keypoint, by how many follow the box. Six could be 2 x 3 or 3 x 2.
_USUAL_STEPS = {0: 3, 4: 2, 10: 2, 15: 3, 34: 2, 51: 3, 136: 2, 204: 3, 196: 2, 294: 3}


@dataclass(frozen=True)
class _Description:
    step: int | None = None
    point_names: Sequence[str] = ()
    classes: set[int] | None = None
    ours: bool = False


def read(path: Path, sizes_of: SizesOf) -> LabelFile:
    description = _describe(path)
    result, others = LabelFile(sides_are_sure=description.ours), 0
    pictures = _pictures_in(path)
    sizes = sizes_of([name for _, name in pictures])
    for file, name in pictures:
        try:
            rows = [line.split() for line in read_text(file).splitlines() if line.strip()]
            with reading(file):
                numbers = [[float(word) for word in row] for row in rows]
                if (size := sizes.get(name)) is None and numbers:
                    result.unmatched.append(name)
                    continue
                faces = [_face(row, size or (1, 1), description) for row in numbers]
            others += faces.count(None)
            result.entries.append(Entry(name, checked([face for face in faces if face]), size))
        except FacesieveError as error:
            result.errors.append(str(error))
    result.remarks += passed_over(others)
    return result


def _pictures_in(path: Path) -> list[tuple[Path, str]]:
    """Each label file, and its picture's path from the folder that was given."""
    folder = path.parent if path.is_file() else path
    if path.suffix.lower() in (".yaml", ".yml"):
        path = folder
    pictures = []
    for file, name in files_in(path, ".txt"):
        if file.parent == path and _NOT_LABELS.fullmatch(file.stem):
            continue
        parts = list(file.absolute().parts)
        if "labels" in parts[:-1]:
            parts[len(parts) - 2 - parts[-2::-1].index("labels")] = "images"
        if suffix := picture_suffix(file):
            name += suffix
        elif suffix := picture_suffix(Path(*parts)):
            name = _relative(Path(*parts).with_suffix(suffix), folder)
        else:
            name = name.removeprefix("labels/")
        pictures.append((file, name))
    return pictures


def write(entries: Sequence[Entry]) -> dict[str, bytes]:
    def text(entry: Entry) -> str:
        assert entry.size is not None
        return "".join(_line(face, entry.size) for face in entry.labels.faces)

    def place(name: str) -> str:
        return "labels/" + name.removeprefix("images/")

    return {"data.yaml": _DESCRIPTION.encode(), **file_for_each(entries, ".txt", text, place=place)}


def _relative(picture: Path, folder: Path) -> str:
    return Path(os.path.relpath(picture, folder)).as_posix()


def _describe(path: Path) -> _Description:
    import yaml

    folder = (path.parent if path.is_file() else path).absolute()
    nearby = (file for near in (folder, *folder.parents[:2]) for file in near.glob("*.y*ml"))
    for file in (path,) if path.suffix.lower() in (".yaml", ".yml") else nearby:
        try:
            text = read_text(file)
            content = yaml.safe_load(text) if re.search(r"^names\s*:", text, re.M) else None
        except (yaml.YAMLError, RecursionError) as error:
            raise FacesieveError(f"{file} is not valid YAML: {error}") from error
        if content:
            with reading(file):
                names = content["names"]
                names = dict(enumerate(names)) if isinstance(names, list) else names
                classes = face_classes({int(key): str(name) for key, name in names.items()})
                point_names = (content.get("kpt_names") or {}).get(min(classes), ())
                step = int(content["kpt_shape"][1]) if "kpt_shape" in content else None
                if step not in (None, 2, 3):
                    raise ValueError("kpt_shape must end with 2 or 3")
                return _Description(step, [*map(str, point_names)], classes, MAKER in text)
    return _Description()


def _face(row: list[float], size: Size, description: _Description) -> Face | None:
    if len(row) < 5:
        raise ValueError(f"a line has {len(row)} numbers, where a class and a box are five")
    if description.classes is not None and row[0] not in description.classes:
        return None
    (width, height), rest = size, row[5:]
    step = description.step or _USUAL_STEPS.get(len(rest))
    if not step and len(rest) == 6 and VISIBLE in (rest[2], rest[5]):
        step = 3  # no coordinate is 2
    if not step or len(rest) % step:
        raise ValueError(
            f"{len(rest)} numbers after a box do not say what the keypoints are. "
            "Put the dataset's YAML file, with its kpt_shape, beside the labels folder"
        )
    if max(row[1:5]) > 1.5:
        raise ValueError("a box is in pixels, and not in fractions of the picture's size")
    points: list[Point | None] = []
    for x, y, *visibility in (rest[start : start + step] for start in range(0, len(rest), step)):
        is_seen = visibility == [VISIBLE] if visibility else x > 0 or y > 0
        points.append((x * width, y * height) if is_seen else None)
    centre = row[1] * width - 0.5, row[2] * height - 0.5
    box = Box.around(centre, row[3] * width, row[4] * height) if min(row[3:5]) > 0 else None
    return keypoint_face(box, points, description.point_names, ignore=False)


def _line(face: Face, size: Size) -> str:
    """Training refuses numbers outside 0 to 1, so the box is cut to the picture."""

    def fraction(point: Point) -> Point:
        return min(max(point[0] / size[0], 0), 1), min(max(point[1] / size[1], 0), 1)

    x, y, width, height = face.box
    corners = fraction((x + 0.5, y + 0.5)), fraction((x + 0.5 + width, y + 0.5 + height))
    box = Box.from_corners(*corners)
    words = ["0", *(f"{value:.7f}" for value in (*box.centre, box.width, box.height))]
    for eye in (face.left_eye, face.right_eye):
        inside = eye and -0.5 <= eye[0] <= size[0] and -0.5 <= eye[1] <= size[1]
        words.append("{:.7f} {:.7f} 2".format(*fraction(eye)) if eye and inside else "0 0 0")
    return " ".join(words) + "\n"


FORMAT = LabelFormat(
    "yolo",
    "YOLO pose",
    (".txt", ".yaml", ".yml"),
    read,
    write,
    holds=ALL_GEOMETRY & ~Holds.IGNORED_HEADS & ~Holds.OVERHANG,
    is_folder=True,
    needs_sizes=True,
)
