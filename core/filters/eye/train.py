"""Trains the EYE filter: its part classifiers, its triangle, and the limits of both detectors.

The negatives are the shipped RF detector's false positives, so they already look like faces.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from facesieve.core.detectors.rf.detector import find_faces
from facesieve.core.detectors.rf.part_training import faceless_pictures
from facesieve.core.filters.eye import eye_map
from facesieve.core.filters.eye.filter import look_for_eyes
from facesieve.core.filters.eye.kernel_svm import fit_kernel_svm
from facesieve.core.filters.eye.structure import (
    KINDS,
    PLACES,
    RESTS,
    SEARCH_SIDE,
    WINDOW,
    cut_faces,
    find_structure,
    part_views,
)
from facesieve.core.imaging.sampling import as_points, pyramid
from facesieve.core.imaging.window import Window
from facesieve.core.model_files import Model, load_model
from facesieve.core.training.crops import Variation, sample_crops
from facesieve.core.training.data import TrainingData, TrainingFace
from facesieve.core.training.job import Job
from facesieve.core.training.landmarks import Landmarks

POSITIVES, PICTURES, HARD_NEGATIVES, CENTRES = 36_000, 2_100, 14_000, 1_300
LOWEST_RF_SCORE, NEGATIVES_A_PICTURE = -1.6, 25
VARIATION = Variation(shift=0.085, scale=0.12, roll=4, at_border=0)
EYE_ERROR = 0.06  # of a candidate's eyes: the deviation each way, in eye distances
TRIANGLE_WEIGHT = 0.1  # of half the squared Mahalanobis distance, against the SVMs' margins
FACES_KEPT = 0.995
SPARED_BY_SYMMETRY = 0.02  # the share of false candidates that the weaker detector lets through
TRIALS = (
    (Window(110, 32, 46), Variation(scale=0.4, small=0, degraded=0.5, at_border=0)),
    (Window(48, 13, 20), Variation(scale=0.28, small=1, at_border=0)),
)


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds")
    data, held_out = data.split()
    rng = job.rng()
    faces, points = _crop_faces(data.faces, rng, job.part(0, 0.08))
    found = _false_candidates(
        data, job.scaled(PICTURES, 3), LOWEST_RF_SCORE, rng, job.part(0.08, 0.5)
    )
    others = [patch for grey, *poses in found for patch in cut_faces(pyramid(grey), *poses)]
    # Upside down, a face is a negative that even the barest backgrounds leave us.
    others += [face[::-1] for face in faces[::50]]

    job.progress(0.5, "Learning eyes and nose")
    labelled = np.abs(points[..., None] - PLACES).argmin(axis=2)
    positives = _parts(faces, labelled)
    negatives = _parts(others, np.full((len(others), len(RESTS)), PLACES.shape[1] // 2))
    model = {"triangle_costs": _triangle_costs(points, rng)}
    model |= _classifiers(positives, negatives, rng, job.scaled(CENTRES / 3, least=20))

    job.progress(0.6, "Mining hard negatives")
    structures = [find_structure(patch, model) for patch in others]
    hardest = np.argsort([-structure.score for structure in structures])[:HARD_NEGATIVES]
    mined = _parts([others[i] for i in hardest], np.array([structures[i].places for i in hardest]))
    job.progress(0.75, "Learning eyes and nose again")
    negatives = np.concatenate([negatives, mined], axis=1)
    model |= _classifiers(positives, negatives, rng, job.scaled(CENTRES, least=20))
    return model | _limits(model, held_out, rng, job.part(0.85, 1))


def _crop_faces(
    faces: Sequence[TrainingFace], rng: np.random.Generator, job: Job
) -> tuple[list[np.ndarray], np.ndarray]:
    """Patches, and the N x 3 centres of their parts."""
    landmarks, count = Landmarks(faces), job.scaled(POSITIVES, least=60)
    crops = list(sample_crops(faces, count, WINDOW, VARIATION, rng, job))
    points = np.array([landmarks.in_crop(*labelled)[: len(RESTS)] for labelled in crops])
    return [crop.pixels for _, crop in crops], points - points.mean(axis=0) + RESTS


def _false_candidates(
    data: TrainingData, pictures: int, floor: float, rng: np.random.Generator, job: Job
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Faceless pictures, each with the middles and axes of what RF takes for faces."""
    for done, grey in enumerate(islice(faceless_pictures(data, rng), pictures)):
        job.progress(done / pictures, "Collecting false candidates")
        found = find_faces(grey, load_model("rf"), floor=floor)
        yield grey, found.middles[:NEGATIVES_A_PICTURE], found.axes[:NEGATIVES_A_PICTURE]


