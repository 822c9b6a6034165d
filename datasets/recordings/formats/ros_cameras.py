"""What a bag says of its cameras: their lenses, the depth unit, and how the two are related."""

import re
from typing import Any

import numpy as np

from facesieve.core.camera.calibration import Calibration, Lens, numbers
from facesieve.datasets.recordings.formats import ros_messages
from facesieve.datasets.recordings.formats.ros_messages import FieldReader
from facesieve.datasets.recordings.listing import Listing

ALIGNED = re.compile("aligned_depth_to_color|depth_registered|depth_to_rgb")


def base_topic(name: str) -> str:
    return re.sub("/compressed(Depth)?$", "", name)


def is_infrared(name: str) -> bool:
    return re.search(r"(?<![a-z])(ir|infra|infrared)(?![a-z])", name.lower()) is not None


class Cameras:
    def __init__(self, survey: dict[str, Any], *, cdr: bool) -> None:
        self._images, self._small, self._cdr = survey["images"], survey["small"], cdr

    def describe(self, listing: Listing, colour: str | None, depth: str) -> None:
        encoding = self._images[depth]["encoding"].split(";")[0]
        if unit := {"16UC1": 0.001, "32FC1": 1.0}.get(encoding):
            listing.unit, listing.unit_origin = unit, f"as ROS defines {encoding}"
        depth_lens = self._lens_of(depth)
        colour_lens = self._lens_of(colour) if colour else None
        pose = None
        if colour:
            frames = self._images[depth]["frame"], self._images[colour]["frame"]
            aligned = ALIGNED.search(depth)
            own_camera = aligned and colour.startswith(depth[: aligned.start()])
            one_frame = frames[0] and frames[0] == frames[1]
            alike = colour_lens and depth_lens and colour_lens.camera == depth_lens.camera
            if is_infrared(colour) and one_frame:
                listing.infrared = True
            elif (own_camera and not is_infrared(colour)) or (one_frame and alike):
                listing.registered = True
            elif not one_frame:
                listing.registered, pose = False, self._pose_between(*frames)
        listing.calibration = _calibration(colour_lens, depth_lens, pose)

    def describe_realsense(self, listing: Listing, colour: str | None, depth: str) -> None:
        """Each stream's pose takes points to it from the depth camera."""
        listing.registered, listing.usual_unit = False, 0.001
        for message in self._messages(f"{depth.rsplit('/', 3)[0]}/option/Depth Units/value"):
            listing.unit = float(f"{message.take('f')[0]:.6g}") or None
            listing.unit_origin = "its option Depth Units"
        stream = (colour or "").removesuffix("/image/data")
        colour_lens = self._lens(f"{stream}/info/camera_info")
        depth_lens = self._lens(f"{depth.removesuffix('/image/data')}/info/camera_info")
        poses = map(ros_messages.transform, self._messages(f"{stream}/tf/0"))
        listing.calibration = _calibration(colour_lens, depth_lens, next(poses, None))

    def _messages(self, topic: str) -> list[FieldReader]:
        return [
            FieldReader(bytes.fromhex(text), cdr=self._cdr) for text in self._small.get(topic, ())
        ]

    def _lens_of(self, topic: str) -> Lens | None:
        parent, slash, name = base_topic(topic).rpartition("/")
        return self._lens(f"{parent}{slash}camera_info", rectified="rect" in name)

    def _lens(self, topic: str, *, rectified: bool = False) -> Lens | None:
        messages = self._messages(topic)
        return ros_messages.camera_info(messages[0], rectified=rectified) if messages else None

    def _pose_between(self, source: str, target: str) -> np.ndarray | None:
        """From points of `source` to those of `target`, along transforms that do not move."""
        links: dict[str, tuple[str, np.ndarray]] = {}
        moving = set()
        for topic in self._small:
            for message in self._messages(topic) if topic.endswith(("/tf", "/tf_static")) else ():
                for parent, child, pose in ros_messages.transforms(message):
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


def _calibration(
    colour: Lens | None, depth: Lens | None, pose: np.ndarray | None
) -> Calibration | None:
    if pose is not None and colour and depth:
        return Calibration(colour, depth, numbers(pose[:3, :3], 9), numbers(pose[:3, 3], 3))
    return Calibration(colour, depth) if colour or depth else None
