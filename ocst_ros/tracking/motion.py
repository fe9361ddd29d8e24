"""Where the target is expected next."""

import math

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.tracking.history import LATELY

VELOCITY_TIME = 0.1  # seconds, over which the target's own velocity is averaged, and in which a lost one stops
COURSE_TIME = 1.5  # seconds, for which a lost one may instead keep its course: long enough to pass behind something


class Motion:
    """Constant velocity over the scenery. `box` is the place on it where the target was last seen."""

    def __init__(self, box: Box) -> None:
        self.box, self._velocity, self._course, self._seconds = box, 0j, 0j, 0.0
        self._level_box, self._roll = box, 0.0  # from before the camera began to roll

    @property
    def course(self) -> complex | None:
        """Its velocity of late, once there is one."""
        return self._course if self._seconds > 2 * VELOCITY_TIME else None

    def follow(self, camera: Similarity) -> None:
        self.box, self._velocity = camera.carry(self.box), self._velocity * camera.turn
        self._course *= camera.turn
        if roll := camera.sudden_roll:
            self._roll += roll
            self.box = self._level_box.turned(self._roll).centred_on(self.box.centre)
        else:
            self._level_box, self._roll = self.box, 0.0

    def expected(self, seconds_lost: float, seconds: float) -> Box:
        step = self._velocity * (min(seconds_lost, VELOCITY_TIME) + seconds)
        return self.box.moved(step.real, step.imag)

    def on_course(self, seconds_lost: float) -> Box:
        step = self._course * min(seconds_lost, COURSE_TIME)
        return self.box.moved(step.real, step.imag)

    def move_to(self, box: Box, seconds: float) -> None:
        velocity = (complex(*box.centre) - complex(*self.box.centre)) / seconds
        self.box, self._velocity = box, velocity + (self._velocity - velocity) * math.exp(-seconds / VELOCITY_TIME)
        self._seconds = min(self._seconds, LATELY) + seconds
        self._course += (velocity - self._course) * seconds / self._seconds
