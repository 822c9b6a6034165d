"""Biwi Kinect Head Pose: frame_00003_rgb.png beside run-length coded frame_00003_depth.bin."""

import struct
from contextlib import suppress

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.datasets.calibrations.text_files import read_biwi
from facesieve.datasets.files.pictures import read_colour
from facesieve.datasets.files.reading import check_size, read_bytes, reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.listing import Listing, file_stream
from facesieve.datasets.recordings.names import Folder, pair_by_name, stems

_LARGEST_SIDE = 2048


def read(folder: Folder, _choices: Choices) -> Listing | None:
    depth = folder.ending("_depth.bin")
    if not depth or not (folder.file("depth.cal") or _has_header(folder, depth[0])):
        return None
    colour = folder.ending("_rgb.png", "_rgb.jpg")
    listing = Listing(
        "biwi",
        folder.path,
        file_stream(folder.path, colour, read_colour),
        file_stream(folder.path, depth, read_run_lengths),
        pair_by_name(stems(colour), stems(depth)),
        unit=0.001,
        unit_origin="as in Biwi",
        registered=False,
        other_files=[folder.path / name for name in folder.ending(".cal")],
    )
    with listing.camera_from(", ".join(folder.ending(".cal"))):
        listing.calibration = read_biwi(folder.path)
    return listing


def _has_header(folder: Folder, name: str) -> bool:
    with suppress(FacesieveError), reading(path := folder.path / name), path.open("rb") as file:
        return file.read(8) == struct.pack("<ii", 640, 480)
    return False


def read_run_lengths(path: str) -> np.ndarray:
    data = read_bytes(path)
    try:
        width, height = struct.unpack_from("<ii", data)
        if max(width, height) > _LARGEST_SIDE:
            raise ValueError(f"it gives its size as {width}x{height}, which no Kinect has")
        check_size(width, height)
        depth = np.zeros(width * height, np.int16)
        pixel, byte = 0, 8
        while pixel < len(depth):
            empty, filled = struct.unpack_from("<II", data, byte)
            pixel, byte = pixel + empty, byte + 8
            if not empty + filled or pixel + filled > len(depth):
                raise ValueError(f"its run at byte {byte - 8} is damaged")
            if byte + 2 * filled > len(data):
                raise ValueError("it is truncated")
            depth[pixel : pixel + filled] = np.frombuffer(data, "<i2", filled, byte)
            pixel, byte = pixel + filled, byte + 2 * filled
    except struct.error as error:
        raise ValueError("it is truncated") from error
    return depth.reshape(height, width)
