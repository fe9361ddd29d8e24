"""What the tracker needs from OCST and from CoRSVM."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.region import Grid, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.settings import Settings


def resized_boxes(box: Box, step: float) -> list[Box]:
    """The box itself, then larger, smaller, wider and taller."""
    less = 1 / step
    return [box, box.scaled(step, step), box.scaled(less, less), box.scaled(step, less), box.scaled(less, step)]


class Algorithm(Protocol):
    grid: Grid
    settings: Settings

    def score_windows(self, region: Region) -> np.ndarray:
        """[row, column] for every place of the first patch. The target scores about 1 more than its surroundings."""

    def score_sizes(self, picture: Picture, boxes: Sequence[Box]) -> np.ndarray:
        """How well each of these boxes, all on the target, fits it."""

    def learn(self, picture: Picture, region: Region, box: Box, frame: int) -> None:
        """The target is at `box` in `region`, which has been scored, `frame` frames after the first."""
