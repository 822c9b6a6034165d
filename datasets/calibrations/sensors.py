"""Typical values of common sensors. A single device differs by 1 to 2% in focal length."""

from dataclasses import replace

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.core.camera.pinhole import Camera

_KINECT_1 = Calibration(
    Lens(Camera(525, 525, 319.5, 239.5), (640, 480), crop_keeps="width"),
    Lens(Camera(575.8, 575.8, 320, 240), (640, 480)),
    translation=(-0.025, 0, 0),
)
_SENSORS = {
    "kinect1": _KINECT_1,
    "xtion": _KINECT_1,
    "kinect2": Calibration(
        Lens(Camera(1059.97, 1059.97, 975.72, 545.95), (1920, 1080)),
        Lens(Camera(365.456, 365.456, 254.878, 205.395), (512, 424)),
        translation=(-0.052, 0, 0),
    ),
    # Its cameras are tilted against each other, so only a device's own calibration registers.
    "azure-kinect": Calibration(
        Lens(Camera(611.8, 611.9, 639.3, 365.9), (1280, 720), crop_keeps="width"),
        Lens(Camera(504.6, 504.7, 332.8, 348.8), (640, 576)),
    ),
    "d435": Calibration(
        Lens(Camera(613.2, 613.4, 319.5, 239.5), (640, 480), crop_keeps="height"),
        Lens(Camera(387, 387, 319.5, 239.5), (640, 480), crop_keeps="height"),
        translation=(0.015, 0, 0),
    ),
    "d415": Calibration(
        Lens(Camera(615, 615, 319.5, 239.5), (640, 480), crop_keeps="height"),
        Lens(Camera(601, 601, 319.5, 239.5), (640, 480), crop_keeps="height"),
        translation=(0.015, 0, 0),
    ),
}
SENSORS = {name: replace(sensor, nominal=True) for name, sensor in _SENSORS.items()}
