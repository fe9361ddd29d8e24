"""Where the target is expected next."""

import math

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture

VELOCITY_KEEP, VELOCITY_GAIN, COAST = 0.5, 0.4, 0.8


def separation(box: Box, other: Box) -> float:
    """The distance between two centres, in sizes of the first box."""
    return math.dist(box.centre, other.centre) / math.sqrt(box.area)


class Motion:
    """Constant velocity, damped. `box` is the target's last place, or while it is lost the place it coasts to."""

    def __init__(self, box: Box) -> None:
        self.box, self._right, self._down = box, 0.0, 0.0

    @property
    def expected(self) -> Box:
        return self.box.moved(self._right, self._down)

    def move_to(self, box: Box) -> None:
        (x, y), (old_x, old_y) = box.centre, self.box.centre
        self._right = VELOCITY_KEEP * self._right + VELOCITY_GAIN * (x - old_x)
        self._down = VELOCITY_KEEP * self._down + VELOCITY_GAIN * (y - old_y)
        self.box = box

    def coast(self, picture: Picture) -> None:
        self.box = self.expected.confined(picture.width, picture.height)
        self._right, self._down = COAST * self._right, COAST * self._down
