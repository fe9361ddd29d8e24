"""One stream's clock and history: whether a frame follows on from the last, and whether it shows the present.

Times are in nanoseconds.
"""

import math
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.frame import Frame
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.delay import DelayMonitor
from ocst_ros.stream.history import History, StampedFrame
from ocst_ros.stream.settings import NodeSettings

# Stamps that step back by no more than this are frames out of order, not a new start.
STAMP_JITTER = SECOND // 10
# Between frames for which neither the stamps nor a clock give a time.
NOMINAL_PERIOD = SECOND // 30
LONGEST_WAIT = 2 * SECOND
FINGERPRINT_SAMPLES = 32  # across and down, so that the cost does not depend on the frame's size

SILENT = "no usable image is arriving"
FROZEN = "the picture is frozen: the camera has repeated it for frozen_timeout"
STALE = "the frames are stale: they are far older than this stream's usual delay"


class Arrival(NamedTuple):
    """When a live frame came, on a steady clock or on the simulated one, and whether the node has use_sim_time."""

    time: int
    is_simulated: bool = False


class Timeline:
    """After `add`, the attributes describe that frame.

    `fault` says why the newest frame does not show the present, and is empty if it does. `shows_first_picture` is set
    when the stream's first picture comes, also for a second time; `has_looped` if the stamps went back to it.
    """

    def __init__(self) -> None:
        self.history = History()
        self.fault = SILENT
        self.shows_first_picture = self.has_looped = self.has_jumped_back = False
        self._delay = DelayMonitor()
        self._first_picture = self._last_picture = b""
        self._first_area: tuple[Box | None, bytes] = None, b""
        self._last_stamp = self._last_arrival = self.time = self._last_change = 0

    @property
    def newest(self) -> StampedFrame | None:
        return self.history.frames[-1] if self.history.frames else None

    def add(
        self, frame: Frame, stamp: int, arrival: Arrival | None, settings: NodeSettings, target: Box | None
    ) -> StampedFrame:
        """Take the next frame into the history, which the caller must trim. With no `arrival` there is no present.

        A picture with no noise may change only where the `target` is, so that place gets a closer look.
        """
        self._advance(stamp, arrival)
        self._compare_pictures(frame, target)
        self.has_looped = self.shows_first_picture and stamp < self._last_stamp
        self.has_jumped_back = self.has_looped or 0 < stamp < self._last_stamp - STAMP_JITTER
        self._last_stamp = stamp or (0 if self.has_looped else self._last_stamp)
        if self.has_looped:
            self._delay.forget()
        if self.has_jumped_back:
            self.history = History()

        before, self.fault = self.fault, self._fault(stamp, arrival, settings) if arrival else ""
        follows_gap = self.has_jumped_back or before not in ("", self.fault)
        newest = StampedFrame(frame, stamp, self.time, follows_gap)
        self.history.add(newest)
        return newest

    def is_yet_to_come(self, stamp: int) -> bool:
        """Whether a message with this stamp has overtaken its frame, and is near enough to wait for it."""
        return self.newest is None or 0 < self.newest.stamp < stamp <= self.newest.stamp + LONGEST_WAIT

    def fall_silent(self) -> None:
        self.fault = SILENT

    def _advance(self, stamp: int, arrival: Arrival | None) -> None:
        """The stamps measure the stream's time where they can, so that a replay's pace changes nothing."""
        if 0 < self._last_stamp < stamp:
            self.time += stamp - self._last_stamp
        elif arrival and 0 < self._last_arrival < arrival.time:
            self.time += arrival.time - self._last_arrival
        else:
            self.time += NOMINAL_PERIOD
        self._last_arrival = arrival.time if arrival else 0

    def _compare_pictures(self, frame: Frame, target: Box | None) -> None:
        picture, last = fingerprint(frame), self.newest
        if last is None:
            self._first_picture, self._first_area = picture, (target, fingerprint(frame, target))
        is_repeat = (
            last is not None
            and picture == self._last_picture
            and fingerprint(frame, target) == fingerprint(last.frame, target)
        )
        if not is_repeat:
            self._last_picture, self._last_change = picture, self.time
        area, first_detail = self._first_area
        self.shows_first_picture = (
            not is_repeat and picture == self._first_picture and fingerprint(frame, area) == first_detail
        )

    def _fault(self, stamp: int, arrival: Arrival, settings: NodeSettings) -> str:
        is_stale = self._delay.is_stale(stamp, arrival.time, round(settings.image_timeout * SECOND))
        # A simulator's pictures have no noise, so a scene at rest repeats.
        if not arrival.is_simulated and 0 < settings.frozen_timeout * SECOND <= self.time - self._last_change:
            return FROZEN
        return STALE if is_stale else ""


def fingerprint(frame: Frame, area: Box | None = None) -> bytes:
    """The stored values on a grid over the frame, or over an area of it. A sensor's noise changes them."""
    x, y, width, height = area.clipped(frame.width, frame.height) if area else (0, 0, frame.width, frame.height)
    return b"".join(
        plane.pixels[_grid(y, height, plane.step_y), _grid(x, width, plane.step_x)].tobytes() for plane in frame.planes
    )


def _grid(start: float, length: float, step: float) -> slice:
    first, count = int(start / step), math.ceil(length / step)
    return slice(first, first + count, max(math.ceil(count / FINGERPRINT_SAMPLES), 1))
