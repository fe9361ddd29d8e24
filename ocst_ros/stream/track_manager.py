"""When to start, restart and give up a track. Imports no ROS and reads no clock, so `ocst track` shares it.

For each image call `see`, pass its report on, then call `learn`. Stamps are in nanoseconds.
"""

import itertools
import logging
import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ocst_ros.box import Box, usable_box
from ocst_ros.frame import Frame, as_frame
from ocst_ros.io.stamps import SECOND, stamp_of
from ocst_ros.stream.detections import Detection, History, PastFrame, eligible_detections
from ocst_ros.stream.settings import NodeSettings, parse_box, split_parameters

if TYPE_CHECKING:
    from ocst_ros.tracker import Observation, Tracker

SAME_TARGET_OVERLAP = 0.5
MOST_CANDIDATES = 10
# Stamps that step back by no more than this are frames out of order, not a new start.
STAMP_JITTER = SECOND // 10
# A bag that loops comes back this near to its first stamp. Any other jump is a seek or a clock being set.
LOOP_TOLERANCE = SECOND
# How far ahead of the frames a detection may be and still wait for its own.
LONGEST_WAIT = 2 * SECOND

NO_TARGET = "no target has been given"
_LOG = logging.getLogger(__name__)


class Report(NamedTuple):
    """What is known after a frame. While lost, `box` is the tracker's guess, or None with no target."""

    box: Box | None = None
    confidence: float = 0.0
    lost: bool = True
    track_id: int = 0
    class_id: str = ""
    reason: str = NO_TARGET


