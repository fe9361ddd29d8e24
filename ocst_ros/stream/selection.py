"""An operator's choice of target: a tap or a box on a frame that may be seconds old, or two clicks.

Stamps and spans are in nanoseconds, and `now` is in seconds.
"""

import math
from collections.abc import Sequence

from ocst_ros.box import Box
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.active_track import ActiveTrack, Point
from ocst_ros.stream.detector import Detector
from ocst_ros.stream.history import History, StampedFrame

SELECTION_SPAN = 2 * SECOND + SECOND // 10  # how old the operator's frame may be, and a little for the way here
# A choice is rare, and nothing vouches for it afterwards as a detector would, so it is worth holding up one answer.
MOST_CATCH_UP = 64
OLDEST_DETECTION = SECOND // 2  # before the frame that was tapped
CLICK_SECONDS = 10.0  # a stray click must not become the corner of a target that is chosen much later


class Clicks:
    """Two clicks on the debug image as a box."""

    def __init__(self) -> None:
        self._first: Point | None = None
        self._first_time = 0.0

    def first_corner(self, now: float) -> Point | None:
        """The click that is waiting for its opposite."""
        return self._first if now - self._first_time <= CLICK_SECONDS else None

    def add(self, x: float, y: float, now: float) -> Box | None:
        """The box, if this click completes one."""
        first = self.first_corner(now)
        self._first, self._first_time = None if first else (x, y), now
        return _around([first, (x, y)]) if first else None


def selected(points: Sequence[Point]) -> Box | Point:
    """One point is a tap, and more are the box around them."""
    if not points or not all(math.isfinite(value) for point in points for value in point):
        raise ValueError("a selection needs one or more points, all of them finite")
    return points[0] if len(points) == 1 else _around(points)


def _around(points: Sequence[Point]) -> Box:
    across, down = zip(*points, strict=True)
    left, top = min(across), min(down)
    return Box(left, top, max(across) - left, max(down) - top)


def start_selection(target: Box | Point, stamp: int, history: History, track: ActiveTrack, detector: Detector) -> None:
    """Start on the frame with this stamp and catch up, or raise ValueError and leave the track as it is."""
    if not (frames := history.since(stamp)):
        raise ValueError(
            f"{history.why_not_kept(stamp)}; a selection takes the stamp of an image of the last 2 s, or zero, "
            "and images are kept only while it has a publisher"
        )
    seen, *later = frames
    if isinstance(target, Box) or not _start_on_detection(target, seen, history, track, detector):
        track.start(seen, target)
    track.catch_up(later, MOST_CATCH_UP)


def _start_on_detection(
    tap: Point, seen: StampedFrame, history: History, track: ActiveTrack, detector: Detector
) -> bool:
    """Whether something that was detected under the tap is still there on the frame that was tapped."""
    under = detector.last_under(tap, seen.time)
    if not under or seen.time - under[0] > OLDEST_DETECTION or not Box(0, 0, *seen.frame[:2]).holds(tap):
        return False
    time, detection = under
    frames = [kept for kept in history.frames if time <= kept.time <= seen.time]
    if frames[0].time != time:
        return False
    track.start(frames[0], detection.box, detection.class_id)
    track.catch_up(frames[1:], MOST_CATCH_UP)
    return not track.report.lost and track.report.box is not None and track.report.box.holds(tap)
