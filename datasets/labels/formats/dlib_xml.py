"""dlib's imglab XML: boxes of whole pixels, with named parts."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.datasets.files.reading import reading
from facesieve.datasets.files.text_files import read_xml, xml_bytes
from facesieve.datasets.labels.formats.base import (
    ALL_GEOMETRY,
    MAKER,
    Entry,
    Holds,
    LabelFile,
    LabelFormat,
    SizesOf,
    checked,
    imported_face,
    whole_box,
)
from facesieve.datasets.labels.formats.landmarks import (
    Eyes,
    eye_side,
    eyes_among,
    eyes_by_position,
    middle,
)


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    root = read_xml(path)
    with reading(path):
        if root.tag != "dataset":
            raise ValueError(f"its root is <{root.tag}>, not <dataset>")
        result = LabelFile(sides_are_sure=root.findtext("name") == MAKER)
        for image in root.findall("images/image"):
            width, height = int(image.get("width", 0)), int(image.get("height", 0))
            faces = [_face(box) for box in image.findall("box")]
            size = (width, height) if width and height else None
            result.entries.append(Entry(image.attrib["file"], checked(faces), size))
    boxes = root.findall("images/image/box")
    faces = [face for entry in result.entries for face in entry.labels.faces]
    parted = [f for f, box in zip(faces, boxes, strict=True) if box.find("part") is not None]
    if any(not face.right_eye and not face.left_eye for face in parted):
        result.remarks.append("Some boxes have parts of which none is known to be an eye.")
    return result


def write(entries: Sequence[Entry]) -> bytes:
    root = Element("dataset")
    SubElement(root, "name").text = MAKER
    images = SubElement(root, "images")
    for entry in entries:
        image = SubElement(images, "image", file=entry.name)
        if entry.size:
            image.attrib.update(width=str(entry.size[0]), height=str(entry.size[1]))
        for face in entry.labels.faces:
            left, top, width, height = map(str, whole_box(face.box))
            box = SubElement(image, "box", top=top, left=left, width=width, height=height)
            if face.ignore:
                box.set("ignore", "1")
            for name, eye in (("left_eye", face.left_eye), ("right_eye", face.right_eye)):
                if eye:
                    x, y = (str(math.floor(value + 0.5)) for value in eye)
                    SubElement(box, "part", name=name, x=x, y=y)
    return xml_bytes(root)


def _face(box: Element) -> Face:
    left, top, width, height = (float(box.attrib[n]) for n in ("left", "top", "width", "height"))
    parts = {
        part.attrib["name"]: (float(part.attrib["x"]), float(part.attrib["y"]))
        for part in box.findall("part")
    }
    ignore = box.get("ignore", "0") in ("1", "true")
    return imported_face(Box(left - 0.5, top - 0.5, width, height), *_eyes(parts), ignore=ignore)


def _eyes(parts: dict[str, Point]) -> Eyes:
    if any(eye_side(name) in ("right", "left") for name in parts):
        return eyes_among(list(parts.values()), list(parts))
    numbered = {int(name): point for name, point in parts.items() if name.isdecimal()}
    points = [numbered[number] for number in sorted(numbered)]
    if len(points) == 5:
        # dlib's own five are two corners of each eye, then the nose, so they start with a short
        # step along a long line. The usual five start with the eyes' centres.
        reach = max(math.dist(points[0], point) for point in points[2:4])
        if math.dist(points[0], points[1]) < 0.5 * reach:
            return eyes_by_position([middle(points[2:4]), middle(points[:2])])
        return eyes_by_position(points)
    if len(points) in (2, 68, 98):
        return eyes_by_position(points)
    if set(range(36, 48)) <= set(numbered) and max(numbered) < 68 and len(numbered) <= 12:
        return eyes_by_position([numbered.get(number) for number in range(68)])
    return None, None


FORMAT = LabelFormat(
    "dlib", "dlib XML", (".xml",), read, write, holds=ALL_GEOMETRY & ~Holds.FRACTIONS
)
