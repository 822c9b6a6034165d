"""ROS's camera_info, as a YAML file or as a message."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facesieve.core.camera.calibration import Lens

# RealSense's inverse model has terms too small to move a pixel.
_IGNORED_MODELS = ("none", "inverse brown conrady")
_OPENCV_MODELS = ("", "plumb_bob", "rational_polynomial", "brown conrady", "modified brown conrady")


def info_lens(
    size: Sequence[int], matrix: Sequence[float], model: str, distortion: Sequence[float]
) -> Lens:
    if model.lower() in _IGNORED_MODELS or not any(distortion):
        distortion = ()
    elif model.lower() not in _OPENCV_MODELS:
        raise ValueError(f"the distortion model '{model}' is not supported")
    return Lens.from_matrix(np.array(matrix), np.array(size), np.array(distortion))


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
    return info_lens(
        [int(table[f"{prefix}{side}"]) for side in ("width", "height")],
        _data(table[matrix]),
        table.get("distortion_model") or "",
        _data(table.get(distortion, ())),
    )


def _data(matrix: Any) -> list[float]:
    return [float(value) for value in (matrix["data"] if isinstance(matrix, dict) else matrix)]
