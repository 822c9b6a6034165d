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
from facesieve.core.detectors.anypose.verification import BOX, EYES, LOG_ODDS, YAW, look
from facesieve.core.detectors.base import Detections, Detector, Search, detections
from facesieve.core.detectors.five_points import eyes_shown
from facesieve.core.frame import Frame
from facesieve.core.imaging.runtime import Network, load_networks
from facesieve.core.imaging.sampling import Pyramid, pyramid
from facesieve.core.imaging.suppression import suppress
from facesieve.core.model_files import Model, load_model, shipped_model

MODEL = shipped_model("anypose")


class Effort(NamedTuple):
    """The least log odds that a proposal needs to be verified."""

    least: float
    least_if_misfit: float  # where the depth says that it is far too small or too large


FULL, GUIDED = Effort(-2.4, -0.5), Effort(-1.2, np.inf)
BATCH = 16  # proposals are verified so many at a time, for as long as faces keep coming
PROPOSER_WEIGHT = 0.4  # its log odds count so much, beside the verifier's
WORTH_A_SECOND_LOOK = -3.2
SECOND_LOOK_SHARE = 0.65  # it sees the face better centred
SAME_LOOK, SAME_FACE = 0.5, 0.4  # as the intersection over the union
PART_OF_A_FACE = 0.8  # as a share of the smaller box


def detect(frame: Frame, search: Search) -> Detections:
    file = search.file or MODEL
    return find_faces(load_model("anypose", file), load_networks("anypose", file), frame, search)


def find_faces(
    model: Model, networks: Mapping[str, Network], frame: Frame, search: Search
) -> Detections:
    assert frame.colour is not None
    levels, effort = pyramid(toned(frame.colour)), GUIDED if search.guided else FULL
    far = depth_evidence.far_area(frame) if search.guided else None
    proposals = propose(networks["proposer"], levels, effort.least, finest=far)
    misfit = depth_evidence.misfits(frame, proposals)
    proposals = proposals[~misfit | (proposals[:, LOG_ODDS] >= effort.least_if_misfit)]

    faces = _verified(networks["verifier"], levels, proposals, twice=not search.guided)
    faces = faces[faces[:, LOG_ODDS] >= search.floor - depth_evidence.MOST]
    if "depth" in networks:
        added = depth_evidence.log_odds(networks["depth"], model["depth_weights"], frame, faces)
        faces[:, LOG_ODDS] += added
    faces = _best_first(faces[faces[:, LOG_ODDS] >= search.floor])
    faces = faces[suppress(faces, SAME_FACE)]
    faces = faces[suppress(faces, PART_OF_A_FACE, of_union=False)]
    shown = eyes_shown(faces[:, EYES], faces[:, YAW], frame.shape)
    return detections(
        faces[:, BOX], faces[:, LOG_ODDS], faces[:, EYES], yaw=faces[:, YAW], visible=shown
    )


def _verified(
    network: Network, levels: Pyramid, proposals: np.ndarray, *, twice: bool
) -> np.ndarray:
    """The second look is in a mirror, at the box that the first has corrected."""
    looks = [look(network, levels, proposals[:BATCH])]
    for start in range(BATCH, len(proposals), BATCH):
        if looks[-1][:, LOG_ODDS].max() < 0:
            break
        looks.append(look(network, levels, proposals[start : start + BATCH]))
    faces = np.concatenate(looks)
    priors = PROPOSER_WEIGHT * proposals[: len(faces), LOG_ODDS]
    faces[:, LOG_ODDS] += priors
    faces = _best_first(np.column_stack([faces, priors])[faces[:, LOG_ODDS] > WORTH_A_SECOND_LOOK])
    faces, priors = np.hsplit(faces[suppress(faces, SAME_LOOK)], [-1])
    if not twice:
        return faces
    again = look(network, levels, faces[:, BOX], mirrored=True)
    again[:, LOG_ODDS] += priors[:, 0]
    return faces + SECOND_LOOK_SHARE * (again - faces)


def _best_first(faces: np.ndarray) -> np.ndarray:
    return faces[np.argsort(-faces[:, LOG_ODDS], kind="stable")]


DETECTOR = Detector(
    name="anypose",
    title="Faces at any pose",
    detect=detect,
    threshold=1.75,
    floor=-3,
    ceiling=10,
    priority=95,
    fixed_eyes=(0.28, 0.39),
    has_poses=False,
    model=MODEL,
)
