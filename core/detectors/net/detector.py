"""Our own detector: a tiny network proposes faces at every size, and a larger one verifies them.

Both give a face as its two eyes, so the verifier sees each proposal upright and at one size.
Scores are log-odds.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.detectors.net.levels import STRIDE, Level, all_scans, guided_scans, life_sized
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.imaging.networks import BRIGHTNESS, UPRIGHT_EYES, FaceView
from facesieve.core.imaging.runtime import Network, load_networks
from facesieve.core.imaging.sampling import Pyramid, as_coordinates, as_points, pyramid
from facesieve.core.model_files import shipped_model

MODEL = shipped_model("net")

PROPOSER_VIEW = FaceView(side=36, eye_distance=10)  # it knows eyes from 7 to 14 px apart
VERIFIER_VIEW = FaceView(side=40, eye_distance=11)

# The least score of a proposal, and how many of the best are always verified.
THOROUGH, QUICK = (-1.5, 100), (0.0, 4)
WORTH_A_SECOND_LOOK = -3.0


def detect(frame: Frame, search: Search) -> Detections:
    networks = load_networks("net", search.file or MODEL)
    proposer, verifier = networks["proposer"], networks["verifier"]
    levels, depth, camera = pyramid(frame.grey), frame.depth, frame.camera
    if search.guided and camera and depth is not None and np.isfinite(depth[::8, ::8]).any():
        least, batch = QUICK
        eyes = propose(proposer, guided_scans(frame.grey, depth, camera.fx), least=least)
        eyes = eyes[life_sized(eyes, depth, camera.fx)]
    else:
        least, batch = THOROUGH
        eyes = propose(proposer, all_scans(levels), least=least)
    eyes, scores = verify(verifier, levels, eyes, batch=batch)
    kept = scores >= search.floor
    faces = as_coordinates(eyes[kept]).reshape(-1, 2, 2)
    return detections([Box.from_eyes(*face) for face in faces], scores[kept], faces)


def propose(network: Network, scans: Iterator[Level], *, least: float) -> np.ndarray:
    """N x 2 eyes of the places that score at least `least`, the likeliest first."""
    side, distance = PROPOSER_VIEW.side, PROPOSER_VIEW.eye_distance
    found, scores = [np.empty((0, 2), complex)], [np.empty(0)]
    for picture, scale, wanted in scans:
        left, top, width, height = cv2.boundingRect(wanted.view(np.uint8))
        if width == 0:
            continue
        # This margin puts the middle of the first cell on the picture's corner.
        padded = cv2.copyMakeBorder(picture, *[side // 2] * 4, cv2.BORDER_REPLICATE)
        part = padded[top * STRIDE :, left * STRIDE :]
        part = part[: (height - 1) * STRIDE + side, : (width - 1) * STRIDE + side]
        output = network(cv2.LUT(part, BRIGHTNESS)[None, None])[0]
        y, x = np.nonzero((output[4] >= least) & wanted[top : top + height, left : left + width])
        middles = STRIDE * (x + left + 1j * (y + top))
        eyes = middles[:, None] + distance * (UPRIGHT_EYES + as_points(output[:4, y, x].T))
        found.append(eyes * scale - (0.5 + 0.5j))
        scores.append(output[4, y, x])
    eyes = np.concatenate(found)
    return eyes[_strongest(eyes, np.concatenate(scores), reach=0.6, sizes=1.6)]


def verify(
    network: Network, levels: Pyramid, proposals: np.ndarray, *, batch: int = THOROUGH[1]
) -> tuple[np.ndarray, np.ndarray]:
    """The eyes and scores of the proposals that may be faces, one to a face, the best first.

    It goes on to the next `batch` only while faces keep coming, so crowds cost time and clutter
    does not.
    """
    eyes, first = np.empty((0, 2), complex), np.empty(0)
    for start in range(0, len(proposals), batch):
        moved, scores = VERIFIER_VIEW.look(network, levels, proposals[start : start + batch])
        likely = scores[:, 0] >= WORTH_A_SECOND_LOOK
        eyes, first = np.r_[eyes, moved[likely]], np.r_[first, scores[likely, 0]]
        if np.count_nonzero(scores[batch // 2 :] > 0) < 0.05 * batch:
            break
    eyes = eyes[_strongest(eyes, first, reach=0.3, sizes=1.3)]
    if not len(eyes):
        return eyes, np.empty(0)
    looks = [VERIFIER_VIEW.look(network, levels, eyes, mirrored=m) for m in (False, True)]
    eyes, scores = (np.mean(both, axis=0) for both in zip(*looks, strict=True))
    best = _strongest(eyes, scores[:, 0], reach=1.1, sizes=np.inf)
    return eyes[best], scores[best, 0]


def _strongest(eyes: np.ndarray, scores: np.ndarray, *, reach: float, sizes: float) -> np.ndarray:
    """The indices of the faces that have no better one close by, the best first.

    Close is within `reach` of the larger one's eye distance, and within a factor of `sizes`.
    """
    centres, axes = FaceView(1, 1).place(eyes)
    distances = np.abs(axes)
    rest, kept = np.argsort(-scores, kind="stable"), []
    while len(rest):
        best, rest = rest[0], rest[1:]
        kept.append(best)
        larger = np.maximum(distances[rest], distances[best])
        apart = np.abs(centres[rest] - centres[best]) > reach * larger
        rest = rest[apart | (larger / sizes > np.minimum(distances[rest], distances[best]))]
    return np.array(kept, int)


DETECTOR = Detector(
    name="net",
    title="Frontal faces, dim or tiny",
    detect=detect,
    threshold=2,
    floor=-2,
    ceiling=10,
    priority=80,
    fixed_eyes=(0.283, 0.4),
    has_poses=False,
    model=MODEL,
)
