"""The four outputs of `ocst track`. Each is a context manager that gives a function to call for every frame."""

import argparse
from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocst_ros.cli.outputs import Outputs
from ocst_ros.frame import Frame
from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.bags.writer import BagWriter
from ocst_ros.io.drawing import annotate
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.recordings import Recording
from ocst_ros.io.ros_messages import SECOND, seconds
from ocst_ros.io.serialising import header_of
from ocst_ros.io.video_writer import ENCODERS, VideoWriter
from ocst_ros.settings import Settings
from ocst_ros.stream.bearing import bearing
from ocst_ros.stream.messages import Messages
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import Report

CSV_COLUMNS = "frame,stamp,x,y,width,height,confidence,lost,presence"
_SUFFIXES = {"video": tuple(ENCODERS), "plot": (".png", ".svg", ".pdf")}


class Tracked(NamedTuple):
    record: RecordedImage
    frame: Frame
    report: Report
    camera_info: Any


Write = Callable[[Tracked], object]


def draft_outputs(outputs: Outputs, options: argparse.Namespace) -> dict[str, Path]:
    paths = {kind: path for kind in ("csv", "video", "plot", "bag") if (path := getattr(options, kind))}
    for kind, suffixes in _SUFFIXES.items():
        if kind in paths and paths[kind].suffix.lower() not in suffixes:
            raise ValueError(f"--{kind} {paths[kind]}: the name must end in {' or '.join(suffixes)}")
    return {kind: outputs.draft(path, is_bag=kind == "bag") for kind, path in paths.items()}


def open_writers(
    stack: ExitStack,
    drafts: dict[str, Path],
    recording: Recording,
    tracker: Settings,
    node: NodeSettings,
    namespace: str,
) -> list[Write]:
    openers = {
        "csv": _csv,
        "video": lambda path: _video(path, recording.frame_rate),
        "plot": lambda path: _plot(
            path, tracker.lost_threshold, f"{recording.path.resolve().name}, {tracker.algorithm}"
        ),
        "bag": lambda path: _bag(path, namespace, node.rectified),
    }
    return [stack.enter_context(openers[kind](path)) for kind, path in drafts.items()]


@contextmanager
def _csv(path: Path) -> Iterator[Write]:
    track_id = 0

    def write(tracked: Tracked) -> None:
        nonlocal track_id
        record, report = tracked.record, tracked.report
        x, y, width, height = values = report.box or (0, 0, 0, 0)
        box = f"{x:.3f},{y:.3f},{width:.3f},{height:.3f}"
        if report.track_id != track_id:  # Rounding the first box would give another track to whoever starts from it.
            box = ",".join(np.format_float_positional(float(value), min_digits=3) for value in values)
            track_id = report.track_id
        verdict = f"{report.confidence:.6f},{report.lost:d},{report.presence:.6f}"
        file.write(f"{record.number},{seconds(record.stamp)},{box},{verdict}\n")

    with path.open("w", encoding="ascii", newline="") as file:
        file.write(f"{CSV_COLUMNS}\n")
        yield write


@contextmanager
def _video(path: Path, frame_rate: float) -> Iterator[Write]:
    with VideoWriter(path, frame_rate) as video:
        yield lambda now: video.write(
            annotate(now.record.bgr(), now.report.box, now.report.confidence, now.report.lost)
        )


@contextmanager
def _plot(path: Path, threshold: float, title: str) -> Iterator[Write]:
    from ocst_ros.evaluation.plots import plot_confidence  # Matplotlib is slow to import.

    times, confidences, lost = array("d"), array("f"), array("b")

    def write(tracked: Tracked) -> None:
        times.append(tracked.record.recorded / SECOND)
        confidences.append(tracked.report.confidence)
        lost.append(tracked.report.lost)

    yield write
    if times:
        plot_confidence(path, times, confidences, lost, threshold, title)


@contextmanager
def _bag(path: Path, namespace: str, rectified: bool) -> Iterator[Write]:
    types: dict[str, Any] = typestore().types
    messages = Messages(types)
    prefix = "/".join(["", *filter(None, namespace.split("/")), ""])

    def write(tracked: Tracked) -> None:
        record, frame = tracked.record, tracked.frame
        header = header_of(record)
        for topic, message in messages.for_frame(tracked.report, header, frame.width, frame.height):
            bag.write(prefix + topic, record.recorded, message)
        if tracked.camera_info and tracked.report.box and not tracked.report.lost:
            with suppress(ValueError):  # An uncalibrated camera gives no bearing.
                ray = bearing(tracked.camera_info, tracked.report.box.centre, frame[:2], rectified)
                message = types["geometry_msgs/msg/Vector3Stamped"](header, types["geometry_msgs/msg/Vector3"](*ray))
                bag.write(f"{prefix}target/bearing", record.recorded, message)

    with BagWriter(path, latched=[f"{prefix}target/lost"]) as bag:
        yield write
