"""Choosing a target and giving it up.

For each image call `see`, pass its report on, then call `learn`. Stamps are in nanoseconds.
"""

import logging
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ocst_ros.box import Box, usable_box
from ocst_ros.frame import MAX_SIDE, Frame, as_frame
from ocst_ros.io.stamps import SECOND
from ocst_ros.stream.detections import detections_stamp, eligible_detections, read_detections
from ocst_ros.stream.history import StampedFrame
from ocst_ros.stream.settings import NodeSettings, parse_box, split_parameters
from ocst_ros.stream.timeline import FROZEN, SILENT, Arrival, Timeline
from ocst_ros.stream.tracklet import SAME_TARGET_OVERLAP, Tracklet

if TYPE_CHECKING:
    from ocst_ros.tracker import Observation, Tracker

MOST_DETECTIONS = 64  # of one message, the best
MOST_CATCH_UP = 3  # frames, spread over those that were missed, so that the next answer is not held up
# How far ahead of the frames a detection may be and still wait for its own.
LONGEST_WAIT = 2 * SECOND

NO_TARGET = "no target has been given"
_LOG = logging.getLogger(__name__)


class Report(NamedTuple):
    """What is known after a frame. While lost, `box` is the tracker's guess, or None with no target."""

    box: Box | None = None
    confidence: float = 0.0
    lost: bool = True
    presence: float = 0.0
    track_id: int = 0
    class_id: str = ""
    reason: str = NO_TARGET


