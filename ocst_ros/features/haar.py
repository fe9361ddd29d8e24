"""Features made of sums over rectangles: Haar-like features and 2bitBP, as maps on the grid of cells."""

import numpy as np

from ocst_ros.kernel import kernel

HAAR_CHANNELS = 8
KNEES_AND_WEIGHTS = np.array([(30, 0.2)] * 4 + [(64, 0.2), (15, 1.5), (15, 1.5), (1, 1)], np.float32)


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def halved(images: np.ndarray) -> np.ndarray:
    """The means of 2x2 pixels."""
    channels, count, height, width = images.shape
    lines = images.reshape(-1, 2 * width)
    sums = np.empty((len(lines), width), np.float32)
    for line in range(len(lines)):
        for x in range(np.uint64(width)):
            sums[line, x] = lines[line, x] + lines[line, x + np.uint64(width)]
    pairs = sums.ravel()
    means = np.empty(len(pairs) // 2, np.float32)
    for index in range(len(means)):
        means[index] = np.float32(0.25) * (pairs[2 * index] + pairs[2 * index + 1])
    return means.reshape(channels, count, height // 2, width // 2)


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1], f4[:, :, ::1], f4[:, ::1])")
def _haar_like(means: np.ndarray, likelihood: np.ndarray, scales: np.ndarray) -> np.ndarray:
    _, count, rows, columns = means.shape
    planes, likely = means.reshape(3, -1), likelihood.ravel()
    features = np.zeros((HAAR_CHANNELS, len(likely)), np.float32)
    brightness, line, one = planes[0], np.uint64(columns), np.uint64(1)
    for cell in range(line + one, np.uint64(len(likely)) - line - one):
        north, south, twice = brightness[cell - line], brightness[cell + line], brightness[cell] + brightness[cell]
        west, east = brightness[cell - one], brightness[cell + one]
        features[0, cell], features[1, cell] = east - west, south - north
        features[2, cell], features[3, cell] = twice - east - west, twice - north - south
        features[4, cell] = brightness[cell] - np.float32(128)
        features[5, cell], features[6, cell] = planes[1, cell], planes[2, cell]
        features[7, cell] = likely[cell] - np.float32(0.5)
    for channel in range(HAAR_CHANNELS):
        knee, weight = scales[channel]
        for cell in range(len(likely)):
            features[channel, cell] *= weight / (abs(features[channel, cell]) + knee)
    return features.reshape(HAAR_CHANNELS, count, rows, columns)


def haar_like(means: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """For each cell: two edge and two line features, and the box means of brightness, chroma and colour likelihood.

    Each is squashed to weight * value / (|value| + knee). The outermost cells of a patch are not valid.
    """
    return _haar_like(means, likelihood, KNEES_AND_WEIGHTS)


@kernel("f4[:, :, :, ::1](f4[:, :, ::1])")
def binary_patterns(means: np.ndarray) -> np.ndarray:
    """2bitBP of the block at each top left cell, as +-1: is its left half brighter, and is its top half?"""
    count, rows, columns = means.shape
    cells = means.ravel()
    right, below, diagonal = cells[1:], cells[columns:], cells[columns + 1 :]
    bits = np.zeros((2, len(cells)), np.float32)
    for block in range(len(diagonal)):
        falling, rising = cells[block] - diagonal[block], below[block] - right[block]
        bits[0, block] = 1 if falling + rising > 0.01 else -1
        bits[1, block] = 1 if falling - rising > 0.01 else -1
    return bits.reshape(2, count, rows, columns)


@kernel("f8(f4[:, ::1])")
def contrast(means: np.ndarray) -> float:
    """The standard deviation of half-cell means inside a border of one cell."""
    total = squares = 0.0
    for row in range(2, means.shape[0] - 2):
        for column in range(2, means.shape[1] - 2):
            total += means[row, column]
            squares += np.float64(means[row, column]) ** 2
    count = (means.shape[0] - 4) * (means.shape[1] - 4)
    return np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
