"""Windows of a feature map [channel, patch, row, column]: cut them out, or score them all at once."""

import numpy as np

from ocst_ros.kernel import kernel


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


@kernel("f4[:, :, ::1](f4[:, :, :, ::1], f4[::1], i8, i8)")
def correlate(features: np.ndarray, weights: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The dot product of `weights` with every window inside a border of one cell."""
    channels, count, height, width = features.shape
    flat, last = features.reshape(channels, -1), channels - 1
    template = np.zeros((channels + 3, rows, columns), np.float32)  # channels are taken four at a time
    template.ravel()[: len(weights)] = weights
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
    return sums.reshape(count, height, width)[:, : height - rows - 1, : width - columns - 1].copy()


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
    return sums.reshape(count, height, width)[:, : height - rows - 1, : width - columns - 1].copy()


@kernel("f8(f8, f8, f8)")
def vertex(before: float, middle: float, after: float) -> float:
    """Where, from -1 to 1, the parabola through three evenly spaced scores is highest."""
    curvature = 2 * middle - before - after
    if 2 * curvature <= abs(after - before):
        return np.sign(after - before)
    return (after - before) / (2 * curvature)


@kernel("UniTuple(f8, 3)(f4[:, ::1], f8, f8, f8)")
def find_peak(scores: np.ndarray, row_cost: float, column_cost: float, reach: float) -> tuple[float, float, float]:
    """The best place, refined below a cell, and its score.

    A place pays `row_cost` and `column_cost` for each squared cell from the middle; none may pay over `reach`.
    """
    height, width = scores.shape
    best, row, column = -np.inf, height // 2, width // 2
    for y in range(height):
        for x in range(width):
            cost = row_cost * (y - height // 2) ** 2 + column_cost * (x - width // 2) ** 2
            if cost <= reach and scores[y, x] - cost > best:
                best, row, column = scores[y, x] - cost, y, x
    peak = scores[row, column]
    down = vertex(scores[row - 1, column], peak, scores[row + 1, column]) if 0 < row < height - 1 else 0.0
    across = vertex(scores[row, column - 1], peak, scores[row, column + 1]) if 0 < column < width - 1 else 0.0
    return row + min(max(down, -0.5), 0.5), column + min(max(across, -0.5), 0.5), peak


@kernel("f4[:, :, ::1](f4[:, :, :, ::1])")
def squared_lengths(features: np.ndarray) -> np.ndarray:
    """The sum of squares over the channels of each cell."""
    flat = features.reshape(len(features), -1)
    sums = np.zeros(flat.shape[1], np.float32)
    for channel in range(len(flat)):
        for cell in range(len(sums)):
            sums[cell] += flat[channel, cell] * flat[channel, cell]
    return sums.reshape(features.shape[1:])
