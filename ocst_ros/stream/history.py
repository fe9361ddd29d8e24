"""A stream's recent frames, so that a late message can be put on the frame that it describes."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from ocst_ros.frame import Frame
from ocst_ros.io.ros_messages import SECOND

MOST_FRAMES = 250  # two seconds at 120 Hz
REDUCED_SHARE = 0.65  # of the memory; the rest holds the newest frames whole
COARSEST_STEP = 8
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
        self._reduced = 0  # how many of the oldest are no longer at full resolution

    def add(self, newest: StampedFrame) -> None:
        self.frames.append(newest)
        self._bytes += _bytes_held(newest.frame)

    def trim(self, span: float, most_bytes: float, least_span: int = 0) -> None:
        """Drop the frames that are over `span` older than the newest, or do not fit.

        Those within `least_span` give up resolution first, so that a few seconds of 4K fit too.
        """
        while len(self.frames) > 1:
            age, is_full = self.frames[-1].time - self.frames[0].time, self._bytes > most_bytes
            if is_full and age <= least_span and self._reduced < len(self.frames) - 1:
                self._reduce_oldest(least_span * (len(self.frames) - 1) / age, most_bytes)
            elif is_full or age > max(span, least_span) or len(self.frames) > MOST_FRAMES:
                self._bytes -= _bytes_held(self.frames.popleft().frame)
                self._reduced = max(self._reduced - 1, 0)
            else:
                break

    def _reduce_oldest(self, frames_wanted: float, most_bytes: float) -> None:
        kept = self.frames[self._reduced]
        size, room = _bytes_held(kept.frame), max(REDUCED_SHARE * most_bytes / min(frames_wanted, MOST_FRAMES), 1)
        reduced = _subsampled(kept.frame, min(math.ceil(math.sqrt(size / room)), COARSEST_STEP))
        self.frames[self._reduced] = replace(kept, frame=reduced)
        self._bytes += _bytes_held(reduced) - size
        self._reduced += 1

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

    def why_not_kept(self, stamp: int) -> str:
        lag = self.frames[-1].stamp - stamp
        return f"no kept frame has the stamp, {abs(lag) / SECOND:.2f} s {'before' if lag > 0 else 'after'} the newest"


def _subsampled(frame: Frame, step: int) -> Frame:
    """A copy with one pixel in `step` each way. It keeps the frame's coordinates."""
    planes = (
        each._replace(pixels=each.pixels[::step, ::step].copy(), step_x=step * each.step_x, step_y=step * each.step_y)
        for each in frame.planes
    )
    return frame._replace(planes=tuple(planes))


def _bytes_held(frame: Frame) -> int:
    """A view keeps its whole buffer alive, padding and all. Planes either share one or each own theirs."""
    owner = frame.planes[0].pixels
    if owner.base is None:
        return sum(plane.pixels.nbytes for plane in frame.planes)
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return owner.nbytes
