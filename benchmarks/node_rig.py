"""What the node's benchmarks share: the tests' harness, a private domain, and readings from Linux's /proc."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from ocst_ros import Box
from ocst_ros.io.dds import our_profile, private_environment

# In front, since this folder has a detector.py too.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
sys.path.append(str(Path(__file__).resolve().parents[1] / "test/ros"))
import vision_messages
from detector import detections
from harness import FRAME_PERIOD_NS, LATCHED, NodeProcess, Probe, header, image_message, pinhole, selection
from scene import as_text, picture

__all__ = [
    "FRAME_PERIOD_NS",
    "LATCHED",
    "Probe",
    "as_text",
    "detections",
    "header",
    "image_message",
    "picture",
    "pinhole",
    "selection",
    "vision_messages",
]


@contextlib.contextmanager
def private_probe() -> Iterator[Probe]:
    with (
        private_environment() as environment,
        mock.patch.dict(os.environ, environment | our_profile(), clear=True),
        contextlib.closing(Probe()) as probe,
    ):
        yield probe


@contextlib.contextmanager
def running(namespace: str, **options: Any) -> Iterator[NodeProcess]:
    node = NodeProcess(namespace, **options)
    try:
        node.wait_for_log("ready: ")
        yield node
    finally:
        node.stop()


def ros_detections(boxes: list[Box], stamp: int = 0) -> Any:
    """Call `vision_messages.provide` first."""
    from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

    message = Detection2DArray(header=header(stamp))
    for box in boxes:
        found = Detection2D(results=[ObjectHypothesisWithPose()])
        found.results[0].hypothesis.score = 0.9
        found.bbox.center.position.x, found.bbox.center.position.y = box.centre
        found.bbox.size_x, found.bbox.size_y = float(box.width), float(box.height)
        message.detections.append(found)
    return message


def spin_until(probe: Probe, moment: float) -> None:
    while (left := moment - time.perf_counter()) > 0:
        probe.spin(left)


def thread_seconds(node: NodeProcess) -> dict[int, float]:
    """The CPU time of each thread. The main thread's id is the process's."""
    threads = Path(f"/proc/{node.process.pid}/task").iterdir()
    return {int(thread.name): int((thread / "schedstat").read_text().split()[0]) / 1e9 for thread in threads}


def megabytes(node: NodeProcess, field: str = "VmRSS") -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{node.process.pid}/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def report(what: str, value: float, unit: str, limit: float) -> None:
    print(f"{what:62} {value:8.2f} {unit:12} target {limit:g}: {'met' if value <= limit else 'MISSED'}", flush=True)
