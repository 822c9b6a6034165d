"""What the Orbbec SDK and Orbbec Viewer record of their cameras, in a profile for each stream."""

import re
from typing import Any

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.datasets.calibrations.lens_models import lens_of_model
from facesieve.datasets.recordings.formats.bags.ros_cameras import small_messages
from facesieve.datasets.recordings.listing import Listing

TOPIC = re.compile(r"/cam/sensor_\d+/frameType_\d+")
COLOUR, DEPTH = "/cam/sensor_2/frameType_2", "/cam/sensor_3/frameType_3"
_FISHEYE = 5  # in OBCameraDistortionModel. The others all have OpenCV's terms


def describe(listing: Listing, survey: dict[str, Any], colour: str | None, depth: str) -> None:
    listing.usual_unit, listing.camera_origin = 0.001, "its stream profiles"
    depth_lens, pose = _profile(survey, 3)
    colour_lens = None
    if colour == COLOUR:
        colour_lens, listing.registered = _profile(survey, 2)[0], False if depth_lens else None
    elif colour:
        listing.infrared = True
    # The stereo cameras have a choice of units, and record none of them with their pictures.
    if depth_lens and depth == DEPTH and "/cam/disparityParam" not in survey["others"]:
        listing.unit, listing.unit_origin = 0.001, "as in Orbbec's time-of-flight cameras"
    listing.calibration = Calibration.of(colour_lens, depth_lens, pose)


def _profile(survey: dict[str, Any], stream_type: int) -> tuple[Lens | None, np.ndarray | None]:
    """The lens and, in the depth's profile, the pose from depth to colour."""
    for message in small_messages(survey, f"/cam/streamProfileType_{stream_type}"):
        message.header()
        message.take("B", 2)
        pose = np.eye(4)
        pose[:3, :3] = np.reshape(message.take("f", 9), (3, 3))
        pose[:3, 3] = np.divide(message.take("f", 3), 1000)
        *size, _ = message.take("H", 3)
        fx, fy, cx, cy, k1, k2, k3, k4, k5, k6, p1, p2 = message.take("f", 12)
        model = "Kannala Brandt" if message.take("B")[0] == _FISHEYE else ""
        terms = k1, k2, p1, p2, k3, k4, k5, k6
        lens = lens_of_model([fx, 0, cx, 0, fy, cy, 0, 0, 1], size, model, terms)
        return lens, pose if pose[:3, :3].any() else None
    return None, None
