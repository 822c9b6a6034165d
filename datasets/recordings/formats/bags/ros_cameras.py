"""What a ROS bag says of its cameras: their lenses, the depth unit, and how the two are related."""

import re
from typing import Any

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens
from facesieve.datasets.recordings.formats.bags import messages
from facesieve.datasets.recordings.formats.bags.messages import FieldReader
from facesieve.datasets.recordings.listing import Listing

ALIGNED = re.compile("aligned_depth_to_color|depth_registered|depth_to_rgb")


def base_topic(name: str) -> str:
    return re.sub("/compressed(Depth)?$", "", name)


def is_infrared(name: str) -> bool:
    return re.search(r"(?<![a-z])(ir|infra|infrared)(?![a-z])", name.lower()) is not None


def small_messages(survey: dict[str, Any], topic: str) -> list[FieldReader]:
    return [
        FieldReader(bytes.fromhex(text), cdr=cdr) for text, cdr in survey["small"].get(topic, ())
    ]


def describe(listing: Listing, survey: dict[str, Any], colour: str | None, depth: str) -> None:
    images = survey["images"]
    encoding = images[depth]["encoding"].split(";")[0]
    if unit := {"16UC1": 0.001, "32FC1": 1.0}.get(encoding):
        listing.unit, listing.unit_origin = unit, f"as ROS defines {encoding}"
    depth_lens = _lens(survey, depth)
    colour_lens = _lens(survey, colour) if colour else None
    pose = None
    if colour:
        frames = images[depth]["frame"], images[colour]["frame"]
        aligned = ALIGNED.search(depth)
        own_camera = aligned and colour.startswith(depth[: aligned.start()])
        one_frame = frames[0] and frames[0] == frames[1]
        alike = colour_lens and depth_lens and colour_lens.camera == depth_lens.camera
        if is_infrared(colour) and one_frame:
            listing.infrared = True
        elif (own_camera and not is_infrared(colour)) or (one_frame and alike):
            listing.registered = True
        elif not one_frame:
            listing.registered, pose = False, _pose_between(survey, *frames)
    listing.calibration = Calibration.of(colour_lens, depth_lens, pose)


def _lens(survey: dict[str, Any], topic: str) -> Lens | None:
    parent, slash, name = base_topic(topic).rpartition("/")
    for message in small_messages(survey, f"{parent}{slash}camera_info"):
        return messages.camera_info(message, rectified="rect" in name)[0]
    return None


def _pose_between(survey: dict[str, Any], source: str, target: str) -> np.ndarray | None:
    """From points of `source` to those of `target`, along transforms that do not move."""
    links: dict[str, tuple[str, np.ndarray]] = {}
    moving = set()
    for topic in survey["small"]:
        is_tf = topic.rpartition("/")[2] in ("tf", "tf_static")
        for message in small_messages(survey, topic) if is_tf else ():
            for parent, child, pose in messages.transforms(message):
                if not np.allclose(links.setdefault(child, (parent, pose))[1], pose, atol=1e-6):
                    moving.add(child)

    def ancestors(frame: str) -> dict[str, np.ndarray]:
        found = {frame: np.eye(4)}
        while frame in links and frame not in moving and links[frame][0] not in found:
            parent, pose = links[frame]
            found[parent], frame = pose @ found[frame], parent
        return found

    above_source, above_target = ancestors(source), ancestors(target)
    common = next((frame for frame in above_source if frame in above_target), None)
    return np.linalg.inv(above_target[common]) @ above_source[common] if common else None
