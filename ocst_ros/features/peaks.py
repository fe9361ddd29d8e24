"""Peaks of a map of scores."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import kernel


@kernel("f8(f8, f8, f8)")
def vertex(before: float, middle: float, after: float) -> float:
    """Where, from -1 to 1, the parabola through three evenly spaced scores is highest."""
    curvature = 2 * middle - before - after
    if 2 * curvature <= abs(after - before):
        return np.sign(after - before)
    return (after - before) / (2 * curvature)


@kernel("f4[:, ::1](f4[:, ::1], i8)")
def prominence(scores: np.ndarray, reach: int) -> np.ndarray:
    """Each score less the mean of those within `reach` cells. Scenery that merely resembles the target is flat."""
    height, width = scores.shape
    sums = lanes.zeros((height + 1, width + 1), np.float32)
    for row in range(height):
        line = np.float32(0)
        for column in range(width):
            line += scores[row, column]
            sums[row + 1, column + 1] = sums[row, column + 1] + line
    result = lanes.empty(scores.shape, np.float32)
    for row in range(height):
        top, bottom = max(row - reach, 0), min(row + reach + 1, height)
        for column in range(width):
            left, right = max(column - reach, 0), min(column + reach + 1, width)
            total = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
            result[row, column] = scores[row, column] - total / np.float32((bottom - top) * (right - left))
    return result


@kernel("UniTuple(f8, 3)(f4[:, ::1], f4[:, ::1], f8, f8)")
def find_peak(scores: np.ndarray, prominences: np.ndarray, sharpness: float, cost: float) -> tuple[float, float, float]:
    """The best place, refined below a cell, and its prominence. Each squared cell from the middle costs `cost`."""
    height, width = scores.shape
    best, row, column = -np.inf, height // 2, width // 2
    for y in range(height):
        for x in range(width):
            if prominences[y, x] == -np.inf:
                continue
            merit = scores[y, x] + sharpness * (prominences[y, x] - scores[y, x])
            below, right = y - height // 2, x - width // 2
            merit -= cost * (below * below + right * right)
            if merit > best:
                best, row, column = merit, y, x
    peak = scores[row, column]
    down = vertex(scores[row - 1, column], peak, scores[row + 1, column]) if 0 < row < height - 1 else 0.0
    across = vertex(scores[row, column - 1], peak, scores[row, column + 1]) if 0 < column < width - 1 else 0.0
    return (
        row + min(max(down, -0.5), 0.5),
        column + min(max(across, -0.5), 0.5),
        max(np.float64(prominences[row, column]), 0.0),
    )
