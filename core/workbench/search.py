"""Searches for limits on a blurred copy of the data, so that they keep clear of the faces.

Each measured value stands for a spread of values: those that like faces would have in another
recording. The expected score is then linear in the chance of passing any one limit, so that one
histogram finds the best value of a limit while the others stand still.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce

import numpy as np

from facesieve.core.judge import Judgement
from facesieve.core.merging import UNUSED
from facesieve.core.preset import Preset
from facesieve.core.registry import registry
from facesieve.core.scoring import HIT_ED, Outcome
from facesieve.core.workbench.knobs import Knob, knobs

MOST_SAMPLES = 2500  # of faces, and of false positives; more would barely move a limit
STEPS = 150  # values tried for each limit
BLUR = 1.0  # for a single face, in deviations of the faces' values
BLUR_DECAY = 0.3  # the blur falls with this power of the number of faces
PRIOR_FACES = 2  # imagined, as varied as all candidates, so that a few like faces mislead less
OWN_FACES = 6.0
FEWEST_FACES = 3  # a filter that measured fewer keeps its limits
LEAST_GAIN, LEAST_GAIN_SHARE = 0.3, 0.002  # of false positives, for a move to be worth making
MOST_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class _Dial:
    """A knob's possible values, the first being the preset's, and the chance of passing each."""

    knob: Knob
    values: np.ndarray
    costs: np.ndarray  # of moving to each value, in least gains
    bins: np.ndarray  # detectors x candidates, or one for each candidate if this is a threshold
    passes: np.ndarray  # values x bins


class Search:
    """The candidates in some frames, as a table of detectors by candidates.

    Whatever the thresholds, only a detector's best detection in a candidate can stand for it.
    """

    def __init__(self, judgement: Judgement, frames: np.ndarray, locked: Collection[str]) -> None:
        self._preset, self._measurements = judgement.preset, judgement.measurements
        self._detectors = [n for n in registry().detectors if self._preset.detectors[n].enabled]
        self._rows, self._faces, self._false = _table(judgement, frames, self._detectors)
        self._count = max(float(self._faces.max(axis=0, initial=0).sum()), 1.0)
        self._least_gain = max(LEAST_GAIN, LEAST_GAIN_SHARE * float(self._false.max(axis=0).sum()))
        self._own = min(0.5, OWN_FACES / math.sqrt(self._count))
        self._votes = self._faces / np.maximum(np.count_nonzero(self._faces, axis=0), 1)
        self._dials = [self._dial(knob, knob.name in locked) for knob in knobs(self._preset)]
        self._restart()
        self._hits_before = self._expected_hits()

    def settle(self, worth: float) -> tuple[Preset, float]:
        """The best preset if a face is worth so many false positives, and the share of the faces
        that it can be expected to lose."""
        self._restart()
        gains = (worth * (1 - self._own) * self._faces - self._false).astype(np.float32)
        votes = (worth * self._own * self._votes).astype(np.float32)
        free = [dial for dial in self._dials if len(dial.values) > 1]
        for _ in range(MOST_ROUNDS):
            if not sum(self._turn(dial, gains, votes) for dial in free):
                break
        preset = self._preset
        for dial in free:
            preset = dial.knob.set(preset, float(dial.values[self._choices[dial]]))
        return preset, (self._hits_before - self._expected_hits()) / self._count

    def _restart(self) -> None:
        self._choices = dict.fromkeys(self._dials, 0)
        self._chances = {dial: dial.passes[0][dial.bins] for dial in self._dials}
        parts = (*self._detectors, *self._preset.enabled_filters)
        self._parts = {part: self._chance_with(part) for part in parts}

    def _turn(self, dial: _Dial, gains: np.ndarray, votes: np.ndarray) -> bool:
        """Put one dial where it scores best. Whether it moved."""
        part = dial.knob.quantity.part

        def score_if(chance: float) -> np.ndarray:
            self._chances[dial] = np.full(dial.bins.shape, chance, np.float32)
            self._parts[part] = self._chance_with(part)
            return self._expected(gains, votes)

        slope = score_if(1) - score_if(0)
        slope = slope.sum(axis=0) if dial.knob.quantity.is_score else slope.ravel()
        scores = dial.passes @ np.bincount(dial.bins.ravel(), slope, dial.passes.shape[1])
        scores -= self._least_gain * dial.costs
        before, self._choices[dial] = self._choices[dial], int(scores.argmax())
        self._chances[dial] = dial.passes[self._choices[dial]][dial.bins]
        self._parts[part] = self._chance_with(part)
        return self._choices[dial] != before

    def _chance_with(self, part: str) -> np.ndarray:
        """That each detection reaches a detector's threshold, or passes a filter."""
        inside: dict[str, np.ndarray] = {}
        for dial, chance in self._chances.items():
            if (quantity := dial.knob.quantity).part == part:
                inside[quantity.column] = inside.get(quantity.column, 1) * chance
        if part in self._detectors or registry().filters[part].rejects_when == "any":
            return reduce(np.multiply, inside.values(), np.ones((), np.float32))
        return 1 - reduce(np.multiply, (1 - chance for chance in inside.values()), np.float32(1))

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

    def _dial(self, knob: Knob, locked: bool) -> _Dial:
        quantity, rows, faces = knob.quantity, self._rows, self._faces > 0
        current, loosest = knob.value(self._preset), 0.0
        if quantity.is_score:
            place = self._detectors.index(quantity.part)
            rows, faces = rows[place], faces[place]
            loosest = float(quantity.position(_floor(self._preset, quantity.part)))
        values = self._measurements[quantity.column][rows]
        known = (rows != UNUSED) & ~np.isnan(values)
        at = quantity.position(values[known]).clip(-0.5, 1.5)
        at_faces = at[faces[known]]
        blur = _blur(at_faces, at, self._count)

        reach = (at_faces.min() - 8 * blur, at_faces.max() + 8 * blur) if len(at_faces) else (0, 1)
        steps = np.linspace(*np.clip(reach, loosest, 1), STEPS)
        tried = sorted({quantity.value_at(step) for step in steps})
        if quantity.is_score:
            tried = [value for value in tried if value >= _floor(self._preset, quantity.part)]
        if locked or not (quantity.is_score or len(at_faces) >= FEWEST_FACES):
            tried = []
        choices = np.array([current, *tried])

        edges = np.union1d(np.linspace(*reach, 2 * STEPS), np.sort(at)[:: len(at) // STEPS + 1])
        bins = np.full(rows.shape, len(edges) + 1)  # the last bin is for what was not measured
        bins[known] = np.searchsorted(edges, at)
        sizes = np.bincount(bins[known], minlength=len(edges) + 2)
        centres = np.bincount(bins[known], at, len(sizes)) / np.maximum(sizes, 1)
        clearance = (centres - quantity.position(choices)[:, None]) / blur
        passes = 0.5 + 0.5 * np.tanh((clearance if knob.side == "min" else -clearance) / 2)
        passes[:, -1] = not quantity.is_score
        moves = abs(quantity.position(choices).clip(0, 1) - quantity.position(current).clip(0, 1))
        costs = np.append(0, 1 + moves[1:] / max(np.ptp(steps), blur))
        return _Dial(knob, choices, costs, bins, passes.astype(np.float32))


def _blur(faces: np.ndarray, everything: np.ndarray, count: float) -> float:
    """The scale of the logistic spread that stands for each value, along a quantity's axis."""
    squares = sum(
        n * v.var() for n, v in ((len(faces), faces), (PRIOR_FACES, everything)) if len(v)
    )
    deviation = math.sqrt(squares / (len(faces) + PRIOR_FACES))
    return max(BLUR * deviation * count**-BLUR_DECAY, 1e-4)


def _floor(preset: Preset, detector: str) -> float:
    """The lowest threshold that needs no new measuring."""
    return min(preset.detectors[detector].floor, preset.detectors[detector].threshold)


def _table(
    judgement: Judgement, frames: np.ndarray, detectors: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Detectors x sampled candidates: the detection, and how many faces or false positives it
    stands for."""
    measurements, pairing, preset = judgement.measurements, judgement.pairing, judgement.preset
    for name in detectors:
        preset = preset.with_detector(name, threshold=_floor(preset, name))
    merged = judgement.under(preset).merged
    used = np.flatnonzero((merged.candidate_of != UNUSED) & frames[measurements.frame])[::-1]
    places = np.cumsum([name in detectors for name in registry().detectors]) - 1
    rows = np.full((len(detectors), len(merged.rows)), UNUSED)
    # Backwards, so that a detector's best detection is written last.
    rows[places[measurements["detector"][used].astype(int)], merged.candidate_of[used]] = used

    pairs = pairing.pairs[pairing.eds < HIT_ED][::-1]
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
