"""The real node over real DDS, in a robot's stack: its pose, its operator, its saved target and its lifecycle."""

import signal

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PolygonStamped, PoseStamped
from harness import FIRST_STAMP_NS, FRAME_PERIOD_NS, LATCHED, header, image_message, pinhole, selection
from lifecycle_msgs.srv import GetState
from scene import ELSEWHERE, as_text, is_on, picture, walking
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from visualization_msgs.msg import ImageMarker

from ocst_ros.io.drawing import annotate
from ocst_ros.io.images import read_bgr
from ocst_ros.stream.position import UNMATCHED

START = as_text(walking(0))


def frame(index):
    return image_message(picture(walking(index), ELSEWHERE))


def values(status):
    return {each.key: each.value for each in status.values}


def xyz(point):
    return point.x, point.y, point.z


def test_the_pose_from_depth_that_comes_before_or_after_its_image(probe, start_node, tf_environment):
    from tf2_msgs.msg import TFMessage
    from vision_msgs.msg import Detection2D

    def send_depth(stamp):
        millimetres = np.full((120, 160), 5000, np.uint16)
        millimetres[20:44, 16:28] = 2000
        message = image_message(millimetres, "16UC1")
        message.header = header(stamp)
        depth.publish(message)

    def is_placed(is_depth_first):
        """It is not if the machine held this test up for longer than an image waits for its depth."""
        if is_depth_first:
            send_depth(camera.stamp + FRAME_PERIOD_NS)
        answer = camera.step(frame(0))
        if not is_depth_first:
            send_depth(camera.stamp)
        probe.wait_until(lambda: detections and detections[-1].header == answer.header)
        return detections[-1].results[0].pose.pose.position.z

    probe.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(pinhole(320, 240, 200))
    start_node("-r", "/tf:=tf", environment=tf_environment, initial_box=START, target_frame="person")
    poses, transforms = probe.collect(PoseStamped, "target/pose"), probe.collect(TFMessage, "tf")
    detections, depth = probe.collect(Detection2D, "target/detection"), probe.publisher(Image, "depth")
    camera = probe.camera()
    for is_depth_first in (True, False):
        probe.wait_until(lambda: is_placed(is_depth_first))  # noqa: B023
        probe.wait_until(lambda: poses and poses[-1].header == header(camera.stamp))
        probe.wait_until(lambda: transforms and transforms[-1].transforms[0].header == poses[-1].header)
        pose, (moved,) = poses[-1].pose, transforms[-1].transforms
        assert xyz(pose.position) == pytest.approx((-1.16, -0.56, 2), abs=0.02)
        assert detections[-1].results[0].pose.pose == pose
        assert (moved.child_frame_id, xyz(moved.transform.translation)) == ("person", xyz(pose.position))
        assert moved.transform.rotation == pose.orientation
    assert float(values(probe.status_where(range_source="depth"))["range_m"]) == pytest.approx(2.38, abs=0.02)

    count = len(poses)
    assert not camera.step(frame(0)).lost, "the box does not wait for depth"
    assert "no range" in probe.status_where(no_range_reason=UNMATCHED).message
    assert probe.set_parameters(target_height=1.2).successful
    assert camera.step(image_message(picture())).lost
    found = probe.wait_until(lambda: not (answer := camera.step(frame(0))).lost and answer)
    probe.wait_until(lambda: poses[-1].header == found.header)
    assert len(poses) == count + 1 and poses[-1].pose.position.z == pytest.approx(5, rel=0.05)


def test_without_tf2_msgs_or_with_the_cameras_own_frame_only_tf_is_missing(probe, start_node):
    probe.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(pinhole(320, 240, 200))
    node = start_node(initial_box=START, target_frame="camera_optical", target_height=1.2)
    poses, camera = probe.collect(PoseStamped, "target/pose"), probe.camera()
    probe.wait_until(lambda: camera.step(frame(0)) and poses)
    assert node.wait_for_log("target_frame is not published: ")


def test_an_operator_selects_on_old_video_and_taps(probe, start_node):
    start_node(initial_box=as_text(ELSEWHERE))
    operator, camera = probe.publisher(PolygonStamped, "target/select"), probe.camera()
    operator.publish(selection([]))
    assert "one or more points" in values(probe.status_where(targets_refused="1"))["last_target_refusal"]
    for index in range(31):
        assert is_on(camera.step(frame(index)).box, ELSEWHERE)
    x, y, width, height = walking(1)
    operator.publish(selection([(x, y), (x + width, y + height)], FIRST_STAMP_NS + FRAME_PERIOD_NS))
    probe.status_where(track_id="2", state="tracking")
    assert is_on(camera.step(frame(31)).box, walking(31))
    operator.publish(selection([ELSEWHERE.centre]))
    probe.wait_until(lambda: (box := camera.step(frame(31)).box) and ELSEWHERE.holds(box.centre), "the tapped target")


@pytest.mark.parametrize("was_inactive", [False, True])
def test_an_unstamped_selection_in_a_silence_is_of_the_picture_that_the_operator_sees(probe, start_node, was_inactive):
    """That is the last one, unless it was only the node that took no images."""
    start_node()
    operator, camera = probe.publisher(PolygonStamped, "target/select"), probe.camera()
    camera.step(frame(0))
    if was_inactive:
        assert probe.change_state("deactivate")
        probe.wait_until(lambda: not operator.get_subscription_count())
        assert probe.change_state("activate")
        probe.wait_until(lambda: operator.get_subscription_count() and camera.publisher.get_subscription_count())
    assert probe.set_parameters(image_timeout=0.05).successful
    probe.status_where(state="no images")
    x, y, width, height = walking(30 if was_inactive else 0)
    operator.publish(selection([(x, y), (x + width, y + height)]))
    probe.status_where(track_id="" if was_inactive else "1")
    assert probe.set_parameters(image_timeout=3600).successful
    assert is_on(probe.wait_until(lambda: camera.step(frame(30)).box), walking(30))


