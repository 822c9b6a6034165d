"""iBUG's `.pts` files: one face a picture, with landmarks counted from 1."""

import re
from pathlib import Path

from facesieve.core.labels.faces import FrameLabels
from facesieve.datasets.files.reading import read_text, reading
from facesieve.datasets.labels.formats.base import (
    LabelFile,
    LabelFormat,
    SizesOf,
    checked,
    imported_face,
)
from facesieve.datasets.labels.formats.folders import read_beside_pictures
from facesieve.datasets.labels.formats.landmarks import eyes_by_position


def read_pts_file(path: Path) -> FrameLabels:
    found = re.search(r"n_points\s*:\s*(\d+)\s*\{([^}]*)\}", read_text(path), re.IGNORECASE)
    with reading(path):
        if not found:
            raise ValueError("it lacks n_points, or the braces around the points")
        numbers = [float(word) for word in found[2].split()]
        if len(numbers) != 2 * int(found[1]):
            raise ValueError(f"it has {len(numbers)} numbers for {found[1]} points")
        points = [(x - 1, y - 1) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
        return checked([imported_face(None, *eyes_by_position(points))])


def read(path: Path, _sizes_of: SizesOf) -> LabelFile:
    return read_beside_pictures(path, ".pts", read_pts_file)


FORMAT = LabelFormat("pts", "iBUG .pts", (".pts",), read, is_folder=True)
