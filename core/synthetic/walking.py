"""A generated RGB-D sequence: people who walk to and fro, turn round and pass each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from facesieve.core.frame import Frame
from facesieve.core.geometry import Box, Point
from facesieve.core.labels.faces import Face
from facesieve.core.synthetic.studio import (
    CAMERA,
    EYES,
    FACE_MIDDLE,
    METRES_PER_PIXEL,
    features,
    portrait,
    room,
    sensed,
)

PERIOD = 20  # seconds after which the walk repeats
TURN_SECONDS = 2.5  # for turning right round
WALL = 206, 196, 160

# A face is labelled, or ignored, by its yaw in degrees and by the share of it that is covered.
LAST_YAW, LAST_PLAIN_YAW, FAR_EYE_YAW = 100, 65, 55
MOST_COVERED, MOST_PLAINLY_COVERED = 0.7, 0.2

# The head, in pixels of the portrait about the middle of the face.
_HALF_WIDTH, _HALF_HEIGHT, _HALF_DEPTH, _CENTRE_ABOVE = 62, 86, 68, 14
_SPRITE = 208  # the side of its picture
# The body's half width, in metres, at these distances below the middle of the face.
_BODY = (0.03, 0.13, 0.16, 0.22, 0.6, 2.0), (0.045, 0.05, 0.16, 0.22, 0.19, 0.17)
_COLLAR, _BELT = 0.13, 0.65

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Walker:
    name: str
    distance: float  # metres from the camera, on average
    below: float  # of the face under the camera, in metres
    laps: int  # to and fro in each PERIOD
    phase: float  # of the first lap, from 0 to 1
    shirt: Colour
    stripes: Colour
    hair: tuple[float, float, float] = (1, 1, 1)  # against the portrait's
    turns_at: float | None = None  # the second of each PERIOD at which they begin to turn round
    reach: float = 0.45  # to each side, as a share of their distance

    def pose(self, seconds: float) -> tuple[np.ndarray, int]:
        """The middle of the head in metres, and its yaw in degrees."""
        lap = 2 * math.pi * (self.laps * seconds / PERIOD + self.phase)
        x = self.reach * self.distance * math.sin(lap)
        y = self.below + 0.008 * math.sin(2 * math.pi * 1.5 * seconds)
        z = self.distance + 0.08 * math.sin(2 * lap)
        yaw = 25 * math.cos(lap)  # they look a little ahead
        if self.turns_at is not None:
            yaw += 360 * min((seconds - self.turns_at) % PERIOD / TURN_SECONDS, 1)
        return np.array([x, y, z]), round(yaw + 180) % 360 - 180


WALKERS = (
    Walker("1", 1.5, -0.02, 2, 0.80, (190, 60, 45), (190, 60, 45)),
    Walker("2", 2.05, -0.10, 3, 0.27, (40, 70, 130), (200, 205, 215), (0.4, 0.38, 0.5), 6.5),
    Walker("3", 2.6, -0.20, 1, 0.98, (60, 120, 75), (45, 90, 55), (1.1, 0.75, 0.65), 13),
)


def walking_frame(
    seconds: float, walkers: Sequence[Walker] = WALKERS
) -> tuple[Frame, tuple[Face, ...]]:
    """The scene at one moment, and the true face of each walker who shows one."""
    colour, depth = (picture.copy() for picture in _hall())
    poses = [walker.pose(seconds) for walker in walkers]
    for walker, (position, yaw) in zip(walkers, poses, strict=True):
        _draw_body(walker, position, yaw, colour, depth)
        _draw_head(walker, position, yaw, colour, depth)
    faces = (_face(w.name, *pose, depth) for w, pose in zip(walkers, poses, strict=True))
    return sensed(colour, depth, round(1000 * (seconds % PERIOD))), tuple(filter(None, faces))


@cache
def _hall() -> tuple[np.ndarray, np.ndarray]:
    colour, depth = room(WALL)
    colour[70:397, 50:190] *= 0.55, 0.42, 0.38  # a door
    colour[60:170, 400:590] *= 0.8, 1.05, 1.45  # a window
    colour[60:170, 492:498] = colour[112:118, 400:590] = 235
    return colour, depth


def _project(point: np.ndarray) -> Point:
    x, y, z = point.tolist()
    return CAMERA.cx + CAMERA.fx * x / z, CAMERA.cy + CAMERA.fy * y / z


def _draw_body(
    walker: Walker, position: np.ndarray, yaw: int, colour: np.ndarray, depth: np.ndarray
) -> None:
    (x, y), scale = _project(position), CAMERA.fx / position[2]
    rows, columns = Box(x - 0.25 * scale, y + 0.04 * scale, scale / 2, 2 * scale).slices(
        depth.shape
    )
    down = (np.arange(rows.start, rows.stop)[:, None] - y) / scale
    across = (np.arange(columns.start, columns.stop) - x) / scale
    half_width = np.interp(down, *_BODY)
    side_on = math.sin(math.radians(yaw)) ** 2
    half_width = half_width - 0.45 * side_on * (half_width - 0.045)
    inside = 1 - (across / half_width) ** 2
    bulge = np.sqrt(np.where(inside > 0, inside, np.nan))
    paint = np.where(down // 0.05 % 2, walker.stripes, walker.shirt)
    paint = np.select([down < _COLLAR, down > _BELT], [[(205, 160, 130)], [(50, 52, 62)]], paint)
    shaded = paint[:, None] * (0.65 + 0.35 * bulge[..., None])
    surface = position[2] + 0.02 - 0.5 * half_width * bulge
    _paste(shaded, surface, colour[rows, columns], depth[rows, columns])


def _draw_head(
    walker: Walker, position: np.ndarray, yaw: int, colour: np.ndarray, depth: np.ndarray
) -> None:
    picture, is_hair, relief = _turned_head(yaw)
    picture = picture * np.where(is_hair[..., None], np.array(walker.hair, np.float32), 1)
    (x, y), zoom = _project(position), _zoom(position)
    rows, columns = Box.around((x, y), _SPRITE * zoom, _SPRITE * zoom).slices(depth.shape)
    size = columns.stop - columns.start, rows.stop - rows.start
    if min(size) == 0:
        return
    corner = np.array([x - columns.start, y - rows.start]) - zoom * _SPRITE / 2
    move = np.column_stack([zoom * np.eye(2), corner])
    picture = cv2.warpAffine(cv2.GaussianBlur(picture, None, 0.35 / zoom), move, size)
    relief = cv2.warpAffine(relief, move, size, flags=cv2.INTER_NEAREST, borderValue=np.nan)
    _paste(picture, position[2] - relief, colour[rows, columns], depth[rows, columns])


def _zoom(position: np.ndarray) -> float:
    """Pixels of the frame for each of the portrait, at the distance of the eyes."""
    return METRES_PER_PIXEL * CAMERA.fx / float(position[2] - _HALF_DEPTH * METRES_PER_PIXEL)


def _paste(picture: np.ndarray, surface: np.ndarray, colour: np.ndarray, depth: np.ndarray) -> None:
    in_front = surface < depth
    colour[in_front], depth[in_front] = picture[in_front], surface[in_front]


def _turn(points: np.ndarray, yaw: float) -> np.ndarray:
    """Points as (right, down, forward), turned towards the picture's right."""
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    return points @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], points.dtype)


