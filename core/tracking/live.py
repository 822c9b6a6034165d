"""Tracks from one frame to the next, for a caller that cannot wait for the end of a recording."""

from collections import deque

import numpy as np

from facesieve.core.tracking.evidence import (
    END_FIELDS,
    NONE,
    TIME,
    ends_at,
    extend,
    possible_links,
)
from facesieve.core.tracking.linking import FAR_ROUNDS, LONGEST_GAP, chosen_links
from facesieve.core.tracking.pace import guessed_step, strides
from facesieve.core.tracking.sequences import sequences
from facesieve.core.tracking.tracks import STILL


class LiveTracker:
    """Weighs links as `link` does, but knows no later frame, and never takes one back."""

    def __init__(self) -> None:
        self._next_number = 0
        self._pictures: deque[tuple[np.ndarray, float]] = deque(maxlen=3)
        self._start_sequence()

    def update(self, heads: np.ndarray, thumbnail: np.ndarray, time: float = np.nan) -> np.ndarray:
        """The track of each row of the next frame's `head_table`. `time` is its stamp, if any."""
        self._pictures.append((thumbnail, time))
        thumbnails, times = (np.array(column) for column in zip(*self._pictures, strict=True))
        sequence = sequences(thumbnails, times, np.ones(len(times) - 1, bool))
        if sequence[-1] == STILL:
            self._start_sequence()
        guess = self._guessed_step(heads)
        step = stamped if len(times) > 1 and (stamped := time - times[-2]) > 0 else guess
        self._clock += step
        return self._link(heads, step)

    def _start_sequence(self) -> None:
        self._clock = self._walked = self._squares = 0.0
        self._recent: deque[np.ndarray] = deque(maxlen=3)
        self._ends, self._numbers = np.empty((0, END_FIELDS)), np.empty(0, np.int64)

    def _guessed_step(self, heads: np.ndarray) -> float:
        self._recent.append(heads)
        frames = np.repeat(np.arange(len(self._recent)), [len(own) for own in self._recent])
        lengths = strides(np.concatenate(self._recent), frames)
        self._walked += lengths.sum()
        self._squares += lengths @ lengths
        return float(guessed_step(self._walked, self._squares))

    def _link(self, heads: np.ndarray, step: float) -> np.ndarray:
        alive = self._ends[:, TIME] >= self._clock - LONGEST_GAP
        ends, numbers, count = self._ends[alive], self._numbers[alive], len(heads)
        alone = ends_at(heads, np.full(count, -self._clock), np.full(count, NONE), np.arange(count))
        one, other, odds = possible_links(ends, alone, np.full(len(ends), step), LONGEST_GAP)
        made, _ = chosen_links(one, other, odds, FAR_ROUNDS[-1])
        track = np.full(count, NONE)
        for end, head in zip(one[made], other[made], strict=True):
            extend(ends[end], heads[head], self._clock)
            track[head] = numbers[end]
        new = np.flatnonzero(track == NONE)
        track[new] = self._next_number + np.arange(len(new))
        self._next_number += len(new)
        alone[:, TIME] = self._clock
        self._ends = np.concatenate([ends, alone[new]])
        self._numbers = np.concatenate([numbers, track[new]])
        return track
