"""Where the target is, in the camera's optical frame: each frame meets its depth image, whichever comes first.

Stamps are in nanoseconds, and `now` is in seconds on a steady clock.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from ocst_ros.box import Box
from ocst_ros.io.ros_messages import SECOND, stamp_of
from ocst_ros.stream.active_track import Point, Report
from ocst_ros.stream.bearing import bearing
from ocst_ros.stream.depth import DepthImage, DepthTrack, NoDepthError
from ocst_ros.stream.history import STAMP_TOLERANCE_NS
from ocst_ros.stream.settings import NodeSettings

PAIRING_TIMEOUT = 0.5  # seconds that an image and its depth wait for each other
MOST_WAITING = 64  # of either: that long at 120 Hz
NO_RANGE_SOURCE = "no depth is published, and target_height is 0"
UNMATCHED = "no depth image comes with the stamp of an image"
LOST = "the target is not held"

Position = tuple[float, float, float]
Ray = Position  # at a distance of 1


class TrackedFrame(NamedTuple):
    """A frame that has been answered with its box."""

    report: Report
    header: Any
    frame_size: tuple[int, int]
    stamp: int
    arrival: float
    ray: Ray | None = None  # to the box's centre, if that has been worked out


class Range(NamedTuple):
    """In metres from the camera. While it is unknown, `reason` says why."""

    metres: float | None = None
    source: str = ""
    reason: str = NO_RANGE_SOURCE


class PoseEstimator:
    """Set `camera_info` when it comes, and `has_depth` while depth has a publisher. `range` is the latest."""

    def __init__(self) -> None:
        self.camera_info: Any = None
        self.has_depth = False
        self.range = Range()
        self._frames: deque[TrackedFrame] = deque()
        self._depths: deque[tuple[int, float, DepthImage]] = deque(maxlen=MOST_WAITING)  # with stamp and arrival
        self._track_id, self._depth_track = 0, DepthTrack()
        self._last_stamp, self._periods = 0, deque([2 * STAMP_TOLERANCE_NS // 3], maxlen=8)
        self._last_heard: float | None = None  # when depth last came in step with the images, or began to be expected
        self._last_matched, self._depth_fault = -math.inf, UNMATCHED

    def ray_to(self, point: Point, frame_size: tuple[int, int], settings: NodeSettings) -> Ray:
        """The unit ray through a point of the image, or a ValueError that says why there is none."""
        if self.camera_info is None:
            raise ValueError("no camera_info has come")
        try:
            return bearing(self.camera_info, point, frame_size, settings.rectified)
        except ValueError as error:
            raise ValueError(f"no bearing from camera_info: {error}") from None

    def add_frame(self, frame: TrackedFrame) -> None:
        if frame.stamp > self._last_stamp > 0:
            self._periods.append(frame.stamp - self._last_stamp)
        self._last_stamp = frame.stamp
        self._frames.append(frame)
        if not self.has_depth:
            self._last_heard = None
        elif self._last_heard is None:
            self._last_heard = frame.arrival

    def add_depth(self, message: Any, now: float) -> None:
        """Raises ValueError if it is unusable."""
        self.has_depth = True
        try:
            self._depths.append((stamp_of(message), now, DepthImage.read(message)))
        except ValueError as error:
            self._depth_fault = f"the depth is refused: {error}"
            raise
        self._depth_fault = UNMATCHED
        if abs(stamp_of(message) - self._last_stamp) < PAIRING_TIMEOUT * SECOND:
            self._last_heard = now

    def settle(
        self, settings: NodeSettings, is_lost: bool, now: float
    ) -> Iterator[tuple[TrackedFrame, Position | None]]:
        """Each frame once and in order, when it need wait no longer. While the target `is_lost`, none is placed."""
        while self._depths and now - self._depths[0][1] > PAIRING_TIMEOUT:
            self._depths.popleft()
        has_source = self.has_depth or settings.target_height > 0
        if is_lost or not has_source:
            self.range = Range(reason=LOST if is_lost else NO_RANGE_SOURCE)
        elif self.range.reason in (LOST, NO_RANGE_SOURCE):
            self.range = Range(reason=self._depth_fault)
        is_depth_coming = self._last_heard is not None and now - self._last_heard <= PAIRING_TIMEOUT
        while self._frames:
            frame, position = self._frames[0], None
            if has_source and not is_lost and frame.report.box:
                depth = self._take_depth(frame.stamp)
                if depth or not is_depth_coming:
                    self._last_matched = now if depth else self._last_matched
                    position = self._locate(frame, frame.report.box, depth, settings)
                elif self._may_wait(frame, now):
                    return
                elif now - self._last_matched > PAIRING_TIMEOUT:  # Depth may well come at a lower rate.
                    self.range = Range(reason=self._depth_fault)
            yield self._frames.popleft(), position

    def _take_depth(self, stamp: int) -> DepthImage | None:
        """The nearest, if it is nearer to this frame than to the next or the last. It is used once."""
        nearest = min(reversed(self._depths), key=lambda entry: abs(entry[0] - stamp), default=None)
        if nearest is None or abs(nearest[0] - stamp) > min(min(self._periods) / 2, STAMP_TOLERANCE_NS):
            return None
        while self._depths.popleft() is not nearest:
            pass
        return nearest[2]

    def _may_wait(self, frame: TrackedFrame, now: float) -> bool:
        is_passed = bool(self._depths) and self._depths[-1][0] > frame.stamp
        return not is_passed and now - frame.arrival <= PAIRING_TIMEOUT and len(self._frames) < MOST_WAITING

    def _locate(
        self, seen: TrackedFrame, box: Box, image: DepthImage | None, settings: NodeSettings
    ) -> Position | None:
        try:
            x, y = _on_unit_plane(seen.ray or self.ray_to(box.centre, seen.frame_size, settings))
            try:
                depth, source = self._from_depth(seen, box, image), "depth"
            except NoDepthError:
                if not settings.target_height:
                    raise
                depth, source = self._from_height(seen, box, settings), "target_height"
        except ValueError as error:
            self.range = Range(reason=str(error))
            return None
        self.range = Range(depth * math.hypot(x, y, 1), source, "")
        return x * depth, y * depth, depth

    def _from_depth(self, seen: TrackedFrame, box: Box, image: DepthImage | None) -> float:
        if image is None:
            raise NoDepthError(self._depth_fault)
        image.check_registered(seen.header.frame_id)
        if seen.report.track_id != self._track_id:
            self._track_id, self._depth_track = seen.report.track_id, DepthTrack()
        return self._depth_track.update(image, box, seen.frame_size, seen.stamp / SECOND or seen.arrival)

    def _from_height(self, seen: TrackedFrame, box: Box, settings: NodeSettings) -> float:
        """For a target that stands upright before a level camera."""
        ends = box.y, box.y + box.height
        if ends[0] < 1 or ends[1] > seen.frame_size[1] - 1:
            raise ValueError("the image's edge cuts the target, so target_height gives no range")
        top, bottom = (_on_unit_plane(self.ray_to((box.centre[0], end), seen.frame_size, settings))[1] for end in ends)
        return settings.target_height / abs(bottom - top)


def _on_unit_plane(ray: Ray) -> Point:
    x, y, z = ray
    if z < 0.05:
        raise ValueError("the target is beside or behind the camera")
    return x / z, y / z


def facing_away(position: Position) -> tuple[float, float, float, float]:
    """The quaternion x, y, z, w that points x along the camera's heading to the position, and z up.

    Nav2's following server turns the robot to the target's yaw, and the optical frame's own would be to its right.
    """
    half = math.atan2(position[0], position[2]) / 2
    plus, minus = (math.cos(half) + math.sin(half)) / 2, (math.cos(half) - math.sin(half)) / 2
    return plus, -minus, minus, plus
