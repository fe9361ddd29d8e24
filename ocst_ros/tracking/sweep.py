"""The search of the whole frame, in steps that each cost the same at any resolution."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.peaks import prominence
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import window_means
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.response import Peak

WIDE = 19
TILE_CELLS = 50 * 50
BLOB = 3  # pixels across the target, in the picture that is scanned for its colours
BLOB_TILE = 160
BLOBS = 6
BLOB_MARGIN = (5, 5)


def tiles(width: int, height: int, tile_width: float, tile_height: float, near: Box) -> Iterator[Box]:
    """Equal tiles, no larger than asked, that cover the frame in rings around `near`."""
    across, down = math.ceil(width / tile_width), math.ceil(height / tile_height)
    tile_width, tile_height = width / across, height / down
    x, y = near.centre
    first_column, first_row = min(max(int(x / tile_width), 0), across - 1), min(max(int(y / tile_height), 0), down - 1)
    for ring in range(max(across, down)):
        for row in range(max(first_row - ring, 0), min(first_row + ring + 1, down)):
            step = 1 if abs(row - first_row) == ring else 2 * ring
            for column in range(first_column - ring, first_column + ring + 1, step):
                if 0 <= column < across:
                    yield Box(column * tile_width, row * tile_height, tile_width, tile_height)


def shape_tiles(model: Appearance, size: tuple[int, int], box: Box) -> Iterator[Box]:
    cells = math.sqrt(TILE_CELLS)
    return tiles(*size, *(cells * side for side in model.grid.cell_size(box)), box)


def colour_tiles(size: tuple[int, int], box: Box) -> Iterator[Box]:
    return tiles(*size, BLOB_TILE * box.width / BLOB, BLOB_TILE * box.height / BLOB, box)


def search_by_shape(model: Appearance, picture: Picture, tile: Box, box: Box, avoid: Sequence[Box]) -> Peak:
    """The sharpest window of `box`'s size whose centre lies in the tile."""
    width, height = model.grid.cell_size(box)
    margin = math.ceil(tile.height / height / 2), math.ceil(tile.width / width / 2)
    return model.search(picture, box.centred_on(tile.centre), margin, avoid).sharpest()


def search_by_colour(
    model: Appearance, picture: Picture, tile: Box, box: Box, avoid: Sequence[Box], count: int
) -> list[Peak]:
    """The sharpest window at each of the tile's strongest blobs of the target's colours."""
    if not model.colour:
        return []
    step_x, step_y = box.width / BLOB, box.height / BLOB
    rows, columns = math.ceil(tile.height / step_y), math.ceil(tile.width / step_x)
    # window_means leaves out a border of one pixel, and a window is BLOB wide.
    padded_rows, padded_columns = rows + BLOB + 1, columns + BLOB + 1
    area = Box.around(*tile.centre, padded_columns * step_x, padded_rows * step_y)
    likelihood = model.colour.likelihood(picture.sample(np.array([area]), padded_rows, padded_columns))
    blobs = prominence(window_means(likelihood, BLOB, BLOB)[0], BLOB)
    peaks = []
    for _ in range(count):
        row, column = divmod(int(blobs.argmax()), columns)
        if blobs[row, column] <= 0:
            break
        blobs[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = 0
        blob = Box(area.x + (column + 1) * step_x, area.y + (row + 1) * step_y, box.width, box.height)
        peaks.append(model.search(picture, blob, BLOB_MARGIN, avoid).sharpest())
    return peaks


class Sweep:
    """Goes over the frame again and again, once for each model and scale in `plan`.

    Steps alternate between a small tile searched by shape, which finds anything but slowly, and a large one searched
    by colour, which finds a colourful target at once.
    """

    def __init__(self, plan: Sequence[tuple[Appearance, float]], picture: Picture, centre: tuple[float, float]) -> None:
        size = picture.width, picture.height
        boxes = [(model, model.box_around(centre, picture, scale).confined(*size)) for model, scale in plan]
        self._by_shape = (
            (model, box, tile) for model, box in itertools.cycle(boxes) for tile in shape_tiles(model, size, box)
        )
        self._by_colour = (
            (model, box, tile) for model, box in itertools.cycle(boxes) for tile in colour_tiles(size, box)
        )
        self._steps = 0

    def step(self, picture: Picture, avoid: Sequence[Box]) -> tuple[Appearance, Peak]:
        self._steps += 1
        if self._steps % COLOUR_EVERY == 0:
            model, box, tile = next(self._by_colour)
            if peaks := search_by_colour(model, picture, tile, box, avoid, BLOBS):
                return model, max(peaks, key=lambda peak: peak.prominence)
        model, box, tile = next(self._by_shape)
        return model, search_by_shape(model, picture, tile, box, avoid)


COLOUR_EVERY = 2
