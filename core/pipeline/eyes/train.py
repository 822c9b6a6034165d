"""Trains the eye refiner's two networks."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from facesieve.core.imaging.networks import standardised
from facesieve.core.imaging.runtime import networks_of
from facesieve.core.imaging.sampling import as_coordinates, as_points, cut, pyramid
from facesieve.core.imaging.window import Window
from facesieve.core.model_files import Model
from facesieve.core.pipeline.eyes.irises import iris_centres
from facesieve.core.pipeline.eyes.refiner import (
    CLOSE_UP_EYE_DISTANCE,
    CLOSE_UP_SIDE,
    FACE_VIEW,
    refine,
)
from facesieve.core.training import chips
from facesieve.core.training.crops import Variation, sample_crop
from facesieve.core.training.data import TrainingData, TrainingFace
from facesieve.core.training.job import Job
from facesieve.core.training.learner import Learner, pull

BATCH = 128
FACE_LAYERS = ((16, 4, 2), (32, 3, 1), (48, 3, 2), (64, 3, 1), (64, 3, 1), (96, 4, 1))
FACE_STEPS = 9_000
ROUGH = chips.Stray(shift=0.65, scale=0.65, roll=45, closest=0.05)

PUPIL_LAYERS = ((16, 4, 2), (32, 3, 1), (48, 3, 2), (64, 3, 1), (96, 4, 1))
PUPIL_STEPS = 15_000
EYE_CHIP = Window(chips.SIDE, 48, (chips.SIDE - 1) / 2)
AS_RECORDED = Variation(0, 0, 0, mirrored=0, small=0.25, degraded=0.5, from_above=0, at_border=0)

# Labels mean different things, so each kind has its own output: a click on the eye, the fitted
# iris, and the middle of the lids. The last only helps the network to learn.
CLICK, IRIS, LIDS = range(3)
# Of each, across and down. Clicks stop halfway to an averted pupil, but know more kinds of eye.
SAY = np.array([(1, 3, 0), (1, 1, 0)])
UNIT = 0.1  # of those outputs, in eye distances, so that the last layer's steps are fine enough
USUAL_ERROR = 0.02  # in eye distances. One more output is the log of the expected error over this


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds")
    fitted, held_out = data.split()
    rng = job.rng()
    model = {
        "face": _fit_face(fitted, rng, job.part(0, 0.55)),
        "pupil": _fit_pupil(fitted.faces, rng, job.part(0.55, 0.99)),
    }
    errors = held_out_errors(model, held_out.faces[: job.scaled(2000, 20)], rng)
    shares = ", ".join(f"{np.mean(errors < ed):.1%} at ED < {ed}" for ed in (0.05, 0.1, 0.15))
    job.note(f"{len(errors)} held-out faces, from starts up to 0.4 eye distances off: {shares}")
    return model


def held_out_errors(
    model: Model, faces: Sequence[TrainingFace], rng: np.random.Generator
) -> np.ndarray:
    """Each face's ED against its labelled eyes, after refining a wrong start."""
    networks = networks_of(model)
    errors = []
    for face in faces:
        eyes = as_points(face.eyes).T
        distance = abs(eyes[0, 1] - eyes[0, 0])
        start = eyes + 0.4 * distance * rng.random(2) * np.exp(2j * np.pi * rng.random(2))
        levels = pyramid(face.grey())
        errors.append(np.abs(refine(networks, levels, start) - eyes).max() / distance)
    return np.array(errors)


def _fit_face(data: TrainingData, rng: np.random.Generator, job: Job) -> np.ndarray:
    learner = Learner(FACE_LAYERS, 4, rng)
    faces = chips.face_chips(data.faces, job.scaled(30_000, BATCH), rng, job.part(0, 0.05))
    clutter = chips.clutter_chips(data.backgrounds[: job.scaled(2000, 8)], 3, rng)
    steps = job.scaled(FACE_STEPS, 10)
    for step in range(steps):
        job.progress(0.05 + 0.95 * step / steps, "Learning to align faces")
        batch = faces[rng.integers(len(faces), size=BATCH)]
        patches, shifts = chips.face_patches(batch, clutter, FACE_VIEW, ROUGH, rng)
        learner.learn(standardised(patches), partial(pull, wanted=shifts, slack=0.04), step / steps)
    return learner.onnx()


