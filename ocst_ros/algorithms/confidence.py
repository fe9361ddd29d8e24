"""Eq. (6) of the OCST paper: two one-class SVMs, on HOG and on 2bitBP. Both algorithms publish it."""

import math
from collections.abc import Sequence

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.haar import binary_patterns
from ocst_ros.features.hog import hog_blocks
from ocst_ros.features.region import Grid, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import cut_windows
from ocst_ros.learning.one_class import OneClassSvm, unit_length
from ocst_ros.learning.weights import fusion_weights
from ocst_ros.settings import Settings

BLOCKS_ON_SHORT_SIDE = 4  # N
MOST_CELLS = 16
EXPONENT_SCALE = 10.0  # alpha
NOISE = 100.0
ERROR_RATE = 0.1
SMALL = 0.5
WIDTHS = (0.15, 0.15)
SEED_SHIFT = 0.3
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


def block_maps(region: Region) -> tuple[np.ndarray, np.ndarray]:
    return hog_blocks(region.histograms, NOISE), binary_patterns(region.cell_means[0])


class Confidence:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self.grid = block_grid(box)
        self._outlier_share = settings.outlier_share
        seeds = self.describe(picture, self._seed_boxes(box))
        pinned = len(seeds[0]) if settings.pin_first_frame else 0
        self.svms = [OneClassSvm(vectors, settings.pool_size, pinned) for vectors in seeds]
        self._errors = [0.0, 0.0]
        self.weights = fusion_weights(*self._errors, SMALL)
        self.fit()

    def _seed_boxes(self, box: Box) -> list[Box]:
        """One sample alone would make even the next frame an outlier, so the pool starts with near copies."""
        (x, y), (dx, dy) = box.centre, (SEED_SHIFT * side for side in self.grid.cell_size(box))
        copies = [
            (0, 0, 1),
            (dx, dy, SEED_SCALE),
            (-dx, -dy, SEED_SCALE),
            (dx, -dy, 1 / SEED_SCALE),
            (-dx, dy, 1 / SEED_SCALE),
        ]
        return [Box.around(x + right, y + down, box.width * scale, box.height * scale) for right, down, scale in copies]

    def cut(self, maps: tuple[np.ndarray, np.ndarray], places: np.ndarray) -> Vectors:
        rows, columns = self.grid.rows - 1, self.grid.columns - 1  # blocks overlap by one cell
        hog, bits = (unit_length(cut_windows(features, places, rows, columns)) for features in maps)
        return hog, bits

    def describe(self, picture: Picture, boxes: Sequence[Box]) -> Vectors:
        region = Region(picture, self.grid, boxes)
        return self.cut(block_maps(region), region.own_places)

    def score(self, vectors: Vectors) -> np.ndarray:
        """Eq. (6) for each window."""
        hog, bits = (svm.decide(rows) for svm, rows in zip(self.svms, vectors, strict=True))
        return self.weights[0] * np.exp(EXPONENT_SCALE * hog) + self.weights[1] * np.exp(EXPONENT_SCALE * bits)

    def add(self, vectors: Vectors) -> None:
        """Put a window in the pool. An SVM that took it for an outlier has made an error, for Eq. (7) and (8)."""
        for view, (svm, rows) in enumerate(zip(self.svms, vectors, strict=True)):
            self._errors[view] += ERROR_RATE * (float(svm.decide(rows)[0] < 0) - self._errors[view])
            svm.add(rows[0])

    def fit(self) -> None:
        self.weights = fusion_weights(*self._errors, SMALL)
        for svm, width in zip(self.svms, WIDTHS, strict=True):
            svm.fit(self._outlier_share, width)
