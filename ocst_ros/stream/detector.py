"""What a detector's messages do: they start, correct or resume a track, and say what lies under a tap."""

from collections import deque
from collections.abc import Callable
from typing import Any

from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.active_track import MOST_CATCH_UP, ActiveTrack, Point
from ocst_ros.stream.detections import Detection, detections_stamp, read_detections
from ocst_ros.stream.history import MOST_FRAMES, StampedFrame
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.timeline import SILENT, Timeline

MOST_WAITING = 64


class Detector:
    def __init__(self, timeline: Timeline, track: ActiveTrack, warn: Callable[[str], None]) -> None:
        self._timeline, self._track, self._warn = timeline, track, warn
        self._waiting: deque[Any] = deque(maxlen=MOST_WAITING)  # messages that have overtaken their frames
        self._recent: deque[tuple[int, list[Detection]]] = deque(maxlen=MOST_FRAMES)  # with their frame's time

    def take(self, message: Any, settings: NodeSettings) -> None:
        stamp = detections_stamp(message)
        newest, is_silent = self._timeline.newest, self._timeline.fault == SILENT
        if newest and is_silent and not (stamp and newest.stamp):
            return  # With no stamp to tie it to its frame, it would be put on whatever the camera shows next.
        if not newest or is_silent or 0 < newest.stamp < stamp:
            self._waiting.append(message)
        else:
            self._use(message, settings)

    def take_waiting(self, settings: NodeSettings) -> None:
        """Call after each frame."""
        waiting = list(self._waiting)
        self._waiting.clear()
        for message in reversed(waiting):  # The latest first, as it is the likeliest still to be true.
            if self._timeline.is_yet_to_come(detections_stamp(message)):
                self._waiting.appendleft(message)
            else:
                self._use(message, settings)

    def forget_waiting(self) -> None:
        self._waiting.clear()

    def last_under(self, point: Point, time: int) -> tuple[int, Detection] | None:
        """The smallest detection around the point, in the last frame up to `time` that had any; and its time."""
        earlier = (entry for entry in self._recent if entry[0] <= time)
        then, found = max(earlier, key=lambda entry: entry[0], default=(0, []))
        around = [each for each in found if each.box.holds(point)]
        return (then, min(around, key=lambda each: each.box.area)) if around else None

    def _use(self, message: Any, settings: NodeSettings) -> None:
        """Act on the frame that the detector saw and, if the track goes on from there, on the frames after it."""
        stamp, history, track = detections_stamp(message), self._timeline.history, self._track
        if not (frames := history.since(stamp)):
            if message.detections:
                self._warn(
                    f"detections refused: {history.why_not_kept(stamp)}; the detector must copy the image's header, "
                    "and a slow one needs a larger history_megabytes"
                )
            return
        seen, *later = frames
        found = read_detections(message, settings, seen.frame[:2], self._warn)
        self._recent.append((seen.time, found))
        if track.take_detections(seen, found):
            track.catch_up(later, MOST_CATCH_UP - 1)  # Resuming has tracked one frame already.
        elif found and self._may_choose_target(seen, settings):
            track.start(seen, found[0].box, found[0].class_id)
            track.take_detections(seen, found)
            track.catch_up(later)

    def _may_choose_target(self, seen: StampedFrame, settings: NodeSettings) -> bool:
        """The loss is timed to the detector's own frame, so that its lateness cannot shorten the wait."""
        if self._track.report.box is None:
            return settings.start_on_detection
        return self._track.report.lost and 0 < settings.retarget_after * SECOND <= seen.time - self._track.last_held
