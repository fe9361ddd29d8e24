"""From a tap to the box of the object under it."""

from collections.abc import Iterable

import numpy as np

from ocst_ros.box import MIN_SIDE, Box
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.sampling import Picture
from ocst_ros.frame import Frame


def usable_point(values: Iterable[float], frame_width: int, frame_height: int) -> tuple[float, float]:
    """The point, or a ValueError that says why it cannot be on a target."""
    frame = f"the {frame_width}x{frame_height} frame"
    try:
        if isinstance(values, str | bytes):
            raise TypeError
        x, y = map(float, values)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"point {values!r} in {frame} is not two numbers: x, y") from None
    if not Box(0, 0, frame_width, frame_height).holds((x, y)):
        raise ValueError(f"point ({x:g}, {y:g}) is not inside {frame}")
    return x, y


def box_at(frame: Frame, point: tuple[float, float]) -> Box:
    """The box around the point whose colour differs most from that of its surroundings."""
    sides = np.geomspace(2 * MIN_SIDE, max(min(frame.width, frame.height) / 3, 2 * MIN_SIDE), 12)
    boxes = [Box.around(*point, side * aspect, side / aspect) for side in sides for aspect in (0.65, 1, 1.3)]
    picture = Picture(frame, measure_levels(frame, boxes[-1]))
    patches = picture.sample(np.array([box.scaled(1.5, 1.5) for box in boxes]), 18, 18)
    contrast = patches[:, :, 3:-3, 3:-3].mean((2, 3)) - patches.mean((2, 3))
    return boxes[np.linalg.norm(contrast, axis=0).argmax()].scaled(1.5, 1.5)
