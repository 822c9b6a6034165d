"""ROS's camera_info, as a YAML file or as a message."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from facesieve.core.camera.calibration import Lens
from facesieve.core.camera.pinhole import Camera
from facesieve.datasets.calibrations.lens_models import lens_of_model


def cropped(lens: Lens, region: Sequence[int], binning: Sequence[int]) -> Lens:
    """camera_info describes the whole sensor. `region` is the left, top, width and height of the
    published part, or zeros for all of it, and `binning` the pixels joined across and down.
    """
    assert lens.size
    left, top, width, height = region if all(region[2:]) else (0, 0, *lens.size)
    (across, down), old = (max(factor, 1) for factor in binning), lens.camera
    cx, cy = (old.cx - left + 0.5) / across - 0.5, (old.cy - top + 0.5) / down - 0.5
    if (left, top, across, down) == (0, 0, 1, 1):
        cx, cy = old.cx, old.cy  # to the last digit
    camera = Camera(old.fx / across, old.fy / down, cx, cy)
    return replace(lens, camera=camera, size=(width // across, height // down))


def yaml_lens(text: str) -> Lens:
    """A calibration file, or the message as `rostopic echo` prints it."""
    import yaml

    table = next(yaml.safe_load_all(text), None)
    if not isinstance(table, dict):
        raise ValueError("it holds no camera_matrix")
    table = {str(key).lower(): value for key, value in table.items()}
    matrix, distortion, prefix = (
        ("k", "d", "") if "k" in table else ("camera_matrix", "distortion_coefficients", "image_")
    )
    return lens_of_model(
        _data(table[matrix]),
        [int(table[f"{prefix}{side}"]) for side in ("width", "height")],
        table.get("distortion_model") or "",
        _data(table.get(distortion, ())),
    )


def _data(matrix: Any) -> list[float]:
    return [float(value) for value in (matrix["data"] if isinstance(matrix, dict) else matrix)]
