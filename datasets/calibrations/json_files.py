"""Cameras in JSON: Open3D's, BOP's, and plain fx, fy, cx, cy."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens, numbers
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, read_text, reading


class JsonCamera(NamedTuple):
    calibration: Calibration
    convention: str = ""  # the layout whose keys it uses
    unit: float | None = None


def read_json_camera(file: Path) -> JsonCamera:
    with reading(file):
        return json_camera(json.loads(read_text(file, MOST_TEXT_BYTES)))


def json_camera(table: dict[str, Any]) -> JsonCamera:
    """`depth_scale` is steps per metre to Open3D, and millimetres per step to BOP."""
    size = (table["width"], table["height"]) if "width" in table else None
    scale = table.get("depth_scale")
    if scale is not None and not (isinstance(scale, int | float) and 0 < scale < 1e9):
        raise ValueError("depth_scale is not a positive number")
    if "intrinsic_matrix" in table:
        matrix = np.reshape(numbers(table["intrinsic_matrix"], 9), (3, 3))
        # Open3D writes columns, and people who write the file themselves often write rows.
        lens = Lens.from_matrix(matrix.T if matrix[2, :2].any() else matrix, size)
        # A RealSense script stores the SDK's metres per step under this key.
        return JsonCamera(Calibration(lens), "open3d", scale and min(scale, 1 / scale))
    if "cam_K" in table:
        lens = Lens.from_matrix(table["cam_K"], size)
        return JsonCamera(Calibration(lens), "bop", scale and scale / 1000)
    if "fx" not in table:
        raise ValueError("it has no intrinsic_matrix, cam_K or fx")
    cx, cy = (table[f"pp{axis}" if f"pp{axis}" in table else f"c{axis}"] for axis in "xy")
    lens = Lens.from_matrix([table["fx"], 0, cx, 0, table["fy"], cy, 0, 0, 1], size)
    return JsonCamera(Calibration(lens))
