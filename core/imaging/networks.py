"""Running our small networks with OpenCV, and cutting out the patches that they look at.

Points are complex numbers here, x + iy, so that one product turns and scales them. A patch is
placed by its `centre` and its `step`, the way from one of its pixels to the next on the right.
"""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from facesieve.core.errors import FacesieveError
from facesieve.core.geometry import FACE_CENTRE_BELOW_EYES
from facesieve.core.imaging.window import halved
from facesieve.core.model_files import file_hash, load_model

Pyramid = list[np.ndarray]

# On a logarithmic scale, a face in shadow has the contrast that it has in the light.
BRIGHTNESS = (np.log(np.arange(256) + 12) - 4.4).astype(np.float32)


class Network:
    """An ONNX network from N x H x W pictures to N x C x h x w. Threads may share one."""

    def __init__(self, onnx: np.ndarray) -> None:
        self._net = cv2.dnn.readNetFromONNX(onnx)
        self._lock = threading.Lock()

    def __call__(self, pictures: np.ndarray) -> np.ndarray:
        with self._lock:
            self._net.setInput(pictures[:, None])
            return self._net.forward()

    def on_patches(self, patches: np.ndarray) -> np.ndarray:
        """N x C for at least one uint8 patch."""
        # One at a time, because OpenCV sets the network up anew whenever the batch changes size.
        return np.array([self(patch[None]).ravel() for patch in standardised(patches)])


def load_networks(kind: str, path: Path) -> dict[str, Network]:
    """The networks in a model file, by name."""
    return _networks(kind, path, file_hash(path))


@lru_cache(maxsize=8)
def _networks(kind: str, path: Path, _content: str) -> dict[str, Network]:
    try:
        return {name: Network(onnx) for name, onnx in load_model(kind, path).items()}
    except cv2.error as error:
        raise FacesieveError(f"{path} holds a network that OpenCV cannot read.") from error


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
        centres, steps = self.place(eyes)
        patches = cut(levels, centres, steps, self.side)
        output = network.on_patches(patches[:, :, ::-1] if mirrored else patches)
        shifts = as_points(output[:, :4])
        if mirrored:
            shifts = -shifts[:, ::-1].conj()
        return eyes + shifts * (eyes[:, 1:] - eyes[:, :1]), output[:, 4:]


# Where a face's eyes are, from its centre, in eye distances. Networks give shifts from here.
UPRIGHT_EYES = np.array([-0.5, 0.5]) - 1j * FACE_CENTRE_BELOW_EYES


def as_points(coordinates: np.ndarray) -> np.ndarray:
    """x, y, x, y ... along the last axis, as half as many complex numbers."""
    return np.ascontiguousarray(coordinates, np.float64).view(np.complex128)


def as_coordinates(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, np.complex128).view(np.float64)


def pyramid(grey: np.ndarray) -> Pyramid:
    """The picture, its half, its quarter and so on."""
    levels = [grey]
    while min(levels[-1].shape) >= 16:
        levels.append(halved(levels[-1]))
    return levels


def cut(levels: Pyramid, centres: np.ndarray, steps: np.ndarray, side: int) -> np.ndarray:
    """N x side x side uint8 patches. The picture's edge is repeated beyond it."""
    patches = np.empty((len(centres), side, side), np.uint8)
    for patch, centre, step in zip(patches, centres.tolist(), steps.tolist(), strict=True):
        level = min(max(int(abs(step) * 1.25).bit_length() - 1, 0), len(levels) - 1)
        step /= 2**level
        corner = (centre + 0.5 + 0.5j) / 2**level - (0.5 + 0.5j) - step * (side - 1) * (0.5 + 0.5j)
        matrix = [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(
            levels[level], np.array(matrix), (side, side), patch, flags, cv2.BORDER_REPLICATE
        )
    return patches


def standardised(patches: np.ndarray) -> np.ndarray:
    """Float patches whose middles have the same mean and spread, whatever the light."""
    count, side, _ = patches.shape
    values = cv2.LUT(patches.reshape(-1, side), BRIGHTNESS).reshape(patches.shape)
    middle = values[:, side // 4 : -side // 4, side // 4 : -side // 4].reshape(count, 1, -1)
    values -= middle.mean(axis=2, keepdims=True)
    values /= middle.std(axis=2, keepdims=True) + 0.08
    return values


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
