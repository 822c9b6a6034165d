"""One module for each format of calibration, and the choice among them."""

import math
import re
from pathlib import Path

from facesieve.core.calibration import Calibration, Lens
from facesieve.core.camera import Camera
from facesieve.core.errors import FacesieveError
from facesieve.datasets.calibrations.json_files import read_json_camera
from facesieve.datasets.calibrations.sensors import SENSORS

SUFFIXES = (".json",)


def read_calibration(path: Path) -> Calibration:
    return read_json_camera(path).calibration


def parse_camera(given: str, folder: Path) -> tuple[Calibration, Path | None]:
    """From a sensor's name, "f", "fx,fy,cx,cy", or a file, which is then returned too."""
    if sensor := SENSORS.get(given.strip().lower()):
        return sensor, None
    if (file := folder / Path(given).expanduser()).exists() and not _is_focal_length(given):
        return read_calibration(file), file
    try:
        values = [float(part) for part in re.split(r"[,;\s]+", given.strip())]
        if all(map(math.isfinite, values)) and len(values) in (1, 4):
            values = values if len(values) == 4 else [*values, *values, math.nan, math.nan]
            return Calibration(Lens(Camera(*values))), None
    except ValueError:
        pass
    raise FacesieveError(
        f"'{given}' is not a camera. Give an existing calibration file, fx,fy,cx,cy or f alone "
        f"in pixels, or one of {', '.join(SENSORS)}."
    )


def _is_focal_length(given: str) -> bool:
    """iai_kinect2 names a folder after a serial number, which is longer."""
    return re.fullmatch(r"[0-9]{1,5}", given) is not None
