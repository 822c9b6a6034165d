"""Training the `region` and `pixel` detectors: scenes, then boosting with mining in between."""

import cv2
import numpy as np

from facesieve.core.detectors.depth.boosting import NOT_A_HEAD, Booster
from facesieve.core.detectors.depth.scanning import vote
from facesieve.core.frame import Frame
from facesieve.core.imaging.depth_bulges import window_places
from facesieve.core.imaging.depth_windows import Method, draw_comparisons, window_features
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.depth_scenes import Scenes
from facesieve.core.training.depth_tiles import ANCHOR, PITCH, anchor_distance, head_surroundings
from facesieve.core.training.job import Job

TREES = (25, 45, 70, 110)  # between one mining and the next
COMPARISONS = 600
ON_HEAD, OFF_HEAD = 0.04, 0.11  # metres from the eyes; windows in between are not learnt from
HEAD_TILES, CLUTTER_TILES, PRINT_TILES = 13_000, 8_000, 1_000
MINED_VIEWS, WINDOWS_A_VIEW = 250, 50
MOST_SCANNED = 3000  # windows in one view

Windows = tuple[np.ndarray, np.ndarray]  # N x F features, and N x 2 ways to the eyes in cells


def train_detector(method: Method, data: TrainingData, job: Job) -> Model:
    rng = job.rng()
    scenes = Scenes.of(data, rng, job.part(0, 0.05))
    comparisons = draw_comparisons(method, job.scaled(COMPARISONS, 100), rng)
    booster = Booster(comparisons, rng)
    windows = _made_windows(scenes, comparisons, job.part(0.05, 0.3))
    for round_, trees in enumerate(TREES):
        part = job.part(0.3, 1).part(round_ / len(TREES), (round_ + 1) / len(TREES))
        draft = booster.model() if round_ else None
        windows += _mined_windows(scenes, comparisons, draft, part.part(0, 0.4))
        booster.add(*(np.concatenate(column) for column in zip(*windows, strict=True)))
        booster.grow(job.scaled(trees, 8), part.part(0.4, 1))
        windows = []
    return booster.model()


def _made_windows(scenes: Scenes, comparisons: np.ndarray, job: Job) -> list[Windows]:
    rng, windows = scenes.rng, []
    heads, prints = job.scaled(HEAD_TILES, 200), job.scaled(PRINT_TILES)
    total = heads + prints + job.scaled(CLUTTER_TILES, 100)
    for index in range(total):
        if index % 200 == 0:
            job.progress(index / total, "Making scenes")
        if index < heads:
            frame, exact = scenes.head(turned_away=0.2)
        else:
            frame, exact = scenes.print() if index < heads + prints else scenes.clutter(), False
        depth, places, ways = _around_anchor(frame, rng)
        distance = anchor_distance(frame)
        apart = np.hypot(*(ways * places[:, 3:]).T) * PITCH
        at_anchor = (apart < ON_HEAD) & (abs(places[:, 2] - distance) < 0.15)
        chosen = np.flatnonzero(at_anchor)[:2]
        targets = ways[chosen] if exact else np.full((len(chosen), 2), np.nan)
        if index >= heads:
            targets[:] = NOT_A_HEAD
        elif exact:  # the neck, a shoulder, or an arm
            beside = np.flatnonzero((apart > OFF_HEAD) & (ways[:, 1] < -2) & (apart < 0.2))[:1]
            chosen = np.r_[chosen, beside]
            targets = np.r_[targets, np.full((len(beside), 2), NOT_A_HEAD)]
        windows.append((window_features(depth, places[chosen], comparisons), targets))
    return windows


def _around_anchor(
    frame: Frame, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A tile's depth, the scan's places in it, shuffled, and the way from each to the anchor."""
    assert frame.depth is not None and frame.camera is not None
    left, top = rng.integers(0, 3, 2)  # or the scan would meet every head at the same places
    depth = np.ascontiguousarray(frame.depth[top:, left:])
    places = window_places(depth, frame.camera)
    places = places[rng.permutation(len(places))]
    return depth, places, ((ANCHOR.real - left, ANCHOR.imag - top) - places[:, :2]) / places[:, 3:]


def _mined_windows(
    scenes: Scenes, comparisons: np.ndarray, draft: Model | None, job: Job
) -> list[Windows]:
    """Windows away from the heads in whole frames: any, or those that fool `draft` most."""
    rng, windows, views = scenes.rng, [], job.scaled(MINED_VIEWS, 6)
    for done, index in enumerate(np.resize(rng.permutation(len(scenes.frames)), views)):
        job.progress(done / views, "Mining non-heads")
        frame, labels = scenes.frames[index]
        assert frame.depth is not None and frame.camera is not None
        depth, clear = frame.depth, np.ones(frame.shape, bool)
        for face in labels.faces:
            clear[head_surroundings(face).slices(frame.shape)] = False
        if rng.random() < 0.7:
            depth, clear = _another_room(depth, clear, rng)
        places = window_places(depth, frame.camera)
        x, y = places[:, :2].astype(int).T
        places = rng.permutation(places[clear[y, x]])[:MOST_SCANNED]
        if draft:
            places = places[np.argsort(-vote(depth, places, draft)[:, 0], kind="stable")]
        features = window_features(depth, places[:WINDOWS_A_VIEW], comparisons)
        windows.append((features, np.full((len(features), 2), NOT_A_HEAD)))
    return windows


def _another_room(
    depth: np.ndarray, clear: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The room mirrored, turned, resized, and with the ragged holes that dark things leave."""
    turns, mirrored = rng.choice((0, 0, 1, 2, 3)), rng.choice((1, -1))
    depth, clear = (np.rot90(picture[:, ::mirrored], turns) for picture in (depth, clear))
    depth = np.ascontiguousarray(depth * 1.7 ** rng.uniform(-1, 1))
    if rng.random() < 0.6:
        knots = [rng.standard_normal((side, side), np.float32) for side in (20, 70)]
        coarse, fine = (cv2.resize(field, depth.shape[::-1]) for field in knots)
        depth[coarse + 0.5 * fine > rng.uniform(-0.4, 0.6)] = np.nan
    return depth, clear
