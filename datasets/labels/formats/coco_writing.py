"""Writing COCO's annotations."""

import json
from collections.abc import Sequence

from facesieve.core.labels.faces import Face
from facesieve.datasets.labels.formats.attributes import NAMED_FIELDS, attribute_column
from facesieve.datasets.labels.formats.base import MAKER, Entry, tidy
from facesieve.datasets.labels.formats.keypoints import VISIBLE

_CATEGORY = {
    "id": 1,
    "name": "face",
    "supercategory": "person",
    "keypoints": ["left_eye", "right_eye"],
    "skeleton": [[1, 2]],
}


def write(entries: Sequence[Entry]) -> bytes:
    images, annotations = [], []
    for number, entry in enumerate(entries, 1):
        assert entry.size is not None
        width, height = entry.size
        images.append({"id": number, "file_name": entry.name, "width": width, "height": height})
        annotations += [{"image_id": number, **annotation_of(face)} for face in entry.labels.faces]
    tables: dict[str, list] = {
        "images": images,
        "annotations": [{"id": number, **rest} for number, rest in enumerate(annotations, 1)],
        "categories": [_CATEGORY],
    }
    # Row by row, because one call would keep every other thread waiting.
    lists = (f'"{key}": [{", ".join(map(json.dumps, rows))}]' for key, rows in tables.items())
    return f'{{"info": {{"description": "{MAKER}"}}, "licenses": [], {", ".join(lists)}}}'.encode()


def annotation_of(face: Face) -> dict:
    x, y, width, height = face.box
    eyes = face.left_eye, face.right_eye
    triples = [(tidy(eye[0]), tidy(eye[1]), VISIBLE) if eye else (0, 0, 0) for eye in eyes]
    attributes = {attribute_column(n, NAMED_FIELDS): v for n, v in face.attributes.items()}
    if face.person:
        attributes["person"] = face.person
    return {
        "category_id": _CATEGORY["id"],
        "bbox": [tidy(value) for value in (x + 0.5, y + 0.5, width, height)],
        "area": tidy(width * height),
        "segmentation": [],  # CVAT's importer stops without it
        "iscrowd": int(face.ignore),  # the one mark that makes COCO's evaluation ignore a box
        "keypoints": [value for triple in triples for value in triple],
        "num_keypoints": sum(eye is not None for eye in eyes),
        **({"attributes": attributes} if attributes else {}),
    }
