"""Eq. (6) of the OCST paper: two one-class SVMs, on HOG and on 2bitBP. Both algorithms publish it."""

import math
from typing import NamedTuple

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.features.haar import binary_patterns
from ocst_ros.features.hog import hog_blocks, smoothed
from ocst_ros.features.region import Grid, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import cut_windows, standardise
from ocst_ros.kernel import kernel
from ocst_ros.learning.one_class import OneClassSvm, squared_distances
from ocst_ros.learning.weights import fusion_weights
from ocst_ros.settings import Settings

BLOCKS_ON_SHORT_SIDE = 4  # N
MOST_CELLS = 16
EXPONENT_SCALE = 10.0  # alpha
ERROR_RATE = 0.1
SMALL_ERROR = 0.5  # tau. About half of all new samples are outliers, so a small one would make the weights swing.
SEEDS = 5
SEED_SHIFT = 0.5  # cells
SEED_SCALE = 1.06

Vectors = tuple[np.ndarray, np.ndarray]
"""HOG and 2bitBP vectors of unit length, one row for each window."""


def block_size(box: Box) -> float:
    """Eq. (4), in frame pixels."""
    return min(box.width, box.height) / BLOCKS_ON_SHORT_SIDE


def block_grid(box: Box) -> Grid:
    """Fig. 2: as many cells of half a block as fit, centred. Past MOST_CELLS on a side they are stretched."""
    down, across = (2 * side / block_size(box) for side in (box.height, box.width))
    rows, columns = (min(math.floor(cells + 1e-6), MOST_CELLS) for cells in (down, across))
    return Grid(rows, columns, rows / min(down, MOST_CELLS), columns / min(across, MOST_CELLS))


@kernel("f8[::1](f8[::1], f8[::1], f8, f8)")
def _fused(hog: np.ndarray, bits: np.ndarray, hog_weight: float, bits_weight: float) -> np.ndarray:
    """Eq. (6), from each SVM's Eq. (3)."""
    scores = lanes.empty(len(hog), np.float64)
    for window in range(len(hog)):
        scores[window] = hog_weight * np.exp(EXPONENT_SCALE * hog[window]) + bits_weight * np.exp(
            EXPONENT_SCALE * bits[window]
        )
    return scores


class Verdict(NamedTuple):
    """Eq. (6) for some windows, and what went into it: for each SVM, one row a window."""

    scores: np.ndarray
    vectors: Vectors
    distances: list[np.ndarray]
    decisions: list[np.ndarray]

    @property
    def resemblance(self) -> float:
        """The first window's cosine to the nearest HOG sample in the pool."""
        return 1 - min(self.distances[0][0].tolist()) / 2


class Confidence:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self.grid, self._is_smooth = block_grid(box), settings.smooth_hog
        seeds = self.describe(Region(picture, self.grid, self._seed_boxes(box)))
        self._first_hog = seeds[0]
        pinned = SEEDS if settings.pin_first_frame else 0
        self.svms = [OneClassSvm(vectors, settings.pool_size, pinned, settings.outlier_share) for vectors in seeds]
        self._errors = [0.0, 0.0]
        self.weights = fusion_weights(self._errors[0], self._errors[1], SMALL_ERROR)

    def _seed_boxes(self, box: Box) -> list[Box]:
        """One sample alone would make even the next frame an outlier, so the pool starts with near copies."""
        right, down = (SEED_SHIFT * side for side in self.grid.cell_size(box))
        larger, smaller = box.scaled(SEED_SCALE, SEED_SCALE), box.scaled(1 / SEED_SCALE, 1 / SEED_SCALE)
        return [
            box,
            larger.moved(right, down),
            larger.moved(-right, -down),
            smaller.moved(right, -down),
            smaller.moved(-right, down),
        ]

    def maps(self, region: Region) -> tuple[np.ndarray, np.ndarray]:
        histograms = smoothed(region.histograms) if self._is_smooth else region.histograms
        return hog_blocks(histograms), binary_patterns(region.cell_means[0])

    def cut(self, maps: tuple[np.ndarray, np.ndarray], places: np.ndarray) -> Vectors:
        rows, columns = self.grid.rows - 1, self.grid.columns - 1  # blocks overlap by one cell
        hog, bits = cut_windows(maps[0], places, rows, columns), cut_windows(maps[1], places, rows, columns)
        return standardise(hog, len(maps[0])), standardise(bits, len(maps[1]))

    def describe(self, region: Region) -> Vectors:
        return self.cut(self.maps(region), region.own_places)

    def judge(self, vectors: Vectors) -> Verdict:
        """Eq. (6)."""
        hog_svm, bits_svm = self.svms
        distances = [hog_svm.distances_to(vectors[0]), bits_svm.distances_to(vectors[1])]
        decisions = [hog_svm.decide(distances[0]), bits_svm.decide(distances[1])]
        return Verdict(_fused(decisions[0], decisions[1], *self.weights), vectors, distances, decisions)

    def first_resemblance(self, verdict: Verdict) -> float:
        """As `Verdict.resemblance`, to the first frame's samples, whether or not the pool still holds them."""
        return 1 - min(squared_distances(verdict.vectors[0], self._first_hog)[0].tolist()) / 2

    def learn(self, verdict: Verdict) -> None:
        """Add the verdict's first window. An SVM that took it for an outlier has made an error, for Eq. (7) and (8)."""
        for view, svm in enumerate(self.svms):
            self._errors[view] += ERROR_RATE * (float(verdict.decisions[view][0] < 0) - self._errors[view])
            svm.add(verdict.vectors[view][0], verdict.distances[view][0])
        self.weights = fusion_weights(self._errors[0], self._errors[1], SMALL_ERROR)