class TrackManager:
    """Drives a tracker from frames, boxes and detections. Refusals go to `warn` and never raise."""

    def __init__(self, tracker: "Tracker", settings: NodeSettings, warn: Callable[[str], None] = _LOG.warning) -> None:
        self.tracker = tracker
        self.settings = settings
        self.report = Report()
        self._warn = warn
        self._history = History()
        self._tracks_started = 0
        self._waiting_box: Box | None = None
        self._waiting_detections: deque[tuple[int, list[Detection]]] = deque(maxlen=64)
        self._first_stamp = self._last_stamp = self._last_held_stamp = 0
        self._has_lesson = False

    def see(self, image: np.ndarray | Frame, stamp: int, has_detector: bool = True) -> Report:
        """Find the target in the next frame. The frame is kept for a while, so do not reuse its buffer."""
        frame = as_frame(image)
        self.learn()
        is_first = not self._history.frames
        has_looped = self._follow_stamps(stamp)
        # Only detections need older frames, and those of a healthy track are ignored.
        needs_history = has_detector and self.report.lost
        self._history.add(frame, stamp, self.settings.history_megabytes * 1e6 if needs_history else 0)
        newest = self._history.frames[-1]
        boxes = (self._waiting_box, parse_box(self.settings.initial_box)) if is_first or has_looped else ()
        self._waiting_box = None
        if not any(self._start(newest, box) for box in boxes if box) and self.tracker.has_target:
            self._record(newest, self.tracker.locate(frame))
            self._has_lesson = True
        self._take_waiting_detections(stamp)
        return self.report

    def learn(self) -> None:
        """Finish the last frame. It is apart from `see` so that the box can be published first."""
        if self._has_lesson:
            self._has_lesson = False
            self.tracker.learn()

    def take_roi(self, roi: Any) -> None:
        """Start on a RegionOfInterest, unless it is empty or agrees with a healthy track."""
        box = Box(float(roi.x_offset), float(roi.y_offset), float(roi.width), float(roi.height))
        if box.area == 0:
            return
        if not self.report.lost and self.report.box:
            size = self._history.frames[-1].frame[:2]
            if box.clipped(*size).overlap(self.report.box.clipped(*size)) > SAME_TARGET_OVERLAP:
                return
        self.start(box)

    def start(self, box: Box) -> None:
        """Start a new track on the newest frame, or on the first if none has come."""
        if not self._history.frames:
            self._waiting_box = box
        elif self._start(self._history.frames[-1], box) and self._history.frames[-1].precedes_silence:
            self.lose_camera()

    def take_detections(self, message: Any) -> None:
        """Offer a Detection2DArray. It can start a track or restart a lost one, but never steals a healthy one."""
        candidates = eligible_detections(message, self.settings)[:MOST_CANDIDATES]
        if not candidates:
            return
        # Some detectors stamp only the detections, and some only the array.
        stamp = stamp_of(message) or stamp_of(message.detections[0])
        newest = self._history.frames[-1] if self._history.frames else None
        if newest and newest.precedes_silence and not (stamp and newest.stamp):
            return  # With no stamp to tie it to its frame, it would be put on whatever the camera shows next.
        if not newest or newest.precedes_silence or 0 < newest.stamp < stamp:
            self._waiting_detections.append((stamp, candidates))
        else:
            self._catch_up(stamp, candidates)

    def lose_camera(self) -> None:
        """Frames have stopped. The target may be anywhere when they return, so it must be verified again."""
        if self._history.frames:
            self._history.frames[-1].precedes_silence = True
        self._lose("no usable image is arriving")

    def reset(self) -> None:
        """Forget the target, and whatever was waiting to become one."""
        self.learn()
        self.tracker.reset()
        self._waiting_box = None
        self._waiting_detections.clear()
        self.report = Report()

    def configure(self, changes: Mapping[str, object]) -> None:
        """Apply all the changes, or raise ValueError and apply none. A new `initial_box` starts a track."""
        for_tracker, for_node = split_parameters(changes)
        self.learn()
        if for_tracker:
            self.tracker.configure(**for_tracker)
        before, self.settings = self.settings, replace(self.settings, **for_node)
        box = parse_box(self.settings.initial_box)
        if box and self._history.frames and self.settings.initial_box != before.initial_box:
            self.start(box)

    def _follow_stamps(self, stamp: int) -> bool:
        """Deal with a jump back in time, and say whether the recording has started over."""
        if stamp == 0:
            return False
        first, last = self._first_stamp or stamp, self._last_stamp
        self._first_stamp, self._last_stamp = min(first, stamp), stamp
        if stamp >= last or (stamp > first and last - stamp <= STAMP_JITTER):
            return False
        self._history, self._last_held_stamp = History(), 0
        self._waiting_detections.clear()
        self._lose("the stamps jumped back")
        return stamp <= first + LOOP_TOLERANCE

    def _take_waiting_detections(self, now: int) -> None:
        waiting = list(self._waiting_detections)
        self._waiting_detections.clear()
        for stamp, candidates in reversed(waiting):  # The latest first, as it is the likeliest still to be true.
            if now and now < stamp <= now + LONGEST_WAIT:
                self._waiting_detections.appendleft((stamp, candidates))
            else:
                self._catch_up(stamp, candidates)

    def _catch_up(self, stamp: int, candidates: list[Detection]) -> None:
        """Start on the frame that the detector saw, then track through the frames that came after it."""
        newest = self._history.frames[-1].stamp
        was_held = self.tracker.has_target and 0 < stamp <= self._last_held_stamp < newest
        if was_held or not self.report.lost:
            return
        frames = self._history.since(stamp)
        if not frames:
            lag = (newest - stamp) / SECOND
            self._warn(
                f"detections refused: no kept frame has their stamp, {abs(lag):.2f} s "
                f"{'before' if lag > 0 else 'after'} the newest; the detector must copy the image's header, "
                "and a slow one needs a larger history_megabytes"
            )
            return
        seen = frames[0]
        usable = [candidate for candidate in candidates if self._fits(seen, candidate.box)]
        self.learn()
        if self._resume(seen, usable) or (usable and self._start(seen, usable[0].box, usable[0].class_id)):
            for earlier, past in itertools.pairwise(frames):
                if earlier.precedes_silence:
                    self.tracker.lose()
                self._record(past, self.tracker.update(past.frame))

    def _resume(self, past: PastFrame, candidates: list[Detection]) -> bool:
        """Go on with the lost track, under its own id, if one of the candidates is verified as its target."""
        if self.report.box is None:
            return False
        last_place = self.report.box.centre
        nearest_first = sorted((each.box for each in candidates), key=lambda box: math.dist(box.centre, last_place))
        if not any(self.tracker.reacquire(past.frame, box) for box in nearest_first):
            return False
        self._record(past, self.tracker.update(past.frame))
        return True

    def _fits(self, past: PastFrame, box: Box) -> bool:
        try:
            usable_box(box, past.frame.width, past.frame.height)
        except ValueError as error:
            self._warn(f"target refused: {error}")
            return False
        return True

    def _start(self, past: PastFrame, box: Box, class_id: str = "") -> bool:
        self.learn()
        try:
            seen = self.tracker.init(past.frame, box)
        except ValueError as error:
            self._warn(f"target refused: {error}")
            return False
        self._tracks_started += 1
        self.report = Report(track_id=self._tracks_started, class_id=class_id)
        self._record(past, seen)
        return True

    def _record(self, past: PastFrame, seen: "Observation") -> None:
        if seen.box.clipped(past.frame.width, past.frame.height).area == 0:
            reason = "the target has left the frame"
        elif seen.confidence < self.tracker.settings.lost_threshold:
            reason = "the confidence is below lost_threshold"
        else:
            reason = "no candidate is verified as the target" if seen.lost else ""
        if not reason:
            self._last_held_stamp = past.stamp
        self.report = self.report._replace(box=seen.box, confidence=seen.confidence, lost=bool(reason), reason=reason)

    def _lose(self, reason: str) -> None:
        self.learn()
        if self.tracker.has_target:
            self.tracker.lose()
            self.report = self.report._replace(confidence=0.0, lost=True, reason=reason)
