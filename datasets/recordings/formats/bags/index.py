"""One pass through a bag, which notes where each picture lies, and reading one from there."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from facesieve.datasets.files.pictures import as_colour
from facesieve.datasets.files.reading import MOST_FRAMES, MOST_TEXT_BYTES, read_span
from facesieve.datasets.recordings.formats.bags import db3, mcap, messages, ros1
from facesieve.datasets.recordings.formats.bags.messages import FieldReader
from facesieve.datasets.recordings.formats.bags.records import (
    ZSTD_MAGIC,
    BagMessage,
    Chunk,
    OverLimit,
    read_chunk,
    unpack,
)
from facesieve.datasets.recordings.survey import container_files

_CONTAINERS = {".db3": db3.messages, ".mcap": mcap.messages}
_IMAGES = ("Image", "CompressedImage")
# The kinds of message that calibrate the pictures, and how many of a topic's first are kept.
_CALIBRATING = {
    **dict.fromkeys(("CameraInfo", "Transform"), 1),
    **dict.fromkeys(("TFMessage", "tfMessage"), 200),
    **dict.fromkeys(("OBStreamProfileInfo", "OBDisparityParam", "OBDeviceInfo"), 1),
    "OBProperty": 500,
}
_REALSENSE_SETTING = re.compile(r"/device_\d+/.*(Depth[ _]Units/value|/camera_info|/tf/\w+)")
_REALSENSE_STAMP = re.compile(rb"\btimestamp=([0-9]{1,15}\.?[0-9]*)")
_IMAGE_HEADER_BYTES = 1024
_MOST_SMALL_BYTES = 2**18
_MOST_TIMED = 4 * MOST_FRAMES  # colour and depth, each with its exposure times


def survey(path: Path) -> dict[str, Any]:
    """The place and times of every picture, and the first messages that calibrate them."""
    index, problems = _Index(), []
    for number, file in enumerate(container_files(path)):
        damage: list[str] = []
        try:
            for message in _CONTAINERS.get(file.suffix.lower(), ros1.messages)(str(file), damage):
                try:
                    index.add(message, number)
                except ValueError as error:
                    damage.append(f"{error} in {message.topic.name}")
        except OverLimit as error:
            raise ValueError(str(error)) from error
        except EOFError:
            damage.append("it ends in the middle of a message, as when its recorder is interrupted")
        except ValueError as error:
            damage.append(str(error))
        problems += [(file, cause) for cause in damage[:1]]
    if problems and not index.images:
        raise ValueError(problems[0][1])
    return {
        "images": {name: _in_order(topic) for name, topic in index.images.items()},
        "small": index.small,
        "exposures": index.exposures,
        "others": index.others,
        "problems": [f"Only the complete frames of {file} open: {why}." for file, why in problems],
    }


class _Index:
    def __init__(self) -> None:
        self.images: dict[str, dict[str, Any]] = {}
        self.small: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        self.exposures: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self.others: dict[str, str] = {}
        self._timed = self._small_bytes = 0

    def add(self, message: BagMessage, file: int) -> None:
        name, kind, encoding = message.topic
        short, cdr = kind.rpartition("/")[2], encoding == "cdr"
        if encoding not in ("ros1", "cdr"):
            self.others[name] = f"{kind} in {encoding}"
        elif short in _IMAGES:
            self._add_image(message, file, compressed=short == "CompressedImage")
        elif short in _CALIBRATING or _REALSENSE_SETTING.fullmatch(name):
            if len(self.small[name]) < _CALIBRATING.get(short, 1):
                self._add_small(name, _first(message, _MOST_SMALL_BYTES), cdr=cdr)
        elif short == "String" and name.endswith("/image/metadata"):
            if stamp := _REALSENSE_STAMP.search(_first(message, _MOST_SMALL_BYTES)):
                self.exposures[name].append((message.time, float(stamp[1]) / 1000))
                self._count_timed(self.exposures[name])
        else:
            self.others[name] = kind

    def _add_image(self, message: BagMessage, file: int, *, compressed: bool) -> None:
        cdr = message.topic.encoding == "cdr"
        fields = FieldReader(_first(message, _IMAGE_HEADER_BYTES), cdr=cdr)
        stamp, frame = fields.header()
        size = None if compressed else fields.take("I", 2)[::-1]
        if (topic := self.images.get(message.topic.name)) is None:
            topic = {"encoding": fields.text(), "frame": frame, "size": size}
            topic |= {"cdr": cdr, "compressed": compressed, "messages": []}
            self.images[message.topic.name] = topic
        elif size != topic["size"]:
            topic["size"] = None
        place = message.start, message.length, message.chunk
        topic["messages"].append((min(message.time, 2**63 - 1), stamp, file, *place))
        self._count_timed(topic["messages"])

    def _add_small(self, name: str, data: bytes, *, cdr: bool) -> None:
        self.small[name].append((data.hex(), cdr))
        self._small_bytes += len(data)
        if self._small_bytes > MOST_TEXT_BYTES:
            raise OverLimit(f"its calibrations are over the limit of {MOST_TEXT_BYTES >> 20} MiB")

    def _count_timed(self, of_topic: list[Any]) -> None:
        self._timed += 1
        if len(of_topic) > MOST_FRAMES:
            raise OverLimit(f"it is over the limit of {MOST_FRAMES:,} frames")
        if self._timed > _MOST_TIMED:
            raise OverLimit(f"it is over the limit of {_MOST_TIMED:,} pictures and exposure times")


def _first(message: BagMessage, count: int) -> bytes:
    data = message.first(count)
    if message.topic.encoding == "cdr" and data.startswith(ZSTD_MAGIC):
        return unpack("zstd", message.first(message.length))[:count]
    return data


def _in_order(topic: dict[str, Any]) -> dict[str, Any]:
    rows = sorted(topic.pop("messages"), key=lambda row: row[0])
    places = [row[2:] for row in rows]
    return topic | {"times": [r[0] for r in rows], "stamps": [r[1] for r in rows], "places": places}


def stored_message(
    path: str, name: str, start: int, length: int, chunk: Chunk | None, *_form: bool
) -> bytes | memoryview:
    """`name` is that of the file, where the bag at `path` is a folder."""
    file = f"{path}/{name}" if name else path
    if file.lower().endswith(".db3"):
        return db3.read_row(file, start, length)
    if chunk:
        return memoryview(read_chunk(file, chunk))[start : start + length]
    return read_span(file, start, length)


def read_depth(path: str, *where: Any) -> np.ndarray:
    return _picture(path, where, depth=True)


def read_colour(path: str, *where: Any) -> np.ndarray:
    return as_colour(_picture(path, where, depth=False))


def _picture(path: str, where: tuple[Any, ...], *, depth: bool) -> np.ndarray:
    data, (cdr, compressed) = stored_message(path, *where), where[-2:]
    if cdr and data[:4] == ZSTD_MAGIC:  # rosbag2 can compress each message
        data = unpack("zstd", data)
    message = FieldReader(data, cdr=cdr)
    return (
        messages.compressed_image(message, depth=depth) if compressed else messages.image(message)
    )
