"""`facesieve run`, from files to export with an empty cache, against `plain_script.py`.

Times are CPU time, of the command and its worker together. The ratio is of whole runs. The
start-up is a run of one frame, and a frame's time is what it adds to that. The programs take
turns, and each figure is the median of its runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from timing import print_table, shared

import facesieve

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
import made_recordings as made  # noqa: E402

KINDS = ("png", "bag", "video")
SIZES = {"640x480": (640, 480), "1920x1080": (1920, 1080)}
TARGETS = {"default": 0.8, "live": 0.5}


def write(scene: str, kind: str, folder: Path, size: tuple[int, int], count: int) -> Path:
    """Real frames of 640x480, cropped to the size's shape and scaled. No two are alike."""
    real = facesieve.open_dataset(shared(scene))
    top = (480 - 640 * size[1] // size[0]) // 4
    rows, focal = slice(top, top + 640 * size[1] // size[0]), 525 * size[0] / 640
    matrix = [focal, 0, (size[0] - 1) / 2, 0, focal, (size[1] - 1) / 2, 0, 0, 1]

    def pictures(index: int) -> tuple[np.ndarray, np.ndarray]:
        frame = real.load(index * max(len(real) // count, 1) % len(real))
        colour = cv2.resize(frame.colour[rows], size, interpolation=cv2.INTER_CUBIC)
        colour[:4, :4] = index // len(real)
        depth = np.nan_to_num(1000 * frame.depth[rows]).astype(np.uint16)
        return colour, cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST)

    frames = enumerate(map(pictures, range(count)))
    if kind == "png":
        for name in ("color", "depth"):
            (folder / name).mkdir()
        for index, (colour, depth) in frames:
            cv2.imwrite(folder / f"color/{index:05}.png", colour[..., ::-1])
            cv2.imwrite(folder / f"depth/{index:05}.png", depth)
        by_columns = np.reshape(matrix, (3, 3)).T.ravel().tolist()
        made.save(folder / "intrinsic.json", {"intrinsic_matrix": by_columns})
        return folder
    if kind == "bag":
        with made.Bag(folder / "take.bag") as bag:
            bag.camera_info("/rgb/camera_info", matrix, size)
            for index, (colour, depth) in frames:
                bag.image("/rgb/image", 1 + index / 30, colour, "rgb8")
                bag.image("/depth_registered/image", 1 + index / 30, depth, "16UC1")
        return folder / "take.bag"
    with av.open(folder / "take.mp4", "w") as video:
        stream = video.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        for _, (colour, _) in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(colour)))
        video.mux(stream.encode())
    return folder / "take.mp4"


def cpu_seconds(*words: object) -> float:
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"FACESIEVE_HOME": home, "OPENBLAS_NUM_THREADS": "1"}
        before = os.times()
        line = [sys.executable, *map(str, words)]
        subprocess.run(line, check=True, cwd=home, env=variables, stdout=subprocess.DEVNULL)
        after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def seconds(who: str, kind: str, path: Path, frames: int) -> float:
    if who == "plain":
        model = shared("models/yunet_n.onnx")
        return cpu_seconds(HERE / "plain_script.py", kind, path, model, "out.csv", frames)
    flags = "-o", "out.h5", "--preset", who, "--workers", 1, "--stop", frames
    return cpu_seconds("-m", "facesieve", "run", path, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=300, help="at 640x480; a fifth at 1920x1080")
    parser.add_argument("--scene", default="rgbd/classroom", help="a recording of the real data")
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=KINDS)
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=SIZES)
    parser.add_argument("--repeats", type=int, default=3)
    arguments, rows = parser.parse_args(), []
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its byte code
    for size, kind in ((size, kind) for size in arguments.sizes for kind in arguments.kinds):
        count = arguments.frames // (1 if size == "640x480" else 5)
        with tempfile.TemporaryDirectory() as folder:
            path = write(arguments.scene, kind, Path(folder), SIZES[size], count)
            seconds("default", kind, path, 3)  # compiles the kernels and the byte code
            programs = "plain", *TARGETS
            times = [
                [[seconds(who, kind, path, frames) for frames in (1, count)] for who in programs]
                for _ in range(arguments.repeats)
            ]
        medians = np.median(times, axis=0)
        for who, (start, whole) in zip(programs, medians, strict=True):
            each, ratio = 1000 * (whole - start) / (count - 1), whole / medians[0, 1]
            rows.append([size, kind, who, start, each, whole, ratio, TARGETS.get(who, "")])
    header = "size", "files", "", "start-up s", "ms a frame", "s", "over the script's", "target"
    print_table("From files to export, on one core", header, rows)


if __name__ == "__main__":
    main()
