"""What each filter and detector contributes to a judgement."""

from collections.abc import Collection

import numpy as np

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import Totals
from facesieve.core.pipeline.measurements import FACTS, MEASURED
from facesieve.core.pipeline.registry import registry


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


def at_floors(judgement: Judgement, names: Collection[str] | None = None) -> Judgement:
    """The judgement with the thresholds of these detectors, or of all, as low as was measured."""
    preset = judgement.preset
    for name in preset.enabled_detectors if names is None else names:
        setting = preset.detectors[name]
        preset = preset.with_detector(name, threshold=min(setting.floor, setting.threshold))
    return judgement.under(preset)


def without_idle_methods(judgement: Judgement) -> Judgement:
    """With those methods off that had no frame or no candidate to work on. No figure changes."""
    measurements, preset = judgement.measurements, judgement.preset
    has_depth = np.isfinite(measurements.facts[:, FACTS.index("fx")]).any()
    for place, (name, detector) in enumerate(registry().detectors.items()):
        setting = preset.detectors[name]
        may_idle = setting.fallback or (detector.needs == "depth" and not has_depth)
        if setting.enabled and may_idle and not (measurements["detector"] == place).any():
            preset = preset.with_detector(name, enabled=False)
    judged = [n for n in preset.enabled_filters if (judgement[f"{n}_status"] == MEASURED).any()]
    return judgement.under(preset.with_only_filters(judged))


def _with_detectors(judgement: Judgement, names: set[str]) -> Judgement:
    preset = judgement.preset
    for name in preset.detectors:
        preset = preset.with_detector(name, enabled=name in names)
    return judgement.under(preset)
