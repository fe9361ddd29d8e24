"""What the camera and the track did in the last frames, so that a late detection can be compared with its own."""

import itertools
from collections import deque
from dataclasses import dataclass

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity

MOST_FRAMES = 256  # more than a stream keeps


@dataclass
class PastFrame:
    time: float
    camera: Similarity
    box: Box | None  # None while lost


class Past:
    def __init__(self) -> None:
        self._frames: deque[PastFrame] = deque(maxlen=MOST_FRAMES)
        self.last_box: Box | None = None

    @property
    def now(self) -> float:
        return self._frames[-1].time

    def add(self, frame: PastFrame) -> None:
        """After a track is resumed on an earlier frame, the later ones come again."""
        while self._frames and self.now >= frame.time:
            self._frames.pop()
        self._frames.append(frame)
        self.last_box = frame.box or self.last_box

    def at(self, time: float) -> PastFrame | None:
        return next((frame for frame in reversed(self._frames) if frame.time <= time), None)

    def is_held(self, since: float, until: float) -> bool:
        return all(frame.box for frame in self._between(since, until))

    def correct(self, correction: Box, since: float) -> None:
        for frame in self._between(since, self.now):
            frame.box = frame.box and frame.box.part(correction)

    def camera(self, since: float, until: float) -> Similarity:
        whole = Similarity()
        for frame in self._between(since, until):
            whole = Similarity(whole.turn * frame.camera.turn, whole(frame.camera.shift))
        return whole

    def _between(self, since: float, until: float) -> list[PastFrame]:
        """The latest first."""
        later = itertools.takewhile(lambda frame: frame.time > since, reversed(self._frames))
        return [frame for frame in later if frame.time <= until]
