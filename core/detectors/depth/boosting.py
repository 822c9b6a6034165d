"""Boosting the trees that say whether a depth window holds a head, and where its eyes are."""

from typing import Any

import numpy as np

from facesieve.core.imaging.networks import probability
from facesieve.core.model_files import Model
from facesieve.core.training.job import Job

NOT_A_HEAD = np.inf  # in place of the way to the eyes, which is NaN where they are not labelled
DEPTH = 7
DRAWN_WINDOWS, DRAWN_COMPARISONS = 5000, 30  # that choose a tree's shape, and one of its splits
RATE, EYE_RATE = 0.25, 0.15
DAMPING, EYE_DAMPING = 3.0, 20.0  # shrink the leaves that few windows reach


class Booster:
    """A tree takes its shape from a draw that favours the windows most in error, and its leaves
    from all the windows."""

    def __init__(self, comparisons: np.ndarray, rng: np.random.Generator) -> None:
        self._comparisons, self._rng = comparisons, rng
        self._trees: list[tuple[Any, np.ndarray]] = []
        self._features = np.empty((0, len(comparisons)), np.float32)
        self._ways, self._votes = np.empty((0, 2)), np.empty((0, 3))

    def add(self, features: np.ndarray, ways: np.ndarray) -> None:
        """More windows: N x F features, and N x 2 ways from them to the eyes, in cells."""
        votes = np.zeros((len(features), 3))
        for tree, leaves in self._trees:
            votes += leaves[tree.apply(features)]
        self._features = np.concatenate([self._features, features])
        self._ways, self._votes = np.r_[self._ways, ways], np.r_[self._votes, votes]

    def grow(self, count: int, job: Job) -> None:
        is_head, placed = self._ways[:, 0] != NOT_A_HEAD, np.isfinite(self._ways[:, 0])
        for done in range(count):
            job.progress(done / count, "Growing trees")
            said = probability(self._votes[:, 0])
            tree = self._shape(is_head - said)
            reached, size = tree.apply(self._features), tree.node_count
            leaves = np.zeros((size, 3))
            certainty = np.bincount(reached, said * (1 - said), size) + DAMPING
            leaves[:, 0] = RATE * (np.bincount(reached, is_head - said, size) / certainty).clip(
                -3, 3
            )
            heads = np.bincount(reached[placed], minlength=size) + EYE_DAMPING
            for axis, misses in enumerate((self._ways[placed] - self._votes[placed, 1:]).T, 1):
                leaves[:, axis] = EYE_RATE * np.bincount(reached[placed], misses, size) / heads
            leaves = np.rint(1024 * leaves) / 1024  # so that the file compresses
            self._votes += leaves[reached]
            self._trees.append((tree, leaves))

    def model(self) -> Model:
        """The arrays that `depth_scan.vote` reads."""
        nodes = [self._nodes(tree) for tree, _ in self._trees]
        return {
            "nodes": np.concatenate(nodes),
            "leaves": np.concatenate([leaves for _, leaves in self._trees], dtype=np.float32),
            "roots": np.cumsum([0, *map(len, nodes[:-1])], dtype=np.int32),
        }

    def _shape(self, errors: np.ndarray) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        shares = abs(errors) + 1e-9
        draws = min(DRAWN_WINDOWS, len(errors))
        drawn, times = np.unique(
            self._rng.choice(len(errors), draws, p=shares / shares.sum()), return_counts=True
        )
        classifier = DecisionTreeClassifier(
            max_depth=DEPTH,
            min_samples_leaf=10,
            max_features=DRAWN_COMPARISONS,
            random_state=int(self._rng.integers(2**31)),
        )
        classifier.fit(self._features[drawn], errors[drawn] > 0, times, check_input=False)
        return classifier.tree_

    def _nodes(self, tree: Any) -> np.ndarray:
        """scikit-learn numbers nodes depth first, which is the order that `vote` walks."""
        to_right = tree.children_right - np.arange(tree.node_count)
        rows = np.c_[self._comparisons[tree.feature], np.floor(tree.threshold), to_right]
        return np.where(to_right[:, None] > 0, rows, 0).astype(np.int32)
