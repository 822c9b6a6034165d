"""The crop and binning in ROS's camera_info."""

from collections.abc import Sequence
from dataclasses import replace

from facesieve.core.camera.calibration import Lens
from facesieve.core.camera.pinhole import Camera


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
