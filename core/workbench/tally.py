"""What one filter does by itself, quickly enough to follow a drag."""

from typing import NamedTuple

import numpy as np

from facesieve.core.judge import Judgement
from facesieve.core.measurements import MEASURED


class Tally(NamedTuple):
    rejected: int
    false_positives: int  # removed
    faces: int  # lost
    abstained: int


def tally(judgement: Judgement, name: str) -> Tally | None:
    """Whether the filter is enabled or not. None if it has seen none of the candidates."""
    measurements, memo, truth = judgement.measurements, judgement.memo, judgement.unfiltered
    status = measurements[f"{name}_status"]

    def count() -> Tally | None:
        if len(status) and memo.get(
            f"{name} unseen", (measurements,), lambda: np.isnan(status).all()
        ):
            return None
        abstains = memo.get(
            f"{name} abstains", (measurements,), lambda: np.flatnonzero(status > MEASURED)
        )
        stands = memo.get("stands", (truth,), lambda: _standing(judgement))
        before, after = truth.totals, judgement.alone(name)
        return Tally(
            int(np.count_nonzero(judgement.rejected_by(name))),
            before.false_positives - after.false_positives,
            before.hits - after.hits,
            int(np.count_nonzero(stands.take(abstains))),
        )

    return memo.get(f"{name} tally", (truth, judgement.preset.filters[name].limits), count)


def _standing(judgement: Judgement) -> np.ndarray:
    """For each detection, whether it stands for a candidate."""
    stands = np.zeros(len(judgement.measurements), bool)
    stands[judgement.rows] = True
    return stands
