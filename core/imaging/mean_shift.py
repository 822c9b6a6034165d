"""Flat-kernel mean shift in six dimensions, on weighted cells in place of single points."""

import numpy as np

from facesieve.core.kernel import fast_kernel, kernel

DIMENSIONS = 6
CONVERGED = 1e-3  # a step this short, in bandwidths, ends a climb
MOST_STEPS = 60


def mean_shift(points: np.ndarray, *, bandwidth: float, cell: float) -> np.ndarray:
    """The cluster of each of N x 6 finite points, numbered from the largest cluster down.

    Points in one cell, `cell` bandwidths wide, climb together. As cells shrink the result becomes
    exact mean shift: climb from every point, then join each mode to the densest within a bandwidth.
    """
    if len(points) == 0:
        return np.empty(0, np.int32)
    scaled = np.ascontiguousarray(points / bandwidth, np.float32)
    cell_of, centres, weights = _gather_cells(scaled, cell)
    modes, densities = _climb(centres, weights, cell / 2)
    clusters = _join_modes(modes, np.argsort(-densities, kind="stable"))
    by_size = np.argsort(-np.bincount(clusters, weights), kind="stable")
    return np.argsort(by_size).astype(np.int32)[clusters][cell_of]


@kernel
def _gather_cells(points: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's cell, the cells' centroids as 6 x M, and their counts."""
    count = len(points)
    capacity = 2 * count + 1
    keys = np.empty(capacity, np.int64)
    slots = np.full(capacity, -1, np.int32)
    cell_of = np.empty(count, np.int32)
    sums = np.zeros((count, DIMENSIONS), np.float32)
    counts = np.zeros(count, np.float32)
    cells = 0
    for point in range(count):
        key = 0
        for axis in range(DIMENSIONS):
            key = key * 1_000_003 + int(np.floor(points[point, axis] / side))
        slot = key % capacity
        while slots[slot] >= 0 and keys[slot] != key:
            slot = (slot + 1) % capacity
        if slots[slot] < 0:
            keys[slot], slots[slot] = key, cells
            cells += 1
        cell_of[point] = slots[slot]
        counts[slots[slot]] += 1
        for axis in range(DIMENSIONS):
            sums[slots[slot], axis] += points[point, axis]
    centres = np.empty((DIMENSIONS, cells), np.float32)
    for cell in range(cells):
        for axis in range(DIMENSIONS):
            centres[axis, cell] = sums[cell, axis] / counts[cell]
    return cell_of, centres, counts[:cells]


@fast_kernel
def _shift(centres: np.ndarray, weights: np.ndarray, at: np.ndarray) -> tuple[float, float]:
    """Move `at` to the mean of the cells within 1. Returns the step squared, and their weight."""
    a, b, c, d, e, f = at[0], at[1], at[2], at[3], at[4], at[5]
    total = sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = np.float32(0)
    for cell in range(len(weights)):
        da, db, dc = centres[0, cell] - a, centres[1, cell] - b, centres[2, cell] - c
        dd, de, df = centres[3, cell] - d, centres[4, cell] - e, centres[5, cell] - f
        inside = da * da + db * db + dc * dc + dd * dd + de * de + df * df <= np.float32(1)
        weight = weights[cell] * np.float32(inside)
        total += weight
        sum_a, sum_b, sum_c = sum_a + weight * da, sum_b + weight * db, sum_c + weight * dc
        sum_d, sum_e, sum_f = sum_d + weight * dd, sum_e + weight * de, sum_f + weight * df
    step = 0.0
    for axis, moment in enumerate((sum_a, sum_b, sum_c, sum_d, sum_e, sum_f)):
        move = moment / max(total, np.float32(1))
        at[axis] += move
        step += float(move * move)
    return step, float(total)


@fast_kernel
def _passed_before(trail: np.ndarray, length: int, at: np.ndarray, reach: float) -> int:
    """The last of the first `length` points of `trail` within `reach` of `at`, or -1."""
    a, b, c, d, e, f = at[0], at[1], at[2], at[3], at[4], at[5]
    found, limit = np.int32(-1), np.float32(reach * reach)
    for point in range(length):
        da, db, dc = trail[0, point] - a, trail[1, point] - b, trail[2, point] - c
        dd, de, df = trail[3, point] - d, trail[4, point] - e, trail[5, point] - f
        near = da * da + db * db + dc * dc + dd * dd + de * de + df * df <= limit
        found = max(found, np.int32(point) if near else np.int32(-1))
    return int(found)


@kernel
def _climb(centres: np.ndarray, weights: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mode as M x 6, and the weight there.

    A climb that comes within `reach` of an earlier one's trail shares its end, which saves most
    of the steps.
    """
    cells = len(weights)
    modes = np.empty((cells, DIMENSIONS), np.float32)
    densities = np.empty(cells, np.float32)
    trail = np.empty((DIMENSIONS, 4 * cells + MOST_STEPS), np.float32)
    climber = np.empty(trail.shape[1], np.int32)
    length = 0
    for cell in range(cells):
        at = modes[cell]
        for axis in range(DIMENSIONS):
            at[axis] = centres[axis, cell]
        finished = length
        for _ in range(MOST_STEPS):
            step, densities[cell] = _shift(centres, weights, at)
            met = _passed_before(trail, finished, at, reach)
            if met >= 0:
                densities[cell] = densities[climber[met]]
                for axis in range(DIMENSIONS):
                    at[axis] = modes[climber[met], axis]
                break
            if length < len(climber):
                for axis in range(DIMENSIONS):
                    trail[axis, length] = at[axis]
                climber[length] = cell
                length += 1
            if step < CONVERGED**2:
                break
    return modes, densities


@kernel
def _join_modes(modes: np.ndarray, densest_first: np.ndarray) -> np.ndarray:
    clusters = np.empty(len(modes), np.int32)
    leaders = np.empty(len(modes), np.int64)
    count = 0
    for mode in densest_first:
        cluster = 0
        while cluster < count:
            distance = 0.0
            for axis in range(DIMENSIONS):
                distance += (modes[mode, axis] - modes[leaders[cluster], axis]) ** 2
            if distance < 1:
                break
            cluster += 1
        if cluster == count:
            leaders[count] = mode
            count += 1
        clusters[mode] = cluster
    return clusters
