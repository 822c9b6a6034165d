"""What opening and editing labels cost as a store grows, in CPU time.

`--baseline FOLDER` names a folder that holds Facesieve 0.1.0 as `facesieve`. That release then
writes the store, and both open it in the same run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import facesieve

LINKS_TO_EACH_FILE = 1000


def labels_at(x: float) -> "facesieve.FrameLabels":
    eyes = (x, 20.5), (x + 10, 20.5)
    return facesieve.FrameLabels((facesieve.Face(facesieve.Box.from_eyes(*eyes), *eyes),), True)


def make_frames(folder: Path, frames: int) -> None:
    for frame in range(frames):
        if frame % LINKS_TO_EACH_FILE:
            os.link(folder / f"{frame - 1}.png", folder / f"{frame}.png")
        else:
            cv2.imwrite(str(folder / f"{frame}.png"), np.zeros((48, 64, 3), np.uint8))


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.thread_time()
    work(*arguments)
    return 1000 * (time.thread_time() - start)


def measure(job: str, folder: Path) -> list[float]:
    """It uses only the public names, which every release has."""
    dataset = facesieve.open_dataset(folder)
    labels = facesieve.DatasetLabels(dataset)
    if job == "open":
        times = [milliseconds(labels.get, 0), milliseconds(labels.all)]
        assert len(labels.all()) == len(dataset)
    elif job == "label":
        times = [milliseconds(labels.edit, dict.fromkeys(range(len(dataset)), labels_at(0)), "all")]
    else:
        labels.all()
        edits = [milliseconds(labels.edit, {x: labels_at(x + 1)}, "edit") for x in range(50)]
        times = [statistics.median(edits), milliseconds(labels.refresh)]
    labels.close()
    return times


def in_new_process(job: str, folder: str, release: Path | None = None) -> list[float]:
    path = {"PYTHONPATH": str(release)} if release else {}
    words = sys.executable, __file__, "--job", job, folder
    return json.loads(subprocess.check_output(words, env=os.environ | path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print(json.dumps(measure(arguments.job[0], Path(arguments.job[1]))))
        return
    from timing import print_table

    with tempfile.TemporaryDirectory() as folder:
        make_frames(Path(folder), arguments.frames)
        in_new_process("label", folder, arguments.baseline)
        opened = {}
        if arguments.baseline:
            opened["0.1.0"] = in_new_process("open", folder, arguments.baseline)
            opened["Now, format 1"] = in_new_process("open", folder)
        edit, look = in_new_process("edit", folder)
        opened["Now, format 2"] = in_new_process("open", folder)
    first = sum(next(iter(opened.values())))
    rows = [
        [name, *(f"{ms:.0f}" for ms in times), f"{sum(times) / first:.2f}"]
        for name, times in opened.items()
    ]
    header = "Release", "First frame", "The rest", "Ratio (target: at most 1)"
    print_table(f"Milliseconds to open {arguments.frames:,} labelled frames", header, rows)
    print(f"An edit takes {edit:.1f} ms, and a look for other windows' edits {look:.1f} ms.")


if __name__ == "__main__":
    main()
