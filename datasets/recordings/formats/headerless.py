"""Depth that is stored as bare little-endian 16-bit rows."""

import numpy as np

from facesieve.core.camera.orientation import Size
from facesieve.datasets.files.reading import check_size, read_bytes

_SENSOR_SIZES = (
    *((320, 240), (640, 480), (1024, 768), (512, 424), (640, 576), (320, 288), (512, 512)),
    *((424, 240), (480, 270), (640, 360), (848, 480), (1280, 720), (1024, 1024), (1920, 1080)),
)
SIZE_BY_BYTES = {2 * width * height: (width, height) for width, height in _SENSOR_SIZES}


def read_headerless(path: str, size: Size | None = None) -> np.ndarray:
    """Without `size`, the file must be as long as one frame of a known sensor."""
    data = read_bytes(path)
    size = size or SIZE_BY_BYTES.get(len(data))
    if size is None:
        raise ValueError(f"{len(data)} bytes are not a 16-bit frame of any known sensor")
    check_size(*size)
    if len(data) != 2 * size[0] * size[1]:
        raise ValueError(f"it has {len(data)} bytes, which is not {size[0]}x{size[1]} in 16 bits")
    return np.frombuffer(data, "<u2").reshape(size[::-1])
