"""95% intervals for figures from frames that resemble their neighbours."""

from typing import NamedTuple

import numpy as np

Z = 1.96
RESAMPLES = 1000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, spec: str) -> str:
        value, low, high = (format(number, spec) for number in self)
        return f"{value} ({low} to {high})"


def share(counts: np.ndarray, totals: np.ndarray) -> Estimate:
    """The share of `totals` that `counts` make up. Both have an entry for each block of frames."""
    count, total = counts.sum(), max(totals.sum(), 1)
    centre, reach = count + Z * Z / 2, Z * np.sqrt(count * (1 - count / total) + Z * Z / 4)
    wilson = (centre - reach) / (total + Z * Z), (centre + reach) / (total + Z * Z)
    return _widened(counts, totals, *wilson)


def rate(counts: np.ndarray, totals: np.ndarray) -> Estimate:
    """Like `share`, for what one frame may have several of."""
    count, total = counts.sum(), max(totals.sum(), 1)
    centre, reach = count + Z * Z / 2, Z * np.sqrt(count + Z * Z / 4)
    return _widened(counts, totals, (centre - reach) / total, (centre + reach) / total)


def _widened(counts: np.ndarray, totals: np.ndarray, low: float, high: float) -> Estimate:
    """A formula takes the counts as independent, and resampling blocks cannot see what never
    happened. So the interval covers both."""
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    drawn = drawn[totals[drawn].any(axis=1)]
    ratios = counts[drawn].sum(axis=1) / totals[drawn].sum(axis=1)
    ends = np.percentile(ratios, (2.5, 97.5)) if len(ratios) else (low, high)
    value = counts.sum() / max(totals.sum(), 1)
    return Estimate(float(value), float(max(min(low, ends[0]), 0)), float(max(high, ends[1])))
