"""Precision against recall, and the area under it."""

from typing import NamedTuple

import numpy as np


class PrecisionRecall(NamedTuple):
    """A point for each right candidate, by falling score: what a threshold at its score gives."""

    scores: np.ndarray
    recall: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, right: np.ndarray, wrong: np.ndarray, faces: int) -> "PrecisionRecall":
        """From the scores of the right candidates and of the wrong ones.

        No threshold parts equal scores, so they count together, whatever order they come in.
        """
        right, wrong = np.sort(right), np.sort(wrong)
        hits = len(right) - np.searchsorted(right, right)
        false = len(wrong) - np.searchsorted(wrong, right)
        return cls(right[::-1], hits[::-1] / max(faces, 1), (hits / (hits + false))[::-1])

    @property
    def envelope(self) -> np.ndarray:
        """The best precision at each point's recall or more."""
        return np.maximum.accumulate(self.precision[::-1])[::-1]

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.envelope).sum())
