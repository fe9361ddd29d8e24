"""Telling whether two frames show the very same picture, at a cost that does not depend on their size."""

import math

from ocst_ros.box import Box
from ocst_ros.frame import Frame

SAMPLES = 32  # across and down


def fingerprint(frame: Frame, area: Box | None = None) -> bytes:
    """The stored values on a grid over the frame, or over an area of it. A sensor's noise changes them."""
    x, y, width, height = area.clipped(frame.width, frame.height) if area else (0, 0, frame.width, frame.height)
    return b"".join(
        plane.pixels[_grid(y, height, plane.step_y), _grid(x, width, plane.step_x)].tobytes() for plane in frame.planes
    )


def _grid(start: float, length: float, step: float) -> slice:
    first, count = int(start / step), math.ceil(length / step)
    return slice(first, first + count, max(math.ceil(count / SAMPLES), 1))
