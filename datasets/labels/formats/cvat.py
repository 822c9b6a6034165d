"""CVAT's XML 1.1. Both the image and the video form are read, and the image form is written."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from facesieve.core.geometry import Point
from facesieve.datasets.files.reading import reading
from facesieve.datasets.files.text_files import read_xml, xml_bytes
from facesieve.datasets.labels.formats.base import (
    MAKER,
    Entry,
    LabelFile,
    LabelFormat,
    SizesOf,
)
from facesieve.datasets.labels.formats.shapes import Drawing, Shape, read_drawings, shapes_of

_KINDS = {"polygon": "outline", "polyline": "line"}


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    root = read_xml(path)
    with reading(path):
        if root.tag != "annotations":
            raise ValueError(f"its root is <{root.tag}>, not <annotations>")
        drawings = [*map(_picture, root.findall("image")), *_video_frames(root)]
        return read_drawings(drawings, sides_are_sure=root.findtext("meta/task/name") == MAKER)


def write(entries: Sequence[Entry]) -> bytes:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    root.append(_meta(len(entries)))
    for number, entry in enumerate(entries):
        assert entry.size is not None
        width, height = map(str, entry.size)
        image = SubElement(root, "image", id=str(number), name=entry.name)
        image.attrib.update(width=width, height=height)
        for shape in shapes_of(entry.labels.faces):
            element = SubElement(image, shape.kind, label=shape.label, occluded="0")
            if shape.kind == "box":
                corners = map(str, (*shape.points[0], *shape.points[1]))
                element.attrib.update(zip(("xtl", "ytl", "xbr", "ybr"), corners, strict=True))
                SubElement(element, "attribute", name="ignore").text = str(shape.ignore).lower()
            else:
                element.set("points", "{},{}".format(*shape.points[0]))
            element.attrib.update(group_id=str(shape.group), z_order="0")
    return xml_bytes(root)


def _picture(image: Element) -> Drawing:
    width, height = int(image.get("width", 0)), int(image.get("height", 0))
    shapes = [shape for element in image for shape in _shapes(element, element)]
    return Drawing(image.attrib["name"], (width, height) if width and height else None, shapes)


def _video_frames(root: Element) -> list[Drawing]:
    """Named as CVAT names the frames of a video when it exports them."""
    shapes: dict[int, list[Shape]] = defaultdict(list)
    for track in root.findall("track"):
        for element in track.findall("*[@frame]"):
            shapes[int(element.attrib["frame"])] += _shapes(element, track)
    return [Drawing(f"frame_{number:06d}", None, shapes[number]) for number in sorted(shapes)]


def _shapes(element: Element, owner: Element, group: object = None) -> Iterator[Shape]:
    """`owner` has the label and the group: in a video that is the shape's track."""
    if element.get("outside") == "1":
        return
    label = owner.get("label", "")
    if owner.get("group_id", "0") != "0":
        group = owner.get("group_id")
    if element.tag == "skeleton":
        for point in element.findall("points"):
            yield from _shapes(point, point, group or element)
        return
    ignore = (element.findtext("attribute[@name='ignore']") or "").lower() in ("true", "1")
    yield Shape(label, _kind(element), _points(element), group, ignore)


def _kind(element: Element) -> str:
    return "outline" if element.tag == "ellipse" else _KINDS.get(element.tag, element.tag)


def _points(element: Element) -> tuple[Point, ...]:
    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    if element.tag == "box":
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        x, y = (left + right) / 2, (top + bottom) / 2
        across, down = abs(right - left) / 2, abs(bottom - top) / 2
    elif element.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
    else:
        pairs = (pair.split(",") for pair in element.get("points", "").split(";") if pair)
        return tuple((float(x), float(y)) for x, y in pairs)
    # Our boxes stay upright and keep a head's size, so only the nearest quarter turn counts.
    angle = math.radians(float(element.get("rotation", 0)))
    if abs(math.sin(angle)) > abs(math.cos(angle)):
        across, down = down, across
    return (x - across, y - down), (x + across, y + down)


def _meta(pictures: int) -> Element:
    meta = Element("meta")
    task = SubElement(meta, "task")
    _fill(task, name=MAKER, size=str(pictures), mode="annotation")
    labels = SubElement(task, "labels")
    face = _fill(SubElement(labels, "label"), name="face", type="rectangle")
    _fill(
        SubElement(SubElement(face, "attributes"), "attribute"),
        name="ignore",
        mutable="False",
        input_type="checkbox",
        default_value="false",
        values="false",
    )
    for eye in ("right_eye", "left_eye"):
        _fill(SubElement(labels, "label"), name=eye, type="points")
    return meta


def _fill(parent: Element, **texts: str) -> Element:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
    return parent


FORMAT = LabelFormat("cvat", "CVAT XML", (".xml",), read, write, needs_sizes=True)
