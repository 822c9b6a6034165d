"""Tightens limits on a blurred copy of the data, so that they keep clear of the faces.

Each measured value stands for a spread of values: those that like faces would have in another
recording. The expected score is then linear in the chance of passing any one limit, so that one
histogram finds the best value of a limit while the others stand still.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce

import numpy as np

from facesieve.core.evaluation.bounds import Bound, bounds
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import Outcome
from facesieve.core.pipeline.merging import UNUSED
from facesieve.core.pipeline.preset import Preset
from facesieve.core.pipeline.registry import registry

MOST_SAMPLES = 2500  # of faces, and of false positives; more would barely move a limit
STEPS = 250  # values tried for each limit
BLUR, BLUR_DECAY = 1.5, 0.3  # in deviations of the faces' values, over this power of their variety
FALSE_BLUR = 0.1  # of that; false positives crowd at a limit, and a wide blur would hide them
PRIOR_FACES = 2  # imagined, as varied as all candidates, so that a few like faces mislead less
OWN_SHARE = 2.0  # of a face's worth, over the variety, goes to each detector finding it by itself
FEWEST_FACES = 3  # a filter that measured fewer keeps its limits
LEAST_GAIN, LEAST_GAIN_SHARE = 0.3, 0.002  # of false positives, for a move to be worth making
MOST_ROUNDS = 3
CERTAIN = np.ones((), np.float32)


@dataclass(frozen=True, eq=False)
class _Grid:
    """A bound's possible values, the first being the preset's, and the chance of passing each."""

    bound: Bound
    values: np.ndarray
    costs: np.ndarray  # of moving to each value, in least gains
    bins: np.ndarray  # detectors x candidates, or one for each candidate if this is a threshold
    passes: np.ndarray  # values x bins


class LimitSearch:
    """The candidates in some frames, as a table of detectors by candidates.

    Whatever the thresholds, only a detector's best detection in a candidate can stand for it.
    """

    def __init__(
        self,
        judgement: Judgement,
        recordings: np.ndarray,
        frames: np.ndarray,
        locked: Collection[str],
    ) -> None:
        self._preset, self._measurements = judgement.preset, judgement.measurements
        self._detectors = [n for n in registry().detectors if self._preset.detectors[n].enabled]
        self._rows, self._faces, self._false = _table(judgement, frames, self._detectors)
        self._votes = self._faces / np.maximum(np.count_nonzero(self._faces, axis=0), 1)
        self._least_gain = max(LEAST_GAIN, LEAST_GAIN_SHARE * float(self._false.max(axis=0).sum()))
        labelled = judgement.labels.frame[judgement.pairing.faces]
        in_recording = np.bincount(recordings[labelled[frames[labelled]]])
        # The faces of one recording are alike, so they count as their square root.
        self._count, self._variety = int(in_recording.sum()), float(np.sqrt(in_recording).sum())
        self._own = min(0.5, OWN_SHARE / self._variety)
        self._grids = [self._grid(bound, bound.name in locked) for bound in bounds(self._preset)]
        self._restart()
        self._hits_before = self._expected_hits()

    def best(self, worth: float) -> tuple[Preset, float]:
        """The best preset if a face is worth so many false positives, and the share of the faces
        that it can be expected to lose."""
        self._restart()
        gains = (worth * (1 - self._own) * self._faces - self._false).astype(np.float32)
        votes = (worth * self._own * self._votes).astype(np.float32)
        free = [grid for grid in self._grids if len(grid.values) > 1]
        for _ in range(MOST_ROUNDS):
            if not sum(self._turn(grid, gains, votes) for grid in free):
                break
        preset = self._preset
        for grid in free:
            preset = grid.bound.set(preset, float(grid.values[self._choices[grid]]))
        return preset, (self._hits_before - self._expected_hits()) / self._count

    def _restart(self) -> None:
        self._choices = dict.fromkeys(self._grids, 0)
        self._chances = {grid: grid.passes[0][grid.bins] for grid in self._grids}
        parts = (*self._detectors, *self._preset.enabled_filters)
        self._parts = {part: self._chance_with(part) for part in parts}

    def _turn(self, grid: _Grid, gains: np.ndarray, votes: np.ndarray) -> bool:
        """Put one grid where it scores best. Whether it moved."""
        part = grid.bound.quantity.part

        def score_if(chance: float) -> np.ndarray:
            self._chances[grid] = np.full(grid.bins.shape, chance, np.float32)
            self._parts[part] = self._chance_with(part)
            return self._expected(gains, votes)

        slope = score_if(1) - score_if(0)
        slope = slope.sum(axis=0) if grid.bound.quantity.is_score else slope.ravel()
        scores = grid.passes @ np.bincount(grid.bins.ravel(), slope, grid.passes.shape[1])
        scores -= self._least_gain * grid.costs
        before, self._choices[grid] = self._choices[grid], int(scores.argmax())
        self._chances[grid] = grid.passes[self._choices[grid]][grid.bins]
        self._parts[part] = self._chance_with(part)
        return self._choices[grid] != before

    def _chance_with(self, part: str) -> np.ndarray:
        """That each detection reaches a detector's threshold, or passes a filter."""
        inside: dict[str, np.ndarray] = {}
        for grid, chance in self._chances.items():
            if (quantity := grid.bound.quantity).part == part:
                inside[quantity.column] = inside.get(quantity.column, 1) * chance
        if part in self._detectors or registry().filters[part].rejects_when == "any":
            return reduce(np.multiply, inside.values(), CERTAIN)
        return 1 - reduce(np.multiply, (1 - chance for chance in inside.values()), CERTAIN)

    def _expected(self, gains: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """Each detection's part in the expected score."""
        alive = np.stack([self._parts[name] for name in self._detectors])
        value, unclaimed = np.empty_like(alive), np.float32(1)
        for place, chance in enumerate(alive):
            value[place] = chance * (unclaimed * gains[place] + votes[place])
            unclaimed = unclaimed * (1 - chance)
        for name in self._preset.enabled_filters:
            value *= self._parts[name]
        return value

    def _expected_hits(self) -> float:
        return float(self._expected((1 - self._own) * self._faces, self._own * self._votes).sum())

    def _grid(self, bound: Bound, locked: bool) -> _Grid:
        quantity, rows, faces = bound.quantity, self._rows, self._faces > 0
        if quantity.is_score:
            place = self._detectors.index(quantity.part)
            rows, faces = rows[place], faces[place]
        values = self._measurements[quantity.column][rows]
        known = (rows != UNUSED) & ~np.isnan(values)
        at = quantity.position(values[known]).clip(-0.5, 1.5)
        at_faces = at[faces[known]]
        blur = max(BLUR * _deviation(at_faces, at) * self._variety**-BLUR_DECAY, 1e-4)
        steps = np.linspace(0, 1, STEPS)
        if len(at_faces):
            steps = np.linspace(at_faces.min() - 8 * blur, at_faces.max() + 8 * blur, STEPS)

        current, inwards = bound.value(self._preset), 1 if bound.side == "min" else -1
        is_free = not locked and (quantity.is_score or len(at_faces) >= FEWEST_FACES)
        tried = sorted({quantity.value_at(step) for step in steps.clip(0, 1)}) if is_free else []
        choices = np.array(
            [current, *(value for value in tried if inwards * (value - current) > 0)]
        )
        positions = quantity.position(choices)
        moves = abs(positions.clip(0, 1) - positions[0].clip(0, 1))
        costs = np.append(0, 1 + moves[1:] / np.ptp(steps))

        places = np.searchsorted(np.union1d(steps, np.sort(at)[:: len(at) // STEPS + 1]), at)
        sizes = np.bincount(places)
        clearance = inwards * (np.bincount(places, at) / np.maximum(sizes, 1) - positions[:, None])
        # The bins of candidates on faces, then those of the rest, then one for the unmeasured.
        passes = [0.5 + 0.5 * np.tanh(clearance / (2 * s)) for s in (blur, FALSE_BLUR * blur)]
        passes.append(np.full((len(choices), 1), not quantity.is_score))
        on_face = np.broadcast_to(self._faces.any(axis=0), rows.shape)
        bins = np.full(rows.shape, 2 * len(sizes))
        bins[known] = places + len(sizes) * ~on_face[known]
        return _Grid(bound, choices, costs, bins, np.hstack(passes).astype(np.float32))


def _deviation(faces: np.ndarray, everything: np.ndarray) -> float:
    weighted = (len(faces), faces), (PRIOR_FACES, everything)
    squares = sum(weight * values.var() for weight, values in weighted if len(values))
    return math.sqrt(squares / (len(faces) + PRIOR_FACES))


def _table(
    judgement: Judgement, frames: np.ndarray, detectors: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Detectors x sampled candidates: the detection, and how many faces or false positives it
    stands for."""
    measurements, pairing, merged = judgement.measurements, judgement.pairing, judgement.merged
    used = np.flatnonzero((merged.candidate_of != UNUSED) & frames[measurements.frame])[::-1]
    places = np.cumsum([name in detectors for name in registry().detectors]) - 1
    rows = np.full((len(detectors), len(merged.rows)), UNUSED)
    # Backwards, so that a detector's best detection is written last.
    rows[places[measurements["detector"][used].astype(int)], merged.candidate_of[used]] = used

    pairs = pairing.pairs[::-1]
    face_of = np.full(len(measurements) + 1, UNUSED)
    face_of[pairs[:, 0]] = pairs[:, 1]
    hits = face_of[rows] != UNUSED
    false = np.append(pairing.unmatched == Outcome.FALSE_POSITIVE, False)[rows]
    on_face = hits.any(axis=0)
    weight = np.zeros(len(on_face), np.float32)
    for kind in (on_face, false.any(axis=0) & ~on_face):
        members = np.flatnonzero(kind)
        sample = np.random.default_rng(0).permutation(members)[:MOST_SAMPLES]
        weight[sample] = len(members) / max(len(sample), 1)
    face = face_of[rows].max(axis=0)[on_face]
    weight[on_face] /= np.bincount(face)[face]  # two candidates on one face share it
    taken = weight > 0
    return rows[:, taken], (hits * weight)[:, taken], (false * weight)[:, taken]
