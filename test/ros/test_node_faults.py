"""The real node over real DDS, when cameras, clocks and command lines misbehave."""

import array
import signal
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from harness import FIRST_STAMP_NS, header, image_message
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from scene import as_text, is_on, picture, walking
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from ocst_ros.io.stamps import stamp_of

START = as_text(walking(0))


def frame(index):
    return image_message(picture(walking(index)))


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
    camera.step(message)
    for _ in range(200):
        camera.send(message)
    probe.wait_until(lambda: stamp_of(camera.polygons[-1]) == camera.stamp, "the last frame")
    assert len(camera.polygons) < 50

    reset = probe.node.create_client(Trigger, "ocst_tracker/reset")
    probe.wait_until(lambda: camera.send(message) or reset.service_is_ready())
    answer = reset.call_async(Trigger.Request())
    probe.wait_until(lambda: camera.send(message) or answer.done(), "an answer amid the flood")


def test_a_dead_camera_is_lost_and_the_target_is_taken_up_again(probe, start_node):
    node = start_node(initial_box=START)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    camera, broken = probe.camera(), frame(0)
    broken.encoding = "h264"
    for index in range(5):
        camera.step(frame(index))
    probe.wait_until(lambda: boxes and boxes[-1].width)
    assert probe.set_parameters(image_timeout=0.5).successful
    wait_for_lost(probe, boxes, flags)
    assert f"no image on {probe.namespace}/image" in node.wait_for_log("the camera has stalled")

    probe.wait_until(lambda: is_on(camera.step(frame(6)).box, walking(6)) and boxes[-1].width)
    probe.wait_until(lambda: camera.send(broken) or not boxes[-1].width, "lost, on frames that are all refused")
    assert "'h264'" in node.wait_for_log("no usable image")


def test_the_log_says_why_no_image_comes(probe, start_node):
    probe.node.create_publisher(CompressedImage, "image/compressed", 10)
    node = start_node()
    assert f"no image on {probe.namespace}/image" in node.wait_for_log("set image_transport:=compressed")


def test_simulated_time_and_a_bag_that_pauses_and_loops(probe, start_node):
    def set_clock(stamp):
        clock.publish(Clock(clock=header(stamp).stamp))

    node = start_node("-r", f"/clock:={probe.namespace}/clock", use_sim_time=True, initial_box=START, image_timeout=0.5)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    wait_for_lost(probe, boxes, flags)
    statuses, clock = probe.collect(DiagnosticArray, "/diagnostics"), probe.publisher(Clock, "clock")
    probe.wait_until(lambda: set_clock(FIRST_STAMP_NS) or FIRST_STAMP_NS in map(stamp_of, statuses), "the node's clock")
    camera = probe.camera()
    for index in range(20):
        camera.step(frame(index))

    statuses.clear()
    probe.wait_until(lambda: list(map(stamp_of, statuses)).count(FIRST_STAMP_NS) >= 3, "a pause of two seconds")
    assert boxes[-1].width and not flags[-1].data and node.lines[-1].endswith("tracking (track 1)\n")
    set_clock(FIRST_STAMP_NS + 10**9)
    wait_for_lost(probe, boxes, flags)

    statuses.clear()
    probe.wait_until(lambda: set_clock(FIRST_STAMP_NS) or FIRST_STAMP_NS in map(stamp_of, statuses), "the loop")
    assert camera.step(frame(0), FIRST_STAMP_NS).box == walking(0)
    for index, stamp in enumerate([FIRST_STAMP_NS, 0, 0, FIRST_STAMP_NS + 1], start=1):
        assert is_on(camera.step(frame(index), stamp).box, walking(index))

    probe.wait_until(lambda: boxes[-1].width)
    probe.node.destroy_publisher(camera.publisher)  # The bag ends, and the clock stands still for good.
    wait_for_lost(probe, boxes, flags)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_last_message_is_lost(probe, start_node, number):
    node = start_node(initial_box=START)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    camera = probe.camera()
    probe.wait_until(lambda: camera.step(frame(0)) and boxes and boxes[-1].width and flags and not flags[-1].data)
    assert node.stop(number) == 0
    probe.wait_until(lambda: boxes[-1] == RegionOfInterest() and flags[-1].data, "the last message")


def test_it_loads_no_library_that_only_the_commands_need(probe, start_node):
    node = start_node(initial_box=START)
    assert not probe.camera().step(frame(0)).lost
    loaded = Path(f"/proc/{node.process.pid}/maps").read_text()
    names = ("llvmlite", "matplotlib", "scipy", "sklearn", "zstandard")
    assert [name for name in names if f"/{name}/" in loaded] == ["llvmlite"]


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
        (["--params-file", "missing.yaml"], "missing.yaml: No such file"),
        (["-r", "image:=not a name"], "not a name"),
    ],
)
def test_a_wrong_command_line_ends_it_with_the_cause(start_node, arguments, cause):
    node = start_node(*arguments, is_awaited=False)
    assert node.wait() == 2 and cause in node.lines[-1]
