"""Any frame of a ten-minute video is the same whether it is sought or played to, and the cost.

The video is H.264 with B-frames and open groups of pictures. Each frame shows its own number. The
reference is PyAV playing it from the start, and the peer is OpenCV's VideoCapture.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
import xxhash
from timing import cpu_ms, print_table

from facesieve.datasets.recordings.dataset import open_dataset

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from made_videos import moving_picture, number_in, write_video

SIZE = (128, 96)
CODING = {"preset": "superfast", "g": "120", "x264-params": "open-gop=1:bframes=3"}


def copy_into(source: Path, target: Path) -> Path:
    with av.open(source) as video, av.open(target, "w") as copy:
        stream = copy.add_stream_from_template(video.streams.video[0])
        for packet in video.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return target


def measure(path: Path, seeks: int) -> list[object]:
    with av.open(path) as video:
        pictures = (frame.to_ndarray(format="rgb24") for frame in video.decode(video=0))
        played = [xxhash.xxh3_64_intdigest(np.ascontiguousarray(one)) for one in pictures]
    start = time.process_time()
    dataset = open_dataset(path)
    opening = 1000 * (time.process_time() - start)
    assert len(dataset) == len(played)
    places = np.random.default_rng(0).permutation(len(played))[:seeks].tolist()
    wrong = [set(), set()]

    def ours(index: int) -> None:
        colour = dataset.load(index).colour
        if xxhash.xxh3_64_intdigest(colour) != played[index] or number_in(colour) != index:
            wrong[0].add(index)

    def theirs(index: int) -> None:
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        found, picture = capture.read()
        if not found or number_in(picture) != index:
            wrong[1].add(index)

    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    seeking, peer = cpu_ms(ours, places), cpu_ms(theirs, places)
    playing = cpu_ms(ours, range(len(played)))
    return [
        path.suffix,
        len(played),
        len(places),
        *map(len, wrong),
        opening,
        playing,
        seeking,
        peer,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seeks", type=int, default=500, help="18000 seeks every frame")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FACESIEVE_HOME"] = folder
        pictures = (moving_picture(n, SIZE) for n in range(round(1800 * arguments.minutes)))
        video = write_video(Path(folder, "a.mp4"), pictures, options=CODING)
        files = video, copy_into(video, video.with_suffix(".mkv"))
        rows = [measure(file, arguments.seeks) for file in files]
    counts = ("file", "frames played", "sought", "wrong (target 0)", "wrong in OpenCV")
    print_table("Seeking", (*counts, "open ms", "step ms", "seek ms", "OpenCV seek ms"), rows)


if __name__ == "__main__":
    main()
