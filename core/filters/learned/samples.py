"""The patches that the `learned` filter is trained on."""

import cmath
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from facesieve.core.candidate import Abstain, Candidate
from facesieve.core.filters.learned.patches import COLOUR_VIEW, SIDE, DepthPatch, depth_patch
from facesieve.core.frame import Frame
from facesieve.core.geometry import FACE_CENTRE_BELOW_EYES, Box
from facesieve.core.imaging.networks import BRIGHTNESS
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import cut, pyramid
from facesieve.core.imaging.window import Window
from facesieve.core.training.crops import Variation, sample_crops
from facesieve.core.training.data import Background, TrainingFace
from facesieve.core.training.degrade import degrade
from facesieve.core.training.depth_scenes import Scenes
from facesieve.core.training.depth_tiles import ANCHOR, PITCH, clear_of_heads
from facesieve.core.training.job import Job
from facesieve.core.training.samples import views

PATCHES_A_VIEW = 8
STRIDE, VIEW_PLACES = 4, 30  # the networks' stride, and their places along a view's side
VIEW_SIDE = SIDE + STRIDE * (VIEW_PLACES - 1)


def depth_samples(
    scenes: Scenes, count: int, job: Job, *, misfits: float
) -> Iterator[tuple[DepthPatch, bool]]:
    """Nearly `count` patches, each with whether it is a face. Half are.

    A share `misfits` of the heads gets eyes far too near or too far apart, and so is no face.
    """
    rng = scenes.rng
    for index in range(count):
        if index % 200 == 0:
            job.progress(index / count, "Making scenes")
        kind, span = rng.random(), 0.061 * np.exp(rng.normal(0, 0.15))
        is_face = kind < 0.5
        if is_face:
            frame, _ = scenes.head(turned_away=0.08)
            if rng.random() < misfits:
                is_face, span = False, 0.061 * rng.uniform(2.3, 4) ** rng.choice((-1, 1))
        elif kind < 0.73:
            frame = scenes.print()
        else:
            frame, span = scenes.clutter(), span * np.exp(rng.normal(0, 0.5) * (misfits > 0))
        try:
            yield depth_patch(_candidate(frame, span, rng)), is_face
        except Abstain:
            continue


def _candidate(frame: Frame, span: float, rng: np.random.Generator) -> Candidate:
    """Eyes about the anchor, off by a detector's error, and now and then by poor registration."""
    error = 0.028 if rng.random() < 0.3 else 0.01
    middle = ANCHOR + complex(*rng.normal(0, (error, 0.7 * error)).clip(-0.06, 0.06)) / PITCH
    half = cmath.rect(span / PITCH / 2, rng.normal(0, 0.12))
    right, left = ((eye.real, eye.imag) for eye in (middle - half, middle + half))
    return Candidate(frame, Box.from_eyes(right, left), right, left)


def colour_faces(
    faces: Sequence[TrainingFace], count: int, rng: np.random.Generator, job: Job
) -> np.ndarray:
    """Faces as loosely placed as a detector without eyes leaves them, some partly covered."""
    apart = COLOUR_VIEW.eye_distance
    window = Window(SIDE, apart, (SIDE - 1) / 2 - FACE_CENTRE_BELOW_EYES * apart)
    variation = Variation(shift=0.22, scale=0.22, roll=9)
    crops = sample_crops(faces, count, window, variation, rng, job)
    patches = np.array([crop.pixels for _, crop in crops])
    for patch in patches[::7]:
        top, left, height, width = rng.integers((4, 0, 5, 5), (24, 24, 16, 16))
        patch[top : top + height, left : left + width] = patch.mean() * rng.uniform(0.2, 1.3) % 256
    return patches


def colour_clutter(
    backgrounds: Sequence[Background], scenes: Scenes, count: int, judge: Network | None, job: Job
) -> np.ndarray:
    """About `count` patches without a face: any, or those that `judge` likes best."""
    rng, patches = scenes.rng, []
    pictures = views(backgrounds, rng)
    for done in range(0, count, PATCHES_A_VIEW):
        job.progress(done / count, "Mining non-faces")
        frame, labels = scenes.frames[rng.integers(len(scenes.frames))]
        recorded = frame.colour is not None and rng.random() < 0.25
        levels = pyramid(degrade(frame.grey, rng) if recorded else next(pictures))
        # Small steps too, or blur alone would mark a face.
        step = cmath.exp(complex(rng.uniform(-0.6, 1.2), rng.normal(0, 0.15)))
        centre = complex(*rng.uniform(0.25, 0.75, 2) * levels[0].shape[::-1])
        scores = rng.random((VIEW_PLACES, VIEW_PLACES))
        if judge:
            view = cut(levels, np.array([centre]), np.array([step]), VIEW_SIDE)[0]
            scores = judge(_evened(view)[None, None])[0, 0]
        peaks = scores == cv2.dilate(scores, np.ones((3, 3)))
        rows, columns = np.argwhere(peaks)[np.argsort(-scores[peaks])].T - (VIEW_PLACES - 1) / 2
        centres = centre + STRIDE * step * (columns + 1j * rows)
        if recorded:
            centres = centres[clear_of_heads(np.c_[centres.real, centres.imag], labels)]
        centres = centres[:PATCHES_A_VIEW]
        patches.append(cut(levels, centres, np.full(len(centres), step), SIDE))
    return np.concatenate(patches)


def _evened(view: np.ndarray) -> np.ndarray:
    """Nearly what `standardised` makes of each patch, so that one pass scores all of them."""
    values, middle = BRIGHTNESS[view], (SIDE // 2, SIDE // 2)
    values -= cv2.blur(values, (SIDE, SIDE))
    return values / (np.sqrt(abs(cv2.blur(values**2, middle))) + 0.08)
