"""Tunes a preset on one fold of the RGB-D recordings, and tests it on the other."""

import argparse

import numpy as np
from fold_models import FOLDS, fold_of, recordings
from timing import print_table

import facesieve
from facesieve import Totals
from facesieve.analysis.tuning import to_measure
from facesieve.core.pipeline.registry import registry
from facesieve.core.tuning.tune import DEFAULT_LOSS, Goal, fit


def row(name: str, pairs: list[tuple[Totals, Totals]]) -> tuple[object, ...]:
    """Each pair is before and after tuning."""
    faces = sum(before.faces for before, _ in pairs)
    hits, false = (
        np.sum([[getattr(totals, field) for totals in pair] for pair in pairs], axis=0)
        for field in ("hits", "false_positives")
    )
    rates = (f"{count}/{faces} = {count / faces:.1%}" for count in hits)
    lost, left = 100 * (hits[0] - hits[1]) / faces, false[1] / max(false[0], 1)
    return name, *rates, f"{lost:.1f}", *false, f"{left:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="paper")
    parser.add_argument("--loss", type=float, default=DEFAULT_LOSS)
    arguments = parser.parse_args()
    dataset, _ = recordings()
    start = facesieve.load_preset(arguments.preset)
    # The learned filters were trained on both folds, so switching one on would flatter.
    learned = [name for name, filter_ in registry().filters.items() if filter_.refitting]
    goal = Goal(arguments.loss, [name for name in learned if name not in start.enabled_filters])
    judgement = facesieve.run(dataset, to_measure(start, goal)).with_preset(start).judgement
    folds = np.array([fold_of(one.name) for one in dataset.recordings])[dataset.recording_index]
    tested = {}
    for fold in FOLDS:
        preset = fit(judgement, dataset.recording_index, folds != fold, goal)
        tuned = judgement.under(preset)
        tested[fold] = tuple(one.matching.totals_in(folds == fold) for one in (judgement, tuned))
    rows = [row(f"Fold {fold}", [pair]) for fold, pair in tested.items()]
    header = "Held out", "DR before", "DR tuned", "Points lost", "FP before", "FP tuned", "FP left"
    title = f"Tuning {arguments.preset}. Target: at most 50% left, for at most 2 points"
    print_table(title, header, [*rows, row("Pooled", list(tested.values()))])


if __name__ == "__main__":
    main()
