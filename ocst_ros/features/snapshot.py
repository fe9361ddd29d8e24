"""A small picture of the target and its surroundings: enough to learn it anew once the frame is gone."""

from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.sampling import BRIGHTNESS_CHROMA_TO_BGR, Levels, Picture
from ocst_ros.frame import Frame, Plane


class Snapshot(NamedTuple):
    pixels: np.ndarray  # [brightness and chroma, row, column]
    area: Box  # the part of the frame that they show
    box: Box
    frame_size: tuple[int, int]
    is_grey: bool

    def as_picture(self) -> Picture:
        """The whole frame, in which the edges of the area repeat."""
        left, top, width, height = self.area
        step_x, step_y = width / self.pixels.shape[2], height / self.pixels.shape[1]
        origin = left + step_x / 2 - 0.5, top + step_y / 2 - 0.5
        planes = tuple(Plane(channel, step_x, step_y, *origin) for channel in self.pixels)
        picture = Picture(Frame(*self.frame_size, planes, BRIGHTNESS_CHROMA_TO_BGR), Levels())
        return picture.corrected(None, self.is_grey)
