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
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.response import Peak

SHAPE_TILE = 42  # cells a side, which cost about as much as an ordinary frame
COLOUR_TILE = 53  # targets a side, likewise
BLOB = 3  # pixels across the target, in the picture that is scanned for its colours
BLOBS, BLOB_MARGIN = 5, (4, 4)  # how many are searched by shape, and how many cells around each
SCALE_STEP = 1.38  # the matcher makes up half of this


def tiles(frame_size: tuple[int, int], most: Sequence[float], near: Box) -> Iterator[Box]:
    """Equal tiles, no larger than `most`, that cover the frame in rings around `near`."""
    width, height = frame_size
    across, down = math.ceil(width / most[0]), math.ceil(height / most[1])
    tile_width, tile_height = width / across, height / down
    x, y = near.centre
    first_column, first_row = min(max(int(x / tile_width), 0), across - 1), min(max(int(y / tile_height), 0), down - 1)
    for ring in range(max(across, down)):
        for row in range(max(first_row - ring, 0), min(first_row + ring + 1, down)):
            step = 1 if abs(row - first_row) == ring else 2 * ring
            for column in range(first_column - ring, first_column + ring + 1, step):
                if 0 <= column < across:
                    yield Box(column * tile_width, row * tile_height, tile_width, tile_height)


def tile_around(model: Appearance, box: Box) -> Box:
    return Box.around(*box.centre, *(SHAPE_TILE * side for side in model.grid.cell_size(box)))


def search_by_shape(model: Appearance, picture: Picture, tile: Box, box: Box, count: int) -> list[Peak]:
    """The sharpest windows of `box`'s size whose centres lie in the tile."""
    width, height = model.grid.cell_size(box)
    margin = math.ceil(tile.height / height / 2), math.ceil(tile.width / width / 2)
    return model.search(picture, box.centred_on(tile.centre), margin).sharpest(count)


def search_by_colour(model: Appearance, picture: Picture, tile: Box, box: Box) -> list[Peak]:
    """The sharpest window at each of the tile's strongest blobs of the target's colours."""
    if not model.colour:
        return []
    step_x, step_y = box.width / BLOB, box.height / BLOB
    rows, columns = math.ceil(tile.height / step_y), math.ceil(tile.width / step_x)
    # window_means leaves out a border of one pixel, and a window is BLOB wide.
    padded_rows, padded_columns = rows + BLOB + 1, columns + BLOB + 1
    area = Box.around(*tile.centre, padded_columns * step_x, padded_rows * step_y)
    likelihood = model.colour.likelihood(picture.sample(np.array([area]), padded_rows, padded_columns), picture.is_grey)
    blobs = prominence(window_means(likelihood, BLOB, BLOB)[0], BLOB)
    peaks = []
    for _ in range(BLOBS):
        row, column = divmod(int(blobs.argmax()), columns)
        if blobs[row, column] <= 0:
            break
        blobs[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = 0
        blob = Box(area.x + (column + 1) * step_x, area.y + (row + 1) * step_y, box.width, box.height)
        peaks += model.search(picture, blob, BLOB_MARGIN).sharpest(1)
    return sorted(peaks, key=lambda peak: -peak.prominence)


class Sweep:
    """Goes over the frame again and again, outwards from `around`, with each model and scale in turn.

    Steps alternate between a small tile searched by shape, which finds anything but slowly, and a large one searched
    by colour, which finds a colourful target at once. The first is centred on `around`, where a jerk leaves a target.
    """

    def __init__(self, memory: Memory, picture: Picture, around: Box) -> None:
        size = picture.width, picture.height
        passes = [(model, 1.0) for model in memory.models]
        passes = [
            each
            for step in (SCALE_STEP, SCALE_STEP**2)
            for each in (*passes, (memory.live, 1 / step), (memory.live, step))
        ]
        plan = [(model, model.template.box_around(around.centre, picture, scale)) for model, scale in passes]
        self._by_shape = itertools.chain(
            [(*plan[0], tile_around(*plan[0]))],
            (
                (model, box, tile)
                for model, box in itertools.cycle(plan)
                for tile in tiles(size, tile_around(model, box)[2:], box)
            ),
        )
        self._by_colour = (
            (model, box, tile)
            for model, box in itertools.cycle(plan)
            for tile in tiles(size, [COLOUR_TILE * side for side in box[2:]], box)
        )
        self._steps = 0

    def step(self, picture: Picture) -> tuple[Appearance, list[Peak]]:
        """The best few peaks of the next tile, best first, and the model that found them."""
        self._steps += 1
        if self._steps % 2 == 0:
            model, box, tile = next(self._by_colour)
            if peaks := search_by_colour(model, picture, tile, box):
                return model, peaks
        model, box, tile = next(self._by_shape)
        return model, search_by_shape(model, picture, tile, box, 2)