def test_depth_in_another_frame_than_the_image_gives_no_pose(probe, start_node):
    def reason():
        message.header = header(camera.stamp + FRAME_PERIOD_NS, "depth_optical")
        depth.publish(message)
        camera.step(frame(0))
        return statuses and values(statuses[-1].status[0]).get("no_range_reason", "")

    probe.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(pinhole(320, 240, 200))
    start_node("-r", "/diagnostics:=status", initial_box=START)
    poses, statuses = probe.collect(PoseStamped, "target/pose"), probe.collect(DiagnosticArray, "status")
    depth, camera = probe.publisher(Image, "depth"), probe.camera()
    message = image_message(np.full((24, 32), 2000, np.uint16), "16UC1")
    probe.wait_until(lambda: "'depth_optical' and the image's 'camera_optical'" in (reason() or ""))
    assert not poses


def test_the_marker_and_the_compressed_picture(probe, start_node):
    start_node(initial_box=START)
    markers = probe.collect(ImageMarker, "target/marker")
    pictures, camera = probe.collect(CompressedImage, "target/debug_image/compressed"), probe.camera()
    seen = camera.step(frame(0)).header
    probe.wait_until(lambda: pictures and markers and markers[-1].header == seen)
    marker, drawn = markers[-1], annotate(read_bgr(frame(0)), walking(0), 1.0, False)
    assert [(point.x, point.y) for point in marker.points] == [(20, 40), (68, 40), (68, 88), (20, 88)]
    assert (marker.type, marker.action, marker.outline_color.a) == (marker.POLYGON, marker.ADD, 1) and marker.scale
    assert pictures[0].header == seen and len(pictures[0].data) < drawn.size / 20
    assert np.abs(read_bgr(pictures[0]) - drawn.astype(int)).mean() < 4
    assert probe.call(Trigger, "ocst_tracker/reset").success
    probe.wait_until(lambda: not markers[-1].points, "the marker to go")


def test_a_respawned_node_knows_its_target_and_not_its_initial_box(probe, start_node, tmp_path):
    options = {"initial_box": START, "target_file": str(tmp_path / "person")}
    node = start_node(**options)
    assert "there is no target" in probe.call(Trigger, "ocst_tracker/save_target").message
    camera = probe.camera()
    for index in range(10):
        camera.step(frame(index))
    assert probe.call(Trigger, "ocst_tracker/save_target").success
    node.stop(signal.SIGTERM)

    start_node(**options)
    camera = probe.camera()
    assert probe.set_parameters(image_timeout=3000).successful
    assert all(camera.step(image_message(picture(None, walking(0)))).lost for _ in range(5))
    assert is_on(probe.wait_until(lambda: camera.step(frame(30)).box), walking(30))


def test_a_damaged_target_file_is_named_and_left_alone(probe, start_node, tmp_path):
    (path := tmp_path / "notes").write_text("no target")
    node = start_node(initial_box=START, target_file=str(path))
    assert str(path) in node.wait_for_log("target refused")
    assert probe.camera().step(frame(0)).lost
    assert probe.set_parameters(initial_box=START).successful
    causes = {path: "left as it is", tmp_path / "no/folder": "No such file", tmp_path: "name a file", "": "is not set"}
    for name, cause in causes.items():
        assert probe.set_parameters(target_file=str(name)).successful
        answer = probe.call(Trigger, "ocst_tracker/save_target")
        assert not answer.success and cause in answer.message and str(name) in answer.message
    assert path.read_text() == "no target"


def test_the_lifecycle(probe, start_node):
    def state():
        return probe.call(GetState, "ocst_tracker/get_state").current_state.label

    def subscribed():
        topics = probe.node.get_subscriber_names_and_types_by_node("ocst_tracker", probe.namespace)
        return {topic: probe.node.count_subscribers(topic) for topic, _ in topics}

    start_node(initial_box=START, autostart=False)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    assert state() == "unconfigured" and not probe.change_state("activate")
    assert probe.wait_until(lambda: flags)[-1].data and probe.status_where(state="unconfigured") and not subscribed()

    assert probe.change_state("configure", "activate")
    camera = probe.camera()
    assert [camera.step(frame(index)).lost for index in range(10)] == [False] * 10
    probe.wait_until(lambda: boxes[-1].width)
    assert probe.change_state("deactivate") and state() == "inactive"
    probe.wait_until(lambda: not subscribed() and flags[-1].data and boxes[-3:] == [RegionOfInterest()] * 3)
    probe.status_where(state="inactive", track_id="1")
    assert probe.change_state("activate")
    probe.wait_until(camera.publisher.get_subscription_count)
    assert is_on(probe.wait_until(lambda: camera.step(frame(20)).box), walking(20))

    before = subscribed()
    for _ in range(3):
        assert probe.change_state("deactivate", "cleanup", "configure")
        probe.wait_until(lambda: not camera.publisher.get_subscription_count())
        assert probe.change_state("activate")
        probe.wait_until(lambda: camera.publisher.get_subscription_count() and subscribed() == before)
        assert camera.step(frame(0)).box == walking(0), "as at start-up"
    assert probe.node.count_publishers(f"{probe.namespace}/target/bbox") == 1
    assert probe.change_state("active_shutdown") and state() == "finalized"
    probe.wait_until(lambda: flags[-1].data and not subscribed())
