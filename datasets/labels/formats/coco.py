"""COCO keypoints. Boxes are measured from the picture's corner, and keypoints from pixel 0."""

import json
import re
from collections.abc import Sequence
from itertools import compress, count
from pathlib import Path

from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face
from facesieve.datasets.files.frame_names import FrameFinder
from facesieve.datasets.files.reading import reading
from facesieve.datasets.files.text_files import read_json
from facesieve.datasets.labels.formats.base import (
    MAKER,
    Entry,
    LabelFile,
    LabelFormat,
    SizesOf,
    checked,
    tidy,
)
from facesieve.datasets.labels.formats.keypoints import (
    PERSON_POINTS,
    VISIBLE,
    face_classes,
    keypoint_face,
    passed_over,
)

_CATEGORY = {
    "id": 1,
    "name": "face",
    "supercategory": "person",
    "keypoints": ["left_eye", "right_eye"],
    "skeleton": [[1, 2]],
}


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    content = read_json(path)
    with reading(path):
        categories = {category["id"]: category for category in content.get("categories", ())}
        wanted = face_classes({key: str(c.get("name", "")) for key, c in categories.items()})
        faces: dict[object, list[Face]] = {image["id"]: [] for image in content["images"]}
        others = 0
        for annotation in content["annotations"]:
            if annotation["image_id"] not in faces:
                raise ValueError(f"no image has the id {annotation['image_id']}")
            category = categories.get(annotation.get("category_id"), {})
            is_wanted = not category or category["id"] in wanted
            if is_wanted and (face := _face(annotation, category)):
                faces[annotation["image_id"]].append(face)
            else:
                others += 1
        entries = [_entry(image, faces[image["id"]]) for image in content["images"]]
        ours = (content.get("info") or {}).get("description") == MAKER
    return LabelFile(entries, passed_over(others), sides_are_sure=ours)


def write(entries: Sequence[Entry]) -> bytes:
    images, annotations = [], []
    for number, entry in enumerate(entries, 1):
        assert entry.size is not None
        width, height = entry.size
        images.append({"id": number, "file_name": entry.name, "width": width, "height": height})
        annotations += [{"image_id": number, **_annotation(face)} for face in entry.labels.faces]
    content = {
        "info": {"description": MAKER},
        "licenses": [],
        "images": images,
        "annotations": [{"id": number, **rest} for number, rest in enumerate(annotations, 1)],
        "categories": [_CATEGORY],
    }
    return json.dumps(content).encode()


def result_ids(
    names: Sequence[str], is_checked: Sequence[bool], root: Path, labels: Path | None
) -> tuple[list[int | str], int]:
    """Each frame's image id, and the category id, for results that are scored against labels.

    They are those of `labels` if that is a COCO file, and else those that `write` gives the checked
    frames. Every other frame gets a later number.
    """
    known: dict[int, int | str] = {}
    category = 1
    content = read_json(labels) if labels and labels.suffix.lower() == ".json" else None
    if labels and isinstance(content, dict) and "images" in content:
        ids = {str(image["file_name"]): image["id"] for image in content["images"]}
        found, _ = FrameFinder(names, root).match(ids, labels.parent)
        known = {index: ids[name] for name, index in found.items()}
        titles = {own["id"]: str(own.get("name", "")) for own in content.get("categories", ())}
        category = min(face_classes(titles), default=category)
        last = max((number for number in ids.values() if isinstance(number, int)), default=0)
    else:
        known = dict(zip(compress(count(), is_checked), count(1)))
        last = len(known)
    later = count(last + 1)
    return [known[i] if i in known else next(later) for i in range(len(names))], category


def result_entry(face: Face) -> dict:
    """A face's box and eyes, as an entry of a results file has them."""
    return {key: value for key, value in _annotation(face).items() if key in ("bbox", "keypoints")}


def _entry(image: dict, faces: list[Face]) -> Entry:
    width, height = image.get("width"), image.get("height")
    size = (int(width), int(height)) if width and height else None
    return Entry(str(image["file_name"]), checked(faces), size)


def _face(annotation: dict, category: dict) -> Face | None:
    x, y, width, height = map(float, annotation.get("bbox") or (0, 0, 0, 0))
    box = Box(x - 0.5, y - 0.5, width, height) if width > 0 and height > 0 else None
    flat = [float(value) for value in annotation.get("keypoints") or ()]
    triples = list(zip(flat[::3], flat[1::3], flat[2::3], strict=True))
    names = category.get("keypoints") or ()
    if not triples and re.search("person|body", str(category.get("name")), re.IGNORECASE):
        return None
    # Face sets without keypoint names write 1 for every point that they have.
    least = VISIBLE if names or len(triples) == PERSON_POINTS else 1
    points = [(x, y) if visibility >= least else None for x, y, visibility in triples]
    ignore = any(int(annotation.get(key) or 0) for key in ("iscrowd", "ignore"))
    return keypoint_face(box, points, names, ignore=ignore)


def _annotation(face: Face) -> dict:
    x, y, width, height = face.box
    eyes = face.left_eye, face.right_eye
    triples = [(tidy(eye[0]), tidy(eye[1]), VISIBLE) if eye else (0, 0, 0) for eye in eyes]
    return {
        "category_id": _CATEGORY["id"],
        "bbox": [tidy(value) for value in (x + 0.5, y + 0.5, width, height)],
        "area": tidy(width * height),
        "iscrowd": int(face.ignore),  # the one mark that makes COCO's evaluation ignore a box
        "keypoints": [value for triple in triples for value in triple],
        "num_keypoints": sum(eye is not None for eye in eyes),
    }


FORMAT = LabelFormat("coco", "COCO keypoints", (".json",), read, write, needs_sizes=True)
