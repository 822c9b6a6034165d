"""Our detector of faces at any pose: one network proposes boxes, and another verifies each.

Scores are log odds. They rise where the depth shows a head, so one threshold suits frames with
depth and without.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from facesieve.core.detectors.anypose import depth_evidence
from facesieve.core.detectors.anypose.layout import toned
from facesieve.core.detectors.anypose.proposals import propose
from facesieve.core.detectors.anypose.verification import BOX, EYES, LOG_ODDS, YAW, look, look_again
from facesieve.core.detectors.base import SCORE, VISIBLE, Detections, Detector, Search, detections
from facesieve.core.detectors.five_points import HIDING_YAW, eyes_shown
from facesieve.core.frame import Frame
from facesieve.core.imaging.head_depth import LARGEST_MISFIT
from facesieve.core.imaging.runtime import Network, load_networks
from facesieve.core.imaging.sampling import Pyramid, pyramid
from facesieve.core.imaging.suppression import leaders, suppress
from facesieve.core.model_files import Model, load_model, shipped_model

MODEL = shipped_model("anypose")


class Effort(NamedTuple):
    """The least log odds that a proposal needs to be verified."""

    least: float  # where it has a head's size in the depth, which may then vouch for it
    least_without_depth: float
    least_if_misfit: float  # where the depth says that it is far too small or too large
    twice: bool  # likely faces then get a second look


FULL, GUIDED = Effort(-2.0, -2.0, -0.5, twice=True), Effort(-1.1, -0.7, np.inf, twice=False)
BATCH = 16  # proposals are verified so many at a time, for as long as faces keep coming
PROPOSER_WEIGHT = 0.4  # its log odds count so much, beside the verifier's
WORTH_A_SECOND_LOOK = -3.2
SAME_LOOK, SAME_FACE = 0.5, 0.4  # as the intersection over the union
PART_OF_A_FACE, BESIDE_A_FACE = 0.8, 0.25  # as shares of the smaller box
# Log odds of the verifier, and added ones. A head that only the latter vouch for shows no eye.
SHOWS_A_FACE, SHOWS_A_HEAD = 1.0, 0.75
LEAST_INSET = 0.125  # in box heights. An eye nearer a profile's front edge is behind the cheek
BESIDE_PENALTY = 2.0  # a weaker box there is more often that head's hair than another face


def detect(frame: Frame, search: Search) -> Detections:
    file = search.file or MODEL
    return find_faces(load_model("anypose", file), load_networks("anypose", file), frame, search)


def find_faces(
    model: Model, networks: Mapping[str, Network], frame: Frame, search: Search
) -> Detections:
    effort, far = (GUIDED, depth_evidence.far_area(frame)) if search.guided else (FULL, None)
    proposals = propose(networks["proposer"], levels := levels_of(frame), effort.least, finest=far)
    faces = verified(networks["verifier"], frame, levels, proposals, effort)
    faces = faces[faces[:, LOG_ODDS] >= search.floor - depth_evidence.MOST]
    added = depth_evidence.support(*depth_evidence.shapes(model, networks, frame, faces))
    return distinct(faces, added, frame, search)


def levels_of(frame: Frame) -> Pyramid:
    assert frame.colour is not None
    return pyramid(toned(frame.colour))


def verified(
    network: Network, frame: Frame, levels: Pyramid, proposals: np.ndarray, effort: Effort
) -> np.ndarray:
    """The verifier's looks at the proposals, with scores to which depth has added nothing yet."""
    misfit = np.abs(depth_evidence.sized(frame, proposals)[1])
    least = np.where(misfit > LARGEST_MISFIT, effort.least_if_misfit, effort.least)
    least[np.isnan(misfit)] = effort.least_without_depth
    proposals = proposals[proposals[:, LOG_ODDS] >= least]
    return _looks_at(network, levels, proposals, twice=effort.twice)


def distinct(faces: np.ndarray, added: np.ndarray, frame: Frame, search: Search) -> Detections:
    """The best of the looks at each face, with the log odds `added` by other evidence."""
    is_faceless = (faces[:, LOG_ODDS] < SHOWS_A_FACE) & (added > SHOWS_A_HEAD)
    faces[:, LOG_ODDS] += added
    rows = np.argsort(-faces[:, LOG_ODDS], kind="stable")
    rows = rows[suppress(faces[rows], SAME_FACE)]
    rows = rows[suppress(faces[rows], PART_OF_A_FACE, of_union=False)]
    found = as_detections(faces[rows], frame)
    found[is_faceless[rows], VISIBLE] = False
    is_beside = leaders(faces[rows], BESIDE_A_FACE, of_union=False) != np.arange(len(rows))
    found[is_beside, SCORE] -= BESIDE_PENALTY
    return found[found[:, SCORE] >= search.floor]


def as_detections(faces: np.ndarray, frame: Frame) -> Detections:
    shown = eyes_shown(faces[:, EYES], faces[:, YAW], frame.shape)
    (x, _, width, height), (right, _, left, _) = faces[:, BOX].T, faces[:, EYES].T
    inset = np.where(faces[:, YAW] > 0, x + width - right, left - x)
    shown[(np.abs(faces[:, YAW]) > HIDING_YAW) & (inset < LEAST_INSET * height)] = False
    return detections(
        faces[:, BOX], faces[:, LOG_ODDS], faces[:, EYES], yaw=faces[:, YAW], visible=shown
    )


def _looks_at(
    network: Network, levels: Pyramid, proposals: np.ndarray, *, twice: bool
) -> np.ndarray:
    looks = [look(network, levels, proposals[:BATCH])]
    for start in range(BATCH, len(proposals), BATCH):
        if looks[-1][:, LOG_ODDS].max() < 0:
            break
        looks.append(look(network, levels, proposals[start : start + BATCH]))
    faces = np.concatenate(looks)
    priors = PROPOSER_WEIGHT * proposals[: len(faces), LOG_ODDS]
    scores = faces[:, LOG_ODDS] + priors
    rows = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > WORTH_A_SECOND_LOOK)]
    rows = rows[suppress(faces[rows], SAME_LOOK)]
    faces = look_again(network, levels, faces[rows]) if twice else faces[rows]
    faces[:, LOG_ODDS] += priors[rows]
    return faces


DETECTOR = Detector(
    name="anypose",
    title="Faces at any pose",
    detect=detect,
    threshold=2,
    floor=-3,
    ceiling=10,
    priority=95,
    fixed_eyes=(0.28, 0.39),
    has_poses=False,
    model=MODEL,
)
