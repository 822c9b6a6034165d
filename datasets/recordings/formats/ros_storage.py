"""Indexing ROS 1 and ROS 2 bags, and seeking a message in them, through rosbags."""

import os
import threading
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from facesieve.core.errors import import_extra
from facesieve.core.file_stamp import file_stamp
from facesieve.datasets.files.pictures import as_colour
from facesieve.datasets.files.reading import check_bytes
from facesieve.datasets.recordings.formats import ros_messages
from facesieve.datasets.recordings.formats.ros_messages import FieldReader
from facesieve.datasets.recordings.survey import container_files

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_SMALL = ("CameraInfo", "TFMessage", "tfMessage", "/Transform")
_MOST_TRANSFORMS = 200
_MOST_OPEN = 4

_lock = threading.Lock()  # a reader has one position in its file
_open: dict[tuple[object, ...], Any] = {}


def is_cdr(path: str | Path) -> bool:
    return not str(path).lower().endswith(".bag") or Path(path).is_dir()


def _reader(path: Path) -> Any:
    if not is_cdr(path):
        reader = import_extra("rosbags.rosbag1", extra="bags").Reader(path)
    elif path.is_dir():
        if any(path.glob("*.zstd")):
            raise ValueError("its files are compressed whole, so no frame can be sought in them")
        reader = import_extra("rosbags.rosbag2", extra="bags").Reader(path)
    else:
        storages = import_extra("rosbags.rosbag2", extra="bags").Reader.STORAGE_PLUGINS
        reader = storages[path.suffix.lower()](path)
    reader.open()
    return reader


def survey(path: Path) -> dict[str, Any]:
    """The times of every picture, and the first messages of the topics that calibrate them."""
    reader, cdr = _reader(path), is_cdr(path)
    images: dict[str, Any] = {}
    small: dict[str, list[str]] = defaultdict(list)
    problems = []
    wanted = [
        one
        for one in reader.connections
        if one.msgtype.endswith(_IMAGES + _SMALL) or one.topic.endswith("Depth Units/value")
    ]
    try:
        for connection, time, data in reader.messages(wanted) if wanted else ():
            topic = connection.topic
            if connection.msgtype not in _IMAGES:
                most = _MOST_TRANSFORMS if connection.msgtype.endswith("Message") else 1
                if len(small[topic]) < most:
                    small[topic].append(data.hex())
                continue
            message = FieldReader(data, cdr=cdr)
            stamp, frame = message.header()
            if topic not in images:
                compressed = connection.msgtype.endswith("CompressedImage")
                encoding = ros_messages.image_encoding(message, compressed=compressed)
                images[topic] = {"encoding": encoding, "compressed": compressed, "frame": frame}
                images[topic] |= {"times": [], "stamps": []}
            images[topic]["times"].append(time)
            images[topic]["stamps"].append(stamp)
    except Exception as error:  # each decompressor has errors of its own
        if not images:
            raise
        problems.append(f"{path} is damaged, and only the frames before that open: {error}")
    finally:
        reader.close()
    return {"images": images, "small": small, "problems": problems}


def read_depth(path: str, topic: str, time: int, repeat: int) -> np.ndarray:
    return _picture(path, topic, time, repeat, depth=True)


def read_colour(path: str, topic: str, time: int, repeat: int) -> np.ndarray:
    return as_colour(_picture(path, topic, time, repeat, depth=False))


def _picture(path: str, topic: str, time: int, repeat: int, *, depth: bool) -> np.ndarray:
    """The message of `topic` at bag time `time`, after `repeat` others of the same time."""
    # A forked process must not share its parent's position in the file.
    key = (os.getpid(), path, *map(file_stamp, container_files(Path(path))))
    with _lock:
        reader = _open[key] = _open.pop(key, None) or _reader(Path(path))
        if len(_open) > _MOST_OPEN:
            _open.pop(next(iter(_open))).close()
        connections = [one for one in reader.connections if one.topic == topic]
        found = list(islice(reader.messages(connections, time, time + 1), repeat, None))
    if not connections or not found:
        raise ValueError(f"it no longer has a message of {topic} at {time / 1e9:.3f} s")
    connection, _, data = found[0]
    check_bytes(len(data))
    message = FieldReader(data, cdr=is_cdr(path))
    if connection.msgtype.endswith("CompressedImage"):
        return ros_messages.compressed_image(message, depth=depth)
    return ros_messages.image(message)
