"""Windows of a feature map [channel, patch, row, column]: cut them out, or score them all at once."""

import numpy as np

from ocst_ros.kernel import kernel

FLAT = 1e-3


@kernel("f4[:, ::1](f4[:, :, :, ::1], i8[:, ::1], i8, i8)")
def cut_windows(features: np.ndarray, places: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """One vector for each (patch, row, column) in `places`, which counts from the first cell inside the border."""
    vectors = np.empty((len(places), len(features), rows, columns), np.float32)
    for index in range(len(places)):
        patch, top, left = np.uint64(places[index, 0]), places[index, 1] + 1, np.uint64(places[index, 2] + 1)
        for channel in range(len(features)):
            for row in range(rows):
                for column in range(columns):
                    vectors[index, channel, row, column] = features[
                        channel, patch, np.uint64(top + row), left + np.uint64(column)
                    ]
    return vectors.reshape(len(places), len(features) * rows * columns)


@kernel("f4[:, :, ::1](f4[:, :, ::1], i8, i8)")
def _whole_windows(sums: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Drop the places whose windows run over the border."""
    kept = np.empty((len(sums), sums.shape[1] - rows - 1, sums.shape[2] - columns - 1), np.float32)
    for patch, row in np.ndindex(kept.shape[:2]):
        for column in range(kept.shape[2]):
            kept[patch, row, column] = sums[patch, row, column]
    return kept


@kernel("f4[:, :, ::1](f4[:, :, :, ::1], f4[::1], i8, i8)")
def correlate(features: np.ndarray, weights: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The dot product of `weights` with every window inside a border of one cell."""
    channels, count, height, width = features.shape
    flat, last = features.reshape(channels, -1), channels - 1
    template = np.zeros((channels + 3, rows, columns), np.float32)  # channels are taken four at a time
    all_weights = template.ravel()
    for index in range(len(weights)):  # Numba's slice assignment is several times slower
        all_weights[index] = weights[index]
    sums = np.zeros(count * height * width, np.float32)
    # Rows are joined into one long line, which vectorises well; the sums that straddle two rows are dropped.
    length = np.uint64(len(sums) - (rows + 1) * width - columns - 1)
    for first in range(0, channels, 4):
        a, b, c, d = flat[first], flat[min(first + 1, last)], flat[min(first + 2, last)], flat[min(first + 3, last)]
        for row in range(rows):
            for column in range(columns):
                shift = np.uint64((row + 1) * width + column + 1)
                wa, wb = template[first, row, column], template[first + 1, row, column]
                wc, wd = template[first + 2, row, column], template[first + 3, row, column]
                for place in range(length):
                    cell = place + shift
                    sums[place] += wa * a[cell] + wb * b[cell] + wc * c[cell] + wd * d[cell]
    return _whole_windows(sums.reshape(count, height, width), rows, columns)


@kernel("f4[:, :, ::1](f4[:, :, ::1], i8, i8)")
def window_means(cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The mean of one channel over every window inside a border of one cell."""
    count, height, width = cells.shape
    flat = cells.ravel()
    down, sums = np.zeros(len(flat), np.float32), np.zeros(len(flat), np.float32)
    length = np.uint64(len(flat) - (rows + 1) * width)
    for row in range(rows):
        for place in range(length):
            down[place] += flat[place + np.uint64((row + 1) * width)]
    for column in range(columns):
        for place in range(length):
            sums[place] += down[place + np.uint64(column + 1)] * np.float32(1 / (rows * columns))
    return _whole_windows(sums.reshape(count, height, width), rows, columns)


@kernel("f4[:, :, ::1](f4[:, :, :, ::1])")
def squared_lengths(features: np.ndarray) -> np.ndarray:
    """The sum of squares over the channels of each cell."""
    flat = features.reshape(len(features), -1)
    sums = np.zeros(flat.shape[1], np.float32)
    for channel in range(len(flat)):
        for cell in range(len(sums)):
            sums[cell] += flat[channel, cell] * flat[channel, cell]
    return sums.reshape(features.shape[1:])


@kernel("f4[:, ::1](f4[:, ::1], i8)")
def standardise(vectors: np.ndarray, channels: int) -> np.ndarray:
    """In place: take each channel's mean out of each window, and scale the window to unit length.

    Unrelated windows are then at right angles. One with no texture stays near zero, and so resembles nothing.
    """
    count, size = vectors.shape
    planes = vectors.reshape(count * channels, size // channels)
    for plane in range(len(planes)):
        total = np.float32(0)
        for cell in range(planes.shape[1]):
            total += planes[plane, cell]
        for cell in range(planes.shape[1]):
            planes[plane, cell] -= total / np.float32(planes.shape[1])
    for window in range(count):
        squared = np.float32(FLAT)
        for index in range(size):
            squared += vectors[window, index] * vectors[window, index]
        for index in range(size):
            vectors[window, index] *= np.float32(1) / np.sqrt(squared)
    return vectors


def standardised_lengths(features: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """For every window, the length that `standardise` divides by."""
    means = window_means(features.reshape(-1, *features.shape[2:]), rows, columns)
    squared_means = squared_lengths(means.reshape(len(features), -1, *means.shape[1:]))
    variances = window_means(squared_lengths(features), rows, columns) - squared_means
    return np.sqrt(np.maximum(variances, 0) * (rows * columns) + FLAT)
