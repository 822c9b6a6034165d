"""Batches for the networks, made afresh at each step from small upright crops, or chips.

Chips of faces and of other things go through the same steps, so that no seam, blur or edge that
a step leaves tells one from the other. Points are complex numbers, from the chip's middle.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facesieve.core.geometry import FACE_CENTRE_BELOW_EYES
from facesieve.core.imaging.networks import UPRIGHT_EYES, FaceView
from facesieve.core.imaging.sampling import as_coordinates, as_points
from facesieve.core.imaging.window import Window
from facesieve.core.training.crops import Variation, sample_crop, sample_crops
from facesieve.core.training.data import Background, TrainingFace
from facesieve.core.training.job import Job

SIDE, EYE_DISTANCE = 64, 14
CHIP = Window(SIDE, EYE_DISTANCE, (SIDE - 1) / 2 - FACE_CENTRE_BELOW_EYES * EYE_DISTANCE)
AS_RECORDED = Variation(0, 0, 0, small=0.6, degraded=0.35, from_above=0, at_border=0)
MESH = 14  # warps and masks are smooth, so they are worked out on this many points a side


@dataclass(frozen=True)
class Stray:
    """How far a first guess is from the eyes, at most."""

    shift: float  # in eye distances
    scale: float  # as the logarithm of the factor
    roll: float  # in degrees
    closest: float = 1.0  # each guess has its limits shrunk, by a factor between this and 1


def face_chips(
    faces: Sequence[TrainingFace], count: int, rng: np.random.Generator, job: Job
) -> np.ndarray:
    """`count` chips, in which faces that look aside or down have more than their share."""
    faces = [face for face in faces for _ in range(_rarity(face))]
    return np.array([c.pixels for _, c in sample_crops(faces, count, CHIP, AS_RECORDED, rng, job)])


def _rarity(face: TrainingFace) -> int:
    if face.points5 is None:
        return 1
    right, left, *others = as_points(face.points5).ravel()
    nose, *mouth = (np.array(others) - (right + left) / 2) / (left - right)
    return 1 + 2 * int(abs(nose.real) > 0.25) + 2 * int(nose.imag > 0.68 * np.mean(mouth).imag)


def chip_at(grey: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The chip that a face with these two eyes would give."""
    return sample_crop(grey, as_coordinates(eyes).reshape(2, 2), CHIP, AS_RECORDED, rng).pixels


def clutter_chips(
    backgrounds: Sequence[Background], each: int, rng: np.random.Generator
) -> np.ndarray:
    """`each` chips from anywhere in each of the pictures."""
    chips = []
    for background in backgrounds:
        grey = background.picture()
        for across, down, size, roll in rng.random((each, 4)):
            centre = complex(across * grey.shape[1], down * grey.shape[0])
            axis = 9 * 5**size * np.exp(1j * (roll - 0.5))
            chips.append(chip_at(grey, centre + axis * UPRIGHT_EYES, rng))
    return np.array(chips)


