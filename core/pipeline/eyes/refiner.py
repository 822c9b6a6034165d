"""Sub-pixel eye centres from a rough guess, whichever detector made it.

One network sees the whole face and moves both eyes until they settle. Another then finds each
pupil in a close-up, where the face is large enough for pupils to show, and says how sure it is.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.imaging.networks import FaceView, on_patches
from facesieve.core.imaging.runtime import Network, load_networks
from facesieve.core.imaging.sampling import Pyramid, as_coordinates, as_points, cut, pyramid
from facesieve.core.model_files import shipped_model

MODEL = shipped_model("eyes")

FACE_VIEW = FaceView(side=40, eye_distance=12)
MOST_LOOKS = 4
SETTLED = 0.12  # a move of less than this many eye distances needs no further look

CLOSE_UP_SIDE, CLOSE_UP_EYE_DISTANCE = 32, 40
# The zooms and turns of the first close-up, and of the second, whose errors partly cancel.
CLOSE_UP_VIEWS = np.ones(1), np.array([0.92, 1.09]) * np.exp([0.1j, -0.1j])
PUPILS_SHOW = (6, 16)  # the close-up's say grows from none to all between these eye distances
# Deviations in eye distances: of the first network's error, as far as both eyes share it and as
# far as each has its own, and of a close-up whose doubt is 0.
SHARED_ERROR, OWN_ERROR, CLOSE_UP_ERROR = 0.03, 0.03, 0.007


def refine_eyes(
    frame: Frame, eyes: np.ndarray, *, model: Path | None = None, twice: bool = False
) -> np.ndarray:
    """N x 4 eye centres (right x, y, left x, y) from N x 4 guesses, in a frame with colour.

    A guess may be off by half the distance between the eyes, and by 25 degrees of roll. One that
    has a NaN, or both eyes in one place, comes back as it is.
    """
    refined = np.array(eyes, np.float32).reshape(-1, 4)
    points = as_points(refined)
    usable = np.isfinite(points).all(axis=1) & (points[:, 0] != points[:, 1])
    if usable.any():
        networks = load_networks("eyes", model or MODEL)
        refined[usable] = as_coordinates(
            refine(networks, pyramid(frame.grey), points[usable], twice=twice)
        )
    return refined


def refine(
    networks: Mapping[str, Network], levels: Pyramid, eyes: np.ndarray, *, twice: bool = False
) -> np.ndarray:
    """The same for N x 2 complex points, with any model's networks."""
    eyes = _aligned(networks["face"], levels, eyes)
    trust = np.interp(np.abs(eyes[:, 1] - eyes[:, 0]), PUPILS_SHOW, (0, 1))
    if (large := trust > 0).any():
        pupils, doubts = eyes[large], []
        for views in CLOSE_UP_VIEWS[: 1 + twice]:
            shifts, doubt = _to_pupils(networks["pupil"], levels, pupils, views)
            pupils = pupils + shifts
            doubts.append(doubt)
        eyes[large] += trust[large, None] * believed(pupils - eyes[large], np.mean(doubts, axis=0))
    return eyes


def believed(shifts: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """The likeliest N x 2 shifts, given those that the close-ups ask for: a Kalman update.

    So an eye behind a reflection or a dark lens stays where the face puts it, and only follows
    the other's gaze a little. Squaring the expected error is what worked on held-out faces.
    """
    noise = CLOSE_UP_ERROR**2 * np.exp(np.minimum(4 * doubts, 36))
    weights = 1 / (OWN_ERROR**2 + noise)
    shared = (weights * shifts).sum(axis=1) / (weights.sum(axis=1) + 1 / SHARED_ERROR**2)
    return shifts - noise * weights * (shifts - shared[:, None])


def _aligned(network: Network, levels: Pyramid, eyes: np.ndarray) -> np.ndarray:
    eyes = eyes.copy()
    moving = np.arange(len(eyes))
    for look in range(MOST_LOOKS):
        before = eyes[moving]
        eyes[moving] = after = FACE_VIEW.look(network, levels, before, mirrored=look % 2 == 1)[0]
        moves = np.abs(after - before).max(axis=1)
        moving = moving[moves > SETTLED * np.abs(after[:, 1] - after[:, 0])]
        if not len(moving):
            break
    return eyes


def _to_pupils(
    network: Network, levels: Pyramid, eyes: np.ndarray, views: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The way from each eye to its pupil, and the doubt: means over the views and their mirrors.

    A doubt is the log of the expected error over the usual one. A model may give none.
    """
    axes = np.outer(views, np.repeat(eyes[:, 1] - eyes[:, 0], 2)).ravel()
    centres = np.tile(eyes.ravel(), len(views))
    patches = cut(levels, centres, axes / CLOSE_UP_EYE_DISTANCE, CLOSE_UP_SIDE)
    found = on_patches(network, np.concatenate([patches, patches[:, :, ::-1]]))
    direct, mirrored = as_points(found[:, :2]).reshape(2, -1)
    shifts = ((direct - mirrored.conj()) / 2 * axes).reshape(len(views), -1, 2)
    doubts = found[:, 2] if found.shape[1] > 2 else np.full(len(found), -np.inf)
    return shifts.mean(axis=0), doubts.reshape(-1, *eyes.shape).mean(axis=0)
