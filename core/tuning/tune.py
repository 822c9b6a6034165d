"""Finds the thresholds that leave the fewest false positives for a stated loss of faces."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.evaluation.bounds import Bound, bounds
from facesieve.core.evaluation.intervals import Estimate, rate, share
from facesieve.core.evaluation.judge import Judgement
from facesieve.core.evaluation.scoring import MISSED, Outcome, Totals
from facesieve.core.pipeline.preset import Preset, look_up
from facesieve.core.tuning.search import LimitSearch

DEFAULT_LOSS, LARGEST_LOSS = 1.0, 50.0  # points of detection rate
MOST_FOLDS = 5
BLOCKS = 30  # runs of neighbouring frames, resampled for the intervals
HALVINGS = 8
WORTH_RANGE = (0.05, 2000.0)  # of a face, in false positives per face that there are at the start
FEWEST_FALSE_POSITIVES = 20
COSTLY_SHARE = 0.05  # of the faces, for one filter


@dataclass(frozen=True)
class HeldOut:
    """Each frame is judged by the limits that were tuned without its fold."""

    folds: int
    by_recording: bool  # or else by blocks of neighbouring frames
    hits: int
    false_positives: int
    dr: Estimate
    faces_lost: Estimate  # the share of all faces that were found before, and no longer are
    false_positives_per_frame: Estimate


@dataclass(frozen=True)
class Tuning:
    start: Preset
    preset: Preset
    before: Totals
    after: Totals  # on the frames that were tuned on, so it flatters
    held_out: HeldOut | None  # None if the faces cannot be split
    warnings: tuple[str, ...]

    @property
    def changed(self) -> list[Bound]:
        return [
            one for one in bounds(self.start) if one.value(self.preset) != one.value(self.start)
        ]


def tune(
    judgement: Judgement,
    recordings: np.ndarray,
    *,
    loss: float = DEFAULT_LOSS,
    locked: Collection[str] = (),
    on_progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Tuning:
    """Tighten the enabled detectors and filters on the scored frames, and cross-validate that.

    `recordings` numbers each frame's recording. `loss` is in points of detection rate, from the
    judgement's own. `locked` names what must stay: `size`, `size.width_min` or `fl.threshold`.
    """
    fixed = checked_settings(judgement.preset, loss, locked)
    before, scored = judgement.totals, judgement.pairing.scored
    if not before.faces:
        raise FacesieveError("Tuning needs checked frames with faces, and there are none.")
    if not before.hits:
        raise FacesieveError(
            f"None of the {before.faces} faces is found, so none can guide tuning."
        )
    faces = _per_frame(judgement, judgement.labels.frame[judgement.pairing.faces])
    folds, by_recording = split(scored, faces, recordings)
    on_progress(0, len(folds) + 1)
    preset = fit(judgement, recordings, scored, loss=loss, locked=fixed)
    trials = []
    for done, fold in enumerate(folds, 1):
        on_progress(done, len(folds) + 1)
        trials.append((fold, fit(judgement, recordings, scored & ~fold, loss=loss, locked=fixed)))
    held_out = _held_out(judgement, trials, by_recording) if folds else None
    warnings = _warnings(judgement, held_out, loss)
    after = judgement.under(preset).totals
    return Tuning(judgement.preset, preset, before, after, held_out, warnings)


def checked_settings(preset: Preset, loss: float, locked: Collection[str]) -> set[str]:
    """The names of the bounds that `locked` covers. Raises if it or `loss` makes no sense."""
    if not 0 <= loss <= LARGEST_LOSS:
        raise FacesieveError(f"The loss must be from 0 to {LARGEST_LOSS:g} points, not {loss:g}.")
    covers: dict[str, list[str]] = {}
    for bound in bounds(preset):
        covers.setdefault(bound.quantity.part, []).append(bound.name)
        covers[bound.name] = [bound.name]
    return {name for lock in locked for name in look_up(covers, lock, "value to lock")}


def fit(
    judgement: Judgement,
    recordings: np.ndarray,
    frames: np.ndarray,
    *,
    loss: float,
    locked: Collection[str] = (),
) -> Preset:
    """The preset tuned on these frames alone. On them it never loses more than `loss` points."""
    before = judgement.matching.totals_in(frames)
    best, fewest = judgement.preset, before.false_positives
    if not (before.hits and fewest):
        return best
    search = LimitSearch(judgement, recordings, frames, locked)
    low, high = (math.log(end * fewest / before.hits) for end in WORTH_RANGE)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        preset, expected_loss = search.best(math.exp(middle))
        allowed = 100 * expected_loss <= loss + 1e-3
        if allowed:
            after = judgement.under(preset).matching.totals_in(frames)
            allowed = 100 * (before.hits - after.hits) <= loss * before.faces
            if allowed and after.false_positives < fewest:
                best, fewest = preset, after.false_positives
        low, high = (low, middle) if allowed else (middle, high)
    return best


def split(
    scored: np.ndarray, faces: np.ndarray, recordings: np.ndarray
) -> tuple[list[np.ndarray], bool]:
    """Masks of frames that share out the `faces` of each frame, and whether they are whole
    recordings. There are none if all faces are in one frame."""
    in_recording = np.bincount(recordings, faces)
    count = min(int(np.count_nonzero(in_recording)), MOST_FOLDS)
    by_recording = count > 1
    if by_recording:
        sizes = np.bincount(recordings, scored)
        fold_of, loads = np.zeros(len(sizes), int), np.zeros((2, count))
        for recording in np.lexsort((-sizes, -in_recording)):
            fold = fold_of[recording] = loads[0 if in_recording[recording] else 1].argmin()
            loads[:, fold] += in_recording[recording], sizes[recording]
        fold_of = fold_of[recordings]
    else:
        fold_of = np.maximum(np.cumsum(faces) - 1, 0) * MOST_FOLDS // faces.sum()
    folds = [scored & (fold_of == fold) for fold in np.unique(fold_of[faces > 0])]
    folds[0] |= scored & ~np.any(folds, axis=0)
    return folds if len(folds) > 1 else [], by_recording


def _held_out(
    judgement: Judgement, trials: list[tuple[np.ndarray, Preset]], by_recording: bool
) -> HeldOut:
    labels, pairing = judgement.labels, judgement.pairing
    found, false = np.zeros(len(labels), bool), np.zeros(len(pairing.scored), int)
    for fold, preset in trials:
        tuned = judgement.under(preset)
        found |= fold[labels.frame] & (tuned.matching.candidate != MISSED)
        false += fold * _per_frame(tuned, tuned.frame[tuned.outcome == Outcome.FALSE_POSITIVE])
    lost = (judgement.matching.candidate != MISSED) & ~found
    block = (np.cumsum(pairing.scored) - 1).clip(0) * BLOCKS // pairing.scored.sum()
    faces, hits, losses = (
        np.bincount(block[labels.frame[pairing.faces & kind]], minlength=BLOCKS)
        for kind in (True, found, lost)
    )
    return HeldOut(
        len(trials),
        by_recording,
        int(hits.sum()),
        int(false.sum()),
        share(hits, faces),
        share(losses, faces),
        rate(np.bincount(block, false, BLOCKS), np.bincount(block, pairing.scored, BLOCKS)),
    )


def _per_frame(judgement: Judgement, frames: np.ndarray) -> np.ndarray:
    return np.bincount(frames, minlength=len(judgement.analysed))


def _warnings(judgement: Judgement, held_out: HeldOut | None, loss: float) -> tuple[str, ...]:
    before, found, warnings = judgement.totals, judgement.unfiltered.totals.hits, []
    for name in judgement.preset.enabled_filters:
        if (rejected := found - judgement.alone(name).hits) > COSTLY_SHARE * found:
            warnings.append(
                f"{name.upper()} already rejects {rejected} of the {found} detected faces. "
                "Tuning only tightens, so loosen it first."
            )
    needed = math.ceil(300 / max(loss, DEFAULT_LOSS))  # the rule of three
    if before.faces < needed:
        warnings.append(
            f"Too few labels to trust: with {before.faces} faces, one face is "
            f"{100 / before.faces:.1f} points. It takes about {needed} to confirm so small a loss."
        )
    if before.false_positives < FEWEST_FALSE_POSITIVES:
        warnings.append(
            f"Too few false positives to learn much from: {before.false_positives}. "
            "Check more frames, empty ones too."
        )
    if held_out is None:
        warnings.append("All the faces are in one frame, so nothing could be held out.")
    elif not held_out.by_recording:
        warnings.append(
            "All the faces are in one recording. Other people and rooms may fare worse than the "
            "held-out figures say."
        )
    if held_out and (lost := 100 * (before.hits - held_out.hits) / before.faces) > loss:
        warnings.append(f"Held out, the loss is {lost:.1f} points, above the {loss:g} asked for.")
    return tuple(warnings)
