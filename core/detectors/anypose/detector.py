"""Our detector of faces at any pose: one network proposes boxes, and another verifies each.

Scores are log odds. They rise where the depth shows something of a head's size, so one threshold
suits frames with depth and without.
"""

from collections.abc import Mapping

import numpy as np

from facesieve.core.detectors.anypose.depth_evidence import evidence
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

LEAST_PROPOSAL, LEAST_GUIDED_PROPOSAL = -2.0, -1.2
BATCH = 24  # proposals are verified so many at a time, for as long as faces keep coming
WORTH_A_SECOND_LOOK = -3.0
PROPOSER_WEIGHT = 0.5
SAME_LOOK, SAME_FACE, INSIDE = 0.55, 0.35, 0.8


def detect(frame: Frame, search: Search) -> Detections:
    file = search.file or MODEL
    return find_faces(load_model("anypose", file), load_networks("anypose", file), frame, search)


def find_faces(
    model: Model, networks: Mapping[str, Network], frame: Frame, search: Search
) -> Detections:
    assert frame.colour is not None
    levels = pyramid(toned(frame.colour))
    least = LEAST_GUIDED_PROPOSAL if search.guided else LEAST_PROPOSAL
    proposals = propose(networks["proposer"], levels, least)
    faces = _verified(networks["verifier"], levels, proposals, twice=not search.guided)
    faces = faces[np.argsort(-faces[:, LOG_ODDS], kind="stable")]
    faces = faces[suppress(faces, SAME_FACE)]
    faces = faces[suppress(faces, INSIDE, of_union=False)]
    if "depth" in networks:
        faces[:, LOG_ODDS] += evidence(networks["depth"], model["depth_weights"], frame, faces)
    faces = faces[faces[:, LOG_ODDS] >= search.floor]
    shown = eyes_shown(faces[:, EYES], faces[:, YAW], frame.shape)
    return detections(
        faces[:, BOX], faces[:, LOG_ODDS], faces[:, EYES], yaw=faces[:, YAW], visible=shown
    )


def _verified(
    network: Network, levels: Pyramid, proposals: np.ndarray, *, twice: bool
) -> np.ndarray:
    looks = [look(network, levels, proposals[:BATCH])]
    for start in range(BATCH, len(proposals), BATCH):
        if not (looks[-1][BATCH // 2 :, LOG_ODDS] > -1).any():
            break
        looks.append(look(network, levels, proposals[start : start + BATCH]))
    faces = np.concatenate(looks)
    prior = PROPOSER_WEIGHT * proposals[: len(faces), 4]
    order = np.argsort(-faces[:, LOG_ODDS] - prior, kind="stable")
    order = order[faces[order, LOG_ODDS] > WORTH_A_SECOND_LOOK]
    order = order[suppress(faces[order], SAME_LOOK)]
    faces = faces[order]
    if twice:
        faces = (faces + look(network, levels, faces[:, BOX], mirrored=True)) / 2
    faces[:, LOG_ODDS] += prior[order]
    return faces


DETECTOR = Detector(
    name="anypose",
    title="Faces at any pose",
    detect=detect,
    threshold=2,
    floor=-2,
    ceiling=10,
    priority=95,
    fixed_eyes=(0.28, 0.39),
    has_poses=False,
    model=MODEL,
)
