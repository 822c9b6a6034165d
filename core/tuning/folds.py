"""Splitting the labelled frames for cross-validation. Like frames stay in one fold."""

from typing import NamedTuple

import numpy as np

MOST_FOLDS = 5


class Folds(NamedTuple):
    masks: list[np.ndarray]  # of frames; there are none if all faces are in one frame
    by_recording: bool  # whole recordings, or else runs of neighbouring frames


def split(scored: np.ndarray, frames_of_faces: np.ndarray, recordings: np.ndarray) -> Folds:
    """Folds of the frames in the mask `scored`, each with about as many faces."""
    faces = np.bincount(frames_of_faces, minlength=len(scored))
    in_recording = np.bincount(recordings, faces)
    count = min(int(np.count_nonzero(in_recording)), MOST_FOLDS)
    by_recording = count > 1
    if by_recording:
        sizes = np.bincount(recordings, scored)
        fold_of, loads = np.zeros(len(sizes), int), np.zeros((2, count))
        # The fullest first, each to the fold with the fewest faces, or if it has none, frames.
        for recording in np.lexsort((-sizes, -in_recording)):
            fold = fold_of[recording] = loads[0 if in_recording[recording] else 1].argmin()
            loads[:, fold] += in_recording[recording], sizes[recording]
        fold_of = fold_of[recordings]
    else:
        fold_of = np.maximum(np.cumsum(faces) - 1, 0) * MOST_FOLDS // faces.sum()
    folds = [scored & (fold_of == fold) for fold in np.unique(fold_of[faces > 0])]
    folds[0] |= scored & ~np.any(folds, axis=0)
    return Folds(folds if len(folds) > 1 else [], by_recording)


def folds_text(count: int, by_recording: bool) -> str:
    return f"{count} folds of {'whole recordings' if by_recording else 'neighbouring frames'}"
