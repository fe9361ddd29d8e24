"""A stream's recent frames, so that a late message can be put on the frame that it describes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ocst_ros.frame import Frame

# Bounds the time that catching up can take, where the frames are small.
MOST_FRAMES = 120
# If a message's own frame was dropped, a neighbour this near stands in for it.
STAMP_TOLERANCE_NS = 50_000_000


@dataclass(frozen=True)
class StampedFrame:
    """`time` is the stream's own, in nanoseconds: unlike `stamp` it always advances.

    After a gap the target may be anywhere, so a track must be verified again before it goes on.
    """

    frame: Frame
    stamp: int
    time: int = 0
    follows_gap: bool = False


class History:
    """The newest frames, oldest first. They are held by reference, and the newest is always kept."""

    def __init__(self) -> None:
        self.frames: deque[StampedFrame] = deque()
        self._bytes = 0

    def add(self, newest: StampedFrame, seconds: float, most_bytes: float) -> None:
        """Drop the frames that are over `seconds` older than this one, or do not fit."""
        self.frames.append(newest)
        self._bytes += _bytes_held(newest.frame)
        while len(self.frames) > 1 and (
            newest.time - self.frames[0].time > seconds * 1e9
            or self._bytes > most_bytes
            or len(self.frames) > MOST_FRAMES
        ):
            self._bytes -= _bytes_held(self.frames.popleft().frame)

    def since(self, stamp: int) -> list[StampedFrame]:
        """The frame with this stamp and all after it, or none if it is not kept. Stamp 0 means the newest."""
        frames = list(self.frames)
        if stamp == 0 or not frames or frames[-1].stamp == 0:
            return frames[-1:]
        nearest = min(reversed(range(len(frames))), key=lambda index: abs(frames[index].stamp - stamp))
        return frames[nearest:] if abs(frames[nearest].stamp - stamp) <= STAMP_TOLERANCE_NS else []

    def last(self, span: int) -> list[StampedFrame]:
        """The frames that are at most `span` older than the newest."""
        return [kept for kept in self.frames if self.frames[-1].time - kept.time <= span]


def _bytes_held(frame: Frame) -> int:
    """A view keeps its whole buffer alive, padding and all; the planes of a frame share one."""
    owner = frame.planes[0].pixels
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return owner.nbytes