def _parts(patches: Sequence[np.ndarray], places: np.ndarray) -> np.ndarray:
    """3 x N x features: each patch's parts, at these N x 3 columns of `PLACES`."""
    parts = np.empty((len(RESTS), len(patches), part_views(patches[0])[0][0, 0].size), np.float16)
    for index, patch in enumerate(patches):
        for part, views in enumerate(part_views(patch)):
            parts[part, index] = views[divmod(places[index, part], SEARCH_SIDE)].ravel()
    return parts


def _classifiers(
    positives: np.ndarray, negatives: np.ndarray, rng: np.random.Generator, centres: int
) -> dict[str, np.ndarray]:
    svms = []
    for kind in sorted(set(KINDS)):
        own = np.equal(KINDS, kind)
        faces, others = (np.concatenate(parts[own]) for parts in (positives, negatives))
        svms.append(fit_kernel_svm(faces, others, rng, centres=centres))
    return {name: np.array([svm[name] for svm in svms]) for name in svms[0]}


def _triangle_costs(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each triple of places, the cost under a Gaussian over the triangles of real faces."""

    def described(right: np.ndarray, left: np.ndarray, nose: np.ndarray) -> np.ndarray:
        axis, middle = left - right, (left + right) / 2
        ratios = [abs(nose - eye) / abs(axis) for eye in (right, left)]
        traits = np.log(abs(axis)), np.angle(axis), middle.real, middle.imag, *ratios
        return np.stack(np.broadcast_arrays(*traits), axis=-1)

    errors = as_points(rng.normal(0, EYE_ERROR * WINDOW.eye_distance, (len(points), 6)))
    real = described(*(points + errors).T)
    apart = described(*np.ix_(*PLACES)) - real.mean(axis=0)
    squares = np.sum(apart @ np.linalg.inv(np.cov(real.T)) * apart, axis=-1)
    return (TRIANGLE_WEIGHT * squares / 2).astype(np.float32)


def _limits(
    model: Model, held_out: TrainingData, rng: np.random.Generator, job: Job
) -> dict[str, np.ndarray]:
    """The pair of limits that together keep `FACES_KEPT` of the held-out faces."""

    def scores(picture: np.ndarray, middle: complex, axis: complex) -> tuple[float, float]:
        colour = picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        structure, likeness = look_for_eyes(colour, middle, axis, model)
        return structure.score, eye_map.peaks(likeness)[1]

    rows, count = [], job.scaled(1500, least=5)
    for window, variation in TRIALS:
        for colour in (True, False):
            crops = sample_crops(
                held_out.faces, count, window, variation, rng, job.part(0, 0), colour=colour
            )
            for face, crop in crops:
                eyes = as_points(crop.place(face.eyes)).ravel()
                eyes += (eyes[1] - eyes[0]) * as_points(rng.normal(0, EYE_ERROR, 4))
                rows.append(scores(crop.pixels, eyes.mean(), eyes[1] - eyes[0]))
    faces = np.array(rows)
    found = _false_candidates(held_out, job.scaled(380, least=3), -1, rng, job)
    rows = [scores(grey, *pose) for grey, *poses in found for pose in zip(*poses, strict=True)]
    false = np.reshape(rows, (-1, 2))

    symmetry = np.quantile(false[:, 1], 1 - SPARED_BY_SYMMETRY) if len(false) else faces[:, 1].max()
    at_risk = np.where(faces[:, 1] > symmetry, faces[:, 0].max(), faces[:, 0])
    structure = np.quantile(at_risk, 1 - FACES_KEPT, method="lower")
    groups = {"large faces": faces[: 2 * count], "small faces": faces[2 * count :]}
    for title, group in (groups | {"false candidates": false}).items():
        passed = group >= (structure, symmetry)
        job.note(
            f"Of {len(group)} held-out {title}, {passed.any(axis=1).sum()} pass: "
            f"{passed[:, 0].sum()} by structure and {passed[:, 1].sum()} by symmetry"
        )
    return {"structure_limit": np.array(structure), "symmetry_limit": np.array(symmetry)}
