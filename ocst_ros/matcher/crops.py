"""What the matcher sees: square crops, stretched so that a box is a square in their middle. Training shares this."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, item, load, put

BOX_SIDE, VIEW_SIDE = 20, 40  # pixels of a crop
SEARCH_SIDE, CLOSE_SIDE = 64, 48  # a close search, for when the place is known, takes half the time
STRIDE = 4  # pixels to a cell of the network's maps


def crop_area(box: Box, side: int) -> Box:
    """The part of the frame that a crop of this side shows."""
    return box.scaled(side / BOX_SIDE, side / BOX_SIDE)


def cell_centres(cells: int) -> np.ndarray:
    """[cell, x and y], row by row, in sizes of the box and from its centre."""
    steps = (np.arange(cells, dtype=np.float32) - (cells - 1) / 2) * np.float32(STRIDE / BOX_SIDE)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def view_values() -> np.ndarray:
    """[cell of a view, 8]: what a cell that matches it learns about where in the box it lies. The last is 1."""
    x, y = cell_centres(VIEW_SIDE // STRIDE).T
    inside = np.clip(3 - 5 * abs(x), 0, 1) * np.clip(3 - 5 * abs(y), 0, 1)
    middle = np.exp(-8 * (x * x + y * y))
    return np.stack([inside, middle, 2 * x, 2 * y, 4 * inside * x, 4 * inside * y, x * x - y * y, np.ones_like(x)], 1)


def marked(crops: np.ndarray) -> np.ndarray:
    """[crop, row, column, channel] with one more channel, which peaks in the middle, where the tap is."""
    distances = np.linalg.norm(cell_centres(crops.shape[1]), axis=1) / STRIDE
    mark = 3 * np.exp(-2 * distances).reshape(*crops.shape[1:3], 1) - 1
    return np.concatenate([crops, np.broadcast_to(mark, (len(crops), *mark.shape))], axis=3, dtype=np.float32)


def normalised(crop: np.ndarray) -> np.ndarray:
    """[brightness and chroma, row, column] to [row, column, channel], less most of the light on the crop's middle.

    Some is left, since how bright and how colourful a thing is helps to tell it from another.
    """
    return _normalised(np.ascontiguousarray(crop))


@kernel("f4[:, :, ::1](f4[:, :, ::1])")
def _normalised(crop: np.ndarray) -> np.ndarray:
    side, count = crop.shape[1], VIEW_SIDE * VIEW_SIDE
    first, last = (side - VIEW_SIDE) // 2, (side + VIEW_SIDE) // 2
    result, gain = lanes.empty((side, side, 3), np.float32), np.float32(0)
    for channel in range(3):
        sums = squares = lanes.repeated(0)
        corner = item(crop, (channel, first, first))  # which is taken off, so that single precision will do
        for row in range(first, last):
            for column in range(first, last, WIDTH):
                values = lanes.where(lanes.counting(column) < last, load(crop, (channel, row, column)) - corner, 0)
                sums, squares = sums + values, squares + values * values
        mean = lanes.total(sums) / count
        if channel == 0:
            gain = np.float32(1 / (0.7 * np.sqrt(max(lanes.total(squares) / count - mean * mean, 0.0)) + 12))
            grey, scale = np.float32(0.85 * (corner + mean) + 0.15 * 120), gain
        else:
            grey, scale = np.float32(0.3 * (corner + mean)), gain + gain
        for pixel in range(side * side):
            put(result, 3 * pixel + channel, (item(crop, (channel, pixel)) - grey) * scale)
    return result
