"""`region` and `pixel` on whole frames with the colour blacked out: accuracy by folds, and time."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
from fold_models import FOLDS, blacked_out, effort_option, fold_model, measured, recordings
from timing import cpu_ms, print_table

from facesieve.core.detectors.base import EYES, Search
from facesieve.core.judge import judge
from facesieve.core.label_table import LabelTable
from facesieve.core.preset import Preset
from facesieve.core.registry import registry
from facesieve.core.scoring import Totals

METHODS = ("region", "pixel")


def counts(method: str, fold: str, effort: float) -> np.ndarray:
    """The fields of `Totals`, and then the faces with a candidate on them."""
    dataset, labels = recordings()
    preset = Preset().with_detector(method, enabled=True, file=fold_model(method, fold, effort))
    measurements = measured(fold, preset, blacked_out)
    table = LabelTable.of(len(dataset), labels.all())
    boxes_only = table.geometry.copy()
    boxes_only[:, EYES] = np.nan
    on_faces = judge(measurements, replace(table, geometry=boxes_only), preset).totals.eyeless_hits
    return np.array([*astuple(judge(measurements, table, preset).totals), on_faces])


def main() -> None:
    effort, rows = effort_option(__doc__), []
    for method in METHODS:
        by_fold = {fold: counts(method, fold, effort) for fold in FOLDS}
        for fold, (*fields, on_faces) in {**by_fold, "pooled": sum(by_fold.values())}.items():
            totals = Totals(*fields)
            found = f"{on_faces} of {totals.faces} ({on_faces / totals.faces:.1%})"
            a_frame = f"{totals.false_positives / totals.checked:.2f}"
            rows.append((method, fold, found, f"{totals.dr:.1%}", totals.false_positives, a_frame))
    header = ("Detector", "Fold", "Faces with a candidate", "DR", "False positives", "A frame")
    print_table("Depth alone, with models fitted on the other fold", header, rows)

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
