"""Batches, mined mistakes and the loss for the verifier."""

import math
import random
from collections.abc import Sequence

import cv2
import numpy as np

from facesieve.core.detectors.anypose import augment, layout
from facesieve.core.detectors.anypose.layout import PatchView
from facesieve.core.detectors.anypose.pictures import Picture, TrainingPictures
from facesieve.core.detectors.anypose.proposals import propose
from facesieve.core.detectors.anypose.turning import Turn, random_turn
from facesieve.core.geometry import iou
from facesieve.core.imaging.networks import probability
from facesieve.core.imaging.runtime import Network
from facesieve.core.imaging.sampling import pyramid
from facesieve.core.training.colour_network import ColourNetwork
from facesieve.core.training.muon import Tensor

STEM = 48
LAYERS = (64, 3, 1), (96, 3, 2), (96, 3, 1), (96, 3, 1), (128, 3, 2), (128, 3, 1), (160, 4, 1)
BIAS = [0.0] * layout.OUTPUTS
FACES, PORTRAITS, MISTAKES = 46, 14, 68  # in a batch
COVERED_SHARE, CUT_OFF_SHARE = 0.15, 0.04
SHRUNK_SHARE = 0.35  # of the patches are recorded at a smaller size than the picture has
SMALLEST_SIZE = 8.5
LEAST_MINED = -2.6  # the proposer's log odds
MOST_MISTAKES = 150_000
_GUESSED_BOX = 0.3  # how much a box counts that comes from five points
_LEAST_PRIORITY, _NEW_PRIORITY, _MOST_PRIORITY = 0.015, 0.15, 0.4


class Mistakes:
    """Proposals that are on no face. Those that fooled the verifier last time are drawn most."""

    def __init__(self, pictures: Sequence[Picture], view: PatchView) -> None:
        self._pictures, self._view = pictures, view
        self.rows = np.empty((0, 6), np.float32)  # picture, x, y, size, roll, priority
        self._sums = np.empty(0)

    def mine(self, proposer: Network, count: int, chance: random.Random) -> None:
        found = [self.rows]
        for index in chance.choices(range(len(self._pictures)), k=count):
            rows = _mistakes(proposer, self._pictures[index], chance)
            found.append(np.column_stack([np.full(len(rows), index), rows]).astype(np.float32))
        rows = np.concatenate(found)
        luck = np.random.default_rng(chance.getrandbits(32)).random(len(rows))
        self.rows = rows[np.argsort(-rows[:, 5] * (0.5 + luck))[:MOST_MISTAKES]]
        self._sums = np.empty(0)

    def draw(self, count: int, chance: random.Random) -> np.ndarray:
        if not len(self._sums) or chance.random() < 0.03:
            self._sums = np.cumsum(self.rows[:, 5], dtype=np.float64)
        return np.searchsorted(self._sums, [chance.random() * self._sums[-1] for _ in range(count)])

    def patch(self, row: int, chance: random.Random) -> np.ndarray:
        index, x, y, size, roll, _ = self.rows[row].tolist()
        centre = np.array([chance.gauss(x, 0.06 * size), chance.gauss(y, 0.06 * size)])
        size *= math.exp(chance.gauss(0, 0.1))
        roll += chance.gauss(0, 0.06)
        return _patch(self._view, self._pictures[int(index)], centre, size, roll, chance)[0]

    def learn(self, rows: np.ndarray, log_odds: np.ndarray) -> None:
        # The cap keeps the few faces that nobody labelled from filling the batches.
        priority = probability(log_odds).clip(_LEAST_PRIORITY, _MOST_PRIORITY)
        self.rows[rows, 5] = (self.rows[rows, 5] + priority) / 2


def face_patches(
    pictures: TrainingPictures, view: PatchView, chance: random.Random
) -> tuple[np.ndarray, np.ndarray]:
    """Patches around faces, as roughly placed as proposals are, and what to say of each.

    In place of the log odds stands how much the box counts.
    """
    patches = np.empty((FACES + PORTRAITS, view.side, view.side, 3), np.uint8)
    targets = np.empty((len(patches), layout.OUTPUTS), np.float32)
    for number, target in enumerate(targets):
        is_portrait = number >= FACES and len(pictures.portraits) > 0
        picture, index = (pictures.portraits if is_portrait else pictures.faces).draw(chance)
        box, points, yaw = picture.boxes[index], picture.points[index], picture.yaws[index]
        if turn := random_turn(box, yaw, chance):
            box, points = turn.box(box), turn.places(points)
            yaw = np.clip(yaw + math.degrees(turn.angles[0]), -layout.YAW_UNIT, layout.YAW_UNIT)
        x, y, width, height = box.tolist()
        size, slack = math.sqrt(width * height), 2.2 if chance.random() < 0.2 else 1
        centre = np.array([chance.gauss(at, 0.07 * slack * size) for at in (x, y)])
        size *= math.exp(chance.gauss(0, 0.11 * slack))
        room = chance.choice(pictures.rooms) if is_portrait and pictures.rooms else None
        roll = augment.random_roll(chance, yaw)
        patches[number], linear = _patch(
            view, picture, centre, size, roll, chance, box[:2], room, turn
        )
        mapped, points = augment.mapped_boxes(box, linear, centre), points - centre
        mirrored = linear[0, 0] * linear[1, 1] < linear[0, 1] * linear[1, 0]
        target[layout.LOG_ODDS] = _GUESSED_BOX if is_portrait else 1
        target[layout.CENTRE], target[layout.LOG_SIDES] = mapped[:2], np.log(mapped[2:])
        target[layout.POINTS] = (
            (points[layout.MIRRORED_POINTS] if mirrored else points) @ linear.T
        ).ravel()
        target[layout.YAW] = yaw / layout.YAW_UNIT * (-1 if mirrored else 1)
    return patches, targets


