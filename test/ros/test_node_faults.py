"""The real node over real DDS, when cameras, clocks and command lines misbehave."""

import array
import os
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from harness import FIRST_STAMP_NS, FRAME_PERIOD_NS, header, image_message
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from scene import ELSEWHERE, as_text, is_on, picture, walking
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from ocst_ros.io.ros_messages import stamp_of
from ocst_ros.stream.timeline import FROZEN

START = as_text(walking(0))


def frame(index):
    return image_message(picture(walking(index)))


WITH_A_HAND_CLOCK = """
import pathlib, types
from ocst_ros.ros import clock, main, node
now = lambda: int(pathlib.Path({path!r}).read_text())
node.time = clock.time = types.SimpleNamespace(monotonic_ns=now, monotonic=lambda: now() / 1e9)
{setup}
main.main()
"""


class HandClock:
    """Stands in for the node's steady clock, and moves only when it is told to."""

    def __init__(self, path):
        self.path, self.now = path, 10**12
        self.advance(0)

    def advance(self, seconds):
        self.now += round(seconds * 1e9)
        self.path.with_suffix(".next").write_text(str(self.now))
        self.path.with_suffix(".next").replace(self.path)

    def program(self, setup=""):
        return "-c", WITH_A_HAND_CLOCK.format(path=str(self.path), setup=setup)


@pytest.fixture
def steady(tmp_path):
    return HandClock(tmp_path / "time")


def wait_for_lost(probe, boxes, flags):
    """Until lost and the empty box have been repeated."""
    probe.wait_until(lambda: boxes[-3:] == [RegionOfInterest()] * 3 and flags[-3:] == [Bool(data=True)] * 3, "lost")


@pytest.mark.parametrize("is_camera_first", [True, False])
def test_the_subscription_follows_a_camera_that_restarts(probe, start_node, is_camera_first):
    early = probe.node.create_publisher(Image, "image", qos_profile_sensor_data) if is_camera_first else None
    start_node(initial_box=START)
    for qos in (qos_profile_sensor_data, 10, qos_profile_sensor_data):
        camera = probe.camera(qos=qos)
        if early:
            early = not probe.node.destroy_publisher(early)
        wanted = [ReliabilityPolicy.RELIABLE if qos == 10 else ReliabilityPolicy.BEST_EFFORT]

        def is_matched(camera=camera, wanted=wanted):
            subscriptions = probe.node.get_subscriptions_info_by_topic(f"{probe.namespace}/image")
            camera.send(frame(0))
            return [each.qos_profile.reliability for each in subscriptions] == wanted

        probe.wait_until(is_matched, f"a subscription that is {wanted}")
        camera.polygons.clear()
        probe.wait_until(lambda camera=camera: camera.send(frame(0)) or any(p.polygon.points for p in camera.polygons))
        probe.node.destroy_publisher(camera.publisher)


def test_a_node_that_falls_behind_skips_to_the_newest_frames_and_stays_responsive(probe, start_node):
    start_node(image_transport="compressed")
    camera = probe.camera("image/compressed", CompressedImage)
    # A thousand times slower to decode than to send.
    png = cv2.imencode(".png", np.zeros((4000, 4000, 3), np.uint8), [cv2.IMWRITE_PNG_COMPRESSION, 9])[1]
    message = CompressedImage(format="png", data=array.array("B", png.tobytes()))

    def answers_to_a_burst():
        camera.polygons.clear()
        for _ in range(199):
            camera.send(message)
        camera.step(message)
        return len(camera.polygons)

    probe.wait_until(lambda: answers_to_a_burst() < 50, "frames to be skipped")

    reset = probe.node.create_client(Trigger, "ocst_tracker/reset")
    probe.wait_until(lambda: camera.send(message) or reset.service_is_ready())
    answer = reset.call_async(Trigger.Request())
    probe.wait_until(lambda: camera.send(message) or answer.done(), "an answer amid the flood")


