"""The scores of every window in a searched region, and the best of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.peaks import find_peak, prominence
from ocst_ros.features.region import Region

REACH = 4  # cells, of the neighbourhood that a peak must rise above
DISTANCE_COST = 0.25  # for a move of the target's own size
NEAR_SHARPNESS, FAR_SHARPNESS = 0.5, 0.8  # 0 ranks windows by score, and 1 by prominence


class Peak(NamedTuple):
    box: Box
    prominence: float
    region: Region


class Response:
    def __init__(self, region: Region, scores: np.ndarray, avoid: Sequence[Box]) -> None:
        self.region, self._scores = region, scores
        self._prominences = prominence(scores, REACH)
        for box in avoid:
            self.exclude(box)

    def exclude(self, box: Box) -> None:
        """Rule out the windows whose centres lie in this box."""
        rows, columns = (
            slice(max(math.ceil(middle - cells / 2), 0), max(math.ceil(middle + cells / 2), 0))
            for middle, cells in zip(self.region.place_of(box), self.region.grid[:2], strict=True)
        )
        self._prominences[rows, columns] = -np.inf

    def exclude_beyond(self, radius: float) -> None:
        """Rule out the windows farther from the middle than this many frame pixels."""
        width, height = self.region.grid.cell_size(self.region.box)
        rows, columns = (np.arange(-margin, margin + 1) for margin in self.region.margin)
        self._prominences[np.hypot(rows[:, None] * height, columns * width) > radius] = -np.inf

    def highest(self) -> Peak:
        """OCST's Eq. (5) and CoRSVM's Eq. (11)."""
        return self._peak(0, 0)

    def nearest(self) -> Peak:
        """The highest score, less a little for distance from where the target is expected."""
        return self._peak(NEAR_SHARPNESS, DISTANCE_COST)

    def sharpest(self) -> Peak:
        """For places that the model was not trained on, where a high score says less than a sharp one."""
        return self._peak(FAR_SHARPNESS, 0)

    def _peak(self, sharpness: float, cost: float) -> Peak:
        cells = self.region.grid.rows * self.region.grid.columns
        row, column, height = find_peak(self._scores, self._prominences, sharpness, cost / cells)
        return Peak(self.region.box_at(row, column), height, self.region)
