"""A generated RGB-D scene: two people in relief, and a decoy for each filter to reject."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.core.synthetic.studio import (
    CAMERA,
    EYES,
    FACE_MIDDLE,
    HEIGHT,
    METRES_PER_PIXEL,
    WIDTH,
    features,
    portrait,
    room,
    sensed,
)

WALL = 176, 190, 200
FLICKER_STEP, MIRROR_STEP = 6, 7
_Y, _X = np.mgrid[:512, :512].astype(np.float32)
_ACROSS, _DOWN = _X - FACE_MIDDLE[0], _Y - FACE_MIDDLE[1]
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
    has_depth: bool = True


def synthetic_frame(step: int) -> tuple[Frame, tuple[Face, ...]]:
    """The scene at one step of the people's movement, with their true faces."""
    colour, depth = room(WALL)
    faces = []
    for prop in _props(step):
        eyes = _place(prop, colour, depth)
        if prop.is_person:
            faces.append(Face(Box.from_eyes(*eyes), *eyes))
    return sensed(colour, depth, step), tuple(faces)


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
    if step == MIRROR_STEP:
        decoys.append(Prop(_person, (150, 215), 2.4, has_depth=False))  # a reflection: COVERAGE
    if step == FLICKER_STEP:
        decoys.append(Prop(_person, (150, 215), 2.4))  # a figure in one frame alone: TRACK
    people = [
        Prop(_person, (255 - 5 * step, 245 + step), 1.15, roll=2.5 * step - 6, is_person=True),
        Prop(_person, (425 + 4 * step, 240), 1.6 - 0.03 * step, roll=-2 * step, is_person=True),
    ]
    return decoys + people


def _place(prop: Prop, colour: np.ndarray, depth: np.ndarray) -> tuple[Point, Point]:
    """Draw the prop where nothing is in front of it, and return its eyes."""
    zoom = prop.scale * METRES_PER_PIXEL * CAMERA.fx / prop.distance
    move = cv2.getRotationMatrix2D(FACE_MIDDLE, prop.roll, zoom)
    move[:, 2] += np.subtract(prop.at, FACE_MIDDLE)
    picture = portrait().copy()
    for x, y in EYES.astype(int) if prop.eyes_covered else ():
        cv2.ellipse(picture, (x, y), (17, 10), 0, 0, 360, picture[y + 20, x].tolist(), -1)
    picture = cv2.warpAffine(cv2.GaussianBlur(picture, None, 0.35 / zoom), move, (WIDTH, HEIGHT))
    relief = prop.relief().astype(np.float32)
    surface = prop.distance - cv2.warpAffine(
        relief, move, (WIDTH, HEIGHT), flags=cv2.INTER_NEAREST, borderValue=np.nan
    )
    in_front = surface < depth
    colour[in_front], depth[in_front] = picture[in_front], surface[in_front]
    if not prop.has_depth:
        depth[cv2.dilate(in_front.astype(np.uint8), np.ones((15, 15))) > 0] = np.nan
    right, left = (EYES @ move[:, :2].T + move[:, 2]).round(2).tolist()
    return tuple(right), tuple(left)


def _head() -> np.ndarray:
    inside = 1 - (_ACROSS / 66) ** 2 - ((_DOWN + 14) / 86) ** 2
    skull = 0.095 * np.sqrt(np.where(inside > 0, inside, np.nan))
    return skull + features(_X, _Y)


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
