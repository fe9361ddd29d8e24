"""The range of values that a camera really uses. A thermal image fills a narrow band of its 16 bits."""

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import Frame

_THUMBNAIL = 24
_OUTLIERS = 6  # of the sampled pixels, at each end: dead and hot ones


def measure_levels(frame: Frame, target: Box) -> Levels:
    """Levels that stretch the target and its surroundings to 0..255; 8-bit frames are left as they are."""
    if frame.pixel_type == "uint8":
        return Levels()
    surroundings = Box.around(*target.centre, 4 * target.width, 4 * target.height)
    areas = np.array([target, surroundings])
    values = np.sort(Picture(frame, Levels()).sample(areas, _THUMBNAIL, _THUMBNAIL)[0], axis=None)
    low, high = float(values[_OUTLIERS]), float(values[-1 - _OUTLIERS])
    return Levels(low, 255 / max(high - low, 1e-5 * abs(high), 1e-9))
