"""The candidates as a table that can be sorted and filtered by any column."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from facesieve.core.candidate import Reason
from facesieve.core.evaluation.bounds import Quantity, quantities
from facesieve.core.evaluation.inspection import detectors_text, outcome_text
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.evaluation.wording import method_title, number_text
from facesieve.core.pipeline.measurements import MEASURED
from facesieve.core.pipeline.verdicts import outside
from facesieve.core.tracking.tracks import NO_TRACK

FILTER_HELP = (
    "Text: a part of it, as in false. Numbers: 0.3, >0.3, <=2, 0.1..0.4, or none. "
    "Begin with ! for all the others."
)
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, eq=False)
class Column:
    """`values` has one for each candidate, to sort by. In a column of words, equal values have
    equal texts."""

    title: str
    values: np.ndarray
    text: Callable[[int], str]
    is_words: bool = False
    quantity: Quantity | None = None

    def matching(self, wanted: str) -> np.ndarray | None:
        """Which candidates fit a filter, as `FILTER_HELP` describes it. None if it is no filter."""
        wanted = wanted.strip().lower()
        if wanted.startswith("!"):
            others = self.matching(wanted[1:])
            return None if others is None else ~others
        if self.is_words:
            _, firsts, places = np.unique(self.values, return_index=True, return_inverse=True)
            return np.array([wanted in self.text(first).lower() for first in firsts], bool)[places]
        wanted, values = wanted.replace(" ", "").replace("−", "-"), self.values
        if wanted == "none":
            return np.isnan(values)
        if found := re.fullmatch(rf"({_NUMBER})\.\.({_NUMBER})", wanted):
            return (float(found[1]) <= values) & (values <= float(found[2]))
        if found := re.fullmatch(rf"([<>]=?)({_NUMBER})", wanted):
            return _COMPARISONS[found[1]](values, float(found[2]))
        if found := re.fullmatch(rf"=?({_NUMBER})", wanted):  # to the digits that are given
            return abs(values - float(found[1])) <= 0.5 / 10 ** len(found[1].partition(".")[2])
        return None


@dataclass(frozen=True, eq=False)
class CandidateTable:
    judgement: Judgement
    columns: list[Column]
    candidates: np.ndarray  # those to show, in order
    unfiltered: int  # how many there are without the filters
    unreadable: list[str]  # the titles of the columns whose filters make no sense

    def rejects(self, column: Column, candidate: int) -> bool:
        """Whether this value is why a filter rejects the candidate."""
        return column.quantity is not None and _rejects(self.judgement, column.quantity, candidate)


def candidate_table(
    judgement: Judgement,
    name_of: Callable[[int], str],
    *,
    frame: int | None = None,
    filters: Mapping[str, str] = {},
    by: int = 0,
    falling: bool = False,
) -> CandidateTable:
    """Of one frame or of all. `name_of` names a frame, and `filters` go by the columns' titles."""
    columns, unreadable = _columns(judgement, name_of), []
    span = range(len(judgement)) if frame is None else judgement.candidates_in(frame)
    shown = np.arange(span.start, span.stop)
    for column in columns:
        if wanted := filters.get(column.title, "").strip():
            if (fits := column.matching(wanted)) is None:
                unreadable.append(column.title)
            else:
                shown = shown[fits[shown]]
    keys = columns[by if 0 <= by < len(columns) else 0].values[shown]
    order = np.argsort(-keys.astype(float) if falling else keys, kind="stable")
    return CandidateTable(judgement, columns, shown[order], len(span), unreadable)


def _columns(judgement: Judgement, name_of: Callable[[int], str]) -> list[Column]:
    filters = judgement.preset.enabled_filters
    rejections = _combined([judgement.rejected_by(name) for name in filters], len(judgement))
    outcomes = rejections * len(Outcome) + judgement.outcome
    detectors = _combined(list(judgement.found_by.values()), len(judgement))
    frames, track = judgement.frame, judgement.track
    optional = [
        _numbers("Distance, m", judgement["z_m"], "{:.2f}".format),
        _numbers("Yaw, °", judgement["yaw"], lambda yaw: str(round(yaw))),
        _numbers("Track", np.where(track == NO_TRACK, np.nan, track), "{:.0f}".format),
    ]
    return [
        Column("Frame", frames, lambda candidate: name_of(frames[candidate]), True),
        Column("Outcome", outcomes, partial(outcome_text, judgement), True),
        Column("Detectors", detectors, partial(detectors_text, judgement), True),
        _numbers("Score", judgement["score"], partial(number_text, digits=3)),
        *(_measured(judgement, quantity) for name in filters for quantity in quantities(name)),
        _numbers("Height, px", judgement["height"], "{:.0f}".format),
        *(column for column in optional if not np.isnan(column.values).all()),
    ]


def _combined(masks: list[np.ndarray], length: int) -> np.ndarray:
    """One number for each combination of the masks."""
    return sum((mask * 2.0**place for place, mask in enumerate(masks)), np.zeros(length))


def _numbers(title: str, values: np.ndarray, text: Callable[[float], str]) -> Column:
    return Column(
        title, values, lambda place: "" if np.isnan(values[place]) else text(values[place])
    )


def _measured(judgement: Judgement, quantity: Quantity) -> Column:
    values, status = judgement[quantity.column], judgement[f"{quantity.part}_status"]

    def text(candidate: int) -> str:
        if status[candidate] > MEASURED:
            return str(Reason(int(status[candidate])))
        if np.isnan(values[candidate]):
            return ""
        reading = quantity.reading(values[candidate], judgement.preset).partition(" ")[0]
        return f"× {reading}" if _rejects(judgement, quantity, candidate) else reading

    return Column(f"{method_title(quantity.part)}\n{quantity.title}", values, text, False, quantity)


def _rejects(judgement: Judgement, quantity: Quantity, candidate: int) -> bool:
    value, limits = judgement[quantity.column][candidate], quantity.limits(judgement.preset)
    return bool(judgement.rejected_by(quantity.part)[candidate] and outside(value, limits))
