"""A linear SVM by dual coordinate descent (Hsieh et al. 2008), for mining hard negatives.

Examples are stored as bytes, so that a hundred thousand long ones fit in memory.
"""

import numpy as np

from facesieve.core.kernel import fast_kernel

TOLERANCE = 0.02  # on the scale of the margin
MOST_EPOCHS = 12
SWEEPS = 4  # over the support vectors alone, after each epoch
HOG_UNIT = 1 / 200


def as_bytes(features: np.ndarray) -> np.ndarray:
    """HOG features in steps of `HOG_UNIT`."""
    return np.minimum(features * (1 / HOG_UNIT) + 0.5, 127).astype(np.int8)


class Svm:
    """Minimises |w|^2 / 2 + cost x hinge losses, with each weight at least its `lowest`.

    An example is an int8 row; its features are the row times `units`.
    """

    def __init__(self, units: np.ndarray, lowest: np.ndarray, *, cost: float) -> None:
        self._units, self._cost = units.astype(np.float32), cost
        self._lowest = (lowest * units).astype(np.float32)
        self._scaled = np.zeros(len(units), np.float32)  # weights times units, before the bound
        self._examples = {label: np.empty((0, len(units)), np.int8) for label in (1, -1)}
        self._duals = {label: np.empty(0) for label in (1, -1)}

    @property
    def weights(self) -> np.ndarray:
        return np.maximum(self._scaled, self._lowest) / self._units

    def replace_positives(self, examples: np.ndarray) -> None:
        """Row by row, these take over the influence of the positives before them."""
        if len(examples) != len(self._duals[1]):
            self._duals[1] = np.zeros(len(examples))
        self._examples[1] = examples

    def add_negatives(self, examples: np.ndarray) -> None:
        """Earlier negatives that lie well beyond the margin are forgotten."""
        old, duals = self._examples[-1], self._duals[-1]
        kept = (duals > 0) | (_margins(old, np.maximum(self._scaled, self._lowest)) > -1.15)
        self._examples[-1] = np.concatenate([old[kept], examples])
        self._duals[-1] = np.concatenate([duals[kept], np.zeros(len(examples))])

    def solve(self, rng: np.random.Generator) -> None:
        positives, negatives = self._examples.values()
        duals = np.concatenate(list(self._duals.values()))
        problem = positives, negatives, duals, self._scaled, self._units**2, self._lowest
        _sum_examples(*problem[:-1])
        for _ in range(MOST_EPOCHS):
            if _descend(*problem, self._cost, rng.permutation(len(duals))) < TOLERANCE:
                break
            for _ in range(SWEEPS):
                free = np.flatnonzero((duals > 0) & (duals < self._cost))
                _descend(*problem, self._cost, rng.permutation(free))
        self._duals = {1: duals[: len(positives)], -1: duals[len(positives) :]}


@fast_kernel
def _margins(examples: np.ndarray, scaled: np.ndarray) -> np.ndarray:
    margins = np.empty(len(examples), np.float32)
    for index, example in enumerate(examples):
        total = np.float32(0)
        for i in range(len(example)):
            total += scaled[i] * np.float32(example[i])
        margins[index] = total
    return margins


@fast_kernel
def _sum_examples(
    positives: np.ndarray,
    negatives: np.ndarray,
    duals: np.ndarray,
    scaled: np.ndarray,
    squares: np.ndarray,
) -> None:
    scaled[:] = 0
    for index in np.flatnonzero(duals):
        positive = index < len(positives)
        example = positives[index] if positive else negatives[index - len(positives)]
        step = np.float32(duals[index] if positive else -duals[index])
        for i in range(len(example)):
            scaled[i] += step * squares[i] * np.float32(example[i])


@fast_kernel
def _descend(
    positives: np.ndarray,
    negatives: np.ndarray,
    duals: np.ndarray,
    scaled: np.ndarray,
    squares: np.ndarray,
    lowest: np.ndarray,
    cost: float,
    order: np.ndarray,
) -> float:
    """Optimise each dual in turn. Returns the largest violation of a margin that it met."""
    worst = 0.0
    for index in order:
        label = 1 if index < len(positives) else -1
        example = positives[index] if label > 0 else negatives[index - len(positives)]
        margin, length = np.float32(0), np.float32(0)
        for i in range(len(example)):
            value = np.float32(example[i])
            margin += max(scaled[i], lowest[i]) * value
            length += squares[i] * value * value
        shortfall = 1 - label * margin
        change = min(max(duals[index] + shortfall / length, 0), cost) - duals[index]
        if change != 0:
            worst = max(worst, abs(float(shortfall)))
            duals[index] += change
            step = np.float32(label * change)
            for i in range(len(example)):
                scaled[i] += step * squares[i] * np.float32(example[i])
    return worst
