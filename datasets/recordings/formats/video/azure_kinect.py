"""Azure Kinect's .mkv. No picture depends on another, so each is read straight from its place."""

import json
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from facesieve.core.camera.calibration import Calibration
from facesieve.core.errors import FacesieveError
from facesieve.datasets.calibrations.azure_kinect import azure_calibration
from facesieve.datasets.files.pictures import as_colour, decode_colour
from facesieve.datasets.files.reading import check_count, read_span, reading
from facesieve.datasets.recordings.choices import Choices
from facesieve.datasets.recordings.formats.pixels import unpack_pixels
from facesieve.datasets.recordings.formats.video.container import ffmpeg_errors, open_container
from facesieve.datasets.recordings.listing import Listing, Stream
from facesieve.datasets.recordings.source import Item
from facesieve.datasets.recordings.survey import seconds, surveyed, timed_ids

_TRACKS = ("COLOR", "IR", "DEPTH")
_ENCODINGS = {"gray16be": "16UC1", "yuyv422": "yuv422_yuy2", "nv12": "nv12", "bgra": "bgra8"}
_ENCODINGS["rgb555le"] = "16UC1"  # cutting with `ffmpeg -c copy` keeps the bytes, but not their tag
_BLOCK_HEADER_BYTES = 4


def recorded(path: Path) -> bool:
    """Whether a file is one of its recordings, and not an ordinary video."""
    if path.suffix.lower() == ".mkv":
        with suppress(FacesieveError), reading(path), path.open("rb") as file:
            return b"K4A_" in file.read(2**18)
    return False


def read(path: Path, choices: Choices) -> list[Listing]:
    survey = surveyed(path, _survey)
    tracks = survey["tracks"]
    listing = Listing("azure kinect", path, unit=0.001, unit_origin="as in every Azure Kinect")
    listing.colour_streams = [name for name in ("COLOR", "IR") if name in tracks]
    listing.depth_streams = [name for name in ("DEPTH",) if name in tracks]
    listing.problems += survey["problems"]
    if colour := listing.pick("colour", choices.colour_stream, listing.colour_streams[:1]):
        listing.colour, listing.infrared = _stream(path, colour, tracks[colour]), colour == "IR"
    if listing.pick("depth", choices.depth_stream, listing.depth_streams):
        listing.depth, listing.registered = _stream(path, "DEPTH", tracks["DEPTH"]), False
        with listing.camera_from("its calibration.json"), reading(path):
            if "calibration.json" not in survey:
                raise ValueError("it has no calibration.json")
            both = azure_calibration(json.loads(survey["calibration.json"]))
            listing.calibration = both if colour == "COLOR" else Calibration(depth=both.depth)
    unused = tracks.keys() - {colour, listing.depth and "DEPTH"}
    listing.passed_over = dict.fromkeys(unused, "another stream is chosen") | survey["others"]
    return [listing]


def _stream(path: Path, name: str, track: dict[str, Any]) -> Stream:
    reader = _read_depth if name == "DEPTH" else _read_colour
    shape = (track["encoding"], *track["size"])

    def item(index: int) -> Item:
        where = (track["starts"][index], track["lengths"][index], *shape)
        return Item(reader, str(path), where, undecoded=_packet, known_size=tuple(track["size"]))

    return Stream(timed_ids(name, track["times"]), item, seconds(track["times"]))


def _survey(path: Path) -> dict[str, Any]:
    import av

    survey: dict[str, Any] = {"problems": []}
    tracks: dict[str, Any] = {}
    with ffmpeg_errors(), closing(open_container(str(path))) as container:
        for stream in container.streams:
            if stream.metadata.get("filename") == "calibration.json":
                survey["calibration.json"] = bytes(stream.data).rstrip(b"\0").decode()
        wanted = [one for one in container.streams.video if one.metadata.get("title") in _TRACKS]
        titles = [one.metadata.get("title") for one in container.streams if one not in wanted]
        survey["others"] = dict.fromkeys(filter(None, titles), "it is neither colour nor depth")
        try:
            for packet in container.demux(wanted) if wanted else ():
                if packet.size and packet.pts is not None and not packet.is_corrupt:
                    name = packet.stream.metadata["title"]
                    track = tracks.get(name) or tracks.setdefault(name, _track(path, packet))
                    track["times"].append(round(packet.pts * packet.time_base * 10**9))
                    track["starts"].append(packet.pos + _BLOCK_HEADER_BYTES)
                    track["lengths"].append(packet.size)
                    check_count(len(track["times"]))
        except av.FFmpegError as error:
            survey["problems"].append(f"{path} is damaged, and ends early: {error.strerror}.")
    if not tracks:
        raise ValueError("it is truncated before its first frame")
    return survey | {"tracks": tracks}


def _track(path: Path, packet: Any) -> dict[str, Any]:
    codec = packet.stream.codec_context
    if codec is None:
        raise ValueError("its codec is not supported")
    encoding = "jpeg" if codec.name == "mjpeg" else _ENCODINGS.get(codec.pix_fmt)
    stored = read_span(str(path), packet.pos + _BLOCK_HEADER_BYTES, packet.size)
    if codec.name not in ("mjpeg", "rawvideo") or encoding is None or stored != bytes(packet):
        raise ValueError("it was coded again after the Azure Kinect recorded it")
    size = [codec.width, codec.height]
    return {"encoding": encoding, "size": size, "times": [], "starts": [], "lengths": []}


def _packet(path: str, start: int, length: int, *_shape: object) -> memoryview:
    return read_span(path, start, length)


def _read_depth(path: str, start: int, length: int, encoding: str, *size: int) -> np.ndarray:
    return unpack_pixels(read_span(path, start, length), encoding, *size, big_endian=True)


def _read_colour(path: str, start: int, length: int, encoding: str, *size: int) -> np.ndarray:
    if encoding == "jpeg":
        return decode_colour(read_span(path, start, length))
    return as_colour(_read_depth(path, start, length, encoding, *size))
