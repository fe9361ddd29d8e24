"""A region: patches resampled so that a box covers a fixed grid of cells, with a margin of cells around it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.haar import halved
from ocst_ros.features.hog import CELL, cell_histograms
from ocst_ros.features.sampling import Picture
from ocst_ros.features.snapshot import Snapshot

Margin = tuple[int, int]
"""Cells above and below, and cells to each side."""


class Grid(NamedTuple):
    """The cells of a window, which is centred in the box and covers these shares of its sides."""

    rows: int
    columns: int
    height_share: float = 1.0
    width_share: float = 1.0

    def cell_size(self, box: Box) -> tuple[float, float]:
        """Width and height, in frame pixels."""
        return box.width * self.width_share / self.columns, box.height * self.height_share / self.rows


@lru_cache(maxsize=16)
def _own_places(count: int, margin: Margin) -> np.ndarray:
    return np.array([(patch, *margin) for patch in range(count)])


class Region:
    """One patch for each box. A patch holds (2 * margin + 1) windows along each axis, one cell apart.

    A place is a window's (row, column); the box itself is at `margin`. Features need a border of one more cell.
    """

    def __init__(self, picture: Picture, grid: Grid, boxes: Sequence[Box], margin: Margin = (0, 0)) -> None:
        self.grid, self.box, self.margin = grid, boxes[0], margin
        self._frame_size, self.is_grey = (picture.width, picture.height), picture.is_grey
        rows, columns = grid.rows + 2 * margin[0] + 2, grid.columns + 2 * margin[1] + 2
        wider, taller = grid.width_share * columns / grid.columns, grid.height_share * rows / grid.rows
        left, up = (wider - 1) / 2, (taller - 1) / 2
        self.areas = np.array([(x - w * left, y - h * up, w * wider, h * taller) for x, y, w, h in boxes])
        self.pixels = picture.sample(self.areas, CELL * rows, CELL * columns)
        self.histograms = cell_histograms(self.pixels[0])
        self._half_cell_means: np.ndarray | None = None
        self.maps: dict[str, Any] = {}  # features made from the above, kept for their second use

    @property
    def half_cell_means(self) -> np.ndarray:
        if self._half_cell_means is None:  # not cached_property, whose lock costs more than the sums
            self._half_cell_means = halved(self.pixels)
        return self._half_cell_means

    @property
    def cell_means(self) -> np.ndarray:
        return halved(self.half_cell_means)

    @property
    def own_places(self) -> np.ndarray:
        """(patch, row, column) of each box."""
        return _own_places(len(self.areas), self.margin)

    def box_at(self, row: float, column: float) -> Box:
        cell_width, cell_height = self.grid.cell_size(self.box)
        return self.box.moved((column - self.margin[1]) * cell_width, (row - self.margin[0]) * cell_height)

    def in_cells(self, box: Box) -> Box:
        """The box in the first patch's maps."""
        (left, top, _, _), (cell_width, cell_height) = self.areas[0].tolist(), self.grid.cell_size(self.box)
        return Box(
            (box.x - left) / cell_width, (box.y - top) / cell_height, box.width / cell_width, box.height / cell_height
        )

    def place_of(self, box: Box) -> tuple[float, float]:
        """The place in the first patch whose window has this box's centre."""
        cell_width, cell_height = self.grid.cell_size(self.box)
        (x, y), (own_x, own_y) = box.centre, self.box.centre
        return self.margin[0] + (y - own_y) / cell_height, self.margin[1] + (x - own_x) / cell_width

    def snapshot(self, box: Box) -> Snapshot:
        """The first patch, with the target at this box."""
        return Snapshot(self.pixels[:, 0], Box(*self.areas[0].tolist()), box, self._frame_size, self.is_grey)
