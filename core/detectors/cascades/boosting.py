"""GentleBoost for a soft cascade of trees, with non-faces mined between its rounds."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from facesieve.core.detectors.cascades.tree_fitting import grow_tree, leaves_reached
from facesieve.core.detectors.cascades.trees import as_canvas, run_cascade
from facesieve.core.imaging.pyramid import Grid
from facesieve.core.model_files import Model
from facesieve.core.training.data import TrainingData
from facesieve.core.training.job import Job
from facesieve.core.training.samples import face_windows, mine

FACES = 200_000
HELD_OUT_FACES = 20_000
NON_FACES = 120_000
MOST_VIEWS = 4000  # of backgrounds, in one round
DRAWN = 12_000  # of each class, by weight, to choose one tree's tests
RATE = 0.8  # the share of a leaf's least-squares value that is added
HEAVIEST = 200  # times the mean weight: the data holds wrong labels too
FACES_LOST = 0.045  # of held-out windows, in the whole cascade. Several windows see each face.
ROUNDS = (0, 2, 4, 8, 16, 32, 64, 112, 176, 256, 368, 512, 768, 1152)  # trees before each mining
FIRST_TREES = 16  # see the most windows, so their nodes get 8 times the tries


@dataclass(frozen=True)
class Recipe:
    grid: Grid
    table: np.ndarray
    trees: int
    depth: int
    tries: int  # random pairs of pixels for each node
    gates: Collection[int]  # the numbers of trees after which the cascade may reject


def boost_cascade(
    recipe: Recipe, train: TrainingData, held_out: TrainingData, rng: np.random.Generator, job: Job
) -> Model:
    """The arrays that `run_cascade` needs. Held-out faces set the thresholds."""
    trees = job.scaled(recipe.trees, least=16)
    nodes = np.zeros((trees, 2**recipe.depth, 6), np.uint8)
    leaves = np.zeros((trees, 2**recipe.depth), np.float32)
    thresholds = np.full(trees, -np.inf, np.float32)

    def first(count: int) -> Model:
        return {"nodes": nodes[:count], "leaves": leaves[:count], "thresholds": thresholds[:count]}

    grid, table = recipe.grid, recipe.table
    faces = face_windows(train.faces, job.scaled(FACES, 200), grid, rng, job.part(0, 0.1))
    probes = face_windows(
        held_out.faces, job.scaled(HELD_OUT_FACES, 100), grid, rng, job.part(0.1, 0.11)
    )
    probe_sums = np.zeros(len(probes), np.float32)
    others = faces[:0]
    rounds = list(pairwise([*(count for count in ROUNDS if count < trees), trees]))
    marks = 0.11 + 0.89 * np.linspace(0, 1, 2 * len(rounds) + 1) ** 2  # later rounds take longer
    for number, (begin, end) in enumerate(rounds):
        mining, growing = (job.part(*marks[2 * number + i :][:2]) for i in (0, 1))
        cascade = first(begin)
        faces, face_sums = _survivors(faces, table, cascade)
        others = _refilled(others, recipe, cascade, train, rng, mining)
        others, other_sums = _survivors(others, table, cascade)
        if not len(others) or not len(faces):
            return cascade
        patches = np.concatenate([faces, others])
        sums = np.concatenate([face_sums, other_sums])
        for tree in range(begin, end):
            growing.progress((tree - begin) / (end - begin), f"Growing tree {tree + 1} of {trees}")
            tries = job.scaled(recipe.tries * (8 if tree < FIRST_TREES else 1), least=64)
            fitting = replace(recipe, tries=tries)
            nodes[tree], leaves[tree] = _boost(patches, sums, len(faces), fitting, rng, job)
            probe_sums += leaves[tree][leaves_reached(probes, nodes[tree], table)]
            if tree + 1 in recipe.gates or tree + 1 == trees:
                lost = FACES_LOST * (1 - (tree + 2) ** -0.4)  # mostly early, where it saves time
                rank = max(int(lost * len(probes)), int(np.isinf(probe_sums).sum()))
                thresholds[tree] = np.partition(probe_sums, rank)[rank]
                probe_sums[probe_sums < thresholds[tree]] = -np.inf
    return first(trees)


def _survivors(
    patches: np.ndarray, table: np.ndarray, cascade: Model
) -> tuple[np.ndarray, np.ndarray]:
    starts, sums = run_cascade(table, cascade, *as_canvas(patches))
    return patches[starts // patches.shape[1] ** 2], sums


def _refilled(
    others: np.ndarray,
    recipe: Recipe,
    cascade: Model,
    train: TrainingData,
    rng: np.random.Generator,
    job: Job,
) -> np.ndarray:
    others, _ = _survivors(others, recipe.table, cascade)
    wanted = job.scaled(NON_FACES, 200)
    mined = mine(
        train.backgrounds,
        recipe.grid,
        lambda canvas, starts: run_cascade(recipe.table, cascade, canvas, starts)[0],
        rng,
        job,
        count=max(wanted - len(others), wanted // 3),
        most_views=job.scaled(MOST_VIEWS, 10),
    )
    return np.concatenate([others, mined])


def _boost(
    patches: np.ndarray,
    sums: np.ndarray,
    faces: int,
    recipe: Recipe,
    rng: np.random.Generator,
    job: Job,
) -> tuple[np.ndarray, np.ndarray]:
    """The next tree's nodes and leaves, which are added to `sums`. The first `faces` are faces."""
    weights = np.concatenate([_weights(-sums[:faces]), _weights(sums[faces:])])
    drawn = 2 * job.scaled(DRAWN, 2000)
    times = np.diff(np.floor(np.cumsum(weights) * drawn / 2 + rng.random()), prepend=0)
    rows = np.flatnonzero(times)
    classes = np.column_stack([rows < faces, rows >= faces])
    nodes = grow_tree(
        patches, rows, times[rows], classes, recipe.table, rng,
        depth=recipe.depth, tries=recipe.tries,
    )  # fmt: skip

    reached = leaves_reached(patches, nodes, recipe.table)
    face = np.bincount(reached[:faces], weights[:faces], len(nodes))
    other = np.bincount(reached[faces:], weights[faces:], len(nodes))
    leaves = (RATE * (face - other) / (face + other + 1e-3)).astype(np.float32)
    sums += leaves[reached]
    return nodes, leaves


def _weights(errors: np.ndarray) -> np.ndarray:
    weights = np.exp(errors - errors.max()).astype(float)
    weights = np.minimum(weights, HEAVIEST * weights.mean())
    return weights / weights.sum()
