"""Discriminative response map fitting (Asthana et al. 2013): landmarks from a rough start.

A shape is L complex numbers, x + iy, and begins with the right and the left eye's centre. Its
pose is the `middle` between the eyes and the `axis` from one to the other, for the mean shape.
"""

from typing import NamedTuple

import numpy as np

from facesieve.core.imaging.hog import hog, responses, to_cells
from facesieve.core.imaging.sampling import Pyramid, as_coordinates, as_points, cut
from facesieve.core.kernel import fast_kernel

SIDE = 100  # of the patch that holds the face upright, in pixels
EYE_DISTANCE = 26
CENTRE = 0.65j  # of that patch, in the mean shape's frame
EXPERT_SIDE = 5  # cells
MAP_SIDE = 5
LARGEST_DEVIATIONS = 3


class Fitter(NamedTuple):
    """L landmarks, M modes of shape, S stages and K codes to a response map."""

    mean: np.ndarray  # L, with the eyes at -0.5 and 0.5
    modes: np.ndarray  # (4 + M) x 2L, orthonormal: the four of pose, then those of shape
    deviations: np.ndarray  # M
    experts: np.ndarray  # L x side x 31 x side
    expert_biases: np.ndarray  # L
    dictionaries: np.ndarray  # S x L x map x K
    regressors: np.ndarray  # S x (L K + M + 1) x (4 + M)


class AlignedFace(NamedTuple):
    """A face as one stage sees it, in the frame of the mean shape."""

    middle: complex
    axis: complex
    parameters: np.ndarray  # 4 + M
    maps: np.ndarray  # L x map: each expert's belief, about its landmark's present place


def fit(levels: Pyramid, shape: np.ndarray, fitter: Fitter) -> np.ndarray:
    """The landmarks of the face that lies near `shape`, in the picture of `levels`."""
    for dictionary, regressor in zip(fitter.dictionaries, fitter.regressors, strict=True):
        aligned = look(levels, shape, fitter)
        shape = moved(aligned, encode(aligned, dictionary) @ regressor, fitter)
    return shape


def pose_of(shapes: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middles and axes for which `middle + axis * mean` is nearest to each shape."""
    centred = mean - mean.mean()
    axes = shapes @ centred.conj() / np.vdot(centred, centred).real
    return shapes.mean(axis=-1) - axes * mean.mean(), axes


def upright_features(levels: Pyramid, middle: complex, axis: complex) -> np.ndarray:
    centre, step = middle + axis * CENTRE, axis / EYE_DISTANCE
    return hog(cut(levels, np.array([centre]), np.array([step]), SIDE)[0])


def expert_cells(shape: np.ndarray) -> np.ndarray:
    """L x 2: the first column and row, with fractions, of the patches about these landmarks."""
    pixels = as_coordinates((shape - CENTRE) * EYE_DISTANCE).reshape(-1, 2) + (SIDE - 1) / 2
    return to_cells(pixels) - (EXPERT_SIDE - 1) / 2


def parameters_of(shape: np.ndarray, fitter: Fitter) -> np.ndarray:
    return fitter.modes @ as_coordinates(shape - fitter.mean)


def look(levels: Pyramid, shape: np.ndarray, fitter: Fitter) -> AlignedFace:
    middle, axis = map(complex, pose_of(shape, fitter.mean))
    shape = (shape - middle) / axis
    margins = responses(upright_features(levels, middle, axis), fitter.experts)
    maps = _maps(margins, fitter.expert_biases, expert_cells(shape))
    return AlignedFace(middle, axis, parameters_of(shape, fitter), maps)


def encode(aligned: AlignedFace, dictionary: np.ndarray) -> np.ndarray:
    """What a stage's regressor reads: the maps' codes, the present shape and a constant."""
    codes = (aligned.maps[:, None] @ dictionary).ravel()
    return np.concatenate([codes, aligned.parameters[4:], [1]])


def moved(aligned: AlignedFace, update: np.ndarray, fitter: Fitter) -> np.ndarray:
    """The shape in the picture after an update of its parameters, kept plausible."""
    parameters, limits = aligned.parameters + update, LARGEST_DEVIATIONS * fitter.deviations
    parameters[4:] = np.clip(parameters[4:], -limits, limits)
    return aligned.middle + aligned.axis * (fitter.mean + as_points(parameters @ fitter.modes))


@fast_kernel
def _maps(margins: np.ndarray, biases: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The logistic of each expert's margins, interpolated on a grid about its landmark."""
    landmarks, rows, columns = margins.shape
    maps = np.empty((landmarks, MAP_SIDE**2), np.float32)
    for landmark in range(landmarks):
        own = margins[landmark]
        for index in range(MAP_SIDE**2):
            x = min(max(cells[landmark, 0] + index % MAP_SIDE - MAP_SIDE // 2, 0), columns - 1.001)
            y = min(max(cells[landmark, 1] + index // MAP_SIDE - MAP_SIDE // 2, 0), rows - 1.001)
            left, top = int(x), int(y)
            upper = own[top, left] + (x - left) * (own[top, left + 1] - own[top, left])
            lower = own[top + 1, left] + (x - left) * (own[top + 1, left + 1] - own[top + 1, left])
            margin = upper + (y - top) * (lower - upper) + biases[landmark]
            maps[landmark, index] = 1 / (1 + np.exp(-margin))
    return maps
