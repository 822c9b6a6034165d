"""Detection rate against false positives and against ED, as plain series for any plotter."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from facesieve.core.evaluation.bounds import Bound, quantities
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.metrics import detector_alone
from facesieve.core.evaluation.scoring import HIT_ED, Matching

POINTS = 14
COLOURS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8f7bd8", "#8a8f3c"


@dataclass(frozen=True, eq=False)
class Series:
    """Without a colour it is the present result, and is drawn in the colour of text."""

    name: str
    x: np.ndarray
    y: np.ndarray
    colour: str | None = None
    bound: Bound | None = None  # what was varied, and its value at each point
    values: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    note: str


def trade_off(judgement: Judgement) -> Chart:
    """Each detector's threshold is swept over what was measured, while all else stays."""
    preset, series = judgement.preset, []

    def point(one: Judgement) -> np.ndarray:
        return np.array([[one.totals.false_positives], [100 * (one.totals.dr or 0)]])

    for name, colour in zip(preset.enabled_detectors, cycle(COLOURS)):
        quantity, setting = quantities(name)[0], preset.detectors[name]
        bound, lowest = Bound(quantity, "min"), min(setting.floor, setting.threshold)
        # Closer together at the lenient end, where the false positives are.
        steps = 1 - (1 - quantity.position(lowest)) * (1 - np.linspace(0, 1, POINTS) ** 2)
        values = sorted({setting.threshold, *(max(quantity.value_at(s), lowest) for s in steps)})
        x, y = np.hstack([point(judgement.under(bound.set(preset, value))) for value in values])
        series.append(Series(name.upper(), x, y, colour, bound, values))
    series.append(Series("Now", *point(judgement)))
    note = "Each line varies one detector's threshold, with the filters on."
    return Chart("DR against false positives", "False positives", "DR, %", series, note)


def eye_accuracy(judgement: Judgement) -> Chart:
    eds = np.linspace(0, HIT_ED, 71)

    def curve(matching: Matching) -> np.ndarray:
        found = np.sort(matching.ed[matching.pairing.faces & matching.pairing.labels.has_eyes])
        return 100 * np.searchsorted(found, eds) / max(len(found), 1)

    series = [
        Series(name.upper(), eds, curve(detector_alone(judgement, name).matching), colour)
        for name, colour in zip(judgement.preset.enabled_detectors, cycle(COLOURS))
    ]
    series.append(Series("Together", eds, curve(judgement.matching)))
    note = "ED is the larger eye error over the distance between the eyes. After the filters."
    return Chart("DR against ED", "ED", "DR, %", series, note)
