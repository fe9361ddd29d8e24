"""The node's delay and CPU at 30 Hz beside an empty node, a frame's cost by encoding, and the time to start."""

import argparse
import contextlib
import math
import statistics
import tempfile
import time
import timeit
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from node_rig import (
    Probe,
    as_text,
    detections,
    header,
    image_message,
    picture,
    private_probe,
    report,
    running,
    spin_until,
    thread_seconds,
)
from sensor_msgs.msg import Image, RegionOfInterest

from ocst_ros import Box, Tracker
from ocst_ros.io.images import ENCODINGS, read_image
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager
from ocst_ros.warm_up import use_one_thread, warm_up

PERIOD = 1 / 30
LAP = 30  # The target circles once in this many frames, and the nodes take turns lap by lap.
CIRCLE = [
    Box(round(300 + 20 * math.cos(a)), round(200 + 20 * math.sin(a)), 80, 80) for a in np.arange(LAP) * math.tau / LAP
]

EMPTY_NODE = str(Path(__file__).with_name("node_empty.py"))


class Contestant:
    def __init__(self, probe: Probe, stack: contextlib.ExitStack, name: str, **options: object) -> None:
        self.probe = probe
        self.node = stack.enter_context(running(f"{probe.namespace}/{name}", **options))
        self.boxes = probe.collect(RegionOfInterest, f"{name}/target/bbox")
        self.camera = probe.publisher(Image, f"{name}/image")
        probe.wait_until(lambda: self.boxes or self.camera.publish(Image()), "the first answer")
        self.delays: list[float] = []
        self.loads: list[float] = []
        self.other_thread_loads: list[float] = []
        self.tracked = 0

    def run_lap(self, messages: list, is_counted: bool) -> None:
        before, start, delays = thread_seconds(self.node), time.perf_counter(), []
        for index, message in enumerate(messages):
            self.boxes.clear()
            message.header = header(time.time_ns())
            sent = time.perf_counter()
            self.camera.publish(message)
            self.probe.wait_until(lambda: self.boxes)
            delays.append(1000 * (time.perf_counter() - sent))
            self.tracked += is_counted and self.boxes[0].width > 0
            spin_until(self.probe, start + (index + 1) * PERIOD)
        elapsed = time.perf_counter() - start
        loads = {
            thread: 100 * (now - before.get(thread, 0)) / elapsed for thread, now in thread_seconds(self.node).items()
        }
        if is_counted:
            self.delays += delays
            self.loads.append(sum(loads.values()))
            self.other_thread_loads.append(sum(loads.values()) - loads[self.node.process.pid])


def compare_with_empty_node(probe: Probe, size: tuple[int, int], laps: int) -> None:
    messages = [image_message(picture(box, size=size)) for box in CIRCLE]
    name = "{}x{}".format(*size)
    with contextlib.ExitStack() as stack:
        empty = Contestant(probe, stack, f"empty{name}", program=[EMPTY_NODE])
        ours = Contestant(probe, stack, f"ours{name}", initial_box=as_text(CIRCLE[0]), image_timeout=3600)
        for lap in range(-2, laps):
            for contestant in (empty, ours):
                contestant.run_lap(messages, is_counted=lap >= 0)
    print(f"{name}: the target was held in {ours.tracked} of {len(ours.delays)} frames")
    for label, percentile, limit in (("median", 50, 1), ("99th percentile", 99, 3)):
        base, delay = (np.percentile(each.delays, percentile) for each in (empty, ours))
        report(f"  {label} delay above the empty node's {base:.2f} ms", delay - base, "ms", limit)
    for label, readings, limit in (("CPU", "loads", 5), ("CPU outside the main thread", "other_thread_loads", 1)):
        base, load = (statistics.mean(getattr(each, readings)) for each in (empty, ours))
        report(f"  {label} above the empty node's {base:.1f}%", load - base, "% of a core", limit)


def compare_with_detector(size: tuple[int, int] = (640, 480), frames: int = 600) -> None:
    """The stream's own work, without DDS, on 20 detections at 10 Hz that come four frames late."""
    crowd = [Box(10 + 62 * (index % 10), 10 + 380 * (index // 10), 40, 80) for index in range(19)]
    images = [picture(box, size=size) for box in CIRCLE]
    empty = picture(size=size)
    for name, is_hidden in (("held", lambda _: False), ("hidden half of the time", lambda index: index // LAP % 2)):
        costs = []
        for has_detector in (False, True):
            manager, seconds, waits = TrackManager(Tracker(), NodeSettings(initial_box=as_text(CIRCLE[0]))), 0.0, [0.0]
            for index in range(frames):
                boxes = crowd + ([] if is_hidden(index - 4) else [CIRCLE[(index - 4) % LAP]])
                message = detections(_stamp(index - 4), *((box, ("person", 0.9)) for box in boxes))
                began = time.perf_counter()
                manager.see(empty if is_hidden(index) else images[index % LAP], _stamp(index), has_detector)
                manager.learn()
                seen = time.perf_counter()
                if has_detector and index > 4 and index % 3 == 0:
                    manager.take_detections(message)
                    waits.append(time.perf_counter() - seen)
                seconds += time.perf_counter() - began
            costs.append(seconds)
        report(f"20 detections at 10 Hz add to a frame, {name}", 100 * (costs[1] / costs[0] - 1), "%", 33)
        report("  the longest that one message holds up the next frame", 1000 * max(waits), "ms", 5)


def _stamp(index: int) -> int:
    return 10**11 + index * 10**9 // 30


def frame_cost(encoding: str, size: tuple[int, int]) -> float:
    """Median milliseconds to read a message and track it. Grey values stand in for each encoding's own."""
    layout = ENCODINGS[encoding.lower()]
    grey = picture(CIRCLE[0], size=size)[:, :, 1].astype(layout.sample)
    data = np.repeat(np.vstack([grey, grey[::2]]) if layout.stored_rows_per_row > 1 else grey, layout.channels, axis=1)
    fields = {"width": size[0], "height": size[1], "step": data.strides[0], "is_bigendian": 0}
    message = SimpleNamespace(encoding=encoding, data=data, **fields)
    tracker = Tracker()
    tracker.init(read_image(message), CIRCLE[0])
    return 1000 * statistics.median(timeit.repeat(lambda: tracker.update(read_image(message)), number=6, repeat=15)) / 6


def compare_encodings() -> None:
    sizes = [(640, 480), (1920, 1080), (3840, 2160)]
    print(f"{'ms to read and track a frame':30}" + "".join("{:>6}x{:<5}".format(*size) for size in sizes))
    for encoding in ("bgr8", "rgba16", "mono8", "mono16", "32FC1", "yuyv", "nv21", "bayer_rggb8"):
        print(f"  {encoding:28}" + "".join(f"{frame_cost(encoding, size):9.2f}   " for size in sizes))


def seconds_to_ready(probe: Probe, **environment: str) -> float:
    start = time.perf_counter()
    with running(probe.namespace, environment=environment):
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=15, help="seconds of frames for each node at each size")
    laps = parser.parse_args().laps
    use_one_thread()
    warm_up()
    with private_probe() as probe, tempfile.TemporaryDirectory() as empty_cache:
        for size in ((640, 480), (1920, 1080)):
            compare_with_empty_node(probe, size, laps)
        report("start to ready, warm cache", statistics.median(seconds_to_ready(probe) for _ in range(3)), "s", 2)
        report("start to ready, first time", seconds_to_ready(probe, NUMBA_CACHE_DIR=empty_cache), "s", 20)
    compare_with_detector()
    compare_encodings()


if __name__ == "__main__":
    main()
