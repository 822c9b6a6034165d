"""Segmentation and the filters beside their peers, and beside exact mean shift. One thread."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from exact_mean_shift import exact_mean_shift
from skimage.segmentation import quickshift
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score
from timing import cpu_ms, print_table, shared

import facesieve
from facesieve.core.imaging.mean_shift import mean_shift
from facesieve.core.imaging.segmentation import (
    BOX_RESOLUTION,
    Samples,
    SegmentationSettings,
    segment_box,
    segment_frame,
)
from facesieve.core.pipeline.measure import as_candidate
from facesieve.core.pipeline.plan import Plan
from facesieve.core.pipeline.registry import registry

SIDE = 78  # the paper's candidate
SETTINGS = SegmentationSettings()


def real_candidates() -> list[facesieve.Candidate]:
    """What VJ finds in every sixth frame, faces and false positives, where there is depth."""
    dataset = facesieve.open_dataset(shared("rgbd"), facesieve.OpenOptions(stride=6))
    preset = facesieve.Preset().with_only_detectors(["vj"]).with_only_filters(["size"])
    preset = preset.with_detector("vj", threshold=1)
    judgement = facesieve.run(dataset, preset).judgement
    return [
        as_candidate(dataset.load(frame), judgement.measurements.values[:, row], Plan.of(preset))
        for frame, row, status in zip(
            judgement.frame, judgement.rows, judgement["size_status"], strict=True
        )
        if status == 0
    ]


def features(candidate: facesieve.Candidate) -> np.ndarray:
    return Samples.take(candidate.frame, candidate.box, BOX_RESOLUTION).features(
        SETTINGS.weight, SETTINGS.colour_floor
    )


def agreement(candidate: facesieve.Candidate) -> float:
    points = features(candidate)
    ours = mean_shift(points, bandwidth=SETTINGS.bandwidth, cell=BOX_RESOLUTION.cell)
    return adjusted_rand_score(exact_mean_shift(points, SETTINGS.bandwidth), ours)


def filters_ms(names: Iterable[str], candidates: list[facesieve.Candidate]) -> float:
    def measure(candidate: facesieve.Candidate) -> None:
        fresh = replace(candidate)  # without the segmentation that an earlier call left in it
        for name in names:
            try:
                registry().filters[name].measure(fresh)
            except facesieve.Abstain:
                continue

    return cpu_ms(measure, candidates)


def main() -> None:
    with warnings.catch_warnings(action="ignore"):  # about its optional FFT library
        import phasepack

    found = real_candidates()
    boxes = [replace(c, box=facesieve.Box.around(c.box.centre, SIDE, SIDE)) for c in found]
    frames = list({c.frame.id: c.frame for c in found if c.frame.shape == (480, 640)}.values())
    patches = [cv2.resize(np.nan_to_num(c.depth), (SIDE, SIDE)) for c in found]
    binned = MeanShift(bandwidth=SETTINGS.bandwidth, bin_seeding=True)

    ours = cpu_ms(lambda c: segment_box(c.frame, c.box, SETTINGS), boxes)
    phase = cpu_ms(lambda patch: (phasepack.phasecong(patch), phasepack.phasesym(patch)), patches)
    six = "size", "std", "seg", "ell", "sec", "wav"
    rows = [
        (
            "One candidate",
            ours,
            "MeanShift, on the same samples",
            cpu_ms(lambda c: binned.fit(features(c)), boxes[::3]),
            500,
        ),
        (
            "One frame",
            cpu_ms(lambda f: segment_frame(f, SETTINGS), frames),
            "quickshift",
            cpu_ms(lambda f: quickshift(f.colour), frames[:2]),
            40,
        ),
        ("Segmentation and six filters", filters_ms(six, boxes), "phasepack", phase, 1),
        (
            "Segmentation and all filters",
            filters_ms(registry().filters, boxes),
            "phasepack",
            phase,
            1,
        ),
    ]
    print_table(
        f"CPU time, {len(found)} real candidates",
        ("Work", "ms", "Peer", "Peer ms", "Times faster", "Target"),
        [(work, ms, peer, theirs, theirs / ms, target) for work, ms, peer, theirs, target in rows],
    )
    scores = [agreement(candidate) for candidate in found]
    print(f"Adjusted Rand index against exact mean shift: median {np.median(scores):.3f},", end=" ")
    print(f"mean {np.mean(scores):.3f}")


if __name__ == "__main__":
    main()