@cache
def _head_points() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points all round the head, their colours, and which of them are hair."""
    down, angle = np.mgrid[1 - _HALF_HEIGHT : _HALF_HEIGHT, -np.pi : np.pi : 560j].reshape(2, -1)
    girth = np.sqrt(1 - (down / _HALF_HEIGHT) ** 2)
    right, down = _HALF_WIDTH * girth * np.sin(angle), down - _CENTRE_ABOVE
    x, y = right + FACE_MIDDLE[0], down + FACE_MIDDLE[1]
    is_front = abs(angle) < np.pi / 2
    forward = _HALF_DEPTH * girth * np.cos(angle) + is_front * features(x, y) / METRES_PER_PIXEL
    # The portrait shows the front alone. Its cheeks are drawn out to the sides, and its fringe
    # is repeated for the hair behind.
    is_behind = abs(angle) > np.interp(down, (-20, 10, 50), (1.05, 1.5, 1.9))
    half_face = np.interp(down, (-30, 10, 40, 58, 72), (48, 43, 33, 17, 8))
    x = np.where(is_behind, 200 + abs(60 * angle % 100 - 50), x)
    x = np.where(is_behind, x, FACE_MIDDLE[0] + (x - FACE_MIDDLE[0]).clip(-half_face, half_face))
    y = np.where(is_behind, 35 + abs(down % 70 - 35), y.clip(24, 176))
    colours = portrait()[y.round().astype(int), x.round().astype(int)]
    return np.column_stack([right, down, forward]).astype(np.float32), colours, y < 78


@lru_cache(maxsize=64)
def _turned_head(yaw: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its picture, where that shows hair, and its relief in metres, which is NaN off the head."""
    points, colours, is_hair = _head_points()
    right, down, forward = _turn(points, yaw).T
    pixel = ((down + _SPRITE / 2) * _SPRITE + (right + _SPRITE / 2).round()).astype(np.intp)
    nearest = np.full(_SPRITE**2, -np.inf, np.float32)
    np.maximum.at(nearest, pixel, forward)
    shown = np.flatnonzero(forward == nearest[pixel])
    point = np.zeros((_SPRITE, _SPRITE), np.intp)
    point.flat[pixel[shown]] = shown
    relief = np.where(np.isfinite(nearest), nearest * METRES_PER_PIXEL, np.nan)
    return colours[point].astype(np.float32), is_hair[point], relief.reshape(point.shape)


def _face(name: str, position: np.ndarray, yaw: int, depth: np.ndarray) -> Face | None:
    middle, zoom = np.array(_project(position)), _zoom(position)
    eyes = np.column_stack([EYES - FACE_MIDDLE, [0.88 * _HALF_DEPTH] * 2])
    right, left = (middle + zoom * _turn(eyes, yaw)[:, :2]).round(2).tolist()
    ahead = 28 * math.sin(math.radians(yaw))
    box = Box.around(tuple(middle + zoom * np.array([ahead, -1])), 99 * zoom, 129 * zoom)
    box = Box(*np.round(box, 2).tolist())

    def covered(area: Box) -> float:
        seen = depth[area.slices(depth.shape)]
        whole = depth[: math.ceil(area.height), : math.ceil(area.width)].size
        return float(np.mean(seen < position[2] - 0.2)) if seen.size > whole / 2 else 1

    def shown(eye: Point, turned_away: bool) -> Point | None:
        return None if turned_away or covered(Box.around(eye, 5, 5)) else eye

    if abs(yaw) > LAST_YAW or covered(box) > MOST_COVERED:
        return None
    return Face(
        box,
        shown(tuple(right), yaw < -FAR_EYE_YAW),
        shown(tuple(left), yaw > FAR_EYE_YAW),
        ignore=abs(yaw) > LAST_PLAIN_YAW or covered(box) > MOST_PLAINLY_COVERED,
        person=name,
    )
