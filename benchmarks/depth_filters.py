"""What the six depth filters remove from VJ and SFD with poses, by the two folds."""

from dataclasses import replace

import numpy as np
from timing import FOLD_A, print_table, shared

import facesieve
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.metrics import funnel
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.imaging.segmentation import SegmentationSettings

FILTERS = "size", "std", "seg", "ell", "sec", "wav"
WAV_MARGINS = {
    "congruency": 2,
    "haar": 2,
    "upright_haar": 2,
    "symmetry_mean": 1.25,
    "symmetry_variance": 1.25,
}


def fit_wav(judgement: Judgement, frames: np.ndarray) -> facesieve.Preset:
    """WAV's limits as the shipped ones were made: the range on these frames' faces, widened."""
    preset = judgement.preset
    faces = (judgement.unfiltered.outcome == Outcome.HIT) & frames[judgement.frame]
    for name, margin in WAV_MARGINS.items():
        values = judgement[f"wav_{name}"][faces]
        low = None if name.startswith("symmetry") else np.nanmin(values) / margin
        preset = preset.with_limits("wav", name, low=low, high=np.nanmax(values) * margin)
    return preset


def fold_table(title: str, judgement: Judgement, in_a: np.ndarray) -> None:
    counts = {}
    for fold, frames in (("A", in_a), ("B", ~in_a)):
        before = judgement.unfiltered.totals_in(frames)
        after = judgement.under(fit_wav(judgement, ~frames)).matching.totals_in(frames)
        counts[fold] = before.hits, after.hits, before.false_positives, after.false_positives
    counts["Pooled"] = tuple(np.sum(list(counts.values()), axis=0))
    print_table(
        title,
        ("Fold", "Faces found", "Kept", "False positives", "Left", "Lost %", "Removed %"),
        [(f, *c, 100 * (1 - c[1] / c[0]), 100 * (1 - c[3] / c[2])) for f, c in counts.items()],
    )


def main() -> None:
    dataset = facesieve.open_dataset(shared("rgbd"))
    preset = facesieve.Preset().with_only_detectors(["vj", "sfd"]).with_poses()
    judgement = facesieve.run(dataset, preset.with_only_filters(FILTERS)).judgement
    in_a = np.array([recording.name in FOLD_A for recording in dataset.recordings])
    in_a = in_a[dataset.recording_index]

    title = "WAV fitted on the other fold. Targets: at most 2% lost, and the paper's 74% removed"
    fold_table(title, judgement, in_a)
    covered = facesieve.run(dataset, judgement.preset.with_filter("coverage", enabled=True))
    fold_table("The same, with the filter coverage", covered.judgement, in_a)
    print_table(
        "As shipped, fitted on both",
        ("After", "Faces", "False positives"),
        [(name, step.hits, step.false_positives) for name, step in funnel(judgement).items()],
    )
    rows = []
    for floor in (10, 20, 35, 60):
        trial = replace(judgement.preset, segmentation=SegmentationSettings(colour_floor=floor))
        totals = facesieve.run(dataset, trial).totals
        rows.append((floor, totals.hits, totals.false_positives))
    print_table("Letting colour count", ("Colour floor", "Faces", "False positives"), rows)


if __name__ == "__main__":
    main()
