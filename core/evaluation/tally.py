"""What one filter does by itself, quickly enough for every filter to follow a drag."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import MISSED, Matching, Outcome, Pairing
from facesieve.core.pipeline.measurements import MEASURED
from facesieve.core.pipeline.merging import Merged


class Tally(NamedTuple):
    rejected: int
    false_positives: int  # removed
    faces: int  # lost
    abstained: int
    complete: bool  # False while it has yet to see some candidates, or frames


class _Split(NamedTuple):
    """Only the few candidates that could hit a label need matching anew for each filter."""

    stands: np.ndarray  # for each detection, whether it stands for a candidate
    near: np.ndarray  # those candidates
    pairing: Pairing  # of them alone
    far_and_false: np.ndarray  # for each candidate


def tally(judgement: Judgement, name: str) -> Tally | None:
    """Whether the filter is enabled or not. None if it has seen none of the candidates."""
    measurements, memo, truth = judgement.measurements, judgement.memo, judgement.unfiltered
    all_analysed = np.count_nonzero(judgement.analysed) + len(measurements.errors) == len(
        judgement.analysed
    )

    def unjudged() -> tuple[np.ndarray, np.ndarray]:
        """The detections on which it abstained, and those that it has not seen."""
        status = measurements[f"{name}_status"]
        return np.flatnonzero(status > MEASURED), np.flatnonzero(np.isnan(status))

    def count() -> Tally | None:
        abstains, unseen = memo.get(f"{name} unjudged", (measurements,), unjudged)
        if len(unseen) == len(measurements) > 0:
            return None
        split = memo.get("split", (truth,), lambda: _split(judgement))
        rejected, each = judgement.rejected_by(name), np.arange(len(split.near), dtype=np.int32)
        near = Matching.of(split.pairing, Merged(each, each), ~rejected.take(split.near))
        hits = np.count_nonzero(near.candidate != MISSED)
        left = np.count_nonzero(near.outcome == Outcome.FALSE_POSITIVE.value)
        left += np.count_nonzero(split.far_and_false & ~rejected)
        return Tally(
            int(np.count_nonzero(rejected)),
            int(truth.counts.false_positives - left),
            int(truth.counts.hits - hits),
            int(np.count_nonzero(split.stands.take(abstains))),
            all_analysed and not split.stands.take(unseen).any(),
        )

    inputs = truth, judgement.preset.filters[name].limits, all_analysed
    return memo.get(f"{name} tally", inputs, count)


def _split(judgement: Judgement) -> _Split:
    pairing, stands = judgement.pairing, np.zeros(len(judgement.measurements), bool)
    stands[judgement.rows] = True
    live = np.flatnonzero(stands.take(pairing.pairs[:, 0]))
    pairs = pairing.pairs.take(live, axis=0)
    rows, pairs[:, 0] = np.unique(pairs[:, 0], return_inverse=True)
    near = judgement.merged.candidate_of.take(rows)
    far_and_false = judgement.unfiltered.outcome == Outcome.FALSE_POSITIVE.value
    far_and_false[near] = False
    frame, unmatched = pairing.frame.take(rows), pairing.unmatched.take(rows)
    costs = pairing.costs.take(live)
    compact = replace(pairing, frame=frame, unmatched=unmatched, pairs=pairs, costs=costs)
    return _Split(stands, near, compact, far_and_false)
