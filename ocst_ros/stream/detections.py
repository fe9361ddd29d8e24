"""Which detections may start a track, and the recent frames that they describe."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.frame import Frame
from ocst_ros.stream.settings import NodeSettings

# Bounds the time that catching up can take, where the frames are small.
MOST_FRAMES = 120
# If a detection's own frame was dropped, a neighbour this near stands in for it.
STAMP_TOLERANCE_NS = 50_000_000


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


def eligible_detections(message: Any, settings: NodeSettings) -> list[Detection]:
    """Those in a Detection2DArray that pass the class and score filters, best first."""
    found = []
    for detection in message.detections:
        centre = detection.bbox.center.position
        box = Box.around(centre.x, centre.y, detection.bbox.size_x, detection.bbox.size_y)
        # A detector that gives only boxes has no class and no score.
        labels = [(result.hypothesis.score, result.hypothesis.class_id) for result in detection.results] or [(0.0, "")]
        passing = [
            (score, class_id)
            for score, class_id in labels
            if score >= settings.detection_min_score
            and settings.detection_class.casefold() in ("", class_id.casefold())
        ]
        if passing:
            score, class_id = max(passing)
            found.append(Detection(box, class_id, score))
    return sorted(found, key=lambda detection: -detection.score)


@dataclass
class PastFrame:
    frame: Frame
    stamp: int
    size: int
    precedes_silence: bool = False


class History:
    """The newest frames, oldest first. They are held by reference, and the newest is always kept."""

    def __init__(self) -> None:
        self.frames: deque[PastFrame] = deque()
        self.size = 0

    def add(self, frame: Frame, stamp: int, most_bytes: float) -> None:
        self.frames.append(PastFrame(frame, stamp, _bytes_held(frame)))
        self.size += self.frames[-1].size
        while len(self.frames) > 1 and (self.size > most_bytes or len(self.frames) > MOST_FRAMES):
            self.size -= self.frames.popleft().size

    def since(self, stamp: int) -> list[PastFrame]:
        """The frame with this stamp and all after it, or none if it is not kept. Stamp 0 means the newest."""
        frames = list(self.frames)
        if stamp == 0 or not frames or frames[-1].stamp == 0:
            return frames[-1:]
        nearest = min(reversed(range(len(frames))), key=lambda index: abs(frames[index].stamp - stamp))
        return frames[nearest:] if abs(frames[nearest].stamp - stamp) <= STAMP_TOLERANCE_NS else []


def _bytes_held(frame: Frame) -> int:
    """A view keeps its whole buffer alive, padding and all; the planes of a frame share one."""
    owner = frame.planes[0].pixels
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return owner.nbytes
