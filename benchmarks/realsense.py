"""RealSense recordings against librealsense: the same pixels, and the time to align them.

librealsense's recorder writes a real D435 frame through a software device, with the lenses of
three cameras. Facesieve opens the file without flags. It needs `pip install pyrealsense2`.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from timing import cpu_ms, print_table, shared

from facesieve.core.camera.depth_units import to_metres
from facesieve.core.camera.registration import register
from facesieve.datasets.recordings.dataset import open_dataset

try:
    import pyrealsense2 as rs
except ImportError:
    print("Skipped: pyrealsense2 is not installed")
    sys.exit(0)

REPEATS = 20
BROWN, INVERSE = rs.distortion.brown_conrady, rs.distortion.inverse_brown_conrady


class Device(NamedTuple):
    """A lens is its width, height, focal length, model and terms."""

    depth: tuple[Any, ...]
    colour: tuple[Any, ...]
    baseline: float
    unit: float
    format: Any = rs.format.rgb8


DEVICES = {
    "D435, 640x480": Device((640, 480, 385, BROWN, ()), (640, 480, 613, INVERSE, ()), 0.015, 1e-3),
    "D435, 720p BGR": Device(
        (848, 480, 424, BROWN, ()), (1280, 720, 919, INVERSE, ()), 0.015, 1e-3, rs.format.bgr8
    ),
    "SR300, 1080p": Device(
        (640, 480, 473, INVERSE, (0.098, 0.203, 0.0031, 0.0026, -0.112)),
        (1920, 1080, 1387, rs.distortion.none, ()),
        0.0257,
        0.000125,
    ),
}


def add_stream(sensor: Any, number: int, lens: tuple[Any, ...], kind: Any, form: Any) -> Any:
    width, height, focal_length, model, terms = lens
    intrinsics, stream = rs.intrinsics(), rs.video_stream()
    intrinsics.width, intrinsics.height, intrinsics.model = width, height, model
    intrinsics.fx = intrinsics.fy = focal_length
    intrinsics.ppx, intrinsics.ppy = width / 2 - 3, height / 2 + 2
    intrinsics.coeffs = list(terms or [0] * 5)
    stream.type, stream.fmt, stream.uid, stream.intrinsics = kind, form, number, intrinsics
    stream.width, stream.height, stream.fps, stream.bpp = width, height, 30, 2 + number
    return sensor.add_video_stream(stream).as_video_stream_profile()


def record(path: Path, device: Device, pictures: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """Returns librealsense's aligned depth in metres, and its milliseconds."""
    camera = rs.software_device()
    sensors = [camera.add_sensor(name) for name in ("Stereo Module", "RGB Camera")]
    profiles = [
        add_stream(sensors[0], 0, device.depth, rs.stream.depth, rs.format.z16),
        add_stream(sensors[1], 1, device.colour, rs.stream.color, device.format),
    ]
    sensors[0].add_read_only_option(rs.option.depth_units, device.unit)
    pose = rs.extrinsics()
    pose.rotation = cv2.Rodrigues(np.array([0.004, 0.009, -0.006]))[0].ravel("F").tolist()
    pose.translation = [device.baseline, 0.0004, 0.001]
    profiles[0].register_extrinsics_to(profiles[1], pose)
    recorder = rs.recorder(str(path), camera)
    queues = [rs.frame_queue(REPEATS + 1, keep_frames=True) for _ in sensors]
    for sensor, profile, queue in zip(sensors, profiles, queues, strict=True):
        sensor.open(profile)
        sensor.start(queue)
    pairs = []
    for number in range(1, 4):
        for sensor, profile, queue, pixels in zip(sensors, profiles, queues, pictures, strict=True):
            frame = rs.software_video_frame()
            frame.pixels, frame.stride, frame.bpp = pixels, pixels[0].nbytes, pixels[0, 0].nbytes
            frame.timestamp, frame.frame_number, frame.profile = 33.0 * number, number, profile
            frame.domain, frame.depth_units = rs.timestamp_domain.hardware_clock, device.unit
            sensor.on_video_frame(frame)
            pairs.append(queue.wait_for_frame())
    joined = rs.frame_queue(1)
    join = rs.processing_block(
        lambda _, source: source.frame_ready(source.allocate_composite_frame(pairs[-2:]))
    )
    join.start(joined.enqueue)
    join.invoke(pairs[-1])
    both = joined.wait_for_frame().as_frameset()
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    del recorder, camera, sensors
    gc.collect()
    align = rs.align(rs.stream.color)
    aligned = np.array(align.process(both).get_depth_frame().get_data()) * device.unit
    return aligned, cpu_ms(align.process, [both] * REPEATS)


def compare(name: str, device: Device, folder: Path) -> list[object]:
    real = open_dataset(shared("formats/realsense_bag")).source(0)
    steps = np.minimum(real.depth.read() * (0.001 / device.unit), 65000).astype(np.uint16)
    depth = cv2.resize(steps, device.depth[:2], interpolation=cv2.INTER_NEAREST)
    colour = cv2.resize(real.colour.read(), device.colour[:2])
    stored = colour[..., ::-1].copy() if device.format == rs.format.bgr8 else colour
    path = folder / f"{len(list(folder.iterdir()))}.db3"
    theirs, their_ms = record(path, device, [depth, stored])
    dataset = open_dataset(path)
    frame, setup = dataset.load(0), dataset.source(0).setup

    def ours(stored: np.ndarray) -> np.ndarray:
        return register(to_metres(stored, setup.unit, None), setup.calibration, device.colour[:2])

    our_ms = cpu_ms(ours, [depth] * REPEATS)
    both = (theirs > 0) & np.isfinite(frame.depth)
    # librealsense keeps the depth camera's distances, which its small turn changes by up to 1%.
    agreeing = np.mean(abs(frame.depth[both] / theirs[both] - 1) < 0.02)
    covered = both.sum() / (theirs > 0).sum()
    same = np.array_equal(frame.colour, colour)
    return [
        name,
        len(dataset),
        same,
        100 * covered,
        100 * agreeing,
        our_ms,
        their_ms,
        our_ms / their_ms,
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        os.environ["FACESIEVE_HOME"] = home
        rows = [compare(name, device, Path(folder)) for name, device in DEVICES.items()]
    header = ("lenses", "frames", "same colour", "% of its pixels", "% within 2%")
    times = ("ms", "rs.align ms", "ratio (target 0.5)")
    print_table("Against librealsense", (*header, *times), rows)


if __name__ == "__main__":
    main()
