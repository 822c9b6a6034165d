"""FUSED: `anypose`, a second verifier, the depth and YuNet give one score.

They are fooled by different things, so what all of them half see counts as seen. It works without
YuNet's weights too.
"""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from facesieve.core.detectors import yunet
from facesieve.core.detectors.anypose import depth_evidence
from facesieve.core.detectors.anypose import detector as anypose
from facesieve.core.detectors.anypose.layout import CLOSE, PatchView
from facesieve.core.detectors.anypose.proposals import propose
from facesieve.core.detectors.anypose.verification import BOX, LOG_ODDS, look
from facesieve.core.detectors.base import SCORE, Detections, Detector, Search
from facesieve.core.frame import Frame
from facesieve.core.geometry import iou
from facesieve.core.imaging.runtime import Network, load_networks
from facesieve.core.imaging.sampling import Pyramid, pyramid
from facesieve.core.imaging.suppression import leaders, suppress
from facesieve.core.model_files import load_model, shipped_model

MODEL = shipped_model("fused")

WIDE = PatchView(80, 3.6)  # the second verifier sees the shoulders too
ENLARGED, ENLARGED_WITHIN = 1.5, 1_000_000  # the mirror image, in pictures of so many pixels
ZOOMS = 0.87, 1, 1.15  # of the looks at each box, which are taken in a mirror too
SAME_FACE = 0.35  # as the intersection over the union
UNPROPOSED = -2.5  # our proposer's log odds where it saw nothing
NO_HEAD = (-8, -4), (-2, 0)  # the depth network's answers, and what they add
# A box with this share inside a surer one, such as a forehead, has that head's depth and YuNet's
# opinion of it too. It gives back about as much as they add.
PART_OF_A_HEAD, PART_PENALTY = 0.5, 5.0

PROPOSES, HEARD = 0.25, 0.1  # YuNet's scores that make a proposal, and that count at all
NEUTRAL, WEIGHT = -1.1, 3.0  # its log odds that change nothing, and how much each counts
# It is blind in the dark and to rolled faces, so its silence takes away no more than this.
MOST_AGAINST = 2.5
# Beside its wider range, the depth's support counts this many times, and from this much on.
DEPTH_WEIGHT, NEUTRAL_DEPTH = 1.5, 1.0
WITHOUT_YUNET = 0.5  # makes the threshold that of `anypose`


def detect(frame: Frame, search: Search) -> Detections:
    file, yunet_file = search.borrowed
    assert file is not None
    model, networks = load_model("anypose", file), load_networks("anypose", file)
    wide = load_networks("fused", search.file or MODEL)["verifier"]
    theirs = _yunet_proposals(frame, yunet_file) if yunet_file else []
    faces = _faces_in_colour(networks, wide, frame, theirs)
    said, misfit = depth_evidence.shapes(model, networks, frame, faces)
    added = depth_evidence.support(said, misfit)
    if theirs:
        opinion = _opinion(faces, theirs, float(_log_odds(HEARD)))
        added = DEPTH_WEIGHT * added - NEUTRAL_DEPTH * np.isfinite(said)
        added += np.maximum(WEIGHT * (opinion - NEUTRAL), -MOST_AGAINST)
    else:
        faces[:, LOG_ODDS] += WITHOUT_YUNET
    found = anypose.distinct(faces, added + np.fmin(np.interp(said, *NO_HEAD), 0), frame, search)
    is_part = leaders(found, PART_OF_A_HEAD, of_union=False) != np.arange(len(found))
    found[is_part, SCORE] -= PART_PENALTY
    return found[found[:, SCORE] >= search.floor]


def _faces_in_colour(
    networks: Mapping[str, Network], wide: Network, frame: Frame, theirs: list[np.ndarray]
) -> np.ndarray:
    """What our networks say of our proposals and of YuNet's."""
    levels = anypose.levels_of(frame)
    ours, close = _proposals(networks["proposer"], levels), networks["verifier"]
    looks = np.vstack([anypose.verified(close, frame, levels, own, anypose.FULL) for own in ours])
    looks = looks[np.argsort(-looks[:, LOG_ODDS], kind="stable")]
    likely = [found[found[:, LOG_ODDS] >= _log_odds(PROPOSES), BOX] for found in theirs]
    boxes = np.vstack([looks[suppress(looks, anypose.SAME_LOOK), BOX], *likely])
    faces, second = _mean_look(close, CLOSE, levels, boxes), _mean_look(wide, WIDE, levels, boxes)
    prior = anypose.PROPOSER_WEIGHT * _opinion(faces, ours, UNPROPOSED)
    faces[:, LOG_ODDS] = (faces[:, LOG_ODDS] + second[:, LOG_ODDS]) / 2 + prior
    return faces


def _proposals(network: Network, levels: Pyramid) -> list[np.ndarray]:
    """N x 5 boxes with log odds, found in the picture and in its mirror image."""
    least, mirrored = anypose.FULL.least, pyramid(_mirror_image(levels[0]))
    again = _unmirrored(propose(network, mirrored, least), levels[0])
    return [propose(network, levels, least), again]


def _yunet_proposals(frame: Frame, file: Path) -> list[np.ndarray]:
    """The same from YuNet."""

    def find(colour: np.ndarray) -> np.ndarray:
        found = yunet.detect(Frame(colour), Search(HEARD, file=file)).astype(float)
        return np.column_stack([found[:, BOX], _log_odds(found[:, SCORE].clip(max=0.99))])

    assert frame.colour is not None
    return [find(frame.colour), _unmirrored(find(_mirror_image(frame.colour)), frame.colour)]


def _zoom(picture: np.ndarray) -> float:
    return ENLARGED if picture.shape[0] * picture.shape[1] <= ENLARGED_WITHIN else 1


def _mirror_image(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(cv2.flip(picture, 1), None, fx=_zoom(picture), fy=_zoom(picture))


def _unmirrored(found: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Rows that begin with a box in the `_mirror_image`, with that box in `picture` itself."""
    corners, sides = (found[:, :2] + 0.5) / _zoom(picture) - 0.5, found[:, 2:4] / _zoom(picture)
    corners[:, 0] = picture.shape[1] - 1 - corners[:, 0] - sides[:, 0]
    return np.hstack([corners, sides, found[:, 4:]])


def _mean_look(network: Network, view: PatchView, levels: Pyramid, boxes: np.ndarray) -> np.ndarray:
    """The boxes stay, as a verifier wanders where it sees no face."""
    looks = [
        look(network, levels, boxes, mirrored=mirrored, view=view, zoom=zoom)
        for zoom in ZOOMS
        for mirrored in (False, True)
    ]
    faces = np.mean(looks, axis=0)
    faces[:, BOX] = boxes
    return faces


def _opinion(faces: np.ndarray, views: list[np.ndarray], silence: float) -> np.ndarray:
    """The mean over the views of the best log odds that each gives to a box on the face."""
    best = []
    for found in views:
        is_same = iou(faces[:, BOX].T[..., None], found[:, BOX].T[:, None]) > SAME_FACE
        best.append(np.where(is_same, found[:, LOG_ODDS], silence).max(axis=1, initial=silence))
    return np.mean(best, axis=0)


def _log_odds(score: float | np.ndarray) -> np.ndarray:
    return np.log(score / (1 - score))


DETECTOR = Detector(
    name="fused",
    title="Faces by all networks",
    detect=detect,
    threshold=2.5,
    floor=anypose.DETECTOR.floor,
    ceiling=20,
    priority=97,
    fixed_eyes=anypose.DETECTOR.fixed_eyes,
    has_poses=False,
    model=MODEL,
    borrows=("anypose", "yunet"),
)
