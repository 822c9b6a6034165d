"""Training FL's pupil localiser: gradient boosting on the way that is left to the pupil."""

from collections.abc import Sequence

import numpy as np

from facesieve.core.detectors.cascades.tree_fitting import grow_tree, leaves_reached
from facesieve.core.detectors.cascades.trees import COMPARISON
from facesieve.core.detectors.fl.pupils import FACE, locate_pupils, surroundings
from facesieve.core.geometry import Box, eye_error
from facesieve.core.model_files import Model
from facesieve.core.training.crops import Variation, sample_crops
from facesieve.core.training.data import TrainingFace
from facesieve.core.training.job import Job

CROPS = 80_000  # with two eyes each
DRAWN = 50_000  # eyes that choose one tree's tests
TRIAL_FACES = 1600
STAGES, TREES, DEPTH, TRIES = 5, 20, 8, 96
RATE = 0.25
LONGEST_STEP = 0.2 * FACE.eye_distance  # halved by the last stage: far misses are wrong labels
LEAF_PRIOR = 20  # eyes that are taken to need no move
VARIATION = Variation(shift=0.15, scale=0.15, small=0.3, degraded=0.5)


def fit_pupils(faces: Sequence[TrainingFace], rng: np.random.Generator, job: Job) -> Model:
    count = job.scaled(CROPS, 200)
    crops = np.empty((count, 2, FACE.size, FACE.size), np.uint8)
    pupils = np.empty((count, 2, 2))
    sampled = sample_crops(faces, count, FACE, VARIATION, rng, job.part(0, 0.5))
    for index, (face, crop) in enumerate(sampled):
        crops[index], pupils[index] = (crop.pixels, crop.pixels[:, ::-1]), crop.place(face.eyes)
    pupils[:, 1, 0] = FACE.size - 1 - pupils[:, 1, 0]
    return _boost(crops.reshape(-1, FACE.size, FACE.size), pupils.reshape(-1, 2), rng, job)


def _boost(crops: np.ndarray, pupils: np.ndarray, rng: np.random.Generator, job: Job) -> Model:
    nodes = np.zeros((STAGES, TREES, 2**DEPTH, 6), np.uint8)
    leaves = np.zeros((STAGES, 2, TREES, 2**DEPTH), np.float32)
    places = np.tile(FACE.eyes[0], (len(crops), 1))
    for stage, longest in enumerate(np.linspace(1, 0.5, STAGES) * LONGEST_STEP):
        patches = surroundings(crops, places, stage)
        for tree in range(TREES):
            job.progress(0.5 + (stage + tree / TREES) / STAGES / 2, "Learning the pupils")
            steps = (pupils - places).clip(-longest, longest)
            rows = np.flatnonzero(rng.random(len(crops)) < DRAWN / (2 * CROPS))
            nodes[stage, tree] = grow_tree(
                patches, rows, np.ones(len(rows)), steps[rows], COMPARISON, rng,
                depth=DEPTH, tries=TRIES,
            )  # fmt: skip
            reached = leaves_reached(patches, nodes[stage, tree], COMPARISON)
            sums = np.array([np.bincount(reached, axis, 2**DEPTH) for axis in steps.T])
            moves = RATE * sums / (np.bincount(reached, minlength=2**DEPTH) + LEAF_PRIOR)
            leaves[stage, :, tree] = moves
            places += moves.T[reached]
    return {"pupil_nodes": nodes, "pupil_leaves": leaves}


def note_precision(
    model: Model, faces: Sequence[TrainingFace], rng: np.random.Generator, job: Job
) -> None:
    """Try the localiser on held-out faces, from boxes as far off as a detection's."""
    box = np.array([Box.from_eyes(*FACE.eyes)])
    variation = Variation(small=0, degraded=0, from_above=0, at_border=0)
    sampled = sample_crops(faces, job.scaled(TRIAL_FACES, 20), FACE, variation, rng, job)
    errors = np.array(
        [
            eye_error(crop.place(face.eyes).ravel(), locate_pupils(crop.pixels, box, model).ravel())
            for face, crop in sampled
        ]
    )
    shares = (f"{np.mean(errors < limit):.1%} at ED < {limit}" for limit in (0.05, 0.1, 0.15))
    job.note(f"Held-out pupils: {', '.join(shares)}")
