"""FL, NPD and SN against OpenCV's Haar cascade. With --accuracy, also on BioID and on rgbd."""

import sys
from functools import partial

import numpy as np
from stock_stack import haar
from timing import FOLD_A, cpu_ms, print_table, shared

import facesieve
from facesieve.core.detectors.poses import POSES
from facesieve.core.pipeline.registry import registry

NAMES = ("fl", "npd", "sn")


def speed() -> None:
    dataset = facesieve.open_dataset(shared("rgbd"), facesieve.OpenOptions(stride=8))
    frames = [
        frame for frame in map(dataset.load, range(len(dataset))) if frame.shape == (480, 640)
    ]
    peer = cpu_ms(haar, [frame.grey for frame in frames])
    rows: list[tuple[object, ...]] = [("OpenCV Haar", peer, 1.0, "")]
    for name in NAMES:
        detector = registry().detectors[name]
        searches = (facesieve.Search(detector.floor, pose) for pose in POSES)
        times = [cpu_ms(partial(detector.detect, search=search), frames) for search in searches]
        rows.append((name, times[0], times[0] / peer, sum(times)))
    print_table(
        f"{len(frames)} frames of 640x480, one thread. FL's target is a ratio of 0.25.",
        ("Detector", "Upright, ms", "Ratio to Haar", "Three poses, ms"),
        rows,
    )


def accuracy() -> None:
    bioid, rgbd = (facesieve.open_dataset(shared(name)) for name in ("bioid", "rgbd"))
    in_b = [rgbd.recording_of(index).name not in FOLD_A for index in range(len(rgbd))]
    rows = []
    for name in NAMES:
        preset = facesieve.Preset(eyes="detector").with_only_detectors([name])
        scored = facesieve.run(bioid, preset, workers=0).judgement.matching
        rates = [100 * scored.dr_at(ed) for ed in (0.05, 0.15, 0.35)]
        folds = facesieve.run(rgbd, preset, workers=0).judgement.matching.totals_by(
            np.array(in_b, int), 2
        )
        counts = (f"{one.hits} of {one.faces}, {one.false_positives} FP" for one in folds)
        rows.append((name, *rates, scored.totals.false_positives / len(bioid), *counts))
    print_table(
        "Each alone, upright, unfiltered, at the default sensitivity, without the eye refiner",
        ("Detector", "BioID, ED < 0.05", "0.15", "0.35", "FP a picture", "rgbd fold A", "fold B"),
        rows,
    )


def main() -> None:
    speed()
    if "--accuracy" in sys.argv:
        accuracy()


if __name__ == "__main__":
    main()