def test_a_dead_camera_is_lost_and_the_target_is_taken_up_again(probe, start_node, steady):
    node = start_node(program=steady.program(), initial_box=START, image_timeout=0.5)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    camera, broken = probe.camera(), frame(0)
    broken.encoding = "h264"
    for index in range(5):
        camera.step(frame(index))
    probe.wait_until(lambda: boxes and boxes[-1].width)
    probe.status_where(frames="5", state="tracking")
    steady.advance(0.6)
    wait_for_lost(probe, boxes, flags)
    assert f"no image on {probe.namespace}/image" in node.wait_for_log("the camera has stalled")

    probe.wait_until(lambda: is_on(camera.step(frame(6)).box, walking(6)) and boxes[-1].width)
    camera.send(broken)
    probe.status_where(frames_refused="1")
    steady.advance(0.6)
    probe.wait_until(lambda: camera.send(broken) or not boxes[-1].width, "lost, on frames that are all refused")
    assert "'h264'" in node.wait_for_log("no usable image")


def test_a_driver_that_repeats_its_picture_is_lost_until_the_picture_changes(probe, start_node):
    start_node(initial_box=START, frozen_timeout=1.0)
    camera = probe.camera()
    assert not any(camera.step(frame(index)).lost for index in range(5))
    assert [camera.step(frame(4)).lost for _ in range(40)] == [False] * 30 + [True] * 10
    probe.status_where(state="lost", reason=FROZEN)
    assert is_on(camera.step(frame(5)).box, walking(5))

    stuck = camera.stamp
    probe.wait_until(lambda: camera.step(frame(5), stuck).lost, "lost, with a stamp that stands still too")


def swaying(count):
    return frame(abs(count % 20 - 10))


