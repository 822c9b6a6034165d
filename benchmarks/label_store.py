"""What opening, editing and looking for another window's edits cost, as a store grows."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from timing import print_table

from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face, FrameLabels
from facesieve.datasets.labels.dataset_labels import DatasetLabels
from facesieve.datasets.recordings.dataset import open_dataset

LINKS_TO_EACH_FILE = 1000


def labels_at(x: float) -> FrameLabels:
    eyes = (x, 20.5), (x + 10, 20.5)
    return FrameLabels((Face(Box.from_eyes(*eyes), *eyes),), checked=True)


def measure(folder: Path, frames: int, clock: Callable[[], float]) -> list[float]:
    def milliseconds(work: Callable[..., object], *arguments: object) -> float:
        start = clock()
        work(*arguments)
        return 1000 * (clock() - start)

    for frame in range(frames):
        if frame % LINKS_TO_EACH_FILE:
            os.link(folder / f"{frame - 1}.png", folder / f"{frame}.png")
        else:
            cv2.imwrite(str(folder / f"{frame}.png"), np.zeros((480, 640, 3), np.uint8))
    dataset = open_dataset(folder)
    labels = DatasetLabels(dataset)
    everything = milliseconds(labels.edit, dict.fromkeys(range(frames), labels_at(0)), "import")
    labels.close()
    labels = DatasetLabels(dataset)
    first, every = milliseconds(labels.get, 0), milliseconds(labels.all)
    edits = [milliseconds(labels.edit, {x: labels_at(x + 1)}, "edit") for x in range(100)]
    looks = [milliseconds(labels.refresh) for _ in range(20)]
    labels.close()
    p95 = statistics.quantiles(edits, n=20)[-1]
    return [first, every, statistics.median(edits), p95, statistics.median(looks), everything]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--cpu", action="store_true", help="CPU time, without waiting for the disk")
    arguments, rows = parser.parse_args(), []
    for frames in arguments.frames:
        with tempfile.TemporaryDirectory() as folder:
            clock = time.thread_time if arguments.cpu else time.perf_counter
            rows.append([frames, *(f"{ms:.1f}" for ms in measure(Path(folder), frames, clock))])
    header = "Frames", "First frame", "All frames", "Edit", "Edit, p95", "Refresh", "Edit of all"
    print_table("Milliseconds, with every frame labelled", header, rows)


if __name__ == "__main__":
    main()
