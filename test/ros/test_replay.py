"""`ocst replay` and `replay()` against the real node, over real DDS."""

import os
import re
import select
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import recorded
from demo_bag import FIRST_BOX, PERIOD, START, box_of, camera_info, detections, image, roi, write_bag
from geometry_msgs.msg import PolygonStamped, Vector3Stamped
from harness import PATIENCE, Answer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from ocst_ros import Tracker
from ocst_ros.cli.main import main
from ocst_ros.io.bags.reader import DamagedRecording
from ocst_ros.io.dds import our_profile
from ocst_ros.io.demo_clip import FRAME_COUNT, HEIGHT, WIDTH, demo_frame, true_box
from ocst_ros.io.ros_messages import stamp_of
from ocst_ros.ros.replay import replay

FRAMES = 12
OCST = [sys.executable, "-m", "ocst_ros.cli.main"]


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("replay") / "bag", FRAMES)


@pytest.fixture
def start_replay(probe):
    processes = []

    def start(*arguments, environment=()):
        command = [*OCST, "replay", *map(str, arguments), "--namespace", probe.namespace]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        processes.append(subprocess.Popen(command, env=os.environ | dict(environment), **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def finish(probe, process, status=0):
    probe.wait_until(lambda: process.poll() is not None, "the replay's end")
    output = process.stdout.read()
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


def listen(probe, message_type, topic):
    received = probe.collect(message_type, topic)
    probe.set_parameters()  # Its reply shows that the node has heard of the subscription.
    return received


def answers(probe, polygons, count=FRAMES):
    probe.wait_until(lambda: len(polygons) >= count, "the answers")
    return [Answer.of(polygon) for polygon in polygons]


def test_a_stepped_bag_gives_the_boxes_of_the_python_api(bag):
    tracker = Tracker()
    expected = [tracker.init(demo_frame(0).image, true_box(0), 0)]
    expected += [tracker.update(demo_frame(frame).image, frame * PERIOD / 1e9) for frame in range(1, FRAMES)]
    got = list(replay(bag, initial_box=FIRST_BOX))
    assert [(answer.frame, answer.stamp) for answer in got] == [(n, START + n * PERIOD) for n in range(FRAMES)]
    assert not any(answer.lost for answer in got)
    assert np.allclose([box_of(answer.bbox) for answer in got], [seen.box for seen in expected], atol=1)
    assert [answer.confidence for answer in got] == pytest.approx([seen.confidence for seen in expected], abs=1e-5)


def test_the_bags_roi_starts_the_track_on_the_frame_before_it(tmp_path):
    extra = [(3, "/operator/pick", roi(true_box(3))), (6, "/target/bbox", roi((400, 10, 50, 50)))]
    got = list(replay(write_bag(tmp_path / "bag", FRAMES, extra)))
    assert [answer.lost for answer in got] == [True] * 4 + [False] * (FRAMES - 4)
    assert all(answer.bbox.width == 0 for answer in got[:4])
    assert all(box_of(answer.bbox).overlap(true_box(answer.frame)) > 0.7 for answer in got[4:])


def test_keywords_override_the_parameter_file(bag, tmp_path):
    file = tmp_path / "tracker.yaml"
    file.write_text("/**: {ros__parameters: {initial_box: [1, 1, 20, 20], image_transport: compressed, autostart: no}}")
    got = list(replay(bag, file, initial_box=FIRST_BOX))
    assert box_of(got[-1].bbox).overlap(true_box(FRAMES - 1)) > 0.7
    with pytest.raises(ValueError, match="the nearest is 'algorithm'"):
        list(replay(bag, algoritm="ocst"))


@pytest.mark.parametrize("use_sim_time", [False, True])
def test_a_recorded_hang_is_lost_unless_it_is_a_simulation(tmp_path, use_sim_time):
    hung = write_bag(tmp_path / "bag", [recorded.Make().image(index, demo_frame(0).image) for index in range(30)])
    got = replay(hung, initial_box=FIRST_BOX, use_sim_time=use_sim_time)
    assert [answer.lost for answer in got] == [False] * 25 + [not use_sim_time] * 5


def test_a_damaged_recording_raises_after_its_last_answer(tmp_path):
    (file,) = write_bag(tmp_path / "bag", FRAMES).glob("*.mcap")
    recorded.cut(file, 0.55)
    frames = []
    with pytest.raises(DamagedRecording, match="cannot be read to its end"):
        frames.extend(answer.frame for answer in replay(file, initial_box=FIRST_BOX))
    assert frames == list(range(FRAMES // 2))


CLIENT_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="mine" is_default_profile="true"><rtps><builtin><discovery_config>
  <discoveryProtocol>CLIENT</discoveryProtocol><discoveryServersList>{}</discoveryServersList>
</discovery_config></builtin></rtps></participant></profiles>"""
LOCATOR = "<locator><udpv4><address>127.0.0.1</address><port>{}</port></udpv4></locator>"
# Before Kilted's Fast DDS 3, a server has a prefix as well as an address.
OLD_SERVER = """<RemoteServer prefix="44.53.00.5f.45.50.52.4f.53.49.4d.41">
<metatrafficUnicastLocatorList>{}</metatrafficUnicastLocatorList></RemoteServer>"""
# The user's program has had a node of its own, so Fast DDS has read the user's settings in that process for good.
USERS_PROGRAM = """
import sys, time, rclpy
from ocst_ros.ros.replay import replay
if sys.argv[2] == "with a node":
    rclpy.init(); node = rclpy.create_node("mine"); time.sleep(1); node.destroy_node(); rclpy.shutdown()
print("replaying", flush=True); input()
print(len(list(replay(sys.argv[1], initial_box="1,1,40,40"))))
"""


@pytest.mark.parametrize("way", ["profile variable", "profile in the folder", "environment file", "easy mode"])
def test_it_stays_away_from_the_users_discovery_server(bag, tmp_path, way):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        port, (variable,) = server.getsockname()[1], our_profile()
        locator = LOCATOR.format(port)
        default_name = f"DEFAULT_{variable.split('_')[0]}_PROFILES.xml"
        profile = tmp_path / (default_name if way == "profile in the folder" else "mine.xml")
        profile.write_text(CLIENT_PROFILE.format(locator if "FASTDDS" in variable else OLD_SERVER.format(locator)))
        (tmp_path / "variables.json").write_text(f'{{"ROS_DISCOVERY_SERVER": "127.0.0.1:{port}"}}')
        # In easy mode Fast DDS starts a server with this command.
        (tmp_path / "fastdds").write_text("#!/bin/sh\ntouch started\n")
        (tmp_path / "fastdds").chmod(0o755)
        environment = {
            "profile variable": {variable: str(profile)},
            "profile in the folder": {"SKIP_DEFAULT_XML_FILE": "0"},
            "environment file": {"FASTDDS_ENVIRONMENT_FILE": "variables.json"},
            "easy mode": {"ROS2_EASY_MODE": "127.0.0.1", "PATH": f"{tmp_path}:{os.environ['PATH']}"},
        }[way]
        command = [sys.executable, "-c", USERS_PROGRAM, bag, "alone" if way == "easy mode" else "with a node"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **pipes) as user:
            try:
                assert "replaying\n" in iter(user.stdout.readline, "")
                assert bool(received(server)) == (way != "easy mode"), "the user's own node does reach the server"
                output, _ = user.communicate("\n", timeout=PATIENCE)
            finally:
                user.kill()
        assert output.split()[-1] == str(FRAMES)
        assert not received(server) and not (tmp_path / "started").exists()


def received(server):
    packets = []
    while select.select([server], [], [], 0)[0]:
        packets.append(server.recv(65536))
    return packets


def test_it_waits_for_a_node_that_starts_later_and_loses_no_frame(probe, start_node, start_replay, bag):
    process = start_replay(bag, "--step")
    while "waiting for the tracker node" not in (line := process.stdout.readline()):
        assert line
    start_node("-r", "image:=front/image", initial_box=FIRST_BOX)
    assert f"sent {FRAMES} frames, of which the node answered {FRAMES}" in finish(probe, process)


def test_it_keeps_the_recorded_pace_and_drives_the_clock(probe, start_node, start_replay, bag):
    start_node(initial_box=FIRST_BOX, use_sim_time=True)
    polygons, ticks = listen(probe, PolygonStamped, "target/polygon"), []
    probe.node.create_subscription(Clock, "/clock", lambda tick: ticks.append(tick.clock), 1000)
    finish(probe, start_replay(bag, "--rate", 0.1))
    assert stamp_of(answers(probe, polygons, 1)[0]) == START
    times = [tick.sec * 10**9 + tick.nanosec for tick in ticks]
    assert times == sorted(times)
    assert START <= times[0] < times[-1] <= START + (FRAMES - 1) * PERIOD
    # Ticks between the frames show that it waited for them.
    assert any((time - START) % PERIOD for time in times)


def test_detections_and_camera_info_are_replayed(probe, start_node, start_replay, vision_environment, tmp_path):
    extra = [(0, "/camera/camera_info", camera_info(0)), (5, "/yolo/detections", detections(2))]
    start_node(environment=vision_environment)
    polygons, bearings = (
        listen(probe, PolygonStamped, "target/polygon"),
        listen(probe, Vector3Stamped, "target/bearing"),
    )
    finish(probe, start_replay(write_bag(tmp_path / "bag", FRAMES, extra), "--step", environment=vision_environment))
    assert [answer.lost for answer in answers(probe, polygons)] == [True] * 6 + [False] * (FRAMES - 6)
    probe.wait_until(lambda: len(bearings) == FRAMES - 6, "the bearings")
    ray, (x, y) = bearings[-1].vector, true_box(FRAMES - 1).centre
    assert (ray.x / ray.z, ray.y / ray.z) == pytest.approx(((x - WIDTH / 2) / 500, (y - HEIGHT / 2) / 500), abs=0.02)


@pytest.mark.parametrize("depth_topic", ["/a_depth", "/z_depth"])
def test_the_nodes_camera_is_taken_and_a_bad_frame_skipped(probe, start_node, start_replay, tmp_path, depth_topic):
    frames = [image(0), image(1, encoding="nonsense"), image(2)]
    bag = write_bag(tmp_path / "bag", frames, [(0, "/rear", image(110))], topic="/front")
    start_node("-r", "image:=/front", "-r", f"depth:={depth_topic}", initial_box=FIRST_BOX)
    output = finish(probe, start_replay(bag, "--step"))
    assert "frame 1 skipped: the encoding 'nonsense'" in output
    assert "sent 2 frames, of which the node answered 2; 1 unusable" in output


def test_a_folder_is_replayed_but_never_beside_a_live_camera(probe, start_node, start_replay, tmp_path):
    for frame in range(3):
        cv2.imwrite(str(tmp_path / f"{frame}.png"), demo_frame(frame).image)
    start_node(initial_box=FIRST_BOX)
    assert "the node answered 3" in finish(probe, start_replay(tmp_path, "--step"))
    probe.publisher(Image, "image")
    slow_replay = start_replay(tmp_path, "--fps=0.1")  # Long enough for DDS to discover the camera on a busy machine.
    assert f"already publishes {probe.namespace}/image" in finish(probe, slow_replay, status=1)


def test_one_node_takes_a_recording_from_another_camera_after_the_first(probe, start_node, start_replay, bag, tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), demo_frame(20).image)
    start_node(initial_box=FIRST_BOX)
    assert f"the node answered {FRAMES}" in finish(probe, start_replay(bag, "--step"))
    assert "the node answered 1" in finish(probe, start_replay(tmp_path, "--step", "--delay=0.5"))


def test_a_cut_off_bag_is_replayed_as_far_as_it_goes(probe, start_node, start_replay, tmp_path):
    (file,) = write_bag(tmp_path / "bag", FRAMES).glob("*.mcap")
    recorded.cut(file, 0.55)
    start_node(initial_box=FIRST_BOX)
    output = finish(probe, start_replay(file, "--step"), status=1)
    assert f"sent {FRAMES // 2} frames, of which the node answered {FRAMES // 2}" in output
    assert "cannot be read to its end" in output


def test_it_ends_when_the_node_does(probe, start_node, start_replay, bag):
    node = start_node()
    polygons = listen(probe, PolygonStamped, "target/polygon")
    process = start_replay(bag, "--rate", 0.02)
    answers(probe, polygons, 1)
    node.stop()
    assert "the node has gone" in finish(probe, process, status=1)


def test_with_no_node_it_says_so(probe, start_replay, bag):
    output = finish(probe, start_replay(bag, "--wait", 0.2), status=1)
    assert f"no tracker node is ready in the namespace {probe.namespace}" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "missing does not exist"),
        (["BAG", "--topic", "/rear"], "choose with --topic from /camera/image_raw"),
        (["BAG", "--rate", "0"], "--rate is 0"),
        (["BAG", "--delay", "-1"], "--delay is -1"),
        (["BAG", "--wait", "nan"], "--wait is nan"),
        (["BAG", "--namespace", "my robot"], "not a ROS name"),
    ],
)
def test_bad_input_is_one_line_without_waiting_for_a_node(bag, capsys, arguments, cause):
    assert main(["replay", *(str(bag) if word == "BAG" else word for word in arguments)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_regression_test_in_the_docs_passes(tmp_path):
    page = Path(__file__).parents[2] / "docs" / "recordings.md"
    (tmp_path / "test_flight.py").write_text(re.search(r"```python\n(.*?)```", page.read_text(), re.DOTALL)[1])
    write_bag(tmp_path / "flight", FRAME_COUNT)
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert "1 passed" in result.stdout, result.stdout
