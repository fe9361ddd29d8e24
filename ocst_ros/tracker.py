"""The public tracker: checks what it is given, and hands it to the track."""

import math
import numbers
from collections.abc import Iterable

import numpy as np

from ocst_ros.box import Box, usable_box
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import Frame, as_frame
from ocst_ros.settings import Settings
from ocst_ros.tracking.track import FRAME_TIME, Observation, Track

__all__ = ["Observation", "Tracker"]

_SAME_ASPECT = 0.01  # 854x480 is 16:9 too
_SHORTEST_STEP, _LONGEST_STEP = 0.002, 1.0  # seconds; outside these, stamps say nothing of how the target moved


class Tracker:
    """Follows one target. Every field of `Settings` is a keyword.

    A frame is an OpenCV image: BGR, BGRA or one channel; uint8, uint16 or float. A box is x, y, width, height.
    A stamp is the frame's time in seconds; without stamps, frames are taken to come 30 times a second.
    Bad input raises ValueError and changes nothing.
    """

    def __init__(self, **settings: object) -> None:
        self.settings = Settings().changed(**settings)
        self._track: Track | None = None
        self._frame_size, self._pixel_type, self._levels = (0, 0), "", Levels()
        self._stamp = math.nan

    @property
    def has_target(self) -> bool:
        return self._track is not None

    def init(self, frame: np.ndarray | Frame, box: Iterable[float], stamp: float | None = None) -> Observation:
        """Start a new track on this box, clipped to the frame."""
        frame = as_frame(frame)
        target = usable_box(box, frame.width, frame.height)
        self._stamp = _checked_stamp(stamp)
        self._frame_size, self._pixel_type = (frame.width, frame.height), frame.pixel_type
        self._levels = measure_levels(frame, target)
        self._track = Track(self.settings, Picture(frame, self._levels), target)
        return self._track.first_observation

    def update(self, frame: np.ndarray | Frame, stamp: float | None = None) -> Observation:
        """Find the target in the next frame, and learn from it."""
        seen = self.locate(frame, stamp)
        self.learn()
        return seen

    def locate(self, frame: np.ndarray | Frame, stamp: float | None = None) -> Observation:
        """The first half of `update`, so that the box can be used sooner. Leave the frame unchanged until `learn`."""
        if self._track is None:
            raise RuntimeError("the tracker has no target: call init first")
        frame, stamp = as_frame(frame), _checked_stamp(stamp)
        seconds, self._stamp = round(stamp - self._stamp, 4), stamp  # so that no box hangs on a stamp's last bits
        seconds = min(seconds, _LONGEST_STEP) if seconds >= _SHORTEST_STEP else FRAME_TIME
        return self._track.locate(self._take(frame, self._track), seconds)

    def learn(self) -> None:
        """The second half of `update`."""
        if self._track:
            self._track.learn()

    def reacquire(self, frame: np.ndarray | Frame, box: Iterable[float]) -> bool:
        """Go on with the track at this box, if it is verified as the same target."""
        frame = as_frame(frame)
        candidate = usable_box(box, frame.width, frame.height)
        return self._track is not None and self._track.reacquire(self._take(frame, self._track), candidate)

    def lose(self) -> None:
        """Treat the target as lost, as after a gap in the stream: it must be found and verified again."""
        self.learn()
        if self._track:
            self._track.lose()

    def reset(self) -> None:
        """Forget the target."""
        self._track = None

    def configure(self, **changes: object) -> None:
        """Change settings, all or none of them. The target is kept."""
        self.settings = self.settings.changed(**changes)
        self.learn()
        if self._track:
            self._track.configure(self.settings)

    def _take(self, frame: Frame, track: Track) -> Picture:
        """Adapt to a camera that has changed its size or type of image."""
        track.learn()
        size, is_same_type = (frame.width, frame.height), frame.pixel_type == self._pixel_type
        if size != self._frame_size or not is_same_type:
            wider, taller = frame.width / self._frame_size[0], frame.height / self._frame_size[1]
            if not is_same_type:
                x, y, width, height = track.box
                self._levels = measure_levels(frame, Box(x * wider, y * taller, width * wider, height * taller))
            self._frame_size, self._pixel_type = size, frame.pixel_type
            track.adapt(Picture(frame, self._levels), wider, taller, keeps_light=is_same_type)
            if not math.isclose(wider, taller, rel_tol=_SAME_ASPECT):
                track.lose(for_next_frame=True)
        return Picture(frame, self._levels)


def _checked_stamp(stamp: float | None) -> float:
    """NaN for none."""
    if stamp is None:
        return math.nan
    if not isinstance(stamp, numbers.Real) or not math.isfinite(stamp):
        raise ValueError(f"stamp {stamp!r} is not a finite number of seconds")
    return float(stamp)
