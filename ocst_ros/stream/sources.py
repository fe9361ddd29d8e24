"""Keeping to one camera while several publish on the image topic. Times are in seconds.

Before Kilted, rclpy does not say who sent a message, and a publisher that is idle or was killed still counts as one.
So cameras are told apart by their frame_id, and two that share one show in their interleaved sequence numbers.
"""

import enum
import math

# Frames may outlast their publisher in a queue, and a second camera may be slow.
HOLD_SECONDS = 1.0
# A lone publisher may relay two cameras, or switch between them. It has switched once the first is quiet for this long.
SWITCH_SECONDS = 0.3
MOST_DROPPED = 10


class Source(enum.Enum):
    FOLLOWED = enum.auto()
    SUCCESSOR = enum.auto()  # another camera, to be followed from now on
    OTHER = enum.auto()
    UNKNOWN = enum.auto()


class CameraLock:
    """Locks onto a frame_id that has had the topic to itself. Of two that were there from the start, neither wins."""

    def __init__(self) -> None:
        self._frame_id: str | None = None
        self._number: int | None = None
        self._is_locked = False
        self._last_heard = self._last_shared = self._last_mixed = -math.inf

    def source(self, frame_id: str, number: int | None, publishers: int, now: float) -> Source:
        """Whose frame this is. `number` is its publisher's count of messages, or None if ROS does not give it."""
        if publishers > 1:
            self._last_shared = now
        is_shared, is_same = now - self._last_shared < HOLD_SECONDS, frame_id == self._frame_id
        if self._is_locked and not is_same and (is_shared or now - self._last_heard < SWITCH_SECONDS):
            return Source.OTHER
        has_taken_over = self._is_locked and not is_same
        is_next = number is not None and self._number is not None and 0 < number - self._number <= MOST_DROPPED + 1
        if is_shared and self._frame_id is not None and not (is_same and is_next):
            self._last_mixed = now
        self._is_locked = is_same and (self._is_locked or not is_shared)  # Some drivers count frames in frame_id.
        self._frame_id, self._number, self._last_heard = frame_id, number, now
        if now - self._last_mixed < HOLD_SECONDS:
            return Source.UNKNOWN
        return Source.SUCCESSOR if has_taken_over else Source.FOLLOWED
