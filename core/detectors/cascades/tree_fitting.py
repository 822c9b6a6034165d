"""Growing one tree of `detectors.trees` by least squares, for classes and for offsets alike."""

import numpy as np

from facesieve.core.detectors.cascades.trees import as_canvas, run_cascade
from facesieve.core.kernel import fast_kernel


def grow_tree(
    patches: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    table: np.ndarray,
    rng: np.random.Generator,
    *,
    depth: int,
    tries: int,
) -> np.ndarray:
    """The nodes of a tree for `patches[rows]`, which have N `weights` and N x 2 `targets`.

    Each node takes, of `tries` random pairs of pixels and every interval of the table's levels,
    the test that leaves the least weighted squared error.
    """
    size = patches.shape[1]
    moments = np.column_stack([weights, weights[:, None] * targets]).astype(np.float32)
    pairs = _random_pairs((2**depth, tries), size, rng)
    flat = patches.reshape(len(patches), -1)
    best = _best_tests(flat, rows.astype(np.uint32), moments, pairs, table, int(table.max()) + 1)
    one, other, lowest, highest = best.T
    nodes = np.column_stack([*np.divmod(one, size), *np.divmod(other, size), lowest, highest])
    return nodes.astype(np.uint8)


def leaves_reached(patches: np.ndarray, nodes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The number of the leaf in which each patch ends."""
    numbered = {
        "nodes": nodes[None],
        "leaves": np.arange(len(nodes), dtype=np.float32)[None],
        "thresholds": np.zeros(1, np.float32),
    }
    return run_cascade(table, numbered, *as_canvas(patches))[1].astype(np.intp)


def _random_pairs(shape: tuple[int, int], size: int, rng: np.random.Generator) -> np.ndarray:
    """Flat indices of pairs of pixels. Many are close together, where light is much the same."""
    one = rng.triangular(-size / 2, size / 2, 1.5 * size, (*shape, 2))
    reach = size * 2 ** rng.uniform(-4.5, -1, (*shape, 1))
    pairs = np.stack([one, one + reach * rng.standard_normal((*shape, 2))], axis=2)
    reflected = size - np.abs(np.abs(pairs) % (2 * size) - size)
    return (np.minimum(reflected.astype(int), size - 1) @ (size, 1)).astype(np.uint32)


@fast_kernel
def _best_tests(
    patches: np.ndarray,
    rows: np.ndarray,
    moments: np.ndarray,
    pairs: np.ndarray,
    table: np.ndarray,
    levels: int,
) -> np.ndarray:
    size, tries, _ = pairs.shape
    best = np.zeros((size, 4), np.int64)
    reached = np.ones(len(rows), np.int64)
    members = np.empty(len(rows), np.uint32)
    sums = np.empty((tries, levels, 3), np.float32)
    for node in range(1, size):
        count = 0
        for i in range(len(rows)):
            members[count] = i
            count += reached[i] == node
        sums[:] = 0
        weight = first = second = 0.0
        for i in members[:count]:
            row, w, a, b = rows[i], moments[i, 0], moments[i, 1], moments[i, 2]
            weight, first, second = weight + w, first + a, second + b
            for k in range(tries):
                level = table[patches[row, pairs[node, k, 0]], patches[row, pairs[node, k, 1]]]
                sums[k, level, 0] += w
                sums[k, level, 1] += a
                sums[k, level, 2] += b

        prior = 1e-3 * weight + 1e-12  # so that splitting off a few samples gains little
        mean_a, mean_b = first / (weight + 1e-12), second / (weight + 1e-12)
        most = -1.0
        for k in range(tries):
            for lowest in range(1, levels):  # an interval from 0 is the complement of another
                w = a = b = 0.0
                for highest in range(lowest, levels):
                    w += sums[k, highest, 0]
                    a += sums[k, highest, 1]
                    b += sums[k, highest, 2]
                    # About the node's mean, or the prior would favour not splitting at all.
                    departure = (a - w * mean_a) ** 2 + (b - w * mean_b) ** 2
                    gain = departure / ((w + prior) * (weight - w + prior))
                    if gain > most:
                        most = gain
                        best[node, 0], best[node, 1] = pairs[node, k, 0], pairs[node, k, 1]
                        best[node, 2], best[node, 3] = lowest, highest

        for i in members[:count]:
            level = table[patches[rows[i], best[node, 0]], patches[rows[i], best[node, 1]]]
            reached[i] = 2 * node + (best[node, 2] <= level <= best[node, 3])
    return best
