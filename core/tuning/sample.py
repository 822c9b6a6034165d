"""The candidates that the search learns from, as a small table of detectors by candidates."""

from dataclasses import dataclass

import numpy as np

from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.metrics import at_floors
from facesieve.core.evaluation.scoring import MISSED, Outcome
from facesieve.core.pipeline.merging import UNUSED
from facesieve.core.pipeline.registry import registry

MOST_OF_A_KIND = 2500  # candidates; more would slow the search, and barely move a limit


@dataclass(frozen=True, eq=False)
class TuningSample:
    """Whatever the thresholds, only a detector's best detection can stand for a candidate.

    So each array has a row for each detector, by priority, and a column for each candidate.
    `faces` and `false` say how many of their kind the detection stands for: 1, or more
    where the candidates were thinned out.
    """

    detectors: list[str]
    rows: np.ndarray  # of the measurements, or UNUSED
    active: np.ndarray  # whether it reaches its threshold now
    missed: np.ndarray  # whether it would hit a face that is missed now
    faces: np.ndarray
    false: np.ndarray  # false positives

    @classmethod
    def of(cls, judgement: Judgement, frames: np.ndarray) -> "TuningSample":
        """From the frames of a mask, with the detections down to the floors."""
        measurements, pairing, preset = judgement.measurements, judgement.pairing, judgement.preset
        detectors = preset.enabled_detectors
        rows = _best_detections(at_floors(judgement), frames)

        def of_each(per_detection: np.ndarray, absent: int) -> np.ndarray:
            return np.append(per_detection, absent)[rows]  # UNUSED is the last place

        face_of = np.full(len(measurements), MISSED)
        face_of[pairing.pairs[::-1, 0]] = pairing.pairs[::-1, 1]  # the best pair is written last
        face = of_each(face_of, MISSED)
        missed = np.append(judgement.matching.missed, False)[face]
        is_false = of_each(pairing.unmatched == Outcome.FALSE_POSITIVE, False)
        active = of_each(judgement.merged.candidate_of != UNUSED, False)
        weight = _weights(face.max(axis=0), is_false.max(axis=0), active.max(axis=0))
        arrays = rows, active, missed, (face != MISSED) * weight, is_false * weight
        return cls(detectors, *(array[:, weight > 0] for array in arrays))

    @property
    def on_face(self) -> np.ndarray:
        return self.faces > 0


def _best_detections(judgement: Judgement, frames: np.ndarray) -> np.ndarray:
    measurements, candidate_of = judgement.measurements, judgement.merged.candidate_of
    enabled = [judgement.preset.detectors[name].enabled for name in registry().detectors]
    # Backwards, so that a detector's best detection is written last.
    used = np.flatnonzero((candidate_of != UNUSED) & frames[measurements.frame])[::-1]
    detector = (np.cumsum(enabled) - 1)[measurements["detector"][used].astype(int)]
    rows = np.full((sum(enabled), len(judgement)), UNUSED)
    rows[detector, candidate_of[used]] = used
    return rows


def _weights(face: np.ndarray, is_false: np.ndarray, active: np.ndarray) -> np.ndarray:
    """How many each candidate stands for, or 0 if it is left out."""
    on_face = face != MISSED
    # Lowering a threshold gains nothing on a face that has a candidate already.
    counts = on_face & (active | ~np.isin(face, face[on_face & active]))
    false = is_false & ~on_face
    weight = np.zeros(len(face), np.float32)
    for kind in (counts, false & active, false & ~active):
        members = np.flatnonzero(kind)
        sample = np.random.default_rng(0).permutation(members)[:MOST_OF_A_KIND]
        weight[sample] = len(members) / max(len(sample), 1)
    weight[counts] /= np.bincount(face[counts])[face[counts]]  # candidates on one face share it
    return weight
