"""The values that a bound may take, and the chance that each detection passes at each.

A limit right beside the last labelled face would lose faces in the next recording. So a measured
value stands for a spread of values: those that like faces would have there. A limit that comes
near a face then costs a part of it. The constants of the spread were chosen by
benchmarks/tuning.py, which tunes on some recordings and tests on the others.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facesieve.core.evaluation.bounds import Bound
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.imaging.networks import probability
from facesieve.core.pipeline.merging import UNUSED
from facesieve.core.tuning.sample import TuningSample

# The spread of one face, in standard deviations of all faces' values.
SPREAD = 1.5
# It narrows as this power of the faces' variety, as a kernel density estimate's bandwidth does.
NARROWING = 0.3
# A false positive's spread, as a share of a face's. They crowd at a limit, and more hides them.
FALSE_SPREAD = 0.1
# A few like faces must not pass for all faces. So this many more are imagined, with values as
# varied as all candidates'.
IMAGINED_FACES = 2
# A filter that measured fewer faces than this says too little about them to be tightened.
FEWEST_FACES = 3
# So many values are tried, up to so many spreads beyond the outermost faces. There a face's chance
# of failing is 1 in 3,000.
STEPS, REACH = 250, 8
# A bound is loosened only for faces that it really loses, and at most so many spreads past them.
LOOSENING_REACH = 3

Direction = Literal["inwards", "outwards"]


@dataclass(frozen=True, eq=False)
class Options:
    """Detections with like values share a bin, so that scoring every value is one product."""

    bound: Bound
    values: np.ndarray  # the first is the preset's
    distances: np.ndarray  # of each value from the first, as a share of the range that is tried
    loses_faces: bool  # whether it may loosen, and a missed face lies beyond the preset's value
    start: int  # the value that the search begins at
    bins: np.ndarray  # of each detection: shaped as the sample, or for a threshold as its row
    passes: np.ndarray  # values x bins: the chance of passing

    @classmethod
    def of(
        cls,
        bound: Bound,
        judgement: Judgement,
        sample: TuningSample,
        variety: float,
        direction: Direction | None,
    ) -> "Options":
        """Without a direction it stays. Places are on the quantity's axis, from 0 to 1."""
        quantity, inwards = bound.quantity, 1 if bound.side == "min" else -1
        own = sample.detectors.index(quantity.part) if quantity.is_score else slice(None)
        measured = judgement.measurements[quantity.column][sample.rows[own]]
        known = (sample.rows[own] != UNUSED) & ~np.isnan(measured)
        at = quantity.position(measured[known]).clip(-0.5, 1.5)  # outliers must not set the spread
        on_face, active = sample.on_face[own][known], sample.active[own][known]
        spread = _spread(at[on_face & active], at[active], variety)
        steps = _steps(at[on_face], spread)

        current = bound.value(judgement.preset)
        beyond = inwards * (at - quantity.position(current)) < 0
        lost = at[beyond & sample.missed[own][known]]
        loses_faces = direction == "outwards" and len(lost) > 0
        others = _other_values(bound, judgement, steps, at[on_face])
        tightens = inwards * others > inwards * current
        if loses_faces:
            widest = (inwards * lost).min() - LOOSENING_REACH * spread
            allowed = ~tightens & (inwards * quantity.position(others).clip(0, 1) >= widest)
        else:
            knows_faces = quantity.is_score or np.count_nonzero(on_face) >= FEWEST_FACES
            allowed = tightens & (direction == "inwards" and knows_faces)
        values = np.append(current, others[allowed])
        positions = quantity.position(values)
        distances = abs(positions.clip(0, 1) - positions[0].clip(0, 1)) / np.ptp(steps)
        # A face that two limits reject comes back only if both give way, so they start wide.
        start = int(np.argmin(inwards * positions)) if loses_faces and not quantity.is_score else 0

        places, middles = _binned(at, steps)
        # The bins of candidates on faces, then those of the rest, then one for the unmeasured. A
        # filter passes those, and a detector has no detection there.
        bins = np.full(known.shape, 2 * len(middles))
        off_faces = np.broadcast_to(~sample.on_face.any(axis=0), known.shape)[known]
        bins[known] = places + len(middles) * off_faces
        clearance = inwards * (middles - positions[:, None])
        chances = [probability(clearance / width) for width in (spread, FALSE_SPREAD * spread)]
        passes = np.hstack([*chances, np.full((len(values), 1), not quantity.is_score)])
        return cls(bound, values, distances, loses_faces, start, bins, passes.astype(np.float32))

    def chances(self, choice: int) -> np.ndarray:
        """That each detection passes, at one of the values."""
        return self.passes[choice][self.bins]

    def scores(self, gains: np.ndarray) -> np.ndarray:
        """For each value, the expected sum of what the detections gain by passing."""
        return self.passes @ np.bincount(self.bins.ravel(), gains.ravel(), self.passes.shape[1])


def variety_of(faces_by_recording: np.ndarray) -> float:
    """How many unlike faces there are. A recording's are alike, so count as their square root."""
    return float(np.sqrt(faces_by_recording).sum())


def _spread(faces: np.ndarray, everything: np.ndarray, variety: float) -> float:
    weighted = (len(faces), faces), (IMAGINED_FACES, everything)
    squares = sum(weight * values.var() for weight, values in weighted if len(values))
    deviation = math.sqrt(squares / (len(faces) + IMAGINED_FACES))
    return max(SPREAD * deviation / variety**NARROWING, 1e-4)


def _steps(faces: np.ndarray, spread: float) -> np.ndarray:
    if not len(faces):
        return np.linspace(0, 1, STEPS)
    return np.linspace(faces.min() - REACH * spread, faces.max() + REACH * spread, STEPS)


def _binned(at: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each place's bin, and each bin's mean. They are narrow at the steps, and in a crowd."""
    edges = np.union1d(steps, np.sort(at)[:: len(at) // STEPS + 1])
    places = np.searchsorted(edges, at)
    return places, np.bincount(places, at) / np.maximum(np.bincount(places), 1)


def _other_values(
    bound: Bound, judgement: Judgement, steps: np.ndarray, faces: np.ndarray
) -> np.ndarray:
    """Round ones. A threshold stays above what was measured, and a limit may go altogether."""
    quantity, current = bound.quantity, bound.value(judgement.preset)
    values = {quantity.value_at(step) for step in steps.clip(0, 1)}
    if quantity.is_score:
        lowest = min(judgement.preset.detectors[quantity.part].floor, current)
        values = {value for value in values if value >= lowest}
    elif (faces < 0).any() if bound.side == "min" else (faces > 1).any():
        values.add(-math.inf if bound.side == "min" else math.inf)
    return np.array(sorted(values - {current}))
