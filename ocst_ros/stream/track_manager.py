"""Choosing a target and giving it up.

For each image call `see`, pass its report on, then call `learn`. Stamps are in nanoseconds.
"""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ocst_ros.box import MAX_SIDE, Box, usable_box
from ocst_ros.frame import Frame, as_frame
from ocst_ros.stream.active_track import ActiveTrack, Point, Report
from ocst_ros.stream.detector import Detector
from ocst_ros.stream.history import StampedFrame
from ocst_ros.stream.selection import SELECTION_SPAN, selected, start_selection
from ocst_ros.stream.settings import NodeSettings, parse_box, split_parameters
from ocst_ros.stream.target_file import existing_target_file
from ocst_ros.stream.timeline import FROZEN, SILENT, Arrival, Timeline
from ocst_ros.stream.tracklet import SAME_TARGET_OVERLAP

if TYPE_CHECKING:
    from ocst_ros.tracker import Tracker

_LOG = logging.getLogger(__name__)


class TrackManager:
    """Drives a tracker from frames, boxes and detections. A refused message goes to `warn`, and never raises.

    Set `has_operator` while a selection may come, so that frames are kept for it. `refusals` counts the targets that
    were refused, and `last_refusal` says why.
    """

    def __init__(self, tracker: "Tracker", settings: NodeSettings, warn: Callable[[str], None] = _LOG.warning) -> None:
        self.tracker = tracker
        self.settings = settings
        self.has_operator = False
        self.refusals, self.last_refusal = 0, ""
        self._warn = warn
        self._timeline = Timeline()
        self._track = ActiveTrack(tracker)
        self._detector = Detector(self._timeline, self._track, warn)
        self._first_box = parse_box(settings.initial_box)  # the target in the stream's first picture
        self._waiting: tuple[Box | Point, int] | None = None  # a target, and the stamp of its frame or 0 for the next
        self._span = 0.0  # of the frames that a late ROI or detection may need

    @property
    def report(self) -> Report:
        """What may be published: no box counts unless its frame shows the present."""
        report = self._track.report
        if self._timeline.fault and report.box:
            return report._replace(confidence=0.0, presence=0.0, lost=True, reason=self._timeline.fault)
        return report

    @property
    def wants_detections(self) -> bool:
        """Whether one could change anything. Only then are frames kept for those that come late."""
        return self._track.report.box is not None or self.settings.start_on_detection or self.has_operator

    def see(
        self, image: np.ndarray | Frame, stamp: int, has_detector: bool = True, arrival: Arrival | None = None
    ) -> Report:
        """Find the target in the next frame. The frame is kept for a while, so do not reuse its buffer."""
        self.learn()
        timeline, is_first = self._timeline, self._timeline.newest is None
        self._span = math.inf if has_detector and self.wants_detections else self._track.tracklet.lag(timeline.time)
        target = self._first_box if is_first else self._track.report.box
        newest = timeline.add(as_frame(image), stamp, arrival, self.settings, target)
        if timeline.has_jumped_back:
            self._drop_pending_messages()
        if not (self._start_waiting() or ((is_first or timeline.has_looped) and self._start_over(newest))):
            self._follow(newest)
        if not self.wants_detections:
            self._detector.forget_waiting()
        self._detector.take_waiting(self.settings)
        return self.report

    def learn(self) -> None:
        """Finish the last frame. It is apart from `see` so that the box can be published first."""
        self._track.learn()
        least_span = SELECTION_SPAN if self.has_operator else 0
        self._timeline.history.trim(self._span, self.settings.history_megabytes * 1e6, least_span)

    def take_roi(self, roi: Any) -> None:
        """Start on a RegionOfInterest, unless it is empty or shows where the track recently was."""
        box = Box(float(roi.x_offset), float(roi.y_offset), float(roi.width), float(roi.height))
        newest, tracklet = self._timeline.newest, self._track.tracklet
        if box.area == 0:
            return
        if newest is None or self._timeline.fault == SILENT:
            self._waiting = box, 0
        elif not tracklet.recognises(box.clipped(*newest.frame[:2]), newest.time):
            seen, *later = self._timeline.history.last(tracklet.lag(newest.time))
            if self._start(seen, box):
                self._track.catch_up(later)

    def select(self, points: Sequence[Point], stamp: int = 0) -> None:
        """Start on the object under one point, or on the box around several, in the frame with this stamp."""
        try:
            self.start(selected(points), stamp)
        except ValueError as error:
            self._refuse(str(error))

    def start(self, target: Box | Point, stamp: int = 0) -> None:
        """Start a new track on the frame with this stamp: for 0 the newest or, while none is arriving, the next."""
        self._waiting = target, stamp
        newest = self._timeline.newest
        if self._timeline.fault != SILENT or (newest and 0 < stamp <= newest.stamp):
            self._start_waiting()

    def take_detections(self, message: Any) -> None:
        """Offer a Detection2DArray. It can start, correct or resume a track, but never changes its target."""
        if self.wants_detections:
            self._detector.take(message, self.settings)

    def lose_camera(self) -> None:
        """Frames have stopped. The target may be anywhere when they return, so it will be verified again."""
        self._timeline.fall_silent()
        self._track.tracklet.clear()

    def reset(self) -> None:
        """Forget the target, and whatever was waiting to become one."""
        self._track.reset()
        self._waiting = None
        self._detector.forget_waiting()

    def load_target(self) -> bool:
        """Look for the target in `target_file`, if that exists. Even a damaged one shows that `initial_box` is old."""
        if path := existing_target_file(self.settings.target_file):
            self._first_box = None
            try:
                self._track.load(path)
            except (ValueError, OSError) as error:
                self._refuse(str(error))
        return self.tracker.has_target

    def configure(self, changes: Mapping[str, object]) -> None:
        """Apply all the changes, or raise ValueError and apply none. An `initial_box` starts a track."""
        for_tracker, for_node = split_parameters(changes)
        box = self._box_to_start(for_node.get("initial_box", ""))
        self.learn()
        if for_tracker:
            self.tracker.configure(**for_tracker)
        before, self.settings = self.settings, replace(self.settings, **for_node)
        if self.settings.initial_box != before.initial_box:
            self._first_box = None  # The user has moved on.
        if box and self._timeline.newest is None:
            self._first_box, self._waiting = box, None
        elif box:
            self.start(box)

    @property
    def _follows_initial_box(self) -> bool:
        return self._track.origin == parse_box(self.settings.initial_box)

    def _box_to_start(self, text: str) -> Box | None:
        """The box that setting `initial_box` to this asks for, or a ValueError if no track would come of it."""
        box, newest = parse_box(text), self._timeline.newest
        if box is None:
            return None
        try:
            usable_box(box, *(newest.frame[:2] if newest else (MAX_SIDE, MAX_SIDE)))
        except ValueError as error:
            raise ValueError(f"initial_box is refused: {error}") from None
        if text != self.settings.initial_box or self._track.report.box is None or self._waiting == (box, 0):
            return box
        # Loading a parameter file sets every value again, and by now the target is somewhere else.
        if self._track.report.lost or not self._follows_initial_box:
            raise ValueError(f"initial_box is {text} already; to start there again, call the reset service first")
        return None

    def _drop_pending_messages(self) -> None:
        self._detector.forget_waiting()
        if self._waiting and (self._timeline.has_looped or self._waiting[1]):
            self._waiting = None
            self._refuse("the recording has started over since its box was given")

    def _start_waiting(self) -> bool:
        if self._waiting is None or self._timeline.is_yet_to_come(self._waiting[1]):
            return False
        (target, stamp), self._waiting = self._waiting, None
        try:
            start_selection(target, stamp, self._timeline.history, self._track, self._detector)
        except ValueError as error:
            self._refuse(str(error))
            return False
        return True

    def _start_over(self, first: StampedFrame) -> bool:
        # The last lap's late ROIs are still on their way, so its tracklet stays.
        return self._first_box is not None and self._start(first, self._first_box, keeps_tracklet=True)

    def _follow(self, newest: StampedFrame) -> None:
        if not self.tracker.has_target:
            return
        if self._timeline.fault == FROZEN and not newest.follows_gap:  # There is nothing new to see or to learn.
            self._track.note_place(newest)
            return
        self._track.locate(newest)
        # A loop with ever later stamps shows only in its picture, which then says where the target is.
        is_described = self._timeline.shows_first_picture and self._follows_initial_box
        if is_described and self._first_box and not self._holds(self._first_box.clipped(*newest.frame[:2])):
            self._start_over(newest)

    def _holds(self, box: Box) -> bool:
        return not self._track.report.lost and box.overlap(self._track.report.box or box) > SAME_TARGET_OVERLAP

    def _start(self, seen: StampedFrame, box: Box, keeps_tracklet: bool = False) -> bool:
        try:
            self._track.start(seen, box, keeps_tracklet=keeps_tracklet)
        except ValueError as error:
            self._refuse(str(error))
            return False
        return True

    def _refuse(self, cause: str) -> None:
        self.refusals, self.last_refusal = self.refusals + 1, cause
        self._warn(f"target refused: {cause}")
