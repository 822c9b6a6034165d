"""Matches candidates to labels, and counts."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from facesieve.core.evaluation.label_table import LabelTable
from facesieve.core.geometry import HIT_ED, WIDTH_FACTOR
from facesieve.core.kernel import kernel
from facesieve.core.pipeline.measurements import Measurements
from facesieve.core.pipeline.merging import UNUSED, Merged

REPORTED_EDS = (0.05, 0.10, 0.15, 0.25, HIT_ED)
MISSED = -1


class Outcome(IntEnum):
    """A kept candidate in a scored frame is the first of the first four that fits."""

    HIT = 0
    EXTRA = 1  # on a face, but a duplicate or misplaced
    IGNORED = 2
    FALSE_POSITIVE = 3
    UNSCORED = 4  # kept, in a frame that is not checked
    REJECTED = 5


_HIT, _EXTRA, _IGNORED, _FALSE_POSITIVE, _UNSCORED, _REJECTED = (o.value for o in Outcome)


@dataclass(frozen=True)
class Totals:
    """Over the scored frames: those that are both checked and analysed."""

    checked: int
    faces: int  # with two eyes, and not ignored
    hits: int
    false_positives: int
    extras: int
    ignored: int
    eyeless_faces: int  # with fewer than two eyes: matched by their boxes, and counted apart
    eyeless_hits: int
    accepted_faces: int  # of `faces`, those taken unchanged from a model, which they flatter
    accepted_hits: int

    @property
    def dr(self) -> float | None:
        """Detection rate from 0 to 1, or None without faces."""
        return self.hits / self.faces if self.faces else None

    @property
    def dr_without_accepted(self) -> float | None:
        faces = self.faces - self.accepted_faces
        return (self.hits - self.accepted_hits) / faces if faces else None


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which detection could hit which label. No threshold or filter changes this."""

    labels: LabelTable
    scored: np.ndarray  # for each frame
    frame: np.ndarray  # for each detection
    unmatched: np.ndarray  # for each detection, its `Outcome` if it is kept but hits nothing
    pairs: np.ndarray  # N x 2 of detection and label, each frame's best first
    eds: np.ndarray  # for each pair; over 1 for a face without two eyes, which is matched last

    @classmethod
    def of(cls, measurements: Measurements, labels: LabelTable, scored: np.ndarray) -> "Pairing":
        unmatched = np.where(scored, _FALSE_POSITIVE, _UNSCORED).astype(np.uint8)
        unmatched = unmatched[measurements.frame]
        heads = np.flatnonzero(scored[labels.frame])
        spans = np.column_stack([measurements.starts[labels.frame[heads] + i] for i in (0, 1)])
        kinds = np.where(labels.ignore, _IGNORED, np.where(labels.has_eyes, _HIT, _EXTRA))[heads]
        pairs, eds = _pair(measurements.values, labels.geometry[heads], kinds, spans, unmatched)
        pairs[:, 1] = heads[pairs[:, 1]]
        order = np.argsort(labels.frame[pairs[:, 1]] * 4.0 + eds, kind="stable")
        return cls(labels, scored, measurements.frame, unmatched, pairs[order], eds[order])

    @cached_property
    def faces(self) -> np.ndarray:
        """For each label, whether it counts towards the detection rate."""
        return self.scored[self.labels.frame] & ~self.labels.ignore & self.labels.has_eyes

    @cached_property
    def eyeless(self) -> np.ndarray:
        return self.scored[self.labels.frame] & ~self.labels.ignore & ~self.labels.has_eyes


