"""What COCO and YOLO share: keypoints with a visibility, on a face's box or a whole body's."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.datasets.labels.formats.base import counted, imported_face
from facesieve.datasets.labels.formats.landmarks import eyes_among, middle, names_a_face

Key = TypeVar("Key")

VISIBLE = 2
PERSON_POINTS = 17
_PERSON_NAMES = ("nose", "left_eye", "right_eye", "left_ear", "right_ear", *["shoulder"] * 12)
_BODY = re.compile("shoulder|hip|knee|elbow", re.IGNORECASE)
_HEAD = re.compile(r"nose|eye|(?<![a-z])ear|Ear")


def keypoint_face(
    box: Box | None, points: Sequence[Point | None], names: Sequence[str], *, ignore: bool
) -> Face | None:
    """A body gives the head that its visible keypoints span, or None if they do not."""
    if len(names) != len(points):
        names = _PERSON_NAMES if len(points) == PERSON_POINTS else ()
    right, left = eyes_among(points, names) if any(points) else (None, None)
    if not any(map(_BODY.search, names)):
        return imported_face(box, right, left, ignore=ignore) if box or (right and left) else None
    if right and left and right != left:
        return imported_face(None, right, left, ignore=ignore)
    head = [p for p, name in zip(points, names, strict=True) if p and _HEAD.search(name)]
    span = max((math.dist(one, other) for one in head for other in head), default=0)
    if not span or not (centre := middle(head)):
        return None
    return imported_face(Box.around(centre, 1.5 * span, 2 * span), right, left, ignore=True)


def passed_over(objects: int) -> list[str]:
    if not objects:
        return []
    return [f"Passed over {counted(objects, 'object')} of another class or with no visible head."]


def face_classes(names: Mapping[Key, str]) -> set[Key]:
    """The classes named face or head; failing that, those named person; failing that, all."""
    faces = {key for key, name in names.items() if names_a_face(name)}
    return faces or {key for key, name in names.items() if name.lower() == "person"} or set(names)