@pytest.mark.parametrize("is_node_stopped", [False, True], ids=["the camera stalls", "the node is stopped"])
def test_old_frames_are_answered_as_lost(probe, start_node, steady, is_node_stopped):
    def live(count):
        steady.advance(0.05)
        return camera.step(swaying(count), steady.now + offset)

    node = start_node(program=steady.program(), initial_box=list(walking(10)), image_timeout=0.5)
    camera, offset = probe.camera(), 3600 * 10**9  # The camera has a clock of its own.
    assert not any(live(count).lost for count in range(40))
    stalled, first = camera.stamp + FRAME_PERIOD_NS, len(camera.polygons)
    if is_node_stopped:
        node.process.send_signal(signal.SIGSTOP)
        os.waitpid(node.process.pid, os.WUNTRACED)
        camera.send(swaying(0), stalled)
        camera.send(swaying(1), stalled + FRAME_PERIOD_NS)
    steady.advance(4)
    node.process.send_signal(signal.SIGCONT)
    probe.wait_until(lambda: len(camera.polygons) == first + 2 * is_node_stopped, "the queued frames")
    for count in range(2, 12):
        camera.step(swaying(count), stalled + count * 10**9 // 4)
    assert not any(polygon.polygon.points for polygon in camera.polygons[first:])
    assert not all(live(count).lost for count in range(12, 40))


HELD_UP_IN_THE_THIRD_FRAME = """
import itertools
see, count = node.TrackManager.see, itertools.count(1)
def see_slowly(*arguments):
    if next(count) == 3:
        node.time.monotonic_ns = lambda: now() + 10**9
    return see(*arguments)
node.TrackManager.see = see_slowly
"""


def test_a_frame_that_grew_old_inside_the_node_is_answered_as_lost(probe, start_node, steady):
    start_node(program=steady.program(HELD_UP_IN_THE_THIRD_FRAME), initial_box=START, image_timeout=0.5)
    camera = probe.camera()
    assert [camera.step(frame(index)).lost for index in range(3)] == [False, False, True]


def test_an_roi_waits_for_a_silent_camera(probe, start_node):
    node = start_node(image_timeout=0.2)
    camera, rois = probe.camera(), probe.publisher(RegionOfInterest, "target/init_roi")
    camera.step(frame(0))
    probe.status_where(state="no images", frames="1")
    rois.publish(RegionOfInterest(x_offset=walking(30).x, y_offset=walking(30).y, width=48, height=48))
    rois.wait_for_all_acked()
    assert probe.set_parameters(image_timeout=3600).successful
    assert camera.step(frame(30)).box == walking(30), node.log


@pytest.mark.parametrize("frame_id", ["rear", "camera_optical"], ids=["its own frame_id", "the same frame_id"])
def test_a_second_camera_gets_a_warning_and_no_box(probe, start_node, steady, frame_id):
    node = start_node(program=steady.program(), initial_box=START)
    camera = probe.camera()
    for index in range(5):
        camera.step(frame(index))
    second = probe.camera()
    second.frame_id, second.stamp = frame_id, camera.stamp + 1000
    for index in range(5, 15):
        # It shows the target too, so the picture cannot be what keeps it out.
        second.send(image_message(picture(walking(index), ELSEWHERE)))
        second.publisher.wait_for_all_acked()
        if frame_id == "rear":
            assert is_on(camera.step(frame(index)).box, walking(index))
        else:
            camera.send(frame(index))
            camera.publisher.wait_for_all_acked()
    assert f"{probe.namespace}/image" in node.wait_for_log("frame refused: a second camera publishes on")

    probe.node.destroy_publisher(second.publisher)
    first = len(camera.polygons)
    probe.wait_until(
        lambda: (
            steady.advance(0.1) or camera.send(frame(14)) or any(one.polygon.points for one in camera.polygons[first:])
        )
    )
    assert {(stamp_of(one) - FIRST_STAMP_NS) % FRAME_PERIOD_NS for one in camera.polygons} == {0}


def test_the_log_says_why_no_image_comes(probe, start_node):
    probe.node.create_publisher(CompressedImage, "image/compressed", 10)
    node = start_node()
    assert f"no image on {probe.namespace}/image" in node.wait_for_log("set image_transport:=compressed")


def test_simulated_time_and_a_bag_that_pauses_and_loops(probe, start_node, steady):
    def set_clock(stamp):
        clock.publish(Clock(clock=header(stamp).stamp))

    options = {"use_sim_time": True, "initial_box": START, "image_timeout": 0.5}
    node = start_node("-r", f"/clock:={probe.namespace}/clock", program=steady.program(), **options)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    wait_for_lost(probe, boxes, flags)
    statuses, clock = probe.collect(DiagnosticArray, "/diagnostics"), probe.publisher(Clock, "clock")
    probe.wait_until(lambda: set_clock(FIRST_STAMP_NS) or FIRST_STAMP_NS in map(stamp_of, statuses), "the node's clock")
    camera = probe.camera()
    for index in range(20):
        camera.step(frame(index))

    paused = probe.node.create_timer(0.025, lambda: set_clock(FIRST_STAMP_NS))  # as `ros2 bag play --clock` does
    for seconds in (0, 3, 3):
        steady.advance(seconds)
        statuses.clear()
        probe.wait_until(lambda: list(map(stamp_of, statuses)).count(FIRST_STAMP_NS) >= 2, "the pause to go on")
    paused.cancel()
    assert boxes[-1].width and not flags[-1].data and node.lines[-1].endswith("tracking (track 1)\n")
    set_clock(FIRST_STAMP_NS + 10**9)
    wait_for_lost(probe, boxes, flags)

    statuses.clear()
    probe.wait_until(lambda: set_clock(FIRST_STAMP_NS) or FIRST_STAMP_NS in map(stamp_of, statuses), "the loop")
    assert camera.step(frame(0), FIRST_STAMP_NS).box == walking(0)
    for index, stamp in enumerate([FIRST_STAMP_NS, 0, 0, FIRST_STAMP_NS + 1], start=1):
        assert is_on(camera.step(frame(index), stamp).box, walking(index))

    probe.wait_until(lambda: boxes[-1].width)
    probe.status_where(frames="25")
    probe.node.destroy_publisher(camera.publisher)  # The bag ends, and the clock stands still for good.
    steady.advance(1)
    wait_for_lost(probe, boxes, flags)


@pytest.mark.parametrize("is_still_listed", [False, True], ids=["exits", "is killed or hangs"])
def test_a_camera_that_stalls_is_lost_after_the_clocks_publisher(probe, start_node, steady, is_still_listed):
    options = {"use_sim_time": True, "initial_box": START, "image_timeout": 0.5, "frozen_timeout": 0.1}
    start_node("-r", f"/clock:={probe.namespace}/clock", program=steady.program(), **options)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    statuses, clock = probe.collect(DiagnosticArray, "/diagnostics"), probe.publisher(Clock, "clock")
    ticking = probe.node.create_timer(0.025, lambda: clock.publish(Clock(clock=header(FIRST_STAMP_NS).stamp)))
    probe.wait_until(lambda: FIRST_STAMP_NS in map(stamp_of, statuses), "the node's clock")
    camera = probe.camera()
    assert not any(camera.step(frame(0)).lost for _ in range(10)), "a simulator's still picture is not frozen"
    probe.wait_until(lambda: boxes[-1].width and not flags[-1].data)
    probe.status_where(frames="10")
    ticking.cancel()
    if is_still_listed:
        probe.wait_until(lambda: steady.advance(1) or flags[-1].data, "the node's patience to end")
    else:
        probe.node.destroy_publisher(clock)
        steady.advance(1)
    wait_for_lost(probe, boxes, flags)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_last_message_is_lost(probe, start_node, number):
    node = start_node(initial_box=START)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    camera = probe.camera()
    probe.wait_until(lambda: camera.step(frame(0)) and boxes and boxes[-1].width and flags and not flags[-1].data)
    assert node.stop(number) == 0
    probe.wait_until(lambda: boxes[-1] == RegionOfInterest() and flags[-1].data, "the last message")


def test_it_loads_no_library_that_tracking_does_not_need(probe, start_node):
    node = start_node(initial_box=START)
    assert not probe.camera().step(frame(0)).lost
    loaded = Path(f"/proc/{node.process.pid}/maps").read_text()
    names = ("llvmlite", "matplotlib", "scipy", "sklearn", "zstandard")
    assert [name for name in names if f"/{name}/" in loaded] == ["llvmlite"]


def test_scikit_learn_can_be_imported_in_the_nodes_process(start_node):
    program = "from ocst_ros.ros.main import main; main(); import sklearn.svm; print('imported')"
    node = start_node(program=("-c", program))
    assert node.stop() == 0 and node.lines[-1] == "imported\n"


def test_it_says_that_it_compiles_and_is_lost_and_can_be_stopped_meanwhile(probe, start_node, tmp_path):
    node = start_node(is_awaited=False, environment={"NUMBA_CACHE_DIR": str(tmp_path)})
    node.wait_for_log("compiling")
    wait_for_lost(probe, probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost"))
    assert node.stop() == 0
    assert "ready" not in node.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "lost_threshold:=7"], "lost_threshold is 7, but must be a number from 0 to 1"),
        (["-p", "use_sim_time:=maybe"], "use_sim_time is 'maybe'"),
        (["-p", "qos_overrides./image.subscription.reliability:=fast"], "reliability is 'fast', but must be"),
        (["-p", "qos_overrides./image.subscription.depth:=-1"], "depth is -1, but must be a whole number"),
        (["-p", "lower_radius_min:=9", "-p", "lower_radius_max:=5"], "must be 0 or above lower_radius_min"),
        (["--params-file", "missing.yaml"], "missing.yaml: No such file"),
        (["-r", "image:=not a name"], "not a name"),
    ],
)
def test_a_wrong_command_line_ends_it_with_the_cause(start_node, arguments, cause):
    node = start_node(*arguments, is_awaited=False)
    assert node.wait() == 2 and cause in node.lines[-1]
