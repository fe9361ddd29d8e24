"""What surrounds a box. It stays the same around scenery and around a cover, and streams past a target that moves."""

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.kernel import kernel

BOX_SIDE, SIDE = 5, 15  # pixels: so coarse that a box's jitter does not show
NOISE = 2.0  # grey levels; a plain backdrop says nothing


def backdrop(picture: Picture, box: Box) -> np.ndarray:
    return picture.sample(np.array([box.scaled(SIDE / BOX_SIDE, SIDE / BOX_SIDE)]), SIDE, SIDE)[0, 0]


@kernel("f8(f4[:, ::1], f4[:, ::1])")
def stillness(before: np.ndarray, now: np.ndarray) -> float:
    """The correlation of two backdrops' edges, leaving out the box and its rim."""
    products, squares = 0.0, 0.0
    for row in range(SIDE - 1):
        for column in range(SIDE - 1):
            if max(abs(2 * row + 2 - SIDE), abs(2 * column + 2 - SIDE)) > BOX_SIDE:
                for down, right in ((0, 1), (1, 0)):
                    old = before[row + down, column + right] - before[row, column]
                    new = now[row + down, column + right] - now[row, column]
                    weight = 1 / (abs(old) + abs(new) + NOISE)
                    products += 2 * weight * old * new
                    squares += weight * (old * old + new * new) + NOISE / 4
    return max(products / squares, 0.0)
