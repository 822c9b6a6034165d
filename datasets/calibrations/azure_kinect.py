"""The calibration.json that an Azure Kinect attaches to its recordings."""

from typing import Any

from facesieve.core.camera.calibration import Calibration, Lens, numbers

# The width of the binned sensor, and where the picture starts on it.
_DEPTH_MODES = {
    (640, 576): (1024, 192, 180),
    (320, 288): (512, 96, 90),
    (1024, 1024): (1024, 0, 0),
    (512, 512): (512, 0, 0),
}


def azure_calibration(
    table: dict[str, Any], colour_size: tuple[int, int] | None, depth_size: tuple[int, int]
) -> Calibration:
    cameras = table["CalibrationInformation"]["Cameras"]
    depth, colour = (
        next(camera for camera in cameras if camera["Purpose"].endswith(purpose))
        for purpose in ("Depth", "PhotoVideo")
    )
    side, left, top = _DEPTH_MODES[depth_size]
    depth_lens = _lens(depth, depth_size, (side, side), (left, top))
    if colour_size is None:
        return Calibration(depth=depth_lens)
    # Every colour mode spans the sensor's width, and is cropped evenly above and below.
    width, height = colour_size
    full_height = width * colour["SensorHeight"] / colour["SensorWidth"]
    return Calibration(
        _lens(colour, colour_size, (width, full_height), (0, (full_height - height) / 2)),
        depth_lens,
        numbers(colour["Rt"]["Rotation"], 9),
        numbers(colour["Rt"]["Translation"], 3),
    )


def _lens(
    camera: dict[str, Any],
    size: tuple[int, int],
    sensor: tuple[float, float],
    corner: tuple[float, float],
) -> Lens:
    values = camera["Intrinsics"]["ModelParameters"]
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = values[:14]
    matrix = [
        [fx * sensor[0], 0, cx * sensor[0] - corner[0] - 0.5],
        [0, fy * sensor[1], cy * sensor[1] - corner[1] - 0.5],
        [0, 0, 1],
    ]
    return Lens.from_matrix(matrix, size, [k1, k2, p1, p2, k3, k4, k5, k6])
