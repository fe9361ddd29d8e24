"""Windows of a feature map [channel, patch, row, column]: cut them out, or score them all at once."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, item, load, store

FLAT = 1e-3
_ROWS_AT_ONCE = 7  # of places: their sums and the cells under them fill the registers of AVX2


@kernel("f4[:, ::1](f4[:, :, :, ::1], i8[:, ::1], i8, i8)")
def cut_windows(features: np.ndarray, places: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """One vector for each (patch, row, column) in `places`, which counts from the first cell inside the border."""
    channels, _, _, width = features.shape
    vectors = lanes.empty((len(places), channels * rows * columns), np.float32)
    for index in range(len(places)):
        patch, corner = places[index, 0], (places[index, 1] + 1) * width + places[index, 2] + 1
        for channel in range(channels):
            for row in range(rows):
                line, cells = (channel * rows + row) * columns, corner + row * width
                store(vectors, (index, line), load(features, (channel, patch, cells)))  # the next overwrites any spill
                for column in range(WIDTH, columns, WIDTH):
                    store(vectors, (index, line + column), load(features, (channel, patch, cells + column)))
    return vectors


@kernel("f4[:, :, ::1](f4[:, :, :, ::1], f4[::1], i8, i8)")
def correlate(features: np.ndarray, weights: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The dot product of `weights` with every window inside a border of one cell."""
    channels, count, height, width = features.shape
    scores = lanes.empty((count, height - rows - 1, width - columns - 1), np.float32)
    sums, zero = lanes.variables(), lanes.repeated(0)
    for patch in range(count):
        for top in range(0, scores.shape[1], _ROWS_AT_ONCE):
            for left in range(0, scores.shape[2], WIDTH):
                for place in range(_ROWS_AT_ONCE):
                    sums[place] = zero
                for channel in range(channels):
                    for column in range(columns):
                        cells, x = (zero, zero, zero, zero, zero, zero, zero), left + column + 1
                        for y in range(1, _ROWS_AT_ONCE):
                            line = (load(features, (channel, patch, min(top + y, height - 1), x)),)
                            cells = cells[1:] + line
                        for row in range(rows):  # the places move down together, so they need only one new line
                            line = (load(features, (channel, patch, min(top + _ROWS_AT_ONCE + row, height - 1), x)),)
                            cells = cells[1:] + line
                            weight = item(weights, (channel * rows + row) * columns + column)
                            for place in range(_ROWS_AT_ONCE):
                                sums[place] += weight * cells[place]
                for place in range(_ROWS_AT_ONCE):
                    if top + place < scores.shape[1]:
                        store(scores, (patch, top + place, left), sums[place])
    return scores


@kernel("f4[:, :, ::1](f4[:, :, ::1], i8, i8)")
def window_means(cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The mean of one channel over every window inside a border of one cell."""
    count, height, width = cells.shape
    down = lanes.empty(cells.shape, np.float32)
    means = lanes.empty((count, height - rows - 1, width - columns - 1), np.float32)
    for cell in range(0, cells.size, WIDTH):
        sums = lanes.repeated(0)
        for row in range(rows):
            sums += load(cells, cell + (row + 1) * width)
        store(down, cell, sums)
    for patch in range(count):
        for top in range(means.shape[1]):
            for left in range(0, means.shape[2], WIDTH):
                sums = lanes.repeated(0)
                for column in range(columns):
                    sums += load(down, (patch, top, left + column + 1))
                store(means, (patch, top, left), sums / (rows * columns))
    return means


def squared_lengths(features: np.ndarray) -> np.ndarray:
    """The sum of squares over the channels of each cell."""
    return np.einsum("c...,c...->...", features, features)


@kernel("f4[:, ::1](f4[:, ::1], i8)")
def standardise(vectors: np.ndarray, channels: int) -> np.ndarray:
    """Take each channel's mean out of each window, and scale the window to unit length.

    Unrelated windows are then at right angles. One with no texture stays near zero, and so resembles nothing.
    """
    count, size = vectors.shape
    cells, standardised = size // channels, lanes.empty(vectors.shape, np.float32)
    for window in range(count):
        squares = lanes.repeated(0)
        for first in range(0, size, cells):
            sums = lanes.repeated(0)
            for cell in range(0, cells, WIDTH):
                sums += lanes.where(lanes.counting(cell) < cells, load(vectors, (window, first + cell)), 0)
            mean = lanes.total(sums) / cells
            for cell in range(0, cells, WIDTH):
                centred = lanes.where(lanes.counting(cell) < cells, load(vectors, (window, first + cell)) - mean, 0)
                squares += centred * centred
                store(standardised, (window, first + cell), centred)
        gain = 1 / np.sqrt(lanes.total(squares) + FLAT)
        for index in range(0, size, WIDTH):
            store(standardised, (window, index), load(standardised, (window, index)) * gain)
    return standardised


def standardised_lengths(features: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """For every window, the length that `standardise` divides by."""
    means = window_means(features.reshape(-1, *features.shape[2:]), rows, columns)
    squared_means = squared_lengths(means.reshape(len(features), -1, *means.shape[1:]))
    variances = window_means(squared_lengths(features), rows, columns) - squared_means
    return np.sqrt(np.maximum(variances, 0) * (rows * columns) + FLAT)
