"""How much of the target's colour lies along each edge of its box."""

import numpy as np

from ocst_ros.kernel import kernel

INNER, OUTER = 0.12, 0.22  # how far a band reaches to each side of an edge, as a share of the box


@kernel("f8(f4[:, ::1], f8, f8, f8, f8)")
def _mean(cells: np.ndarray, left: float, right: float, top: float, bottom: float) -> float:
    """Over a rectangle with fractional sides."""
    total, area = 0.0, 1e-9
    for row in range(max(0, int(top)), min(cells.shape[0], int(bottom) + 1)):
        height = min(row + 1.0, bottom) - max(float(row), top)
        for column in range(max(0, int(left)), min(cells.shape[1], int(right) + 1)):
            share = height * (min(column + 1.0, right) - max(float(column), left))
            total += share * cells[row, column]
            area += share
    return total / area


@kernel("Tuple((UniTuple(f8, 4), f8))(f4[:, ::1], f8, f8, f8, f8)")
def edge_levels(
    cells: np.ndarray, left: float, top: float, width: float, height: float
) -> tuple[tuple[float, ...], float]:
    """The level in a band along the box's left, right, top and bottom edge, on a scale where the far surroundings
    are 0 and the box's core is 1; and how far apart those two really are."""
    right, bottom = left + width, top + height
    core = _mean(cells, left + width / 5, right - width / 5, top + height / 5, bottom - height / 5)
    near = _mean(cells, left - width / 4, right + width / 4, top - height / 4, bottom + height / 4)
    far = (4 * _mean(cells, left - width, right + width, top - height, bottom + height) - near) / 3
    scale = 1 / max(core - far, 0.05)
    levels = (
        (_mean(cells, left - OUTER * width, left + INNER * width, top, bottom) - far) * scale,
        (_mean(cells, right - INNER * width, right + OUTER * width, top, bottom) - far) * scale,
        (_mean(cells, left, right, top - OUTER * height, top + INNER * height) - far) * scale,
        (_mean(cells, left, right, bottom - INNER * height, bottom + OUTER * height) - far) * scale,
    )
    return levels, core - far
