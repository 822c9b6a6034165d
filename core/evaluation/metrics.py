"""What each filter and detector contributes to a judgement."""

import numpy as np

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import Totals


def funnel(judgement: Judgement) -> dict[str, Totals]:
    """The totals after each enabled filter is added to those before it, starting from "none"."""
    kept = np.ones(len(judgement), bool)
    steps = {"none": judgement.unfiltered.totals}
    for name in judgement.preset.enabled_filters:
        kept = kept & ~judgement.rejected_by(name)
        steps[name] = judgement.match(kept).totals
    return steps


def without_filter(judgement: Judgement, name: str) -> Judgement:
    """The judgement with one filter off. The difference is what it alone removes."""
    return judgement.under(judgement.preset.with_filter(name, enabled=False))


def detector_alone(judgement: Judgement, name: str) -> Judgement:
    """The judgement with every other detector off."""
    return _with_detectors(judgement, {name})


def without_detector(judgement: Judgement, name: str) -> Judgement:
    """The judgement with one detector off. The difference is what it adds."""
    return _with_detectors(judgement, set(judgement.preset.enabled_detectors) - {name})


def _with_detectors(judgement: Judgement, names: set[str]) -> Judgement:
    preset = judgement.preset
    for name in preset.detectors:
        preset = preset.with_detector(name, enabled=name in names)
    return judgement.under(preset)
