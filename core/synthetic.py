"""A generated RGB-D scene: two people in relief, and a decoy for each filter to reject.

Every face is scikit-image's astronaut, a public-domain NASA portrait of Eileen Collins.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facesieve.core.camera.pinhole import Camera
from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face

WIDTH, HEIGHT = 640, 480
CAMERA = Camera(525, 525, 319.5, 239.5)
WALL_METRES, DESK_BELOW_CAMERA, DESK_ENDS_AT = 3.2, 0.3, 1.0

# In pixels of the portrait, with the eyes an adult's 63 mm apart.
_EYES = np.array([(203.5, 101.0), (246.5, 104.0)])
_METRES_PER_PIXEL = 0.063 / 43
_Y, _X = np.mgrid[:512, :512].astype(np.float32)
_ACROSS, _DOWN = _X - 224, _Y - 116  # from the middle of the face
_BODY = [(180, 170), (268, 170), (300, 215), (345, 250), (372, 330), (372, 511), (40, 511),
         (18, 330), (40, 262), (110, 225), (150, 200)]  # fmt: skip


@dataclass(frozen=True)
class Prop:
    """A part of the portrait in the room. `relief` is metres towards the camera, NaN off it."""

    relief: Callable[[], np.ndarray]
    at: Point  # where the middle of the face appears
    distance: float
    scale: float = 1  # against life size
    roll: float = 0
    is_person: bool = False
    eyes_covered: bool = False


def synthetic_frame(step: int) -> tuple[Frame, tuple[Face, ...]]:
    """The scene at one step of the people's movement, with their true faces."""
    rng = np.random.default_rng(step)
    colour, depth = _room()
    faces = []
    for prop in _props(step):
        eyes = _place(prop, colour, depth)
        if prop.is_person:
            faces.append(Face(Box.from_eyes(*eyes), *eyes))
    # As a sensor would: noise that grows with distance, and a shadow beside each near edge.
    shadow = depth - np.roll(depth, 3, axis=1) > 0.3
    depth += rng.normal(0, 0.0006, depth.shape) * depth**2
    depth[shadow] = np.nan
    colour = (colour + rng.normal(0, 1.5, colour.shape)).clip(0, 255).astype(np.uint8)
    return Frame(colour, depth, CAMERA), tuple(faces)


def _props(step: int) -> list[Prop]:
    decoys = [
        Prop(_poster, (85, 100), 3.15, scale=3.6),  # a giant face: SIZE
        Prop(_poster, (572, 75), 1.55),  # a life-size print: STD and the learned filter
        Prop(_slats, (462, 75), 1.5),  # a face over pieces at several depths: SEG
        Prop(_hanging_head, (285, 78), 1.6),  # a head with no body: SEC
        Prop(_cross, (62, 275), 1.5),  # a face over a shape that is no ellipse: ELL
        Prop(_crumpled, (580, 200), 1.5),  # a crumpled print: WAV
        Prop(_bust, (585, 325), 1.45, eyes_covered=True),  # a dummy without eyes: EYE
    ]
    people = [
        Prop(_person, (255 - 5 * step, 245 + step), 1.15, roll=2.5 * step - 6, is_person=True),
        Prop(_person, (425 + 4 * step, 240), 1.6 - 0.03 * step, roll=-2 * step, is_person=True),
    ]
    return decoys + people


def _room() -> tuple[np.ndarray, np.ndarray]:
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    desk = DESK_BELOW_CAMERA * CAMERA.fy / np.maximum(y - CAMERA.cy, 1)
    desk[desk > DESK_ENDS_AT] = np.inf
    light = 1 - 0.25 * np.hypot(x / WIDTH - 0.5, y / HEIGHT - 0.3)
    paint = np.where((desk < WALL_METRES)[..., None], (150, 120, 92), (176, 190, 200))
    return (paint * light[..., None]).astype(np.float32), np.minimum(desk, WALL_METRES)


def _place(prop: Prop, colour: np.ndarray, depth: np.ndarray) -> tuple[Point, Point]:
    """Draw the prop where nothing is in front of it, and return its eyes."""
    zoom = prop.scale * _METRES_PER_PIXEL * CAMERA.fx / prop.distance
    move = cv2.getRotationMatrix2D((224, 116), prop.roll, zoom)
    move[:, 2] += np.subtract(prop.at, (224, 116))
    picture = _portrait().copy()
    for x, y in _EYES.astype(int) if prop.eyes_covered else ():
        cv2.ellipse(picture, (x, y), (17, 10), 0, 0, 360, picture[y + 20, x].tolist(), -1)
    picture = cv2.warpAffine(cv2.GaussianBlur(picture, None, 0.35 / zoom), move, (WIDTH, HEIGHT))
    relief = prop.relief().astype(np.float32)
    surface = prop.distance - cv2.warpAffine(
        relief, move, (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST, borderValue=np.nan
    )
    in_front = surface < depth
    colour[in_front], depth[in_front] = picture[in_front], surface[in_front]
    right, left = (_EYES @ move[:, :2].T + move[:, 2]).round(2).tolist()
    return tuple(right), tuple(left)


@cache
def _portrait() -> np.ndarray:
    import skimage.data

    return skimage.data.astronaut()


def _bump(x: float, y: float, width: float, height: float) -> np.ndarray:
    return np.exp(-(((_X - x) / width) ** 2) - ((_Y - y) / height) ** 2)


def _head() -> np.ndarray:
    inside = 1 - (_ACROSS / 66) ** 2 - ((_DOWN + 14) / 86) ** 2
    skull = 0.095 * np.sqrt(np.where(inside > 0, inside, np.nan))
    sockets = sum(_bump(x, y, 14, 10) for x, y in _EYES)
    chin = _bump(222, 160, 30, 26)
    return skull + 0.024 * _bump(224, 124, 10, 17) - 0.008 * sockets + 0.018 * chin


def _person() -> np.ndarray:
    body = cv2.fillPoly(np.zeros((512, 512), np.uint8), [np.array(_BODY)], 1)
    roundness = np.sqrt(cv2.distanceTransform(body, cv2.DIST_L2, 3) / 160)
    return np.fmax(_head(), np.where(body, 0.11 * roundness - 0.04, np.nan))


def _bust() -> np.ndarray:
    return np.where(_Y < 330, _person(), np.nan)


def _hanging_head() -> np.ndarray:
    beam = (abs(_ACROSS) < 130) & (_Y < 22)
    return np.fmax(_head(), np.where(beam, 0, np.nan))


def _poster() -> np.ndarray:
    return np.where((abs(_ACROSS) < 92) & (abs(_DOWN) < 112), 0, np.nan)


def _slats() -> np.ndarray:
    return _poster() + (_ACROSS // 16 % 4 - 1.5) * 0.3 + _DOWN * 4e-4


def _cross() -> np.ndarray:
    between_arms = abs(abs(_ACROSS) - 0.77 * abs(_DOWN)) > 17
    set_back = 0.45 + 0.3 * (_ACROSS > 0) + 0.6 * (_DOWN > 0)
    return _poster() + np.where(between_arms, -set_back, _DOWN * 5e-4)


def _crumpled() -> np.ndarray:
    creases = np.random.default_rng(0).uniform(-0.05, 0.05, (170, 170))
    return _poster() + cv2.resize(creases, (512, 512), interpolation=cv2.INTER_NEAREST)
