"""Uncompressed pixels, in the encodings that ROS names."""

import cv2
import numpy as np

from facesieve.datasets.files.reading import check_size

# The type of a value, the values in a pixel, and the conversion to RGB.
_ENCODINGS = {
    "rgb8": ("u1", 3, None),
    **dict.fromkeys(("bgr8", "8uc3"), ("u1", 3, cv2.COLOR_BGR2RGB)),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2RGB),
    **dict.fromkeys(("bgra8", "8uc4"), ("u1", 4, cv2.COLOR_BGRA2RGB)),
    **dict.fromkeys(("mono8", "8uc1", "y8", "gray"), ("u1", 1, None)),
    **dict.fromkeys(("mono16", "16uc1", "y16", "z16"), ("u2", 1, None)),
    "32fc1": ("f4", 1, None),
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv", "yuy2"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2RGB_NV21),
    "i420": ("u1", 1, cv2.COLOR_YUV2RGB_I420),
    "bayer_rggb8": ("u1", 1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": ("u1", 1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": ("u1", 1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": ("u1", 1, cv2.COLOR_BayerGRBG2RGB),
}


def unpack_pixels(
    data: bytes | memoryview,
    encoding: str,
    width: int,
    height: int,
    step: int = 0,
    *,
    big_endian: bool,
) -> np.ndarray:
    """H x W x 3 RGB, or H x W. `step` is the bytes from one row to the next, if they are padded."""
    if encoding.lower() not in _ENCODINGS:
        raise ValueError(f"the encoding {encoding!r} is not supported")
    check_size(width, height)
    code, channels, conversion = _ENCODINGS[encoding.lower()]
    kind = np.dtype(f"{'>' if big_endian else '<'}{code}")
    planar = encoding.lower() in ("nv12", "nv21", "i420")
    rows, pixel = height * 3 // 2 if planar else height, channels * kind.itemsize
    step = step or width * pixel
    if step < width * pixel or len(data) < rows * step:
        raise ValueError(f"a picture has too few bytes for {width}x{height} in {encoding}")
    strides = (step, pixel, kind.itemsize)
    values: np.ndarray = np.ndarray((rows, width, channels), kind, data, strides=strides)
    if conversion is not None:
        return cv2.cvtColor(values, conversion)
    return (values[..., 0] if channels == 1 else values).astype(code, copy=False)
