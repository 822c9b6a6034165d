"""Two eyes and a nose as a pictorial structure with discriminative parts (Tan et al. 2009).

Points are complex numbers, x + iy. The parts are the right eye, the left eye and the nose.
"""

from typing import NamedTuple

import cv2
import numpy as np

from facesieve.core.imaging.hog import CELL, hog
from facesieve.core.imaging.networks import standardised
from facesieve.core.imaging.sampling import Pyramid, cut
from facesieve.core.imaging.window import Window
from facesieve.core.model_files import Model

WINDOW = Window(size=72, eye_distance=24, eye_row=27.5)
RESTS = np.array([23.5 + 27.5j, 47.5 + 27.5j, 35.5 + 43.5j])  # each part's usual place in it
KINDS = (0, 0, 1)  # of each part's classifier: the left eye is seen in a mirror, as a right one
PART_SIDE = 8  # cells
REACH = 2  # cells that the search goes from a part's usual place, each way
SEARCH_SIDE = 2 * REACH + 1
_STEPS = CELL * np.arange(-REACH, REACH + 1)
PLACES = RESTS[:, None] + (_STEPS + 1j * _STEPS[:, None]).ravel()  # 3 x 25
BRIGHTNESS_WEIGHT = 0.25


class Structure(NamedTuple):
    score: float
    places: tuple[int, ...]  # for each part, a column of `PLACES`
    margins: np.ndarray  # 3 x 25: each part's SVM at each of its places


def cut_faces(levels: Pyramid, middles: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """N patches laid out as `WINDOW`, from the points between the eyes and the ways across them."""
    steps = axes / WINDOW.eye_distance
    centres = middles + 1j * steps * ((WINDOW.size - 1) / 2 - WINDOW.eye_row)
    return cut(levels, centres, steps, WINDOW.size)


def find_structure(patch: np.ndarray, model: Model) -> Structure:
    """The best of all 25^3 placements: the sum of the margins, less the triangle's cost."""
    margins = np.array(
        [
            classify(views.reshape(SEARCH_SIDE**2, -1) @ model["axes"][kind], model, kind)
            for views, kind in zip(part_views(patch), KINDS, strict=True)
        ]
    )
    right, left, nose = margins
    totals = (right[:, None] + left)[..., None] + nose - model["triangle_costs"]
    places = np.unravel_index(totals.argmax(), totals.shape)
    return Structure(float(totals[places]), tuple(map(int, places)), margins)


def part_views(patch: np.ndarray) -> list[np.ndarray]:
    """For each part, its HOG and brightness at each place: 5 x 5 x rows x columns x channels."""
    cells = (WINDOW.size // CELL,) * 2
    brightness = cv2.resize(standardised(patch[None])[0], cells, interpolation=cv2.INTER_AREA)
    direct, mirrored = (
        np.dstack([hog(patch[:, ::way]).swapaxes(1, 2), BRIGHTNESS_WEIGHT * brightness[:, ::way]])
        for way in (1, -1)
    )

    def around(rest: complex, features: np.ndarray) -> np.ndarray:
        left, top = (int(x + 0.5) // CELL - PART_SIDE // 2 - REACH for x in (rest.real, rest.imag))
        shape = (PART_SIDE, PART_SIDE, features.shape[2])
        views = np.lib.stride_tricks.sliding_window_view(features[top:, left:], shape)
        return views[:SEARCH_SIDE, :SEARCH_SIDE, 0]

    return [around(RESTS[0], direct), around(RESTS[0], mirrored)[:, ::-1], around(RESTS[2], direct)]


def classify(codes: np.ndarray, model: Model, kind: int) -> np.ndarray:
    """The margins of a Gaussian-kernel SVM, for N patches projected on its `axes`."""
    kernel = similarities(codes - model["origins"][kind], model["centres"][kind])
    return kernel @ model["weights"][kind] + model["biases"][kind]


def similarities(codes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """N x M values of exp(-squared distance)."""
    exponents = (2 * codes) @ centres.T
    exponents -= np.einsum("ij,ij->i", codes, codes)[:, None]
    exponents -= np.einsum("ij,ij->i", centres, centres)
    return np.exp(exponents, out=exponents)
