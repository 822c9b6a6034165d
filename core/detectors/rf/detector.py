"""RF: Zhu and Ramanan's part detector finds the faces, and DRMF fits their landmarks."""

from typing import NamedTuple

import numpy as np

from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.detectors.cascades.scanning import FIXED_EYES, squares
from facesieve.core.detectors.poses import at_pose
from facesieve.core.detectors.rf.drmf import Fitter, fit, pose_of
from facesieve.core.detectors.rf.part_tree import PartTree, levels, part_scores, place
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.sampling import as_coordinates, as_points, pyramid
from facesieve.core.imaging.suppression import suppress
from facesieve.core.model_files import Model, load_model, shipped_model

HIDDEN_SHARE = 0.3  # of the smaller of two faces


class Faces(NamedTuple):
    """N faces, the strongest first. Points are x + iy."""

    middles: np.ndarray  # between the eyes
    axes: np.ndarray  # from the right eye to the left
    scores: np.ndarray  # the SVM's margin: training asks 1 of a face and -1 of anything else


def find_faces(grey: np.ndarray, model: Model, *, floor: float) -> Faces:
    """The upright faces in an H x W uint8 picture that score at least `floor`, by parts alone."""
    tree = PartTree(*(model[name] for name in PartTree._fields))
    scores, parts = [np.empty(0)], [np.empty((0, len(tree.parents), 2))]
    for level in levels(grey):
        found = place(part_scores(level.features, tree), tree, floor=floor)
        scores.append(found.scores)
        parts.append(level.in_picture(found.cells))
    points = as_points(np.concatenate(parts))[..., 0]
    faces = Faces(*pose_of(points, model["mean"][model["part_landmarks"]]), np.concatenate(scores))
    order = np.argsort(-faces.scores, kind="stable")
    places = np.column_stack([faces.middles.real, faces.middles.imag, np.abs(faces.axes)])
    shown = order[suppress(squares(places[order]), HIDDEN_SHARE, of_union=False)]
    return Faces(*(column[shown] for column in faces))


def fit_landmarks(grey: np.ndarray, faces: Faces, model: Model) -> np.ndarray:
    """N x 21 landmarks as x + iy, beginning with the right and the left eye's centre."""
    fitter, halves = Fitter(*(model[name] for name in Fitter._fields)), pyramid(grey)
    shapes = faces.middles[:, None] + faces.axes[:, None] * fitter.mean
    for shape in shapes:
        shape[:] = fit(halves, shape, fitter)
    return shapes


def detect(frame: Frame, search: Search) -> Detections:
    model = load_model("rf", search.file)

    def detect_upright(grey: np.ndarray) -> Detections:
        faces = find_faces(grey, model, floor=search.floor)
        eyes = as_coordinates(fit_landmarks(grey, faces, model)[:, :2])
        return detections([Box.from_eyes(pair[:2], pair[2:]) for pair in eyes], faces.scores, eyes)

    return at_pose(frame.grey, search.pose, detect_upright)


DETECTOR = Detector(
    name="rf",
    title="Faces by their parts",
    detect=detect,
    threshold=0,  # where held-out rooms and scenes give 0.05 false positives a picture
    floor=-1,
    ceiling=2,
    priority=40,
    fixed_eyes=FIXED_EYES,
    model=shipped_model("rf"),
)