def _fit_pupil(faces: Sequence[TrainingFace], rng: np.random.Generator, job: Job) -> np.ndarray:
    learner = Learner(PUPIL_LAYERS, 7, rng)
    chosen = rng.permutation(len(faces))[: job.scaled(20_000, 32)]
    examples = []
    for done, index in enumerate(chosen):
        job.progress(0.1 * done / len(chosen), "Cropping eyes")
        examples += _eye_chips(faces[index], rng)
    eyes, labels = (np.array(part) for part in zip(*examples, strict=True))
    known = np.isfinite(labels)
    odds = np.where(known[:, LIDS], 2.5, 1)  # outlined eyes are fewer, and placed more carefully

    steps = job.scaled(PUPIL_STEPS, 10)
    for step, batch in enumerate(rng.choice(len(eyes), (steps, BATCH), p=odds / odds.sum())):
        job.progress(0.1 + 0.9 * step / steps, "Learning to find pupils")
        patches, wanted = _close_ups(eyes[batch], labels[batch], rng)
        patches = standardised(patches)
        learner.learn(patches, partial(_slope, wanted=wanted / UNIT), step / steps)
    return learner.onnx(_mix(known.any(axis=0)), samples=patches)


def _slope(found: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each kind of label, and for the doubt, by the likelihood of a Laplace distribution."""
    misses = np.abs(as_points(found[:, :6]) - wanted)
    errors = UNIT * np.fmin(misses[:, CLICK], misses[:, IRIS]) / USUAL_ERROR
    surprise = np.nan_to_num(1 - errors.clip(0.2) * np.exp(-found[:, 6])).clip(-4, 1)
    return np.c_[pull(found[:, :6], as_coordinates(wanted), slack=0.15), 0.5 * surprise]


def _mix(has_labels: np.ndarray) -> np.ndarray:
    """From the seven outputs to x, y and the doubt, by the kinds of label that there were."""
    say = SAY * has_labels
    mix = np.zeros((3, 7))
    mix[0, 0:6:2], mix[1, 1:6:2] = UNIT * say / say.sum(axis=1, keepdims=True).clip(1e-9)
    mix[2, 6] = 1
    return mix


def _eye_chips(face: TrainingFace, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """A sharp and a poor chip of each eye, with its three kinds of label in eye distances."""
    grey = face.grey()
    eyes = as_points(face.eyes).ravel()
    axis = eyes[1] - eyes[0]
    labels = np.full((2, 3), complex(np.nan, np.nan))
    if face.points68 is None:
        labels[:, CLICK] = 0
    else:
        labels[:, LIDS] = 0
        labels[:, IRIS] = (iris_centres(grey, face.points68) - eyes) / axis
    sharp = cut(pyramid(grey), eyes, np.full(2, axis / EYE_CHIP.eye_distance), chips.SIDE)
    pairs = as_coordinates(eyes[:, None] + axis * np.array([-0.5, 0.5])).reshape(2, 2, 2)
    poor = [sample_crop(grey, pair, EYE_CHIP, AS_RECORDED, rng).pixels for pair in pairs]
    return list(zip([*sharp, *poor], [*labels, *labels], strict=True))


def _close_ups(
    eyes: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patches as the refiner cuts them around a near miss, and the labels as seen from there."""
    half = len(eyes) // 2
    eyes[:half], labels[:half] = eyes[:half, :, ::-1].copy(), -labels[:half].conj()
    across, down, scale, roll, stretch = rng.standard_normal((5, len(eyes), 1))
    centres, axes = 0.055 * across + 0.045j * down, np.exp(0.09 * scale + 0.1j * roll)
    tall = np.exp(0.08 * stretch)
    grid = chips.mesh(CLOSE_UP_SIDE) / CLOSE_UP_EYE_DISTANCE
    places = centres + axes * (grid.real + 1j * tall * grid.imag)
    patches = chips.resampled(eyes, places * EYE_CHIP.eye_distance, CLOSE_UP_SIDE)
    _add_glints(patches, rng)
    seen = (labels - centres) / axes
    harshness = rng.choice([0.3, 0.8], (len(eyes), 1))
    return chips.relit(patches, harshness, rng), seen.real + 1j * seen.imag / tall


def _add_glints(patches: np.ndarray, rng: np.random.Generator) -> None:
    """Add reflections in spectacles, which photographers avoid and webcams do not."""
    for index in rng.choice(len(patches), len(patches) // 6, replace=False):
        glint = np.zeros_like(patches[index])
        x, y, width, height, turn = rng.uniform((4, 6, 2, 2, 0), (28, 26, 12, 6, 180))
        cv2.ellipse(glint, ((x, y), (width, height), turn), rng.uniform(30, 200), cv2.FILLED)
        patches[index] += cv2.GaussianBlur(glint, (5, 5), 0.8)
