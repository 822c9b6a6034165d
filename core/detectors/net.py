"""Our own detector: a tiny network proposes faces at every size, and a larger one verifies them.

Both give a face as its two eyes, so the verifier sees each proposal upright and at one size.
Scores are log-odds.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box
from facesieve.core.models import shipped_model
from facesieve.core.networks import (
    BRIGHTNESS,
    UPRIGHT_EYES,
    FaceView,
    Network,
    Pyramid,
    as_coordinates,
    as_points,
    load_networks,
    pyramid,
)

MODEL = shipped_model("net")

PROPOSER_VIEW = FaceView(side=36, eye_distance=10)  # it knows eyes from 7 to 14 px apart
STRIDE = 8
VERIFIER_VIEW = FaceView(side=40, eye_distance=11)

# The least score of a proposal, and how many of the best are always verified.
THOROUGH, QUICK = (-1.5, 100), (0.0, 6)
WORTH_A_SECOND_LOOK = -3.0

EYE_METRES = (0.038, 0.085)  # from a child or a turned head to a large adult, with some room
ALWAYS_SCANNED = 4  # levels this coarse cost little, and their faces may be too near for depth


def detect(frame: Frame, search: Search) -> Detections:
    networks = load_networks("net", search.file or MODEL)
    levels = pyramid(frame.grey)
    depth = frame.depth if search.guided else None
    if depth is not None and frame.camera is not None and np.isfinite(depth[::8, ::8]).any():
        (least, batch), scans = QUICK, _guided_scans(levels, depth, frame.camera.fx)
    else:
        (least, batch), scans = THOROUGH, all_scans(levels)
    eyes = propose(networks["proposer"], scans, least=least)
    eyes, scores = verify(networks["verifier"], levels, eyes, batch=batch)
    kept = scores >= search.floor
    faces = as_coordinates(eyes[kept]).reshape(-1, 2, 2)
    return detections([Box.from_eyes(*face) for face in faces], scores[kept], faces)


# A picture, how many of the frame's pixels one of its own spans, and which cells to scan in it.
Scan = tuple[np.ndarray, float, np.ndarray]


def all_scans(levels: Pyramid) -> Iterator[Scan]:
    """Every place, at two sizes to the octave."""
    between = pyramid(cv2.resize(levels[0], None, fx=0.7, fy=0.7))
    for first, pictures in ((1.0, levels), (1 / 0.7, between)):
        for octave, picture in enumerate(pictures):
            yield picture, first * 2**octave, np.ones(_cells(picture), bool)


def _guided_scans(levels: Pyramid, depth: np.ndarray, focal_length: float) -> Iterator[Scan]:
    """One size to the octave, each only where the depth would give a real face that size."""
    for octave, picture in enumerate(levels):
        scale = 2**octave
        rows, columns = _cells(picture)
        if scale >= ALWAYS_SCANNED:
            yield picture, scale, np.ones((rows, columns), bool)
            continue
        step = STRIDE * scale // 2
        pixels_to_the_metre = focal_length / scale / depth[::step, ::step]
        fits = (EYE_METRES[1] * pixels_to_the_metre > 9) & (
            EYE_METRES[0] * pixels_to_the_metre < 12
        )
        near_one = cv2.dilate(fits.view(np.uint8), np.ones((3, 3), np.uint8))[::2, ::2]
        yield picture, scale, np.pad(near_one, (0, 1), "edge")[:rows, :columns].view(bool)


def _cells(picture: np.ndarray) -> tuple[int, int]:
    return picture.shape[0] // STRIDE + 1, picture.shape[1] // STRIDE + 1


def propose(network: Network, scans: Iterator[Scan], *, least: float) -> np.ndarray:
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
        output = network(cv2.LUT(part, BRIGHTNESS)[None])[0]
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
    title="Facesieve network",
    detect=detect,
    threshold=2,
    floor=-2,
    ceiling=10,
    priority=80,
    fixed_eyes=(0.283, 0.4),
    has_poses=False,
    model=MODEL,
)
