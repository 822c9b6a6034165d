"""Calibrations that are only numbers: a 3 x 3 or 4 x 4 camera matrix, and Biwi's .cal pair."""

import re
from pathlib import Path

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens, numbers
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, read_text, reading


def read_numbers(file: Path, *counts: int) -> np.ndarray:
    """The first of `counts` is named if the file holds another number of numbers."""
    with reading(file):
        words = re.findall(r"[^\s,;\[\]\"]+", re.sub(r"#.*", "", read_text(file, MOST_TEXT_BYTES)))
        return np.array(numbers([float(word) for word in words], *counts))


def read_matrix_lens(file: Path) -> Lens:
    values = read_numbers(file, 9, 16)
    with reading(file):
        return Lens.from_matrix(values if len(values) == 9 else values.reshape(4, 4)[:3, :3])


def read_biwi(folder: Path) -> Calibration:
    """depth.cal, and rgb.cal if it is there, whose pose is that of the depth camera, in mm."""
    files = {file.name.lower(): file for file in folder.iterdir()}
    depth, _ = _read_cal(files.get("depth.cal", folder / "depth.cal"))
    if "rgb.cal" not in files:
        return Calibration(depth=depth)
    colour, pose = _read_cal(files["rgb.cal"])
    return Calibration(colour, depth, numbers(pose[:9], 9), numbers(pose[9:] / 1000, 3))


def _read_cal(file: Path) -> tuple[Lens, np.ndarray]:
    values = read_numbers(file, 27)
    with reading(file):
        return Lens.from_matrix(values[:9], values[25:], values[9:13]), values[13:25]
