"""The second look: another network judges each proposal at one size, and places its eyes."""

import numpy as np

from facesieve.core.detectors.anypose import layout
from facesieve.core.detectors.anypose.layout import CLOSE, PatchView
from facesieve.core.imaging.networks import in_batches
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import Pyramid, cut

# The columns of a look. Each is the mean of what several looks at one face have said.
BOX, LOG_ODDS, EYES, YAW = slice(0, 4), 4, slice(5, 9), 9
COLUMNS = 10
SECOND_LOOK_SHARE = 0.65  # it sees the face better centred


def look(
    network: Network,
    levels: Pyramid,
    boxes: np.ndarray,
    *,
    mirrored: bool = False,
    view: PatchView = CLOSE,
    zoom: float = 1,
) -> np.ndarray:
    """What the verifier says of N x 4 boxes, in the picture's pixels."""
    if not len(boxes):
        return np.empty((0, COLUMNS))
    centres = boxes[:, :2] + boxes[:, 2:4] / 2
    sizes = zoom * np.sqrt(boxes[:, 2:3] * boxes[:, 3:4])
    steps = sizes[:, 0] * (view.context / view.side)
    patches = cut(levels, centres @ (1, 1j), steps, view.side, mirrored=mirrored)
    for patch in patches:
        layout.stretch_contrast(patch)
    output = in_batches(network, patches.reshape(len(patches), view.side, -1, 12))

    side = -1 if mirrored else 1
    axes = sizes * (side, 1)
    sides = sizes * np.exp(output[:, layout.LOG_SIDES].clip(-1, 1))
    corners = centres + axes * output[:, layout.CENTRE] - sides / 2
    eyes = output[:, layout.POINTS].reshape(-1, 5, 2)[:, :2][:, ::side]
    eyes = centres[:, None] + axes[:, None] * eyes
    yaws = side * layout.YAW_UNIT * output[:, layout.YAW].clip(-1, 1)
    return np.column_stack([corners, sides, output[:, layout.LOG_ODDS], eyes.reshape(-1, 4), yaws])


def look_again(network: Network, levels: Pyramid, looks: np.ndarray) -> np.ndarray:
    """Each look, blended with a second one: in a mirror, at the box that the first corrected."""
    again = look(network, levels, looks[:, BOX], mirrored=True)
    return looks + SECOND_LOOK_SHARE * (again - looks)
