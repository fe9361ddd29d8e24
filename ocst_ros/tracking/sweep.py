"""The search of the whole frame, in steps that each cost the same at any resolution."""

import math
from collections.abc import Sequence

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


def tiles(frame_size: tuple[int, int], most: Sequence[float], near: Box) -> np.ndarray:
    """Equal tiles [tile, 4], no larger than `most`, that cover the frame in rings around `near`."""
    counts = np.ceil(np.divide(frame_size, most)).astype(int)
    size, places = frame_size / counts, np.indices(counts.tolist()).reshape(2, -1).T
    rings = np.abs(places + 0.5 - near.centre / size).max(1)
    return np.hstack([places[rings.argsort(kind="stable")], np.ones_like(places)]) * np.tile(size, 2)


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
        passes = [(model, 1.0) for model in memory.models]
        passes = [
            each
            for step in (SCALE_STEP, SCALE_STEP**2)
            for each in (*passes, (memory.live, 1 / step), (memory.live, step))
        ]
        self._passes = [(model, model.template.box_around(around.centre, picture, scale)) for model, scale in passes]
        # By shape and by colour: the pass, and the tiles that are left of it.
        self._progress = [(-1, np.array([tile_around(*self._passes[0])])), (-1, np.empty((0, 4)))]
        self._steps = 0

    def step(self, picture: Picture) -> tuple[Appearance, list[Peak]]:
        """The best few peaks of the next tile, best first, and the model that found them."""
        self._steps += 1
        if self._steps % 2 == 0:
            model, box, tile = self._next(picture, by_colour=True)
            if peaks := search_by_colour(model, picture, tile, box):
                return model, peaks
        model, box, tile = self._next(picture, by_colour=False)
        return model, search_by_shape(model, picture, tile, box, 2)

    def _next(self, picture: Picture, by_colour: bool) -> tuple[Appearance, Box, Box]:
        number, left = self._progress[by_colour]
        number += not len(left)
        model, box = self._passes[max(number, 0) % len(self._passes)]
        if not len(left):
            most = box.scaled(COLOUR_TILE, COLOUR_TILE) if by_colour else tile_around(model, box)
            left = tiles((picture.width, picture.height), most[2:], box)
        self._progress[by_colour] = number, left[1:]
        return model, box, Box(*left[0].tolist())
