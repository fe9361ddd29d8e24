"""Features made of sums over rectangles: Haar-like features and 2bitBP, as maps on the grid of cells."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, load, store

HAAR_CHANNELS = 8
KNEES_AND_WEIGHTS = np.array([(30, 0.2)] * 4 + [(64, 0.2), (15, 1.5), (15, 1.5), (1, 1)], np.float32)


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def halved(images: np.ndarray) -> np.ndarray:
    """The means of 2x2 pixels."""
    channels, count, height, width = images.shape
    means = lanes.empty((channels, count, height // 2, width // 2), np.float32)
    for row in range(channels * count * height // 2):
        for x in range(0, width, 2 * WIDTH):  # the next row overwrites what spills over the end of this one
            above, below = 2 * row * width + x, (2 * row + 1) * width + x
            first, second = load(images, above) + load(images, below), load(images, above + WIDTH)
            left, right = lanes.unzipped(first, second + load(images, below + WIDTH))
            store(means, (row * width + x) // 2, (left + right) / 4)
    return means


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1], f4[:, :, ::1])")
def haar_like(means: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """For each cell: two edge and two line features, and the box means of brightness, chroma and colour likelihood.

    Each is squashed to weight * value / (|value| + knee). The outermost cells of a patch are not valid.
    """
    _, count, rows, columns = means.shape
    features, values = lanes.empty((HAAR_CHANNELS, count, rows, columns), np.float32), lanes.variables()
    for cell in range(0, likelihood.size, WIDTH):
        north, south, own = load(means, (0, cell - columns)), load(means, (0, cell + columns)), load(means, (0, cell))
        west, east = load(means, (0, cell - 1)), load(means, (0, cell + 1))
        values[0], values[1] = east - west, south - north
        values[2], values[3] = 2 * own - east - west, 2 * own - north - south
        values[4], values[5], values[6] = own - 128, load(means, (1, cell)), load(means, (2, cell))
        values[7] = load(likelihood, cell) - 0.5
        for channel in range(HAAR_CHANNELS):
            knee, weight = KNEES_AND_WEIGHTS[channel, 0], KNEES_AND_WEIGHTS[channel, 1]
            store(features, (channel, cell), weight * values[channel] / (abs(values[channel]) + knee))
    return features


@kernel("f4[:, :, :, ::1](f4[:, :, ::1])")
def binary_patterns(means: np.ndarray) -> np.ndarray:
    """2bitBP of the block at each top left cell, as +-1: is its left half brighter, and is its top half?"""
    count, rows, columns = means.shape
    bits = lanes.empty((2, count, rows, columns), np.float32)
    for block in range(0, means.size, WIDTH):
        falling = load(means, block) - load(means, block + columns + 1)
        rising = load(means, block + columns) - load(means, block + 1)
        store(bits, (0, block), lanes.where(falling + rising > 0.01, 1, -1))
        store(bits, (1, block), lanes.where(falling - rising > 0.01, 1, -1))
    return bits


@kernel("f8(f4[:, ::1])")
def contrast(means: np.ndarray) -> float:
    """The standard deviation of half-cell means inside a border of one cell."""
    height, width = means.shape
    sums = squares = lanes.repeated(0)
    for row in range(2, height - 2):
        for column in range(2, width - 2, WIDTH):  # less one of the values, so that single precision will do
            values = lanes.where(lanes.counting(column) < width - 2, load(means, (row, column)) - means[2, 2], 0)
            sums, squares = sums + values, squares + values * values
    count = (height - 4) * (width - 4)
    mean = lanes.total(sums) / count
    return np.sqrt(max(lanes.total(squares) / count - mean * mean, 0.0))
