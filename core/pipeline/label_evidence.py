"""What a frame's colour and depth say about its labels, for the review queue."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.labels.faces import Face
from facesieve.core.labels.suspicions import Look
from facesieve.core.pipeline.eyes.refiner import refine_eyes


def look_at(frame: Frame, faces: Sequence[Face]) -> list[Look]:
    """For faces with two eyes."""
    eyes = np.array([(*(f.right_eye or ()), *(f.left_eye or ())) for f in faces]).reshape(-1, 2, 2)
    refined: list[Face | None] = [None] * len(faces)
    if frame.colour is not None and faces:
        found = refine_eyes(frame, eyes).reshape(-1, 2, 2).tolist()
        refined = [
            replace(face, right_eye=tuple(right), left_eye=tuple(left))
            for face, (right, left) in zip(faces, found, strict=True)
        ]
    return [Look(_millimetres(frame, own), face) for own, face in zip(eyes, refined, strict=True)]


def _millimetres(frame: Frame, eyes: np.ndarray) -> float | None:
    """At the depth of the face around them, as an eye itself is often a hole."""
    if frame.depth is None or frame.camera is None:
        return None
    apart = math.dist(*eyes)
    depth = frame.depth[Box.around(eyes.mean(axis=0), apart, apart).slices(frame.shape)]
    if not np.isfinite(depth).any():
        return None
    right, left = frame.camera.back_project(eyes[:, 0], eyes[:, 1], float(np.nanmedian(depth)))
    return 1000 * math.dist(right, left)