class TrackManager:
    """Drives a tracker from frames, boxes and detections. A refused message goes to `warn`, and never raises."""

    def __init__(self, tracker: "Tracker", settings: NodeSettings, warn: Callable[[str], None] = _LOG.warning) -> None:
        self.tracker = tracker
        self.settings = settings
        self._warn = warn
        self._timeline = Timeline()
        self._tracklet = Tracklet()
        self._track = Report()  # of the newest frame, whether or not that shows the present
        self._tracks_started = self._last_held_time = 0
        self._first_box = parse_box(settings.initial_box)  # the target in the stream's first picture
        self._follows_initial_box = False
        self._waiting_box: Box | None = None
        self._waiting_detections: deque[Any] = deque(maxlen=64)  # messages that have overtaken their frames
        self._has_lesson = False

    @property
    def report(self) -> Report:
        """What may be published: no box counts unless its frame shows the present."""
        if self._timeline.fault and self._track.box:
            return self._track._replace(confidence=0.0, presence=0.0, lost=True, reason=self._timeline.fault)
        return self._track

    @property
    def wants_detections(self) -> bool:
        """Whether one could change anything. Only then are frames kept for those that come late."""
        return self._track.box is not None or self.settings.start_on_detection

    def see(
        self, image: np.ndarray | Frame, stamp: int, has_detector: bool = True, arrival: Arrival | None = None
    ) -> Report:
        """Find the target in the next frame. The frame is kept for a while, so do not reuse its buffer."""
        self.learn()
        timeline, is_first = self._timeline, self._timeline.newest is None
        keep = math.inf if has_detector and self.wants_detections else self._tracklet.lag(timeline.time) / SECOND
        target = self._first_box if is_first else self._track.box
        newest = timeline.add(as_frame(image), stamp, arrival, self.settings, target, keep)
        if timeline.has_jumped_back:
            self._forget_the_past()
        box, self._waiting_box = self._waiting_box, None
        has_started = bool(box and self._start(newest, box))
        if not (has_started or ((is_first or timeline.has_looped) and self._start_over(newest))):
            self._follow(newest)
        self._take_waiting_detections(stamp)
        return self.report

    def learn(self) -> None:
        """Finish the last frame. It is apart from `see` so that the box can be published first."""
        if self._has_lesson:
            self._has_lesson = False
            self.tracker.learn()

    def take_roi(self, roi: Any) -> None:
        """Start on a RegionOfInterest, unless it is empty or shows where the track recently was."""
        box = Box(float(roi.x_offset), float(roi.y_offset), float(roi.width), float(roi.height))
        newest = self._timeline.newest
        if box.area == 0:
            return
        if newest is None or self._timeline.fault == SILENT:
            self._waiting_box = box
        elif not self._tracklet.recognises(box.clipped(*newest.frame[:2]), newest.time):
            seen, *later = self._timeline.history.last(self._tracklet.lag(newest.time))
            if self._start(seen, box):
                self._catch_up(later)

    def start(self, box: Box) -> None:
        """Start a new track on the newest frame or, while none is arriving, on the next."""
        if self._timeline.newest and self._timeline.fault != SILENT:
            self._start(self._timeline.newest, box)
        else:
            self._waiting_box = box

    def take_detections(self, message: Any) -> None:
        """Offer a Detection2DArray. It can start, correct or resume a track, but never changes its target."""
        stamp = detections_stamp(message)
        newest, is_silent = self._timeline.newest, self._timeline.fault == SILENT
        if newest and is_silent and not (stamp and newest.stamp):
            return  # With no stamp to tie it to its frame, it would be put on whatever the camera shows next.
        if not newest or is_silent or 0 < newest.stamp < stamp:
            self._waiting_detections.append(message)
        else:
            self._use_detections(message)

    def lose_camera(self) -> None:
        """Frames have stopped. The target may be anywhere when they return, so it will be verified again."""
        self._timeline.fall_silent()
        self._tracklet.clear()

    def reset(self) -> None:
        """Forget the target, and whatever was waiting to become one."""
        self.learn()
        self.tracker.reset()
        self._track, self._tracklet, self._follows_initial_box = Report(), Tracklet(), False
        self._waiting_box = None
        self._waiting_detections.clear()

    def configure(self, changes: Mapping[str, object]) -> None:
        """Apply all the changes, or raise ValueError and apply none. An `initial_box` starts a track."""
        for_tracker, for_node = split_parameters(changes)
        box = self._box_to_start(for_node.get("initial_box", ""))
        self.learn()
        if for_tracker:
            self.tracker.configure(**for_tracker)
        before, self.settings = self.settings, replace(self.settings, **for_node)
        if self._timeline.newest is None:
            self._first_box = parse_box(self.settings.initial_box)
            self._waiting_box = None if box else self._waiting_box
            return
        if self.settings.initial_box != before.initial_box:
            # The user has moved on, and the new box does not describe the first picture.
            self._first_box, self._follows_initial_box = None, False
        if box:
            self.start(box)

    def _box_to_start(self, text: str) -> Box | None:
        """The box that setting `initial_box` to this asks for, or a ValueError if no track would come of it."""
        box, newest = parse_box(text), self._timeline.newest
        if box is None:
            return None
        try:
            usable_box(box, *(newest.frame[:2] if newest else (MAX_SIDE, MAX_SIDE)))
        except ValueError as error:
            raise ValueError(f"initial_box is refused: {error}") from None
        if text != self.settings.initial_box or self._track.box is None or box == self._waiting_box:
            return box
        # Loading a parameter file sets every value again, and by now the target is somewhere else.
        if self._track.lost or not self._follows_initial_box:
            raise ValueError(f"initial_box is {text} already; to start there again, call the reset service first")
        return None

    def _forget_the_past(self) -> None:
        self._waiting_detections.clear()
        if self._timeline.has_looped and self._waiting_box:
            self._waiting_box = None
            self._warn("target refused: the recording has started over since its box was given")

    def _start_over(self, first: StampedFrame) -> bool:
        # The last lap's late ROIs are still on their way, so its tracklet stays.
        return self._first_box is not None and self._start(first, self._first_box, keeps_tracklet=True)

    def _follow(self, newest: StampedFrame) -> None:
        if not self.tracker.has_target:
            return
        if self._timeline.fault == FROZEN and not newest.follows_gap:  # There is nothing new to see or to learn.
            self._note_place(newest)
            return
        self._locate(newest)
        # A loop with ever later stamps shows only in its picture, which then says where the target is.
        is_described = self._timeline.shows_first_picture and self._follows_initial_box
        if is_described and self._first_box and not self._holds(self._first_box.clipped(*newest.frame[:2])):
            self._start_over(newest)

    def _holds(self, box: Box) -> bool:
        return not self._track.lost and box.overlap(self._track.box or box) > SAME_TARGET_OVERLAP

    def _take_waiting_detections(self, now: int) -> None:
        waiting = list(self._waiting_detections)
        self._waiting_detections.clear()
        for message in reversed(waiting):  # The latest first, as it is the likeliest still to be true.
            if now and now < detections_stamp(message) <= now + LONGEST_WAIT:
                self._waiting_detections.appendleft(message)
            else:
                self._use_detections(message)

    def _use_detections(self, message: Any) -> None:
        """Act on the frame that the detector saw and, if the track goes on from there, on the frames after it."""
        if not self.wants_detections:
            return
        stamp, history = detections_stamp(message), self._timeline.history
        if not (frames := history.since(stamp)):
            if message.detections:
                self._refuse_detections(history.frames[-1].stamp - stamp)
            return
        seen, *later = frames
        detections = read_detections(message, self.settings, seen.frame[:2], self._warn)
        best = eligible_detections(detections, self.settings)[:MOST_DETECTIONS]
        found = [each for each in best if self._fits(seen, each.box)]
        self.learn()
        boxes, track_ids = [each.box for each in found], [each.track_id for each in found]
        if self.tracker.take_detections(seen.frame, boxes, seen.time / SECOND, track_ids):
            self._record(seen, self.tracker.update(seen.frame, seen.time / SECOND))
            self._catch_up(later)
        elif found and self._may_choose_target(seen) and self._start(seen, found[0].box, found[0].class_id):
            self.tracker.take_detections(seen.frame, boxes, seen.time / SECOND, track_ids)
            self._catch_up(later)

    def _refuse_detections(self, lag: int) -> None:
        self._warn(
            f"detections refused: no kept frame has their stamp, {abs(lag) / SECOND:.2f} s "
            f"{'before' if lag > 0 else 'after'} the newest; the detector must copy the image's header, "
            "and a slow one needs a larger history_megabytes"
        )

    def _may_choose_target(self, seen: StampedFrame) -> bool:
        """The loss is timed to the detector's own frame, so that its lateness cannot shorten the wait."""
        if self._track.box is None:
            return self.settings.start_on_detection
        return self._track.lost and 0 < self.settings.retarget_after * SECOND <= seen.time - self._last_held_time

    def _fits(self, seen: StampedFrame, box: Box) -> bool:
        try:
            usable_box(box, seen.frame.width, seen.frame.height)
        except ValueError as error:
            self._warn(f"detection refused: {error}")
            return False
        return True

    def _start(self, seen: StampedFrame, box: Box, class_id: str = "", keeps_tracklet: bool = False) -> bool:
        self.learn()
        try:
            found = self.tracker.init(seen.frame, box, seen.time / SECOND)
        except ValueError as error:
            self._warn(f"target refused: {error}")
            return False
        self._tracks_started += 1
        self._track = Report(track_id=self._tracks_started, class_id=class_id)
        self._last_held_time = seen.time  # A box may be lost from its first frame.
        self._follows_initial_box = box == parse_box(self.settings.initial_box)
        if not keeps_tracklet:
            self._tracklet.clear()
        self._record(seen, found)
        return True

    def _catch_up(self, frames: Sequence[StampedFrame]) -> None:
        stride = max(math.ceil(len(frames) / MOST_CATCH_UP), 1)
        for last in range((len(frames) - 1) % stride, len(frames), stride):
            follows_gap = any(each.follows_gap for each in frames[max(last + 1 - stride, 0) : last + 1])
            self._locate(replace(frames[last], follows_gap=follows_gap))
            self.learn()

    def _locate(self, seen: StampedFrame) -> None:
        if seen.follows_gap:
            self.tracker.lose()
        self._record(seen, self.tracker.locate(seen.frame, seen.time / SECOND))
        self._has_lesson = True

    def _record(self, seen: StampedFrame, found: "Observation") -> None:
        if found.box.clipped(seen.frame.width, seen.frame.height).area == 0:
            reason = "the target has left the frame"
        elif found.confidence < self.tracker.settings.lost_threshold:
            reason = "the confidence is below lost_threshold"
        else:
            reason = "no candidate is verified as the target" if found.lost else ""
        self._track = self._track._replace(**found._replace(lost=bool(reason))._asdict(), reason=reason)
        self._note_place(seen)

    def _note_place(self, seen: StampedFrame) -> None:
        if self._track.box and not self._track.lost:
            self._last_held_time = seen.time
            self._tracklet.add(seen.time, self._track.box.clipped(seen.frame.width, seen.frame.height))
