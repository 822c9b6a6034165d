"""A Gaussian-kernel SVM whose support is a random few of the examples, so that it is quick."""

import numpy as np

from facesieve.core.filters.eye.structure import similarities
from facesieve.core.training.pca import principal_axes

DIMENSIONS = 96
NARROWNESS = 0.8  # the kernel is exp(-NARROWNESS x squared distance / the codes' variance)
PENALTY = 0.03
PCA_EXAMPLES = 12_000
NEWTON_STEPS = 7


def fit_kernel_svm(
    positives: np.ndarray, negatives: np.ndarray, rng: np.random.Generator, *, centres: int
) -> dict[str, np.ndarray]:
    """The arrays that `eye_structure.classify` reads, from two sets of rows.

    The rows are reduced by PCA. The squared hinge loss is then minimised by Newton's method in
    the primal (Chapelle 2007).
    """
    examples = np.concatenate([positives, negatives])
    labels = np.repeat(np.array([1, -1], np.float32), (len(positives), len(negatives)))
    sample = examples[rng.permutation(len(examples))[:PCA_EXAMPLES]].astype(np.float32)
    axes, variances = (array[:DIMENSIONS] for array in principal_axes(sample))
    axes = np.ascontiguousarray(axes.T * np.sqrt(NARROWNESS / variances.sum()))
    origin = sample.mean(axis=0) @ axes
    blocks = np.array_split(examples, 20)
    codes = np.concatenate([block.astype(np.float32) @ axes for block in blocks]) - origin

    chosen = rng.choice(codes, centres, replace=False)
    kernel = similarities(codes, chosen)
    mean = kernel.mean(axis=0)
    kernel = np.column_stack([kernel - mean, np.ones_like(labels)])  # centred for float32's sake
    penalty = np.pad(PENALTY * similarities(chosen, chosen), (0, 1)) + 1e-3 * np.eye(centres + 1)
    violating = rng.random(len(labels)) < 0.15
    for _ in range(NEWTON_STEPS):
        rows = kernel[violating]
        solution = np.linalg.solve(rows.T @ rows + penalty, labels[violating] @ rows)
        solution = solution.astype(np.float32)
        violating = labels * (kernel @ solution) < 1
    weights, bias = solution[:-1], solution[-1] - mean @ solution[:-1]
    return {"axes": axes, "origins": origin, "centres": chosen, "weights": weights, "biases": bias}
