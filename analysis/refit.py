"""Refitting the `learned` filter on a user's checked frames, with a fair before and after."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from facesieve.core.candidate import Abstain
from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.metrics import without_filter
from facesieve.core.evaluation.scoring import Outcome, Totals
from facesieve.core.filters.learned.last_layers import refit_layers
from facesieve.core.filters.learned.model import (
    LearnedModel,
    combined,
    load_learned,
    opinions,
    probability,
)
from facesieve.core.filters.learned.patches import patches
from facesieve.core.folders import user_folder
from facesieve.core.model_files import Model, save_model
from facesieve.core.pipeline.measure import as_candidate
from facesieve.core.pipeline.plan import Plan
from facesieve.datasets.recordings.dataset import Dataset

FOLDS = 5
FEWEST_FACES = 5
MOST_FRAMES = 2000  # of more, this many are taken at even steps


class Cancelled(Exception):
    """The caller asked for the refit to stop."""


@dataclass(frozen=True, eq=False)
class Refit:
    """Both totals are for the whole preset with `learned` on, over the same frames.

    In `after`, each frame is judged by a model that was refitted without its fold. `model` is
    refitted on all of them.
    """

    model: Model
    before: Totals
    after: Totals
    folds: int
    by_recording: bool  # or else the folds are runs of consecutive frames

    def save(self, name: str) -> Path:
        """Write the model to the user's data folder, under a name that no other model has."""
        content = xxhash.xxh3_64_hexdigest(self.model["weights"].tobytes())[:8]
        stem = "-".join(["learned", *re.findall(r"\w+", name[:40]), content])
        path = user_folder("data") / "models" / f"{stem}.npz"
        with suppress(OSError):  # saving then fails, and says why
            path.parent.mkdir(parents=True, exist_ok=True)
        save_model(path, "learned", self.model)
        return path


def refit(
    dataset: Dataset,
    judgement: Judgement,
    *,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Refit:
    """Learn from the hits and false positives that the preset's detectors find in checked frames.

    `progress` gets the steps done and their total. Raises `Cancelled` once `cancelled` is true.
    """
    frames = np.flatnonzero(judgement.pairing.scored)
    frames = frames[np.linspace(0, len(frames) - 1, min(len(frames), MOST_FRAMES)).astype(int)]
    used = np.isin(judgement.frame, frames)
    outcome = judgement.unfiltered.outcome
    is_face = used & (outcome == Outcome.HIT)
    _require_enough(judgement.frame[is_face], len(frames))
    fold, by_recording = _folds(dataset, judgement.frame, is_face)
    folds = np.unique(fold[used])

    def step(done: int) -> None:
        if cancelled():
            raise Cancelled
        progress(done, len(frames) + len(folds) + 1)

    model = load_learned(judgement.preset.filters["learned"].file)
    candidates = np.flatnonzero(used)
    features = _features(dataset, judgement, frames, model, step)
    fold, is_face = fold[used], is_face[used]
    measured = features.any(axis=(1, 2))
    teaches = measured & (is_face | (outcome[used] == Outcome.FALSE_POSITIVE))

    # An earlier refit may have seen these frames, so each starts from the trained weights.
    trained = model.arrays.get("trained_weights", model.weights)
    start = {**model.arrays, "weights": trained, "trained_weights": trained}
    held_out = np.zeros((len(features), 2))
    for done, left_out in enumerate(folds, len(frames)):
        step(done)
        rest = teaches & (fold != left_out)
        weights = refit_layers(start, features[rest], is_face[rest])
        held_out[fold == left_out] = opinions(features[fold == left_out], weights)
    step(len(frames) + len(folds))
    weights = refit_layers(start, features[teaches], is_face[teaches])

    others = without_filter(judgement, "learned").kept
    low, high = judgement.preset.filters["learned"].limits["probability"]

    def totals(log_odds: np.ndarray) -> Totals:
        value, kept = probability(combined(log_odds)), others.copy()
        kept[candidates] &= ~measured | ((low <= value) & (value <= high))
        return judgement.match(kept).totals_in(np.isin(np.arange(len(dataset)), frames))

    before, after = totals(opinions(features, model.weights)), totals(held_out)
    return Refit({**start, "weights": weights}, before, after, len(folds), by_recording)


def _require_enough(frames_of_faces: np.ndarray, checked: int) -> None:
    if len(frames_of_faces) < FEWEST_FACES or len(set(frames_of_faces)) < 2:
        raise FacesieveError(
            f"A refit needs at least {FEWEST_FACES} labelled faces that the detectors find, in "
            f"two frames or more. Frames checked and analysed: {checked}. Faces found in them: "
            f"{len(frames_of_faces)}. Label more frames, and mark them as checked."
        )


def _folds(dataset: Dataset, frame: np.ndarray, is_face: np.ndarray) -> tuple[np.ndarray, bool]:
    """Each candidate's fold. Neighbouring frames are alike, so they stay together."""
    recording = dataset.recording_index[frame]
    by_recording = len(set(recording[is_face])) > 1
    unit = recording if by_recording else frame
    with_faces = np.unique(unit[is_face])
    starts = [part[0] for part in np.array_split(with_faces, min(FOLDS, len(with_faces)))]
    return np.searchsorted(starts[1:], unit, side="right"), by_recording


def _features(
    dataset: Dataset,
    judgement: Judgement,
    frames: np.ndarray,
    model: LearnedModel,
    step: Callable[[int], None],
) -> np.ndarray:
    """N x 2 x F for the candidates in `frames`: all zero where the filter abstains."""
    plan, features = Plan.of(judgement.preset), []
    for done, index in enumerate(frames.tolist()):
        step(done)
        rows = judgement.rows[judgement.candidates_in(index)]
        if len(rows) == 0:
            continue
        frame = dataset.load(index)
        for row in judgement.measurements.values[:, rows].T:
            try:
                features.append(model.features(*patches(as_candidate(frame, row, plan))))
            except Abstain:
                features.append(model.features(None, None))
    return np.array(features)
