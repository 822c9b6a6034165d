"""Which of our networks gives a detection its eyes and its yaw."""

from pathlib import Path

import numpy as np

from facesieve.core.detectors.anypose import verification
from facesieve.core.detectors.anypose.detector import MODEL as POSE_MODEL
from facesieve.core.detectors.anypose.detector import as_detections, levels_of
from facesieve.core.detectors.base import BOX, COLUMNS, EYES, SCORE, VISIBLE, YAW, Detections
from facesieve.core.frame import Frame
from facesieve.core.imaging.runtime import load_networks
from facesieve.core.imaging.sampling import as_points
from facesieve.core.pipeline.eyes.refiner import refine_eyes

LARGEST_YAW = 45  # degrees
LEAST_EYE_DISTANCE = 9  # pixels
LONGEST_MOVE = 0.4  # eye distances. From a good start, a longer one ends on hair or a hand


def with_our_eyes(
    frame: Frame, found: Detections, refiner: Path, sure: float | None, *, anew: bool, quick: bool
) -> Detections:
    """One detector's detections with refined eyes, and with a yaw wherever a face is made out.

    With a score `sure`, only those are refined that can gain by it. `anew` is for bare boxes,
    which may hold a profile: their eyes are sought first, and the far one may be hidden.
    """
    found, lacks_yaw = found.copy(), np.isnan(found[:, YAW])
    posed = _posed(frame, found[lacks_yaw, BOX])
    rows, posed = np.flatnonzero(lacks_yaw)[posed[:, SCORE] > 0], posed[posed[:, SCORE] > 0]
    if anew:
        found[rows, EYES], found[rows, YAW:] = posed[:, EYES], posed[:, YAW:]
    chosen = slice(None) if sure is None else improvable(found, sure)
    # A second close-up is more precise, but would move the results of the papers' detectors.
    twice = not quick and (anew or not lacks_yaw.all())
    starts = found[chosen, EYES]
    refined = refine_eyes(frame, starts, model=refiner, twice=twice)
    if sure is not None:
        is_lost = np.isfinite(found[chosen, YAW]) & _went_far(starts, refined)
        refined[is_lost] = starts[is_lost]
    found[chosen, EYES] = refined
    found[rows, YAW] = posed[:, YAW]
    return found


def improvable(found: Detections, sure: float) -> np.ndarray:
    """Which detections the refiner can help: it knows only faces that show both eyes well.

    A detector without a yaw finds only such faces, and its eyes are rough at any size. One with a
    yaw places them well itself, so below the score `sure` refining is not worth its time.
    """
    eyes, yaw = found[:, EYES], found[:, YAW]
    is_large = np.hypot(eyes[:, 2] - eyes[:, 0], eyes[:, 3] - eyes[:, 1]) >= LEAST_EYE_DISTANCE
    is_clear = (np.abs(yaw) < LARGEST_YAW) & found[:, VISIBLE].all(axis=1)
    return np.isnan(yaw) | (is_clear & is_large & (found[:, SCORE] >= sure))


def _went_far(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    before, after = as_points(starts), as_points(ends)
    return np.abs(after - before).max(axis=1) > LONGEST_MOVE * np.abs(before[:, 1] - before[:, 0])


def _posed(frame: Frame, boxes: np.ndarray) -> Detections:
    """What the verifier of `anypose` sees in each box."""
    if not len(boxes):
        return np.empty((0, len(COLUMNS)), np.float32)
    network, levels = load_networks("anypose", POSE_MODEL)["verifier"], levels_of(frame)
    looks = verification.look_again(network, levels, verification.look(network, levels, boxes))
    return as_detections(looks, frame)
