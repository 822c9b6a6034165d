"""Trains the `learned` filter: each network, then its last layer on fresh samples."""

from collections.abc import Callable

import numpy as np

from facesieve.core.filters.learned.model import LearnedModel, probability
from facesieve.core.filters.learned.patches import USUAL_EYE_SPANS
from facesieve.core.filters.learned.samples import colour_clutter, colour_faces, depth_samples
from facesieve.core.imaging.networks import standardised
from facesieve.core.imaging.runtime import Network
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.depth_scenes import Scenes
from facesieve.core.training.job import Job
from facesieve.core.training.last_layers import fit_layer
from facesieve.core.training.learner import Learner

WIDTH = 48  # features from each network
LAYERS = ((16, 4, 2), (24, 3, 2), (32, 3, 1), (32, 3, 1), (WIDTH, 3, 1))
FEATURES = WIDTH + len(USUAL_EYE_SPANS) + 1
BATCH = 256
REHEARSED = 2000


def train(data: TrainingData, job: Job) -> Model:
    data.require("faces", "backgrounds", "frames")
    rng = job.rng()
    scenes = Scenes.of(data, rng, job.part(0, 0.05))
    taught, held_out = data.split()
    depth = _depth_learner(scenes, job.part(0.05, 0.55))
    colour = _colour_learner(taught, scenes, job.part(0.55, 0.9))
    networks = {"depth_network": depth.onnx(head=False), "colour_network": colour.onnx(head=False)}
    return _with_last_layers(networks, Network(colour.onnx()), held_out, scenes, job.part(0.9, 1))


def _depth_learner(scenes: Scenes, job: Job) -> Learner:
    learner = Learner(LAYERS, 1, scenes.rng)
    samples = depth_samples(scenes, job.scaled(64_000, 600), job.part(0, 0.7), misfits=0)
    pictures, is_face = map(np.array, zip(*((p.picture, face) for p, face in samples), strict=True))
    pools = pictures[is_face], pictures[~is_face]
    _learn(learner, pools, lambda batch: batch, (0, 1), scenes.rng, job.part(0.7, 1), steps=1600)
    return learner


def _colour_learner(data: TrainingData, scenes: Scenes, job: Job) -> Learner:
    """In three rounds, each with the clutter that fools the network of the round before."""
    learner = Learner(LAYERS, 1, scenes.rng)
    faces = colour_faces(data.faces, job.scaled(36_000, 300), scenes.rng, job.part(0, 0.25))
    clutter, judge = faces[:0], None
    for round_, (start, end) in enumerate(((0, 0.15), (0.15, 0.45), (0.45, 1))):
        part = job.part(0.25 * (round_ + 1), 0.25 * (round_ + 2))
        count = job.scaled(16_000 if judge else 6000, 80)
        mined = colour_clutter(data.backgrounds, scenes, count, judge, part.part(0, 0.5))
        clutter = np.concatenate([clutter, mined])
        pools, learning = (faces, clutter), part.part(0.5, 1)
        _learn(learner, pools, standardised, (start, end), scenes.rng, learning, steps=1200)
        judge = Network(learner.onnx())
    return learner


def _learn(
    learner: Learner,
    pools: tuple[np.ndarray, np.ndarray],
    prepare: Callable[[np.ndarray], np.ndarray],
    span: tuple[float, float],
    rng: np.random.Generator,
    job: Job,
    *,
    steps: int,
) -> None:
    """The `span` of `steps` steps, on batches that are half faces, from the first of `pools`."""
    wanted = np.repeat([[1.0], [0.0]], BATCH // 2, axis=0)
    start, end = span
    for done in np.arange(start, end, 1 / job.scaled(steps, 40)):
        job.progress((done - start) / (end - start), "Training")
        batch = np.concatenate([pool[rng.integers(len(pool), size=BATCH // 2)] for pool in pools])
        batch[::2] = batch[::2, :, ::-1]
        learner.learn(prepare(batch), lambda found: probability(found) - wanted, done)


def _with_last_layers(
    networks: Model, judge: Network, held_out: TrainingData, scenes: Scenes, job: Job
) -> Model:
    rng, count = scenes.rng, job.scaled(8000, 200)
    model = LearnedModel.of({**networks, "weights": np.zeros((2, FEATURES))})
    samples = list(depth_samples(scenes, count, job.part(0, 0.6), misfits=0.1))
    depth = np.array([model.features(patch, None)[0] for patch, _ in samples])
    depth_weights = fit_layer(depth, np.array([is_face for _, is_face in samples]))

    faces = colour_faces(held_out.faces, count // 2, rng, job.part(0.6, 0.7))
    # Detectors propose what looks like a face, so the odds are set against the likeliest clutter.
    clutter = colour_clutter(held_out.backgrounds, scenes, count // 2, judge, job.part(0.7, 1))
    colour = np.array([model.features(None, patch)[1] for patch in (*faces, *clutter)])
    colour_weights = fit_layer(colour, np.arange(len(colour)) < len(faces))

    rows = [rng.permutation(rows)[:REHEARSED] for rows in (depth, colour)]
    rehearsed = np.stack([each[: min(map(len, rows))] for each in rows], axis=1)
    weights = np.array([depth_weights, colour_weights], np.float32)
    return {**networks, "weights": weights, "rehearsed": rehearsed.astype(np.float16)}
