"""Where the target is expected next."""

import math

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity

VELOCITY_TIME = 0.1  # seconds, over which the target's own velocity is averaged, and a lost one slows down


class Motion:
    """Constant velocity over the scenery. `box` is the target's last place, or the place that it has coasted to."""

    def __init__(self, box: Box) -> None:
        self.box, self._velocity = box, 0j
        self._level_box, self._roll = box, 0.0  # from before the camera began to roll

    def follow(self, camera: Similarity) -> None:
        self.box, self._velocity = camera.carry(self.box), self._velocity * camera.turn
        if roll := camera.sudden_roll:
            self._roll += roll
            self.box = self._level_box.turned(self._roll).centred_on(self.box.centre)
        else:
            self._level_box, self._roll = self.box, 0.0

    def expected(self, seconds: float) -> Box:
        step = self._velocity * seconds
        return self.box.moved(step.real, step.imag)

    def move_to(self, box: Box, seconds: float) -> None:
        velocity = (complex(*box.centre) - complex(*self.box.centre)) / seconds
        self.box, self._velocity = box, velocity + (self._velocity - velocity) * math.exp(-seconds / VELOCITY_TIME)

    def coast_to(self, box: Box, seconds: float) -> None:
        self.box, self._velocity = box, self._velocity * math.exp(-seconds / VELOCITY_TIME)
