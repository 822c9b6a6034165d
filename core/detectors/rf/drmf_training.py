"""Learning DRMF: a shape model, an expert for each landmark, then the stages one by one."""

from collections.abc import Sequence

import numpy as np

from facesieve.core.detectors.rf.drmf import (
    EXPERT_SIDE,
    Fitter,
    encode,
    expert_cells,
    look,
    moved,
    parameters_of,
    pose_of,
    upright_features,
)
from facesieve.core.imaging.hog import CHANNELS, windows
from facesieve.core.imaging.sampling import as_coordinates, as_points
from facesieve.core.imaging.window import Window
from facesieve.core.training.crops import Variation, sample_crops
from facesieve.core.training.data import TrainingFace
from facesieve.core.training.job import Job
from facesieve.core.training.landmarks import Landmarks, in_eye_frame
from facesieve.core.training.pca import principal_axes
from facesieve.core.training.svm import HOG_UNIT, Svm, as_bytes

WINDOW = Window(size=128, eye_distance=28, eye_row=46)
VARIATION = Variation(roll=9, small=0.4)
CROPS, EXPERT_CROPS = 12_000, 4_000
STAGES = 3
CODES = 10
VARIANCE_KEPT = 0.95
RIDGE = 1.0
EXPERT_GAIN = 2  # spreads margins of -1 to 1 over most of the logistic's range


def learn_fitter(
    faces: Sequence[TrainingFace],
    landmarks: Landmarks,
    errors: np.ndarray,
    rng: np.random.Generator,
    job: Job,
) -> Fitter:
    """`errors` is N x 2: the middles and axes that the detector gives a face of pose 0 and 1."""
    outlined = [face for face in faces if face.points68 is not None]
    faces = outlined if len(outlined) >= len(faces) / 10 else faces
    count = job.scaled(CROPS, least=60)
    crops = list(sample_crops(faces, count, WINDOW, VARIATION, rng, job.part(0, 0.15)))
    pictures = [[crop.pixels] for _, crop in crops]
    truths = np.array([landmarks.in_crop(*labelled) for labelled in crops])

    mean, modes, deviations = shape_model(truths)
    job.progress(0.15, "Learning the landmarks' experts")
    chosen = rng.permutation(count)[:EXPERT_CROPS]
    experts = _learn_experts([pictures[index] for index in chosen], truths[chosen], mean, rng)
    fitter = Fitter(mean, modes, deviations, *experts, np.empty(0), np.empty(0))

    middles, axes = pose_of(truths, mean)
    shifts, turns = rng.choice(errors, count).T
    shapes = (middles + axes * shifts)[:, None] + (axes * turns)[:, None] * mean
    dictionaries, regressors = [], []
    for stage in range(STAGES):
        job.progress(0.4 + 0.6 * stage / STAGES, "Learning to fit the landmarks")
        aligned_faces = [look(*face, fitter) for face in zip(pictures, shapes, strict=True)]
        maps = np.stack([aligned.maps for aligned in aligned_faces], axis=1)
        dictionary = np.array([principal_axes(own)[0][:CODES].T for own in maps], np.float32)
        codes = np.array([encode(aligned, dictionary) for aligned in aligned_faces])
        wanted = [
            parameters_of((truth - aligned.middle) / aligned.axis, fitter) - aligned.parameters
            for truth, aligned in zip(truths, aligned_faces, strict=True)
        ]
        gram = codes.T @ codes + RIDGE * np.eye(codes.shape[1])
        regressor = np.linalg.solve(gram, codes.T @ wanted).astype(np.float32)
        steps = zip(aligned_faces, codes @ regressor, strict=True)
        shapes = np.array([moved(aligned, update, fitter) for aligned, update in steps])
        dictionaries.append(dictionary)
        regressors.append(regressor)
    return fitter._replace(dictionaries=np.array(dictionaries), regressors=np.array(regressors))


def shape_model(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Procrustes analysis and PCA of N x L shapes: the mean, modes and deviations of a `Fitter`."""
    aligned = in_eye_frame(shapes)
    for _ in range(3):
        mean = in_eye_frame(aligned.mean(axis=0))
        middles, axes = pose_of(shapes, mean)
        aligned = (shapes - middles[:, None]) / axes[:, None]
    axes, variances = principal_axes(as_coordinates(aligned))
    count = 1 + np.searchsorted(np.cumsum(variances), VARIANCE_KEPT * variances.sum())
    poses = [mean, 1j * mean, np.ones_like(mean), np.full_like(mean, 1j)]
    modes = np.linalg.qr(np.vstack([as_coordinates(np.array(poses)), axes[:count]]).T)[0].T
    return mean, modes, np.sqrt(variances[:count])


def _learn_experts(
    pictures: Sequence[list[np.ndarray]],
    truths: np.ndarray,
    mean: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Linear SVMs that tell the patch on a landmark from patches 1.5 to 3 cells away."""
    examples = np.ones((len(mean), 4, len(truths), CHANNELS * EXPERT_SIDE**2 + 1), np.int8)
    for index, (picture, truth) in enumerate(zip(pictures, truths, strict=True)):
        middle, axis = map(complex, pose_of(truth, mean))
        middle += axis * complex(*rng.uniform(-0.08, 0.08, 2))  # any phase of the cells
        patches = windows(as_bytes(upright_features(picture, middle, axis)), EXPERT_SIDE)
        away = rng.uniform(1.5, 3, (len(mean), 4)) * np.exp(2j * np.pi * rng.random((len(mean), 4)))
        away[:, 0] = 0
        places = as_points(expert_cells((truth - middle) / axis)) + away
        rows, columns = np.rint([places.imag, places.real]).astype(int).clip(0, len(patches) - 1)
        examples[:, :, index, :-1] = patches[rows, columns].reshape(len(mean), 4, -1)

    units = np.r_[np.full(examples.shape[-1] - 1, HOG_UNIT), 1]
    weights = []
    for own in examples:
        svm = Svm(units, np.full(len(units), -1e4), cost=0.02)
        svm.replace_positives(own[0])
        svm.add_negatives(np.concatenate(own[1:]))
        svm.solve(rng)
        weights.append(EXPERT_GAIN * svm.weights)
    experts, biases = np.split(np.array(weights), [-1], axis=1)
    return experts.reshape(len(mean), EXPERT_SIDE, CHANNELS, EXPERT_SIDE), biases.ravel().copy()
