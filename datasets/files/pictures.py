"""Decoding one picture or depth map. Failures are ValueErrors, for `reading` to name the file."""

import io
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import cv2
import numpy as np

from facesieve.core.camera.orientation import Size
from facesieve.core.errors import FacesieveError
from facesieve.datasets.files.reading import check_bytes, check_size, read_bytes, reading

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"),
    *(".pgm", ".ppm", ".pnm"),
)
ARRAY_SUFFIXES = (".npy", ".mat")
_EXIF_ORIENTATION = 0x0112
_PLUGINS = {
    b"\xff\xd8": "Jpeg",
    b"\x89P": "Png",
    b"BM": "Bmp",
    b"RI": "WebP",
    **dict.fromkeys((b"II", b"MM"), "Tiff"),
    **dict.fromkeys((b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"), "Ppm"),
}

# OpenCV would print its own line about a damaged picture, beside ours that names the file.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)


def _header(file: BinaryIO) -> "Image":
    """Pillow reads the header alone, so the size is checked before OpenCV takes any memory."""
    start = file.read(2)
    file.seek(0)
    if start not in _PLUGINS:
        raise ValueError("it is damaged, or not a picture")
    # Image.open would load every plug-in, and apply a limit of its own.
    plugin = import_module(f"PIL.{_PLUGINS[start]}ImagePlugin")
    header = getattr(plugin, f"{_PLUGINS[start]}ImageFile")(file)
    check_size(*header.size)
    return header


def picture_size(path: str) -> Size:
    """Width and height after EXIF rotation, without decoding."""
    from PIL.Image import Exif

    with open(path, "rb") as file:  # noqa: PTH123
        header = _header(file)
    exif = Exif()
    exif.load(header.info.get("exif", b""))  # getexif() would decode a PNG
    width, height = header.size
    return (height, width) if exif.get(_EXIF_ORIENTATION) in (5, 6, 7, 8) else (width, height)


def is_deep_grey(path: Path) -> bool:
    """False also for a file that cannot be read."""
    with suppress(FacesieveError), reading(path), path.open("rb") as file:
        return _is_deep(_header(file))
    return False


def _is_deep(header: "Image") -> bool:
    return header.mode.startswith(("I", "F"))


def _decode(data: bytes | memoryview, flags: int) -> np.ndarray:
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if picture is None:
        raise ValueError("the picture is truncated or damaged")
    return picture


def decode_colour(data: bytes | memoryview) -> np.ndarray:
    """H x W x 3 RGB uint8, turned as its EXIF tag says."""
    if _is_deep(_header(io.BytesIO(data))):
        return as_colour(_decode(data, cv2.IMREAD_ANYDEPTH))
    return _decode(data, cv2.IMREAD_COLOR_RGB)


def decode_depth(data: bytes | memoryview) -> np.ndarray:
    """The stored values."""
    _header(io.BytesIO(data))
    return single_channel(_decode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR))


def single_channel(values: np.ndarray) -> np.ndarray:
    """Without channels that only repeat the first. A coloured picture keeps its channels."""
    if values.ndim == 3 and (values[..., 1:3] == values[..., :1]).all():
        return values[..., 0]
    return values


def as_colour(values: np.ndarray) -> np.ndarray:
    """H x W x 3 uint8. Infrared spans far more than 8 bits, so its square root is shown."""
    if values.ndim == 3:
        if values.dtype != np.uint8:
            raise ValueError(f"its colour is {values.dtype}, not 8-bit")
        return np.require(values[..., :3], requirements=["C", "W"])
    if values.dtype != np.uint8:
        light = np.sqrt(np.nan_to_num(values.astype(np.float32), posinf=0).clip(0))
        values = cv2.convertScaleAbs(light, alpha=255 / (np.quantile(light[::4, ::4], 0.995) or 1))
    return cv2.cvtColor(values, cv2.COLOR_GRAY2RGB)


def read_colour(path: str) -> np.ndarray:
    if not path.lower().endswith(ARRAY_SUFFIXES):
        return decode_colour(read_bytes(path))
    return as_colour(read_depth(path))


def read_depth(path: str) -> np.ndarray:
    lower = path.lower()
    if lower.endswith(".npy"):
        return _checked(np.load(path, mmap_mode="r", allow_pickle=False))
    if lower.endswith(".mat"):
        return _checked(_read_mat(path))
    return decode_depth(read_bytes(path))


def _checked(values: np.ndarray) -> np.ndarray:
    values = values.squeeze()
    if (
        values.dtype.kind not in "uif"
        or values.shape[2:] not in ((), (3,), (4,))
        or values.ndim < 2
    ):
        raise ValueError(f"it holds {values.dtype} of shape {values.shape}, not one picture")
    check_size(values.shape[1], values.shape[0])
    return single_channel(np.array(values, values.dtype.newbyteorder("="), order="C"))


def is_mat_73(path: str) -> bool:
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(10) == b"MATLAB 7.3"


def _read_mat(path: str) -> np.ndarray:
    if is_mat_73(path):
        import h5py

        with h5py.File(path, locking=False) as file:
            shapes = {name: getattr(value, "shape", ()) for name, value in file.items()}
            return file[_depth_variable(shapes)][()].T
    from scipy.io import loadmat, whosmat

    name = _depth_variable({name: shape for name, shape, _ in whosmat(path)})
    return loadmat(path, variable_names=[name])[name]


def _depth_variable(shapes: dict[str, tuple[int, ...]]) -> str:
    names = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 4]
    chosen = [name for name in names if "depth" in name.lower()] or names
    if len(chosen) != 1:
        found = ", ".join(chosen) or "none"
        raise ValueError(f"one depth matrix is expected among its variables, and it has {found}")
    rows, columns = shapes[chosen[0]]
    check_size(columns, rows)
    check_bytes(8 * rows * columns)
    return chosen[0]
