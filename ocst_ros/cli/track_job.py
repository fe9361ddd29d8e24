"""`ocst track`: a recording is fed to the node's own TrackManager, and its reports to the outputs."""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

from ocst_ros.box import Box, usable_box, usable_point
from ocst_ros.cli.errors import FAILED, INTERRUPTED
from ocst_ros.cli.options import chosen_settings, chosen_topics
from ocst_ros.cli.outputs import Outputs
from ocst_ros.cli.pick import pick_box
from ocst_ros.cli.progress import Progress, prepare_kernels
from ocst_ros.cli.track_outputs import Tracked, draft_outputs, open_writers
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.recordings import DamagedRecording, Message, Recording, open_recording
from ocst_ros.io.ros_messages import CAMERA_INFO_TYPE, DETECTIONS_TYPE, ROI_TYPE, seconds
from ocst_ros.io.signals import stop_requests
from ocst_ros.stream.active_track import Point
from ocst_ros.stream.settings import NodeSettings, parse_box
from ocst_ros.stream.side_topics import side_topics
from ocst_ros.stream.track_manager import TrackManager


def track(options: argparse.Namespace) -> int:
    for_tracker, for_node = chosen_settings(options)
    is_given = bool(options.box or options.point or options.pick)
    recording = open_recording(options.input, options.topic, options.fps)
    topics = _topics(recording, options, has_box=is_given or bool(for_node.get("initial_box")))

    with Outputs([options.input, options.params_file], options.overwrite) as outputs, ExitStack() as signals:
        drafts = draft_outputs(outputs, options)
        if is_given:
            for_node["initial_box"] = _picked(recording, options.start) if options.pick else options.box or ""
        settings = NodeSettings(**for_node)
        prepare_kernels()
        from ocst_ros.tracker import Tracker  # Slow to import, so bad arguments are refused first.

        tracker = Tracker(**for_tracker)
        stop = signals.enter_context(stop_requests())
        with Progress("track", recording.frame_count) as progress, ExitStack() as stack:
            writers = open_writers(stack, drafts, recording, tracker.settings, settings, options.namespace)
            manager = TrackManager(tracker, settings, progress.warn)
            job = _Job(recording, manager, progress, options.start, options.point)
            for tracked in job.run(topics, stop):
                for write in writers:
                    write(tracked)
            if not job.tracks and not stop.is_set():
                raise ValueError(job.why_no_track(topics))
        written = outputs.keep() if job.tracks else []

    if job.tracks:
        print(job.summary(), *(f"wrote {path}" for path in written), sep="\n")
    if job.damage or stop.is_set():
        print(f"ocst track: {job.damage or 'interrupted'}; {job.where_it_stopped()}", file=sys.stderr)
        return FAILED if job.damage else INTERRUPTED
    return 0


def _topics(recording: Recording, options: argparse.Namespace, has_box: bool) -> list[str]:
    topics = side_topics(recording, chosen_topics(options), has_box)
    if not (has_box or ROI_TYPE in topics or DETECTIONS_TYPE in topics):
        raise ValueError(
            f"no target: give --box X,Y,W,H, --point X,Y or --pick, as {recording.path} has no ROI or detections topic"
        )
    # Only the bag that is written has a use for the calibration.
    return [topic for kind, topic in topics.items() if options.bag or kind != CAMERA_INFO_TYPE]


def _picked(recording: Recording, start: int) -> Box:
    record = next((record for record in recording if record.number + record.length > start), None)
    if record is None:
        raise ValueError(f"{recording.path} has no frame {start}")
    with _as_first_frame(start):
        image = record.bgr()
    box = pick_box(image)
    print("picked --box {:g},{:g},{:g},{:g}".format(*box), flush=True)
    return box


@contextmanager
def _as_first_frame(start: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"frame {start}, in which the target is given, is unusable: {error}; see --start") from None


