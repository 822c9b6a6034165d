"""The 21 landmarks that the part models use, from labels of 68, 5 or 2 points."""

from collections.abc import Sequence

import numpy as np

from facesieve.core.imaging.sampling import as_coordinates, as_points
from facesieve.core.training.crops import MIRRORED, Crop
from facesieve.core.training.data import TrainingFace

# The iBUG points that each is the mean of, and its usual place in eye distances.
# The first five are those of five-point labels.
LANDMARKS = {
    "right eye": (range(36, 42), -0.5),
    "left eye": (range(42, 48), 0.5),
    "nose": ([30], 0.56j),
    "right mouth corner": ([48], -0.44 + 1.06j),
    "left mouth corner": ([54], 0.44 + 1.06j),
    "right outer eye corner": ([36], -0.7 + 0.01j),
    "right inner eye corner": ([39], -0.3 + 0.03j),
    "left inner eye corner": ([42], 0.3 + 0.03j),
    "left outer eye corner": ([45], 0.7 + 0.01j),
    "right brow": ([19], -0.6 - 0.36j),
    "between the brows": ([21, 22], -0.25j),
    "left brow": ([24], 0.6 - 0.36j),
    "right nostril": ([31], -0.22 + 0.7j),
    "left nostril": ([35], 0.22 + 0.7j),
    "upper lip": ([51], 0.97j),
    "lower lip": ([57], 1.3j),
    "right temple": ([0], -1.1 + 0.05j),
    "right jaw": ([4], -0.87 + 1.25j),
    "chin": ([8], 1.85j),
    "left jaw": ([12], 0.87 + 1.25j),
    "left temple": ([16], 1.1 + 0.05j),
}
USUAL_SHAPE = np.array([place for _, place in LANDMARKS.values()], complex)
_FROM_68 = np.array([np.isin(np.arange(68), own) / len(own) for own, _ in LANDMARKS.values()])


def in_eye_frame(shapes: np.ndarray) -> np.ndarray:
    """Shapes of complex points, moved so that their eyes are at -0.5 and 0.5."""
    right, left = shapes[..., :1], shapes[..., 1:2]
    return (shapes - right) / (left - right) - 0.5


class Landmarks:
    """Completes labels of fewer points by a linear regression on the faces that have 68."""

    def __init__(self, faces: Sequence[TrainingFace]) -> None:
        labels = [face.points68 for face in faces if face.points68 is not None]
        labels += [points[MIRRORED[68]] * (-1, 1) for points in labels]
        shapes = as_points(_FROM_68 @ np.reshape(labels, (-1, 68, 2)))[..., 0]
        departures = as_coordinates(in_eye_frame(shapes) - USUAL_SHAPE)
        known = departures[:, :10]
        prior = 0.01 * np.eye(10)  # without such faces, five points move only themselves
        self._from_five = np.linalg.solve(
            known.T @ known + prior, known.T @ departures + prior @ np.eye(10, 2 * len(LANDMARKS))
        )

    def in_crop(self, face: TrainingFace, crop: Crop) -> np.ndarray:
        """The 21 landmarks as x + iy in the crop's pixels."""
        if face.points68 is not None:
            return as_points(_FROM_68 @ crop.place(face.points68)).ravel()
        known = as_points(crop.place(face.eyes if face.points5 is None else face.points5)).ravel()
        departure = as_coordinates(in_eye_frame(known) - USUAL_SHAPE[: len(known)])
        shape = USUAL_SHAPE + as_points(departure @ self._from_five[: len(departure)])
        return known[0] + (shape + 0.5) * (known[1] - known[0])
