"""`region` and `pixel` on whole frames with the colour blacked out: accuracy by folds, and time."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
from fold_models import (
    FOLDS,
    blacked_out,
    effort_option,
    fitted_threshold,
    fold_model,
    measured,
    recordings,
)
from timing import cpu_ms, print_table

from facesieve.core.detectors.base import EYES, Search
from facesieve.core.evaluation.judge import Judgement, judge
from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.evaluation.totals import Counts
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry

METHODS = ("region", "pixel")
ALLOWED_A_FRAME = 0.5  # false positives


def judged(method: str, fold: str, effort: float) -> Judgement:
    dataset, labels = recordings()
    preset = Preset().with_detector(method, enabled=True, file=fold_model(method, fold, effort))
    table = LabelTable.of(len(dataset), labels.all())
    return judge(measured(fold, preset, blacked_out), table, preset)


def counts(judgement: Judgement, method: str, threshold: float) -> np.ndarray:
    """The fields of `Counts`, and then the faces with a candidate on them."""
    preset, table = judgement.preset.with_detector(method, threshold=threshold), judgement.labels
    boxes_only = table.geometry.copy()
    boxes_only[:, EYES] = np.nan
    by_boxes = judge(judgement.measurements, replace(table, geometry=boxes_only), preset)
    return np.array([*astuple(judgement.under(preset).counts), by_boxes.counts.hits])


def row(title: str, counted: np.ndarray) -> tuple[object, ...]:
    totals, on_faces = Counts(*counted[:-1]), counted[-1]
    found = f"{on_faces} of {totals.faces} ({on_faces / totals.faces:.1%})"
    return title, found, f"{totals.dr:.1%}", f"{totals.false_positives / totals.checked:.2f}"


def accuracy(method: str, effort: float) -> None:
    folds = {fold: judged(method, fold, effort) for fold in FOLDS}
    fitted = [fitted_threshold(folds[other], method, ALLOWED_A_FRAME) for other in FOLDS[::-1]]
    rows, shipped = [], registry().detectors[method].threshold
    for title, thresholds in (("from the other fold", fitted), ("shipped", [shipped] * 2)):
        by_fold = [counts(folds[f], method, t) for f, t in zip(FOLDS, thresholds, strict=True)]
        for fold, threshold, counted in zip(FOLDS, thresholds, by_fold, strict=True):
            rows.append(row(f"{fold}, at {threshold:g} ({title})", counted))
        rows.append(row("pooled", sum(by_fold)))
    header = ("Fold and threshold", "Faces with a candidate", "DR", "False positives a frame")
    print_table(f"`{method}`, with models fitted on the other fold", header, rows)


def main() -> None:
    effort = effort_option(__doc__)
    for method in METHODS:
        accuracy(method, effort)

    dataset, _ = recordings()
    sample = map(dataset.load, range(0, len(dataset), 4))
    frames = [frame for frame in sample if frame.shape == (480, 640)]
    times = {}
    for name in (*METHODS, "vj"):
        detector = registry().detectors[name]
        detect = partial(detector.detect, search=Search(detector.floor))
        times[name] = cpu_ms(detect, frames)
    rows = [(name, ms, times["vj"] / ms) for name, ms in times.items()]
    header = ("Detector", "ms", "Times as fast as OpenCV's Haar cascade")
    print_table("One thread, 640x480. `region` and `pixel` share their kernels", header, rows)


if __name__ == "__main__":
    main()
