"""The public tracker."""

from collections.abc import Iterable

import numpy as np

from ocst_ros.box import usable_box
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.sampling import Picture
from ocst_ros.frame import Frame, as_frame
from ocst_ros.settings import Settings
from ocst_ros.track import Observation, Track

__all__ = ["Observation", "Tracker"]


class Tracker:
    """Follows one target. Every field of `Settings` is a keyword."""

    def __init__(self, **settings: object) -> None:
        self.settings = Settings().changed(**settings)
        self._track: Track | None = None

    @property
    def has_target(self) -> bool:
        return self._track is not None

    def init(self, frame: np.ndarray | Frame, box: Iterable[float]) -> Observation:
        frame = as_frame(frame)
        target = usable_box(box, frame.width, frame.height)
        self._levels = measure_levels(frame, target)
        self._track = Track(self.settings, Picture(frame, self._levels), target)
        return self._track.seen

    def update(self, frame: np.ndarray | Frame) -> Observation:
        seen = self.locate(frame)
        self.learn()
        return seen

    def locate(self, frame: np.ndarray | Frame) -> Observation:
        if self._track is None:
            raise RuntimeError("the tracker has no target: call init first")
        return self._track.locate(Picture(as_frame(frame), self._levels))

    def learn(self) -> None:
        if self._track:
            self._track.learn()

    def reacquire(self, frame: np.ndarray | Frame, box: Iterable[float]) -> bool:
        frame = as_frame(frame)
        candidate = usable_box(box, frame.width, frame.height)
        return self._track is not None and self._track.reacquire(Picture(frame, self._levels), candidate)

    def lose(self) -> None:
        if self._track:
            self._track.lose()

    def reset(self) -> None:
        self._track = None

    def configure(self, **changes: object) -> None:
        self.settings = self.settings.changed(**changes)
        if self._track:
            self._track.configure(self.settings)