@dataclass(frozen=True, eq=False)
class Matching:
    """One-to-one within each frame, by ascending ED: the larger eye error over the eye distance."""

    pairing: Pairing
    merged: Merged
    outcome: np.ndarray  # for each candidate
    candidate: np.ndarray  # for each label, the candidate that hits it, or MISSED
    ed: np.ndarray  # for each label, that candidate's ED, or infinity

    @classmethod
    def of(cls, pairing: Pairing, merged: Merged, kept: np.ndarray) -> "Matching":
        outcome, candidate, ed = _match(
            pairing.unmatched, pairing.pairs, pairing.eds, *merged, kept, len(pairing.labels)
        )
        return cls(pairing, merged, outcome, candidate, ed)

    @cached_property
    def totals(self) -> Totals:
        return Totals(**{name: int(np.count_nonzero(m)) for name, (m, _) in self._masks().items()})

    @cached_property
    def missed(self) -> np.ndarray:
        """For each label, whether it is a scored face that nothing hits."""
        return (self.candidate == MISSED) & (self.pairing.faces | self.pairing.eyeless)

    def totals_by(self, group: np.ndarray, groups: int) -> list[Totals]:
        """The totals of each group of frames. `group` numbers each frame's from 0."""
        group_of = {
            "frame": group,
            "label": group[self.pairing.labels.frame],
            "candidate": group[self.pairing.frame[self.merged.rows]],
        }
        counts = {
            name: np.bincount(group_of[kind][mask], minlength=groups).tolist()
            for name, (mask, kind) in self._masks().items()
        }
        return [Totals(**{name: counts[name][g] for name in counts}) for g in range(groups)]

    def totals_in(self, frames: np.ndarray) -> Totals:
        """Over the frames where the mask `frames` is true."""
        return self.totals_by(frames.astype(np.intp), 2)[1]

    def dr_at(self, ed: float) -> float | None:
        """The detection rate at an ED of up to 0.35."""
        eds = self.ed[self.pairing.faces]
        return float(np.mean(eds < ed)) if len(eds) else None

    def _masks(self) -> dict[str, tuple[np.ndarray, str]]:
        """What each field of `Totals` counts: some of the frames, labels or candidates."""
        pairing, hit = self.pairing, self.candidate != MISSED
        accepted = pairing.faces & pairing.labels.accepted
        return {
            "checked": (pairing.scored, "frame"),
            "faces": (pairing.faces, "label"),
            "hits": (pairing.faces & hit, "label"),
            "false_positives": (self.outcome == _FALSE_POSITIVE, "candidate"),
            "extras": (self.outcome == _EXTRA, "candidate"),
            "ignored": (self.outcome == _IGNORED, "candidate"),
            "eyeless_faces": (pairing.eyeless, "label"),
            "eyeless_hits": (pairing.eyeless & hit, "label"),
            "accepted_faces": (accepted, "label"),
            "accepted_hits": (accepted & hit, "label"),
        }


@kernel
def _pair(
    values: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    spans: np.ndarray,
    unmatched: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of detection and head with their EDs. Marks detections on a head in `unmatched`.

    A head's kind is _HIT with two eyes, _EXTRA with fewer, or _IGNORED.
    """
    capacity = 0
    for head in range(len(heads)):
        capacity += spans[head, 1] - spans[head, 0]
    pairs, eds = np.empty((capacity, 2), np.int32), np.empty(capacity, np.float64)
    count = 0
    for head in range(len(heads)):
        x, y, width, height = heads[head, 0], heads[head, 1], heads[head, 2], heads[head, 3]
        apart = (heads[head, 4] - heads[head, 6]) ** 2 + (heads[head, 5] - heads[head, 7]) ** 2
        for row in range(spans[head, 0], spans[head, 1]):
            across = abs(values[0, row] + values[2, row] / 2 - x - width / 2)
            down = abs(values[1, row] + values[3, row] / 2 - y - height / 2)
            alike = width / WIDTH_FACTOR <= values[2, row] <= width * WIDTH_FACTOR
            on_head = alike and across <= width / 2 and down <= height / 2
            if on_head:
                unmatched[row] = min(unmatched[row], max(kinds[head], _EXTRA))
            if kinds[head] == _HIT:
                worst = 0.0
                for eye in (4, 6):
                    error_x = values[eye, row] - heads[head, eye]
                    error_y = values[eye + 1, row] - heads[head, eye + 1]
                    worst = max(worst, error_x * error_x + error_y * error_y)
                ed = np.sqrt(worst / apart)
                can_hit = ed < HIT_ED
            else:
                ed = 1 + (across + down) / (width + height + 1e-9)
                can_hit = on_head and kinds[head] == _EXTRA
            if can_hit:
                pairs[count, 0], pairs[count, 1], eds[count] = row, head, ed
                count += 1
    return pairs[:count], eds[:count]


@kernel
def _match(
    unmatched: np.ndarray,
    pairs: np.ndarray,
    eds: np.ndarray,
    rows: np.ndarray,
    candidate_of: np.ndarray,
    kept: np.ndarray,
    labels: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    outcome = np.empty(len(rows), np.uint8)
    for candidate in range(len(rows)):
        if_kept = unmatched[rows[candidate]]
        outcome[candidate] = if_kept if kept[candidate] else _REJECTED
    hit_by, ed = np.full(labels, MISSED, np.int32), np.full(labels, np.inf)
    for pair in range(len(pairs)):
        row, label = pairs[pair, 0], pairs[pair, 1]
        candidate = candidate_of[row]
        if candidate == UNUSED or rows[candidate] != row or not kept[candidate]:
            continue
        if hit_by[label] == MISSED and outcome[candidate] != _HIT:
            hit_by[label], ed[label], outcome[candidate] = candidate, eds[pair], _HIT
    return outcome, hit_by, ed