class _Job:
    def __init__(
        self, recording: Recording, manager: TrackManager, progress: Progress, start: int, point: Point | None
    ) -> None:
        self._recording, self._manager, self._progress, self._start = recording, manager, progress, start
        self._point = point
        self._box = parse_box(manager.settings.initial_box)
        self.damage = ""
        self.tracks = 0
        self._camera_info = None
        self._last: RecordedImage | None = None
        self._frames = self._tracked = self._losses = self._refused = 0
        self._confidence_sum = self._seconds = 0.0

    def run(self, topics: list[str], stop: Event) -> Iterator[Tracked]:
        began, was_lost = time.perf_counter(), True
        has_detector = any(self._recording.topics[topic].type == DETECTIONS_TYPE for topic in topics)
        try:
            for event in self._recording.events(topics):
                if stop.is_set():
                    break
                if isinstance(event, Message):
                    self._take(event)
                elif tracked := self._see(event, has_detector):
                    report = tracked.report
                    self._frames += 1
                    self._tracked += not report.lost
                    self._losses += report.lost and not was_lost
                    self._confidence_sum += 0 if report.lost else report.confidence
                    self.tracks, was_lost = report.track_id, report.lost
                    yield tracked
        except DamagedRecording as damage:
            self.damage = str(damage)
        self._seconds = time.perf_counter() - began

    def _take(self, event: Message) -> None:
        if event.type == CAMERA_INFO_TYPE:
            self._camera_info = event.message
        elif self._start and (self._last is None or self._last.number < self._start):
            return  # It describes a frame that was skipped.
        elif event.type == ROI_TYPE:
            self._manager.take_roi(event.message)
        else:
            self._manager.take_detections(event.message)

    def _see(self, record: RecordedImage, has_detector: bool) -> Tracked | None:
        self._last = record
        self._progress.advance(record.length)
        if record.number + record.length <= self._start:
            return None
        if record.number <= self._start and (self._box or self._point):
            with _as_first_frame(self._start):
                frame = record.frame()
            # The manager would only warn of a target that it cannot use.
            if self._point:
                self._manager.start(usable_point(self._point, frame.width, frame.height))
            elif self._box:
                usable_box(self._box, frame.width, frame.height)
        else:
            try:
                frame = record.frame()
            except ValueError as error:
                self._refused += record.length
                self._progress.warn(f"{record.name} skipped: {error}")
                return None
        return Tracked(record, frame, self._manager.see(frame, record.stamp, has_detector), self._camera_info)

    def where_it_stopped(self) -> str:
        if self._last is None:
            return "stopped before the first frame"
        return f"stopped after frame {self._last.number}, stamp {seconds(self._last.stamp)}"

    def why_no_track(self, topics: list[str]) -> str:
        if self.damage:
            return f"{self.damage}; {self.where_it_stopped()}, with no target yet"
        if self._last is None:
            return f"{self._recording.path} has no frames"
        if self._last.number < self._start:
            return f"--start is {self._start}, but the last frame of {self._recording.path} is {self._last.number}"
        if not self._frames:
            return f"no frame of {self._recording.path} is usable"
        sources = " or ".join(topic for topic in topics if self._recording.topics[topic].type != CAMERA_INFO_TYPE)
        hint = "see --detection-class, --detection-min-score and --detection-image-size"
        if not self._manager.settings.start_on_detection:
            hint = "start_on_detection is false"
        return f"no target: nothing on {sources} started a track; {hint}"

    def summary(self) -> str:
        facts = [
            f"{self._frames} frames in {self._seconds:.1f} s ({self._frames / self._seconds:.0f} a second)",
            f"tracked in {self._tracked} ({self._tracked / self._frames:.0%})",
            f"mean confidence {self._confidence_sum / max(self._tracked, 1):.2f}",
            f"losses {self._losses}",
        ]
        if self.tracks > 1:
            facts.append(f"tracks started {self.tracks}")
        if self._refused:
            facts.append(f"unusable frames skipped {self._refused}")
        return ", ".join(facts)
