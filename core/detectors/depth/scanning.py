"""Finding heads in depth alone: boosted trees vote on windows that the depth places and sizes."""

import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.detectors.base import SCORE, Detections, Detector, Search, detections
from facesieve.core.detectors.cascades.scanning import FIXED_EYES
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.depth_bulges import window_places
from facesieve.core.imaging.depth_windows import TABLE, Method, compare, fill_table
from facesieve.core.kernel import kernel
from facesieve.core.model_files import Model, load_model, shipped_model

EYE_SPAN = 0.063  # metres, for an adult
HOPELESS = -2.5  # a window is given up once its log odds fall to this
FLOOR = -1.0
HEAD_RADIUS = 0.15  # weaker windows this near to a head belong to it
VOTERS = 4  # a head's score is the mean of this many windows, so a lone one counts for little


@kernel
def _vote(
    depth: np.ndarray, places: np.ndarray, nodes: np.ndarray, roots: np.ndarray, leaves: np.ndarray
) -> np.ndarray:
    votes = np.zeros((len(places), 3))
    table = np.zeros(TABLE * TABLE, np.int32)
    integrate = nodes[0, 2] > 0
    for index in range(len(places)):
        fill_table(depth, places[index], integrate, table)
        head = across = down = 0.0
        for root in roots:
            at = np.uint32(root)
            while nodes[at, 4] > 0:
                value = compare(table, nodes[at, 0], nodes[at, 1], nodes[at, 2])
                at = np.uint32(at + 1 + (value > nodes[at, 3]) * (nodes[at, 4] - 1))
            head, across, down = head + leaves[at, 0], across + leaves[at, 1], down + leaves[at, 2]
            if head <= HOPELESS:
                break
        votes[index] = max(head, HOPELESS), across, down
    return votes


def vote(depth: np.ndarray, places: np.ndarray, model: Model) -> np.ndarray:
    """N x 3: each window's log odds of a head, and the way from it to the eyes, in cells.

    A row of `model["nodes"]` is a comparison, its threshold, and the distance to the right child,
    which is 0 in a leaf. The left child is the next row.
    """
    return _vote(depth, places, model["nodes"], model["roots"], model["leaves"])


def find_heads(depth: np.ndarray, camera: Camera, model: Model) -> Detections:
    """A box for each head in H x W float32 metres, with NaN in holes."""
    depth = np.ascontiguousarray(depth, np.float32)
    places = window_places(depth, camera)
    votes = vote(depth, places, model)
    best_first = np.argsort(-votes[:, 0], kind="stable")[: np.sum(votes[:, 0] > HOPELESS)]
    places, votes = places[best_first], votes[best_first]
    eyes = np.c_[places[:, :2] + votes[:, 1:] * places[:, 3:], places[:, 2]]
    weights = votes[:, 0] - HOPELESS

    boxes, scores = [], []
    while len(eyes) and weights[0] + HOPELESS > FLOOR:
        in_metres = eyes[0, 2] / camera.fx, eyes[0, 2] / camera.fy, 0.5  # depth counts half
        apart = np.linalg.norm((eyes - eyes[0]) * in_metres, axis=1)
        voters = apart < HEAD_RADIUS / 3
        x, y, z = np.average(eyes[voters], axis=0, weights=weights[voters] ** 2)
        half = EYE_SPAN / 2 * camera.fx / z
        boxes.append(Box.from_eyes((x - half, y), (x + half, y)))
        scores.append(weights[voters][:VOTERS].sum() / VOTERS + HOPELESS)
        eyes, weights = eyes[apart > HEAD_RADIUS], weights[apart > HEAD_RADIUS]
    return detections(boxes, scores)


def depth_detector(method: Method, *, priority: int, threshold: float) -> Detector:
    def detect(frame: Frame, search: Search) -> Detections:
        assert frame.depth is not None and frame.camera is not None
        found = find_heads(frame.depth, frame.camera, load_model(method, search.file))
        return found[found[:, SCORE] >= search.floor]

    return Detector(
        name=method,
        title=f"Heads in depth, by {method}s",
        detect=detect,
        threshold=threshold,
        floor=FLOOR,
        ceiling=15,
        priority=priority,
        fixed_eyes=FIXED_EYES,
        needs="depth",
        has_poses=False,
        model=shipped_model(method),
    )
