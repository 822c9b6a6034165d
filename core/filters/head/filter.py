"""HEAD: in the depth, the box has a head's size, and is rounded where a print is flat."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from facesieve.core.candidate import Abstain, Candidate, Reason
from facesieve.core.filters.base import Batched, Evidence, Filter, Measurement, Refitting
from facesieve.core.geometry import Box
from facesieve.core.imaging.head_depth import head_depths
from facesieve.core.imaging.head_shape import features, surroundings
from facesieve.core.imaging.networks import opinions, probability
from facesieve.core.imaging.runtime import load_networks
from facesieve.core.model_files import Model, load_model, shipped_model
from facesieve.core.training.last_layers import refitted

MODEL = shipped_model("head")

# Metres. Further away a face is as flat as a sheet, in a sensor's noise. Only a wall is still told
# apart there, as nearly all of the square around the box lies near the face.
RELIEF_SHOWS_WITHIN = 3.0
WALL_RELIEF, WALL_SHARE = 0.2, 0.9


@Batched
def measure(candidates: Sequence[Candidate]) -> list[dict[str, float] | Abstain]:
    distances, camera = _distances(candidates), candidates[0].camera
    measured: list[dict[str, float] | Abstain] = [Abstain(Reason.TOO_LITTLE_DEPTH)] * len(distances)
    if rows := np.flatnonzero(np.isfinite(distances)).tolist():
        seen = _features_of([candidates[row] for row in rows], distances[rows])
        shapes = _predict(load_model("head", _file(candidates[0])), seen[:, None])
        for row, shape in zip(rows, shapes.tolist(), strict=True):
            box = candidates[row].box
            angle = math.sqrt(box.width * box.height / camera.fx / camera.fy)
            measured[row] = {"shape": shape, "size": angle * float(distances[row])}
    return measured


def explain(candidate: Candidate) -> list[Evidence]:
    distance, values = _distance(candidate), measure(candidate)
    square, relief = _surroundings(candidate, distance)
    title = f"{values['shape']:.0%} rounded; {100 * values['size']:.0f} cm at {distance:.2f} m"
    return [Evidence(title, square, relief + distance, backdrop="depth")]


def _distances(candidates: Sequence[Candidate]) -> np.ndarray:
    boxes = np.array([candidate.box for candidate in candidates])
    return head_depths(candidates[0].frame_depth, candidates[0].camera.fx, boxes)


def _distance(candidate: Candidate) -> float:
    (distance,) = _distances([candidate])
    if math.isnan(distance):
        raise Abstain(Reason.TOO_LITTLE_DEPTH)
    return float(distance)


def _surroundings(candidate: Candidate, distance: float) -> tuple[Box, np.ndarray]:
    return surroundings(candidate.frame_depth, candidate.camera.fx, candidate.box, distance)


def _file(candidate: Candidate) -> Path:
    return candidate.files.get("head", MODEL)


def _features(candidate: Candidate) -> np.ndarray:
    return _features_of([candidate], np.array([_distance(candidate)]))


def _features_of(candidates: Sequence[Candidate], distances: np.ndarray) -> np.ndarray:
    """N x F. A row is all 0, which is no opinion, where the depth cannot tell."""
    reliefs = np.array([relief for _, relief in map(_surroundings, candidates, distances.tolist())])
    seen = features(load_networks("head", _file(candidates[0]))["network"], reliefs)
    is_wall = np.mean(np.abs(reliefs) < WALL_RELIEF, axis=(1, 2)) > WALL_SHARE
    return seen * ((distances < RELIEF_SHOWS_WITHIN) | is_wall)[:, None]


def _only(log_odds: np.ndarray) -> np.ndarray:
    return log_odds[..., 0]


def _predict(model: Model, seen: np.ndarray) -> np.ndarray:
    return probability(_only(opinions(seen, model["weights"])))


FILTER = Filter(
    name="head",
    title="Head in depth",
    measurements=(
        Measurement("shape", "Roundness", "", (1e-4, 1), low=0.02, logarithmic=True),
        Measurement("size", "Size", "m", (0.01, 5), low=0.09, high=0.32, logarithmic=True),
    ),
    measure=measure,
    explain=explain,
    colour="#FF6FB5",
    order=5,
    uses_segmentation=False,
    model=MODEL,
    refitting=Refitting(_features, partial(refitted, combined=_only), _predict),
)
