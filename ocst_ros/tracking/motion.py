"""Where the target is expected next."""

import math

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture

OLD_VELOCITY_SHARE, NEW_STEP_SHARE = 0.5, 0.4
COASTING_SHARE = 0.8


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
        self._right = OLD_VELOCITY_SHARE * self._right + NEW_STEP_SHARE * (x - old_x)
        self._down = OLD_VELOCITY_SHARE * self._down + NEW_STEP_SHARE * (y - old_y)
        self.box = box

    def coast(self, picture: Picture) -> None:
        self.box = self.expected.confined(picture.width, picture.height)
        self._right, self._down = COASTING_SHARE * self._right, COASTING_SHARE * self._down
