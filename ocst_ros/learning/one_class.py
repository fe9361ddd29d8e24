"""The RBF one-class SVM of the OCST paper, Eq. (1) to (3), on a pool of unit-length samples."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import WIDTH, load, store

# Eq. (6) is 0.3 where Eq. (3) is -0.12. The kernel is as wide as it can be while an unrelated window still lies this
# far below the pool's own samples. A young pool knows little of how the target varies, and so is more forgiving.
DEPTH, YOUNG_DEPTH = 0.17, 0.09
UNRELATED_DISTANCE = 1.8  # squared
LEAST_GAMMA, MOST_GAMMA = 0.05, 0.8
_TOLERANCE = 1e-4
_AT_ONCE = 5  # samples, whose sums need not wait on each other


@kernel("f8[:, ::1](f4[:, ::1], f4[:, ::1])")
def squared_distances(vectors: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """|x - s|^2 = 2 - 2 x.s for unit-length rows."""
    distances = lanes.empty((len(vectors), len(samples)), np.float64)
    products, last = lanes.variables(), len(samples) - 1
    for first in range(0, len(samples), _AT_ONCE):
        for row in range(len(vectors)):
            for sample in range(_AT_ONCE):
                products[sample] = lanes.repeated(0)
            for index in range(0, vectors.shape[1], WIDTH):
                vector = load(vectors, (row, index))
                for sample in range(_AT_ONCE):
                    products[sample] += vector * load(samples, (min(first + sample, last), index))
            for sample in range(_AT_ONCE):
                distances[row, min(first + sample, last)] = 2 - 2 * lanes.total(products[sample])
    return distances


@inlined
def _choose_gamma(spread: float, depth: float) -> float:
    """For a pool whose mean squared distance is `spread`: the least that gives `depth`, or else the deepest."""
    best, deepest = MOST_GAMMA, 0.0
    for step in range(96):
        gamma = LEAST_GAMMA + (MOST_GAMMA - LEAST_GAMMA) * step / 95
        gap = np.exp(-gamma * spread) - np.exp(-gamma * UNRELATED_DISTANCE)
        if gap > deepest:
            best, deepest = gamma, gap
        if gap >= depth:
            break
    return best


@inlined
def _solve_dual(gram: np.ndarray, bound: float, duals: np.ndarray) -> float:
    """Minimise duals' * gram * duals, the dual of Eq. (1) and (2), in place; return rho.

    `duals` must start, and stays, between 0 and `bound` with a sum of 1. Each step moves weight from the sample that
    lies deepest inside to the one that lies farthest outside.
    """
    size = len(duals)
    depth = lanes.zeros(size, np.float64)
    for row in range(size):
        for column in range(size):
            depth[row] += gram[row, column] * duals[column]
    outer = inner = 0
    for _ in range(100 * size):
        least, most = np.inf, -np.inf
        for sample in range(size):
            if duals[sample] < bound - 1e-12 and depth[sample] < least:
                outer, least = sample, depth[sample]
            if duals[sample] > 1e-12 and depth[sample] > most:
                inner, most = sample, depth[sample]
        if depth[inner] - depth[outer] < _TOLERANCE:
            break
        curvature = max(gram[outer, outer] + gram[inner, inner] - 2 * gram[outer, inner], 1e-12)
        step = min((depth[inner] - depth[outer]) / curvature, min(bound - duals[outer], duals[inner]))
        duals[outer] += step
        duals[inner] -= step
        for sample in range(size):
            depth[sample] += step * (gram[outer, sample] - gram[inner, sample])
    return (depth[inner] + depth[outer]) / 2


@kernel("UniTuple(f8, 2)(f8[:, ::1], f8[::1], f8, f8)")
def _fit(distances: np.ndarray, duals: np.ndarray, outlier_share: float, depth: float) -> tuple[float, float]:
    """Choose gamma and solve for the duals; return gamma and rho."""
    size = len(duals)
    total = 0.0
    for row in range(size):
        for column in range(row):
            total += distances[row, column]
    gamma = _choose_gamma(total / max(size * (size - 1) / 2, 1.0), depth)
    gram = lanes.empty((size, size), np.float64)
    for row in range(size):
        gram[row, row] = 1
        for column in range(row):
            gram[row, column] = gram[column, row] = np.exp(-gamma * distances[row, column])
    return gamma, _solve_dual(gram, 1 / (outlier_share * size), duals)


@kernel("f8[::1](f8[:, ::1], f8[::1], f8, f8)")
def _decide(distances: np.ndarray, duals: np.ndarray, gamma: float, offset: float) -> np.ndarray:
    values = lanes.empty(len(distances), np.float64)
    for row in range(len(distances)):
        values[row] = -offset
        for sample in range(len(duals)):
            if duals[sample] > 0:
                values[row] += duals[sample] * np.exp(-gamma * distances[row, sample])
    return values


@kernel("f4[::1](f4[:, ::1], f8[::1])")
def _weighted_sum(samples: np.ndarray, duals: np.ndarray) -> np.ndarray:
    total = lanes.zeros(samples.shape[1], np.float32)
    for sample in range(len(duals)):
        if duals[sample] > 0:
            for index in range(0, len(total), WIDTH):
                store(total, index, load(total, index) + duals[sample] * load(samples, (sample, index)))
    return total


class OneClassSvm:
    """A first-in, first-out pool, of which the first `pinned` samples never leave, and the SVM fitted to it."""

    def __init__(self, seeds: np.ndarray, capacity: int, pinned: int, outlier_share: float) -> None:
        self._pool = np.zeros((capacity, seeds.shape[1]), np.float32)
        self._distances = np.zeros((capacity, capacity))
        self._pinned, self._added, self._outlier_share = pinned, len(seeds), outlier_share
        self._pool[: len(seeds)] = seeds
        self._distances[: len(seeds), : len(seeds)] = squared_distances(seeds, seeds)
        self.duals = np.full(len(seeds), 1 / len(seeds))
        self._refit()

    @property
    def samples(self) -> np.ndarray:
        return self._pool[: self._added]

    def centre(self) -> np.ndarray:
        """The support vectors' weighted mean."""
        return _weighted_sum(self.samples, self.duals)

    def distances_to(self, vectors: np.ndarray) -> np.ndarray:
        return squared_distances(vectors, self.samples)

    def decide(self, distances: np.ndarray) -> np.ndarray:
        """Eq. (3), for each row of `distances_to`: positive for an inlier."""
        return _decide(distances, self.duals, self.gamma, self.offset)

    def add(self, sample: np.ndarray, distances: np.ndarray) -> None:
        """Put a sample, with its `distances_to`, in the pool. The fit starts from the last solution."""
        slot, capacity = self._added, len(self._pool)
        if slot >= capacity:
            slot = self._pinned + (slot - capacity) % (capacity - self._pinned)
        else:
            self.duals = np.full(slot + 1, 1 / (slot + 1))  # the bound shrinks as the pool grows
        self._pool[slot] = sample
        self._added += 1
        self._distances[slot, : len(distances)] = self._distances[: len(distances), slot] = distances
        self._refit()

    def _refit(self) -> None:
        depth = YOUNG_DEPTH + (DEPTH - YOUNG_DEPTH) * len(self.duals) / len(self._pool)
        self.gamma, self.offset = _fit(self._distances, self.duals, self._outlier_share, depth)
