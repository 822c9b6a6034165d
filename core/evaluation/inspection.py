"""One candidate in words: who found it, and each filter's values against its limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesieve.core.candidate import Reason
from facesieve.core.evaluation.bounds import number_text, quantities
from facesieve.core.evaluation.examples import deciding_quantity
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.pipeline.registry import registry
from facesieve.core.pipeline.verdicts import Verdict, outside, rejections, verdicts

OUTCOMES = {
    Outcome.HIT: "Hit",
    Outcome.EXTRA: "Extra on a face",
    Outcome.IGNORED: "On an ignored head",
    Outcome.FALSE_POSITIVE: "False positive",
    Outcome.UNSCORED: "Kept",
}


class Reading(NamedTuple):
    title: str
    value: str
    limits: str
    outside: bool


@dataclass(frozen=True)
class Opinion:
    """A filter's, on one detection. `deciding` is the reading nearest to a limit, or beyond it."""

    filter: str
    enabled: bool
    verdict: Verdict
    readings: Sequence[Reading]
    deciding: Reading


def outcome_text(judgement: Judgement, candidate: int) -> str:
    names = [
        n.upper() for n in judgement.preset.enabled_filters if judgement.rejected_by(n)[candidate]
    ]
    return f"Rejected by {', '.join(names)}" if names else OUTCOMES[judgement.outcome[candidate]]


def detectors_text(judgement: Judgement, candidate: int) -> str:
    rows = judgement.members(candidate)
    return ", ".join(dict.fromkeys(detector_of(judgement, row).upper() for row in rows))


def detection_text(judgement: Judgement, row: int) -> str:
    name, measurements = detector_of(judgement, row), judgement.measurements
    pose = f" at {measurements['pose'][row]:+g}°" if measurements["pose"][row] else ""
    threshold = number_text(judgement.preset.detectors[name].threshold)
    return f"{name.upper()}{pose} scores {measurements['score'][row]:.3g} (needs {threshold})"


def detector_of(judgement: Judgement, row: int) -> str:
    return list(registry().detectors)[int(judgement.measurements["detector"][row])]


def opinions(judgement: Judgement, row: int) -> list[Opinion]:
    """Of the enabled filters in the funnel's order, and then of the others."""
    measurements, preset = judgement.measurements, judgement.preset
    rows, found = np.array([row]), []
    for name, setting in preset.filters.items():
        status = measurements[f"{name}_status"][rows]
        verdict = Verdict(verdicts(status, rejections(measurements, name, setting.limits, rows))[0])
        absent = str(Reason(int(status[0]))) if verdict == Verdict.ABSTAIN else "not measured"
        readings = {}
        for quantity in quantities(name):
            value = measurements[quantity.column][row]
            readings[quantity] = Reading(
                quantity.measurement.title,
                absent if np.isnan(value) else quantity.text(value),
                quantity.limits_text(preset),
                bool(outside(value, quantity.limits(preset))),
            )
        deciding = readings[deciding_quantity(judgement, name, row)[0]]
        found.append(Opinion(name, setting.enabled, verdict, list(readings.values()), deciding))
    return sorted(found, key=lambda opinion: not opinion.enabled)
