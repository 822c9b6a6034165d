"""OpenCV's FileStorage, as XML or YAML, and the folders of it that iai_kinect2 writes."""

import gzip
import re
from pathlib import Path

import cv2
import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens, numbers
from facesieve.datasets.files.reading import MOST_TEXT_BYTES, check_bytes, read_text, reading

Values = dict[str, np.ndarray]


def storage_text(file: Path) -> str:
    if file.suffix.lower() != ".gz":
        return read_text(file, MOST_TEXT_BYTES)
    with gzip.open(file) as packed:
        data = packed.read(MOST_TEXT_BYTES + 1)
    check_bytes(len(data), MOST_TEXT_BYTES)
    return data.decode("utf-8-sig")


def storage_values(text: str) -> Values:
    """Its numbers and matrices. People name the keys freely, so these lose case and underscores."""
    text = re.sub(r"\A(?:\s*+#.*+)*\s*", "", text)  # OpenCV wants its signature first
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except SystemError as error:  # how the binding reports a constructor's error
        cause = str(error.__cause__).rpartition("error: ")[2].strip()
        raise ValueError(f"OpenCV cannot parse it: {cause[-200:]}") from error
    values = {}
    for key in storage.root().keys():  # noqa: SIM118 (not a dict)
        node, name = storage.getNode(key), key.lower().replace("_", "")
        if node.isReal() or node.isInt():
            values[name] = np.array(node.real())
        elif node.isMap() and not (data := node.getNode("data")).empty():
            rows, columns = (node.getNode(side).real() for side in ("rows", "cols"))
            if not 0 < rows * columns <= data.size():
                raise ValueError(f"{key} has fewer numbers than its rows and columns ask for")
            values[name] = node.mat().astype(float)
    return values


def storage_lens(values: Values, size: tuple[int, int] | None = None) -> Lens:
    def first(*names: str) -> np.ndarray | None:
        return next((values[name] for name in names if name in values), None)

    matrix = first("cameramatrix", "k", "intrinsicmatrix", "intrinsics", "intrinsic", "mtx")
    if matrix is None:
        raise ValueError("it has no camera_matrix")
    distortion = first("distortioncoefficients", "distcoeffs", "distcoeff", "distortion", "d")
    width, height = first("imagewidth", "width"), first("imageheight", "height")
    return Lens.from_matrix(
        matrix,
        size if width is None or height is None else [width, height],
        () if distortion is None else distortion,
    )


def read_iai_kinect2(folder: Path) -> Calibration:
    """The files give no sizes, as a Kinect 2 has only one for each camera."""
    with reading(file := folder / "calib_color.yaml"):
        colour = storage_lens(storage_values(read_text(file, MOST_TEXT_BYTES)), (1920, 1080))
    with reading(file := folder / "calib_ir.yaml"):
        depth = storage_lens(storage_values(read_text(file, MOST_TEXT_BYTES)), (512, 424))
    with reading(file := folder / "calib_pose.yaml"):
        pose = storage_values(read_text(file, MOST_TEXT_BYTES))
        rotation, translation = numbers(pose["rotation"], 9), numbers(pose["translation"], 3)
    shift = 0.0
    if (file := folder / "calib_depth.yaml").exists():
        with reading(file):
            shift = (
                numbers(storage_values(read_text(file, MOST_TEXT_BYTES))["depthshift"], 1)[0] / 1000
            )
    return Calibration(colour, depth, rotation, translation, shift)
