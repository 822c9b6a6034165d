"""What our networks on grey patches share: how they see a face, and what they say of it."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.core.geometry import FACE_CENTRE_BELOW_EYES
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import Pyramid, as_points, cut

BATCH = 256

# On a logarithmic scale, a face in shadow has the contrast that it has in the light.
BRIGHTNESS = (np.log(np.arange(256) + 12) - 4.4).astype(np.float32)

# Where a face's eyes are, from its centre, in eye distances. Networks give shifts from here.
UPRIGHT_EYES = np.array([-0.5, 0.5]) - 1j * FACE_CENTRE_BELOW_EYES


@dataclass(frozen=True)
class FaceView:
    """A square patch with a face upright in its middle."""

    side: int
    eye_distance: float  # in the patch's pixels

    def place(self, eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centres and steps of the patches for N x 2 eyes."""
        axis = eyes[:, 1] - eyes[:, 0]
        return eyes.mean(axis=1) + 1j * FACE_CENTRE_BELOW_EYES * axis, axis / self.eye_distance

    def look(
        self, network: Network, levels: Pyramid, eyes: np.ndarray, *, mirrored: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Show `network` the faces with these N x 2 eyes: better eyes, and its other outputs."""
        output = on_patches(network, cut(levels, *self.place(eyes), self.side, mirrored=mirrored))
        shifts = as_points(output[:, :4])
        if mirrored:
            shifts = -shifts[:, ::-1].conj()
        return eyes + shifts * (eyes[:, 1:] - eyes[:, :1]), output[:, 4:]


def on_patches(network: Network, patches: np.ndarray) -> np.ndarray:
    """N x C outputs for at least one grey uint8 patch."""
    return in_batches(lambda some: network(standardised(some)[:, None]), patches)


def in_batches(look: Callable[[np.ndarray], np.ndarray], patches: np.ndarray) -> np.ndarray:
    """N x C outputs. A network's layers take a hundred times the memory of its patches."""
    outputs = [look(patches[at : at + BATCH]) for at in range(0, len(patches), BATCH)]
    return np.concatenate(outputs).reshape(len(patches), -1)


def standardised(patches: np.ndarray) -> np.ndarray:
    """Float patches whose middles have the same mean and spread, whatever the light."""
    count, side, _ = patches.shape
    values = cv2.LUT(patches.reshape(-1, side), BRIGHTNESS).reshape(patches.shape)
    middle = values[:, side // 4 : -side // 4, side // 4 : -side // 4].reshape(count, 1, -1)
    values -= middle.mean(axis=2, keepdims=True)
    values /= middle.std(axis=2, keepdims=True) + 0.08
    return values


def opinions(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """... x K log odds, from the features of K networks and their last layers. 0 is no opinion."""
    return (features * weights).sum(axis=-1)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
