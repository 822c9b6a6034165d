"""ROS 1 and ROS 2 bags, and RealSense's, which are ROS 1 bags with topics of their own."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from facesieve.datasets.files.reading import reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats import ros_storage
from facesieve.datasets.recordings.formats.ros_cameras import (
    ALIGNED,
    Cameras,
    base_topic,
    is_infrared,
)
from facesieve.datasets.recordings.listing import Listing, Stream
from facesieve.datasets.recordings.names import Folder
from facesieve.datasets.recordings.source import Item
from facesieve.datasets.recordings.survey import (
    container_files,
    repeats,
    seconds,
    surveyed,
    timed_ids,
)

Topics = dict[str, dict[str, Any]]


def is_bag_folder(folder: Folder) -> bool:
    return bool(folder.file("metadata.yaml") and folder.ending(".mcap", ".db3", ".zstd"))


def read_folder(folder: Folder, choices: Choices) -> Listing | None:
    if not is_bag_folder(folder):
        return None
    with reading(folder.path):
        return read(folder.path, choices)[0]


def read(path: Path, choices: Choices) -> list[Listing]:
    survey, cdr = surveyed(path, ros_storage.survey), ros_storage.is_cdr(path)
    topics: Topics = survey["images"]
    if not topics:
        raise ValueError("it has no topic of images")
    realsense = all(re.match(r"/device_\d+/sensor_\d+/", topic) for topic in topics)
    listing = Listing("realsense bag" if realsense else f"ros{1 + cdr} bag", path)
    listing.problems += survey["problems"]
    listing.other_files += [*container_files(path), path / "metadata.yaml"]
    listing.depth_streams = sorted(name for name in topics if _is_depth(name, topics[name]))
    listing.colour_streams = sorted(topics.keys() - listing.depth_streams)

    depths, colours = _distinct(listing.depth_streams), _distinct(listing.colour_streams)
    depths = [name for name in depths if ALIGNED.search(name)] or depths
    colours = [name for name in colours if not re.search("depth|confid", name.lower())] or colours
    colours = [name for name in colours if not is_infrared(name)] or colours
    depth = listing.pick("depth", choices.depth_stream, depths)
    colour = listing.pick("colour", choices.colour_stream, colours)
    # Pictures without stamps can only be paired by when they were recorded.
    stamped = all(any(topics[name]["stamps"]) for name in (colour, depth) if name)
    if colour:
        listing.colour = _stream(path, colour, topics[colour], ros_storage.read_colour, stamped)
    if depth:
        listing.depth = _stream(path, depth, topics[depth], ros_storage.read_depth, stamped)
        cameras = Cameras(survey, cdr=cdr)
        with listing.camera_from("its camera_info"), reading(path):
            (cameras.describe_realsense if realsense else cameras.describe)(listing, colour, depth)
    return [listing]


def _is_depth(name: str, topic: dict[str, Any]) -> bool:
    encoding = topic["encoding"].split(";")[0]
    if (
        is_infrared(name)
        and "depth" not in base_topic(name).split("/")[-1]
        and not ALIGNED.search(name)
    ):
        return False
    named = "depth" in name.lower()
    return encoding in ("16UC1", "32FC1") or (named and encoding in ("mono16", "png"))


def _distinct(names: list[str]) -> list[str]:
    """A topic and its compressed twin are one stream."""
    return [name for name in names if name == base_topic(name) or base_topic(name) not in names]


def _stream(
    path: Path, name: str, topic: dict[str, Any], reader: Callable[..., np.ndarray], stamped: bool
) -> Stream:
    times, stamps = topic["times"], topic["stamps"]
    earlier = repeats(times)
    files = tuple(map(str, container_files(path)))

    def item(index: int) -> Item:
        return Item(reader, str(path), (name, times[index], earlier[index]), files)

    ids = timed_ids(name.lstrip("/"), stamps if any(stamps) else times)
    return Stream(ids, item, seconds(stamps if stamped else times))