def face_patches(
    chips: np.ndarray, clutter: np.ndarray, view: FaceView, stray: Stray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each chip as `view` shows it from a wrong guess, and the N x 4 shifts that mend the guess."""
    count = len(chips)
    harshness = rng.choice([0.3, 1.0], (count, 1), p=[0.35, 0.65])
    to_chip = _turned_heads(harshness, rng)
    eyes = np.tile(UPRIGHT_EYES, (count, 1))
    for _ in range(10):
        eyes = eyes + 0.8 * (UPRIGHT_EYES - to_chip(eyes))

    across, down, scale, roll = rng.uniform(-1, 1, (4, count, 1)) * rng.uniform(
        stray.closest, 1, (count, 1)
    )
    centres, axes = (values[:, None] for values in FaceView(view.side, 1).place(eyes))
    axes = axes * np.exp(scale * stray.scale + 1j * roll * np.radians(stray.roll))
    centres = centres + axes * stray.shift * (across + 1j * down)
    shifts = (eyes - centres) / axes - UPRIGHT_EYES

    grid = _stopped_at_borders(mesh(view.side) / view.eye_distance, count, rng)
    places = to_chip((centres + axes * grid).astype(np.complex64))
    patches = resampled(chips, places * EYE_DISTANCE, view.side)
    others = clutter[rng.integers(len(clutter), size=count)]
    others = resampled(others, grid * (SIDE / view.side * view.eye_distance), view.side)
    patches += (others - patches) * spread(_covered(places, harshness, rng), view.side).clip(0, 1)
    return relit(patches, harshness, rng), as_coordinates(shifts)


def mesh(side: int) -> np.ndarray:
    """MESH x MESH points from corner to corner of a patch, flattened, in its pixels."""
    line = np.linspace(-0.5, 0.5, MESH) * (side - 1)
    return (line + 1j * line[:, None]).ravel()


def spread(values: np.ndarray, side: int) -> np.ndarray:
    """N flattened square meshes of values, interpolated to N x side x side."""
    points = round(values.shape[1] ** 0.5)
    weights = _interpolation(points, side)
    return weights @ values.astype(np.float32).reshape(-1, points, points) @ weights.T


def resampled(chips: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """N float patches whose mesh points lie at `places` in the chips. N is at most 500."""
    x, y = (np.clip(part + (SIDE - 1) / 2, 0, SIDE - 1) for part in (places.real, places.imag))
    y = y + SIDE * np.arange(len(chips))[:, None]  # the chips are stacked into one tall picture
    x, y = spread(x, side).reshape(-1, side), spread(y, side).reshape(-1, side)
    tall = cv2.remap(chips.reshape(-1, SIDE), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return tall.reshape(-1, side, side).astype(np.float32)


def relit(patches: np.ndarray, harshness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """uint8 patches in uneven light, from nearly black to burnt out, blurred or oversharpened."""
    count, side, _ = patches.shape

    def draw(low: float, high: float) -> np.ndarray:
        return (harshness * rng.uniform(low, high, (count, 1))).astype(np.float32)[..., None]

    light = np.log(patches + 4)
    light -= light[:, side // 4 : -side // 4, side // 4 : -side // 4].mean((1, 2), keepdims=True)
    light *= np.exp(draw(-0.35, 0.65))
    light += draw(0, 0.35) * spread(rng.standard_normal((count, 16)), side)
    brightness = np.minimum(rng.uniform(-1.7, 1.8, (count, 1)), rng.uniform(0.1, 1, (count, 1)))
    light += (4.6 + harshness * brightness).astype(np.float32)[..., None]
    np.exp(light, out=light)
    light = np.minimum(0.4 * light, 77) + np.minimum(0.6 * light, 178)  # red burns out first
    blurred = cv2.GaussianBlur(light.reshape(-1, side), (5, 5), 1.1).reshape(light.shape)
    light += draw(-1.3, 1) * (blurred - light) + draw(-10, 6)
    light += draw(0, 8) * (rng.random(light.shape, np.float32) - 0.5)
    return light.clip(0, 255).astype(np.uint8)


def _turned_heads(
    harshness: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """A warp for each chip, from a turned head back to the chip, in eye distances.

    When a head turns, its face slides across its outline, and the nose slides furthest. Most
    heads turn down, as cameras on walls see them.
    """
    pitch, yaw, skew = (harshness * rng.uniform(-1, 1, (3, *harshness.shape))).astype(np.float32)
    pitch = np.where(pitch < 0, pitch * 0.25, pitch)
    slide = 0.33 * yaw + 0.62j * pitch
    stretch = -0.09 * pitch**2 + 0.07j * skew

    def to_chip(points: np.ndarray) -> np.ndarray:
        flat = points + stretch * points.conj() - 0.3 * slide
        x, y = flat.real**2, flat.imag - 0.3 * slide.imag
        relief = np.exp(-x / 1.2 - y**2 / 1.7) + 0.25 * np.exp(-(x + (y - 0.45) ** 2) / 0.15)
        return flat + slide * (0.3 - relief)

    return to_chip


def _stopped_at_borders(grid: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A grid for each patch. Some meet the picture's border, whose pixels then repeat."""
    limits = rng.uniform((0.55, 0.55, 0.45, 0.45), 1.7, (count, 4))
    left, right, top, bottom = np.where(rng.random((count, 4)) < 0.04, limits, 9).T[..., None]
    return np.clip(grid.real, -left, right) + 1j * np.clip(grid.imag, -top, bottom)


def _covered(places: np.ndarray, harshness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Above 1 where clutter shows: around the head, and in front of some faces, as a hand is."""
    shape = harshness.shape
    room = 2.4 - harshness * rng.uniform(0, 1.2, shape)
    around = np.hypot(places.real, 0.85 * (places.imag + 0.1)) - room
    hand = rng.uniform(0.9, 1.6, shape) * np.exp(2j * np.pi * rng.random(shape))
    reach = np.where(rng.random(shape) < 0.2 * harshness, rng.uniform(0.4, 0.9, shape), -1)
    return 0.5 + 4 * np.maximum(around, reach - np.abs(places - hand))


@cache
def _interpolation(points: int, side: int) -> np.ndarray:
    distances = np.linspace(0, points - 1, side)[:, None] - np.arange(points)
    return np.maximum(1 - np.abs(distances), 0).astype(np.float32)
