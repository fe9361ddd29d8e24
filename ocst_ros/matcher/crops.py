"""What the matcher sees: square crops, stretched so that a box is a square in their middle. Training shares this."""

import numpy as np

from ocst_ros.box import Box
from ocst_ros.kernel import kernel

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


@kernel("f4[:, :, ::1](f4[:, :, :])")
def normalised(crop: np.ndarray) -> np.ndarray:
    """[brightness and chroma, row, column] to [row, column, channel], less most of the light on the crop's middle.

    Some is left, since how bright and how colourful a thing is helps to tell it from another.
    """
    side = crop.shape[1]
    middle = range((side - VIEW_SIDE) // 2, (side + VIEW_SIDE) // 2)
    brightness = squares = blue = red = 0.0
    for row in middle:
        for column in middle:
            brightness += crop[0, row, column]
            squares += np.float64(crop[0, row, column]) ** 2
            blue += crop[1, row, column]
            red += crop[2, row, column]
    count = VIEW_SIDE**2
    gain = np.float32(1 / (0.7 * np.sqrt(max(squares / count - (brightness / count) ** 2, 0.0)) + 12))
    grey = np.float32(0.85 * brightness / count + 0.15 * 120)
    grey_blue, grey_red = np.float32(0.3 * blue / count), np.float32(0.3 * red / count)
    result = np.empty((side, side, 3), np.float32)
    for row in range(side):
        for column in range(side):
            result[row, column, 0] = (crop[0, row, column] - grey) * gain
            result[row, column, 1] = (crop[1, row, column] - grey_blue) * (gain + gain)
            result[row, column, 2] = (crop[2, row, column] - grey_red) * (gain + gain)
    return result
