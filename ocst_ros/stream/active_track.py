"""The tracker on a stream's frames: starting it, stepping it, and catching up. Times are in nanoseconds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ocst_ros.box import Box
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.detections import Detection
from ocst_ros.stream.history import StampedFrame
from ocst_ros.stream.tracklet import Tracklet

if TYPE_CHECKING:
    from ocst_ros.tracker import Observation, Tracker

MOST_CATCH_UP = 3  # frames, spread over those that were missed, so that the next answer is not held up
NO_TARGET = "no target has been given"

Point = tuple[float, float]


class Report(NamedTuple):
    """What is known after a frame. While lost, `box` is the tracker's guess, or None with no target."""

    box: Box | None = None
    confidence: float = 0.0
    lost: bool = True
    presence: float = 0.0
    track_id: int = 0
    class_id: str = ""
    reason: str = NO_TARGET


class ActiveTrack:
    """`report` is of the last frame that the tracker saw, whether or not that shows the present."""

    def __init__(self, tracker: "Tracker") -> None:
        self.tracker = tracker
        self.report = Report()
        self.tracklet = Tracklet()
        self.origin: Box | Point | None = None  # what it was started on
        self.last_held = 0
        self._tracks_started = 0
        self._must_learn = False

    def start(self, seen: StampedFrame, target: Box | Point, class_id: str = "", keeps_tracklet: bool = False) -> None:
        """Start a new track on a box, or on the object under a point. A ValueError leaves the old one running."""
        self.learn()
        init = self.tracker.init if isinstance(target, Box) else self.tracker.init_at
        found = init(seen.frame, target, seen.time / SECOND)
        self._tracks_started += 1
        self.report, self.origin = Report(track_id=self._tracks_started, class_id=class_id), target
        self.last_held = seen.time  # A box may be lost from its first frame.
        if not keeps_tracklet:
            self.tracklet.clear()
        self._record(seen, found)

    def load(self, path: Path) -> None:
        """Take a saved target, which is lost until it is found. Raises ValueError."""
        self.tracker.load_target(path)
        self._tracks_started += 1
        self.report = Report(Box(0, 0, 0, 0), track_id=self._tracks_started, reason="the saved target is not yet found")

    def reset(self) -> None:
        self.learn()
        self.tracker.reset()
        self.report, self.tracklet, self.origin = Report(), Tracklet(), None

    def locate(self, seen: StampedFrame) -> None:
        self.learn()
        if seen.follows_gap:
            self.tracker.lose()
        self._record(seen, self.tracker.locate(seen.frame, seen.time / SECOND))
        self._must_learn = True

    def learn(self) -> None:
        if self._must_learn:
            self._must_learn = False
            self.tracker.learn()

    def catch_up(self, frames: Sequence[StampedFrame], most: int = MOST_CATCH_UP) -> None:
        """Track through at most so many of these frames, evenly spread and ending on the last."""
        stride = max(math.ceil(len(frames) / most), 1)
        for last in range((len(frames) - 1) % stride, len(frames), stride):
            follows_gap = any(each.follows_gap for each in frames[max(last + 1 - stride, 0) : last + 1])
            self.locate(replace(frames[last], follows_gap=follows_gap))
        self.learn()

    def take_detections(self, seen: StampedFrame, found: Sequence[Detection]) -> bool:
        """Give the tracker a frame's detections. True means that they resumed the lost track on that frame."""
        self.learn()
        boxes, track_ids = [each.box for each in found], [each.track_id for each in found]
        if is_resumed := self.tracker.take_detections(seen.frame, boxes, seen.time / SECOND, track_ids):
            self.locate(replace(seen, follows_gap=False))
        return is_resumed

    def note_place(self, seen: StampedFrame) -> None:
        if self.report.box and not self.report.lost:
            self.last_held = seen.time
            self.tracklet.add(seen.time, self.report.box.clipped(seen.frame.width, seen.frame.height))

    def _record(self, seen: StampedFrame, found: "Observation") -> None:
        if not found.lost:
            reason = ""
        elif found.confidence < self.tracker.settings.lost_threshold:
            reason = "the confidence is below lost_threshold"
        else:
            reason = "no candidate is verified as the target"
        self.report = self.report._replace(**found._asdict(), reason=reason)
        self.note_place(seen)
