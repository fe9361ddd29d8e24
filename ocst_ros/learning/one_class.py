"""The RBF one-class SVM of the OCST paper, Eq. (1) to (3), on a pool of unit-length samples."""

import numpy as np
from sklearn import config_context
from sklearn.svm import OneClassSVM

from ocst_ros.kernel import kernel


@kernel("f4[:, ::1](f4[:, ::1])")
def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row in place. One with no texture stays near zero, and so resembles nothing."""
    for vector in vectors:
        squared = np.float32(0.01)
        for index in range(len(vector)):
            squared += vector[index] * vector[index]
        for index in range(len(vector)):
            vector[index] *= np.float32(1) / np.sqrt(squared)
    return vectors


@kernel("f8[:, ::1](f4[:, ::1], f4[:, ::1])")
def squared_distances(vectors: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """|x - s|^2 = 2 - 2 x.s for unit-length rows."""
    distances = np.empty((len(vectors), len(samples)))
    for row in range(len(vectors)):
        for column in range(len(samples)):
            product = np.float32(0)
            for index in range(vectors.shape[1]):
                product += vectors[row, index] * samples[column, index]
            distances[row, column] = 2 - 2 * product
    return distances


class OneClassSvm:
    """A first-in, first-out pool, of which the first `pinned` samples never leave, and the SVM fitted to it."""

    def __init__(self, seeds: np.ndarray, capacity: int, pinned: int) -> None:
        self._samples = np.zeros((capacity, seeds.shape[1]), np.float32)
        self._distances = np.zeros((capacity, capacity))
        self._pinned, self._added = pinned, 0
        self.kernel_width = self.offset = 0.0  # the RBF's gamma, and rho
        self.duals, self.support = np.zeros(0), seeds[:0]
        self.centre = seeds[0]  # the support vectors' weighted mean
        for seed in seeds:
            self.add(seed)

    @property
    def samples(self) -> np.ndarray:
        return self._samples[: self._added]

    @property
    def distances(self) -> np.ndarray:
        return self._distances[: self._added, : self._added]

    def add(self, sample: np.ndarray) -> None:
        slot, capacity = self._added, len(self._samples)
        if slot >= capacity:
            slot = self._pinned + (slot - capacity) % (capacity - self._pinned)
        self._samples[slot] = sample
        self._added += 1
        distances = squared_distances(sample[None], self.samples)[0]
        self._distances[slot, : len(distances)] = self._distances[: len(distances), slot] = distances

    def fit(self, outlier_share: float, kernel_width: float) -> None:
        """Eq. (1) and (2). libsvm's dual weights sum to nu * m; the paper's, and ours, to 1."""
        gram = np.exp(-kernel_width * self.distances)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            solved = OneClassSVM(kernel="precomputed", nu=outlier_share).fit(gram)
        total = outlier_share * len(gram)
        self.duals, self.support = solved.dual_coef_[0] / total, self._samples[solved.support_]
        self.centre = np.einsum("s,sd->d", self.duals.astype(np.float32), self.support)
        self.kernel_width, self.offset = kernel_width, float(solved.offset_[0]) / total

    def decide(self, vectors: np.ndarray) -> np.ndarray:
        """Eq. (3): f(x) for each row; positive for an inlier."""
        return np.exp(-self.kernel_width * squared_distances(vectors, self.support)) @ self.duals - self.offset
