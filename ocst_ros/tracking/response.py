"""The scores of every window in a searched region, and the best of them."""

from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.peaks import find_peak, prominence
from ocst_ros.features.region import Region

REACH = 4  # cells, of the neighbourhood that a peak must rise above: half a target
DISTANCE_COST = 0.25  # for a move of the target's own size: enough to break a tie with a neighbour
NEAR_SHARPNESS, FAR_SHARPNESS = 0.5, 0.8  # 0 ranks windows by score, and 1 by prominence


class Peak(NamedTuple):
    box: Box
    prominence: float


class Response:
    def __init__(self, region: Region, scores: np.ndarray) -> None:
        self.region, self._scores = region, scores
        self._prominences = prominence(scores, REACH)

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

    def sharpest(self, count: int) -> list[Peak]:
        """For places that the model was not trained on, where a high score says less than a sharp one."""
        peaks, (rows, columns) = [], self.region.grid[:2]
        for _ in range(count):
            peaks.append(self._peak(FAR_SHARPNESS, 0))
            row, column = map(round, self.region.place_of(peaks[-1].box))
            top, left = max(row - rows * 3 // 4, 0), max(column - columns * 3 // 4, 0)
            self._prominences[top : row + rows * 3 // 4 + 1, left : column + columns * 3 // 4 + 1] = -np.inf
        return peaks

    def prominence_at(self, box: Box) -> float:
        """The most within a cell of the box."""
        row, column = map(round, self.region.place_of(box))
        near = self._prominences[max(row - 1, 0) : max(row + 2, 0), max(column - 1, 0) : max(column + 2, 0)]
        return max([0.0, *near.ravel().tolist()])

    def resampled(self, area: Box, cells: int) -> np.ndarray:
        """The scores of windows centred on a square grid of cells over this part of the frame."""
        width, height = self.region.grid.cell_size(self.region.box)
        row, column = self.region.place_of(Box(area.x, area.y, area.width / cells, area.height / cells))
        to_places = np.array([[area.width / cells / width, 0, column], [0, area.height / cells / height, row]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._scores, to_places, (cells, cells), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def _peak(self, sharpness: float, cost: float) -> Peak:
        cells = self.region.grid.rows * self.region.grid.columns
        row, column, height = find_peak(self._scores, self._prominences, sharpness, cost / cells)
        return Peak(self.region.box_at(row, column), height)