def loss(network: ColourNetwork, output: Tensor, targets: np.ndarray) -> Tensor:
    """`output` has the faces first. A face whose box stays far off learns a lower score."""
    torch, count = network.torch, len(targets)
    known, wanted = network.tensor(np.isfinite(targets)), network.tensor(np.nan_to_num(targets))
    errors = torch.nn.functional.smooth_l1_loss(output[:count], wanted, reduction="none", beta=0.02)
    errors = errors * known
    box = errors[:, layout.CENTRE].sum(1) * 1.5 + errors[:, layout.LOG_SIDES].sum(1)
    eyes, others = errors[:, layout.POINTS][:, :4].sum(), errors[:, layout.POINTS][:, 4:].sum()
    quality = torch.full_like(output[:, 0], 0.002)
    quality[:count] = (1.75 - 1.5 * box.detach()).clamp(0.3, 0.995)
    score = torch.nn.functional.binary_cross_entropy_with_logits(output[:, 0], quality)
    places = (box * wanted[:, layout.LOG_ODDS]).sum() + eyes + 0.3 * others
    return score + 0.4 * (places + errors[:, layout.YAW].sum()) / count


def _patch(
    view: PatchView,
    picture: Picture,
    centre: np.ndarray,
    size: float,
    roll: float,
    chance: random.Random,
    face: np.ndarray | None = None,
    room: Picture | None = None,
    turn: Turn | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """A patch, and the map into it in sizes of the proposal. A `room` may lie behind it."""
    recorded = min(size, view.face)
    shrunk_share = 0 if turn else SHRUNK_SHARE + 0.2 * (room is not None)
    if recorded > SMALLEST_SIZE and chance.random() < shrunk_share:
        recorded = chance.uniform(SMALLEST_SIZE, recorded)
    side = max(round(view.context * recorded), 8)
    linear, pixels = augment.random_map(1 / size, roll, chance), side / view.context
    border = cv2.BORDER_REPLICATE if room is None else cv2.BORDER_REFLECT
    seen = augment.warp(picture.levels, linear * pixels, centre, side, border)
    if turn:
        turn.paint(seen, linear * pixels, centre)
    if room is not None and chance.random() < 0.4:
        place = np.array(room.levels[0].shape[1::-1]) * (chance.random(), chance.random())
        behind = augment.warp(room.levels, np.eye(2), place, side, border)
        augment.paste(behind, seen, 0, 0)
        seen = behind
    if chance.random() < COVERED_SHARE and recorded > 11:
        at = np.zeros(2) if face is None else linear @ (face - centre)
        x, y = (at * pixels + (side - 1) / 2).tolist()
        augment.cover(seen, x, y, pixels, chance)
    patch = cv2.resize(augment.record(seen, chance), (view.side, view.side))
    if chance.random() < CUT_OFF_SHARE:
        augment.cut_off(patch, chance.uniform(0.1, 0.7) * view.face, chance)
    layout.stretch_contrast(patch)
    return patch, linear


def _mistakes(proposer: Network, picture: Picture, chance: random.Random) -> np.ndarray:
    """N x 5 proposals on no face, in a random view: x, y, size, roll and priority."""
    scale, roll = math.exp(chance.uniform(-0.3, 0.3)), augment.random_roll(chance)
    extent = np.array(picture.levels[0].shape[1::-1])
    side = min(round(scale * math.sqrt(extent.prod()) / 32 + 1) * 32, 512)
    spare = (extent - side / scale).clip(0)
    centre = extent / 2 + spare * (chance.uniform(-0.5, 0.5), chance.uniform(-0.5, 0.5))
    linear = augment.random_map(scale, roll, chance)
    view = augment.warp(picture.levels, linear, centre, side, cv2.BORDER_CONSTANT)
    found = propose(proposer, pyramid(augment.record(view, chance)), LEAST_MINED)
    if not len(found):  # even a proposer that is never fooled leaves something to learn from
        corner = chance.uniform(0, side / 2), chance.uniform(0, side / 2)
        found = np.array([(*corner, layout.USUAL_SIZE, layout.USUAL_SIZE, LEAST_MINED)])
    places = (found[:, :2] + found[:, 2:4] / 2 - (side - 1) / 2) @ np.linalg.inv(linear).T + centre
    sides = found[:, 2:4] / scale
    boxes = np.hstack([places - sides / 2, sides])
    faces = np.hstack([picture.boxes[:, :2] - picture.boxes[:, 2:] / 2, picture.boxes[:, 2:]])
    # A small part of a face is a mistake, and so is a box far larger than the face in it.
    clear = (iou(boxes.T[..., None], faces.T[:, None]) < np.where(picture.ignore, 0.08, 0.17)).all(
        axis=1
    )
    clear &= ((places > 0) & (places < extent)).all(axis=1)
    rolls = np.full(len(found), roll)
    priorities = (_NEW_PRIORITY * np.exp(0.5 * (found[:, 4] + 2))).clip(max=_MOST_PRIORITY)
    return np.column_stack([places, np.sqrt(sides.prod(axis=1)), rolls, priorities])[clear]
