"""The node's delay and CPU at 30 Hz beside an empty node; what depth, /clock and a detector add; and its start."""

import argparse
import contextlib
import gc
import math
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from geometry_msgs.msg import PoseStamped
from node_rig import (
    LATCHED,
    Probe,
    as_text,
    detections,
    header,
    image_message,
    picture,
    pinhole,
    private_probe,
    report,
    ros_detections,
    running,
    spin_until,
    thread_seconds,
    vision_messages,
)
from rclpy.publisher import Publisher
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest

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

CROWD = [Box(10 + 62 * (index % 10), 10 + 380 * (index // 10), 40, 80) for index in range(19)]
EMPTY_NODE = str(Path(__file__).with_name("node_empty.py"))


class MeasuredNode:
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
        self.after_answer: Callable[[int], None] = lambda index: None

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
            self.after_answer(index)
            spin_until(self.probe, start + (index + 1) * PERIOD)
        elapsed = time.perf_counter() - start
        loads = {
            thread: 100 * (now - before.get(thread, 0)) / elapsed for thread, now in thread_seconds(self.node).items()
        }
        if is_counted:
            self.delays += delays
            self.loads.append(sum(loads.values()))
            self.other_thread_loads.append(sum(loads.values()) - loads[self.node.process.pid])


def circling(size: tuple[int, int]) -> list[Image]:
    return [image_message(picture(box, size=size)) for box in CIRCLE]


def take_turns(nodes: list[MeasuredNode], messages: list, laps: int) -> None:
    for lap in range(-2, laps):
        for node in nodes:
            node.run_lap(messages, is_counted=lap >= 0)


def compare_with_empty_node(probe: Probe, size: tuple[int, int], laps: int) -> None:
    messages = circling(size)
    name = "{}x{}".format(*size)
    with contextlib.ExitStack() as stack:
        empty = MeasuredNode(probe, stack, f"empty{name}", program=[EMPTY_NODE])
        ours = MeasuredNode(probe, stack, f"ours{name}", initial_box=as_text(CIRCLE[0]), image_timeout=3600)
        take_turns([empty, ours], messages, laps)
    print(f"{name}: the target was held in {ours.tracked} of {len(ours.delays)} frames")
    for label, percentile, limit in (("median", 50, 0.7), ("99th percentile", 99, 1.5)):
        base, delay = (np.percentile(each.delays, percentile) for each in (empty, ours))
        report(f"  {label} delay above the empty node's {base:.2f} ms", delay - base, "ms", limit)
    for label, readings, limit in (("CPU", "loads", 5), ("CPU outside the main thread", "other_thread_loads", 1)):
        base, load = (statistics.mean(getattr(each, readings)) for each in (empty, ours))
        report(f"  {label} above the empty node's {base:.1f}%", load - base, "% of a core", limit)


def compare_with_depth(probe: Probe, laps: int) -> None:
    """Both nodes receive 640x480 depth, but one refuses its encoding."""
    millimetres = np.random.default_rng(0).normal(5000, 30, (480, 640)).astype(np.uint16)
    millimetres[210:270, 310:370] //= 2
    nodes, messages = [], circling((640, 480))

    def send(publisher: Publisher, depth: Image, index: int) -> None:
        depth.header = messages[index].header
        publisher.publish(depth)

    with contextlib.ExitStack() as stack:
        for name, encoding in (("receives", "mono16"), ("measures", "16UC1")):
            probe.node.create_publisher(CameraInfo, f"{name}/camera_info", LATCHED).publish(pinhole(640, 480, 500))
            nodes.append(MeasuredNode(probe, stack, name, initial_box=as_text(CIRCLE[0]), image_timeout=3600))
            nodes[-1].after_answer = partial(
                send, probe.publisher(Image, f"{name}/depth"), image_message(millimetres, encoding)
            )
        poses = probe.collect(PoseStamped, "measures/target/pose")
        take_turns(nodes, messages, laps)
    print(f"640x480 depth: {len(poses)} poses for {(laps + 2) * LAP} frames")
    base, load = (statistics.median(each.loads) * 10 * PERIOD for each in nodes)
    report(f"  CPU a frame above the {base:.2f} ms of only receiving it", load - base, "ms", 0.3)
    base, delay = (statistics.median(each.delays) for each in nodes)
    report(f"  median delay above {base:.2f} ms", delay - base, "ms", 0.3)


def compare_with_fast_clock(probe: Probe, laps: int) -> None:
    messages = circling((640, 480))
    with contextlib.ExitStack() as stack:
        ours = MeasuredNode(probe, stack, "simulated", initial_box=as_text(CIRCLE[0]), use_sim_time=True)
        take_turns([ours], messages, laps)
        clock = probe.publisher(Clock, "/clock", qos_profile_sensor_data)
        timer = probe.node.create_timer(0.001, lambda: clock.publish(Clock(clock=header(time.time_ns()).stamp)))
        take_turns([ours], messages, laps)
        before = sum(thread_seconds(ours.node).values())
        spin_until(probe, time.perf_counter() + laps)
        idle = 100 * (sum(thread_seconds(ours.node).values()) - before) / laps
        probe.node.destroy_timer(timer)
    without, load = statistics.mean(ours.loads[:laps]), statistics.mean(ours.loads[laps:])
    report(f"CPU with /clock at 1 kHz, against {without:.1f}% without", load, "% of a core", 8)
    report("  and with no images", idle, "% of a core", 8)


def compare_with_crowd(probe: Probe, laps: int) -> None:
    """20 detections at 10 Hz, four frames late."""
    options = {"environment": vision_messages.provide(), "initial_box": as_text(CIRCLE[0]), "image_timeout": 3600}
    found, messages = [ros_detections([box, *CROWD]) for box in CIRCLE], circling((640, 480))

    def send(index: int) -> None:
        if index % 3 == 1:
            seen = max(index - 4, 0)
            found[seen].header = messages[seen].header
            detector.publish(found[seen])

    with contextlib.ExitStack() as stack:
        nodes = [MeasuredNode(probe, stack, name, **options) for name in ("alone", "helped")]
        detector, nodes[1].after_answer = probe.publisher(type(found[0]), "helped/detections"), send
        take_turns(nodes, messages, laps)
    base, load = (statistics.median(each.loads) * 10 * PERIOD for each in nodes)
    report(f"20 detections at 10 Hz add to the node's {base:.2f} ms a frame", 100 * (load / base - 1), "%", 33)


def time_catching_up() -> None:
    """CPU time, which a frame that came just after the detection would have to wait."""
    gc.freeze()  # as the node does
    for name, is_new in (("starts", True), ("resumes", False)):
        waits = [catch_up_wait(first, is_new) for first in range(0, LAP, 3)]
        report(f"the longest wait for a detection 300 ms late that {name} a track", 1000 * max(waits), "ms", 5)


def catch_up_wait(first: int, is_new: bool) -> float:
    """The target returns beyond the reach of the tracker's own search, so only the detection can find it."""

    def detected(box: Box, index: int) -> SimpleNamespace:
        message = detections(_stamp(index), (box, ("person", 0.9)), *((other, ("person", 0.8)) for other in CROWD))
        message.detections[0].id = "7"
        return message

    settings = NodeSettings(initial_box="" if is_new else as_text(CIRCLE[first]))
    manager = TrackManager(Tracker(search_radius=14), settings)
    path = [CIRCLE[(first + index) % LAP].moved(-250 * (index > 3), 0) for index in range(14)]
    for index, box in enumerate(path):
        manager.see(picture(None if index == 3 else box, size=(640, 480)), _stamp(index))
        manager.learn()
        if index == 2 and not is_new:
            manager.take_detections(detected(box, index))
    message, was_lost, began = detected(path[4], 4), manager.report.lost, time.thread_time()
    manager.take_detections(message)
    wait = time.thread_time() - began
    assert was_lost and not manager.report.lost and manager.report.box.overlap(path[-1]) > 0.5, "there was no catch-up"
    return wait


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
        compare_with_depth(probe, laps)
        compare_with_fast_clock(probe, laps)
        compare_with_crowd(probe, laps)
        report("start to ready, warm cache", statistics.median(seconds_to_ready(probe) for _ in range(3)), "s", 2)
        report("start to ready, first time", seconds_to_ready(probe, NUMBA_CACHE_DIR=empty_cache), "s", 6)
    time_catching_up()
    compare_encodings()


if __name__ == "__main__":
    main()
