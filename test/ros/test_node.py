"""The real node over real DDS: what it publishes, and how it is given a target."""

import array
import json
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Vector3Stamped
from harness import FIRST_STAMP_NS, FRAME_PERIOD_NS, LATCHED, header, image_message
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from scene import ELSEWHERE, as_text, is_on, picture, walking
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Bool, Float32
from std_srvs.srv import Trigger
from vision_messages import INSTALLED

from ocst_ros import Tracker
from ocst_ros.io.drawing import TRACKING_COLOUR
from ocst_ros.io.images import read_bgr
from ocst_ros.stream.settings import PARAMETERS

START = as_text(walking(0))


def frame(index):
    return image_message(picture(walking(index), ELSEWHERE))


def roi(box):
    return RegionOfInterest(x_offset=box[0], y_offset=box[1], width=box[2], height=box[3])


def test_every_frame_is_answered_as_the_python_api_would(probe, start_node):
    node = start_node(initial_box=START)
    boxes, flags = probe.collect(RegionOfInterest, "target/bbox"), probe.collect(Bool, "target/lost")
    scores, camera, tracker = probe.collect(Float32, "target/confidence"), probe.camera(), Tracker()
    presences = probe.collect(Float32, "target/presence")
    probe.wait_until(lambda: len(boxes) > 2 and len(flags) > 2, "lost to be repeated before the first frame")
    assert all(box == RegionOfInterest() for box in boxes) and all(flag.data for flag in flags)

    states = []
    for index in range(30):
        image = picture(None if 10 <= index < 14 else walking(index), ELSEWHERE)
        answer = camera.step(image_message(image), stamp := 10**12 + index * 40_000_000)
        seen = tracker.update(image, stamp / 1e9) if index else tracker.init(image, walking(0), stamp / 1e9)
        probe.wait_until(lambda: len(scores) == len(presences) == index + 1 and flags[-1].data == seen.lost)  # noqa: B023
        x, y, width, height = (0, 0, 0, 0) if seen.lost else seen.box
        expected = roi((round(x), round(y), round(x + width) - round(x), round(y + height) - round(y)))
        probe.wait_until(lambda: boxes[-1] == expected)  # noqa: B023
        assert answer.header == header(camera.stamp)
        assert answer.box == (None if seen.lost else pytest.approx(seen.box, abs=1e-3))
        assert scores[-1].data == pytest.approx(seen.confidence)
        assert presences[-1].data == pytest.approx(seen.presence)
        states.append(seen.lost)
    assert not any(states[:10]) and all(states[10:14]) and is_on(answer.box, walking(29))
    assert len(camera.polygons) == 30
    corners = [(point.x, point.y) for point in camera.polygons[0].polygon.points]
    assert corners == [(20, 40), (68, 40), (68, 88), (20, 88)]

    late = probe.collect(Bool, "target/lost", LATCHED)
    assert probe.wait_until(lambda: late)[0].data is False
    assert probe.status_where(state="tracking", frames="30", track_id="1").level == DiagnosticStatus.OK
    assert node.log.count("vision_msgs is not installed") == ("vision_msgs" not in INSTALLED)


def test_an_roi_clicks_and_reset(probe, start_node):
    node = start_node()
    camera, rois = probe.camera(), probe.publisher(RegionOfInterest, "target/init_roi")
    scores = probe.collect(Float32, "target/confidence")
    assert probe.wait_until(lambda: camera.step(frame(0)).lost and scores)[0].data == 0
    rois.publish(roi(walking(0)))
    probe.wait_until(lambda: is_on(camera.step(frame(0)).box, walking(0)))

    for index in range(1, 6):
        rois.publish(roi(walking(index) if index % 2 else (0, 0, 0, 0)))
        camera.step(frame(index))
    rois.publish(roi((900, 10, 20, 20)))
    assert "320x240" in node.wait_for_log("target refused: box (900, 10, 20, 20)")
    assert is_on(camera.step(frame(6)).box, walking(6))
    probe.status_where(track_id="1", state="tracking")

    pictures = probe.collect(Image, "target/debug_image")
    probe.wait_until(lambda: (answer := camera.step(frame(6))) and pictures and answer)
    drawn = (read_bgr(pictures[-1]) == TRACKING_COLOUR).all(axis=2)[30:]
    assert cv2.boundingRect(drawn.astype(np.uint8)) == pytest.approx(walking(6)._replace(y=16), abs=6)
    clicks = probe.publisher(Point, "target/debug_image_mouse_left")
    clicks.publish(Point(x=288.0, y=170.0))
    clicks.publish(Point(x=240.0, y=218.0))
    probe.wait_until(lambda: is_on(camera.step(frame(6)).box, ELSEWHERE), "the clicked target")

    flags = probe.collect(Bool, "target/lost", LATCHED)
    assert probe.call(Trigger, "ocst_tracker/reset").success
    probe.wait_until(lambda: flags and flags[-1].data, "lost, with no further frame")
    assert camera.step(frame(6)).lost
    assert probe.status_where(state="no target").level == DiagnosticStatus.WARN


def test_a_detector_that_is_300_ms_late(probe, start_node, vision_environment):
    from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

    def detect(index, *entries):
        message = Detection2DArray(header=header(FIRST_STAMP_NS + index * FRAME_PERIOD_NS))
        for box, class_id, score in entries:
            found = Detection2D(results=[ObjectHypothesisWithPose()])
            found.bbox.center.position.x, found.bbox.center.position.y = box.centre
            found.bbox.size_x, found.bbox.size_y = float(box.width), float(box.height)
            found.results[0].hypothesis.class_id, found.results[0].hypothesis.score = class_id, score
            message.detections.append(found)
        detector.publish(message)

    def output_on(image):
        """The target/detection for this image, which repeats the last stamp."""
        outputs.clear()
        camera.step(image, camera.stamp)
        return probe.wait_until(lambda: outputs)[-1]

    node = start_node(environment=vision_environment, detection_class="person")
    outputs, camera = probe.collect(Detection2D, "target/detection"), probe.camera()
    detector = probe.publisher(Detection2DArray, "detections", qos_profile_sensor_data)
    camera.step(frame(0), FIRST_STAMP_NS - FRAME_PERIOD_NS)
    probe.wait_until(lambda: detect(-300, (ELSEWHERE, "person", 0.9)) or "no kept frame has the stamp" in node.log)
    assert all(camera.step(frame(index)).lost for index in range(12))
    assert walking(2).overlap(walking(11)) < 0.05
    detect(2, (ELSEWHERE, "car", 0.99), (ELSEWHERE, "person", 0.2), (walking(2), "person", 0.8))
    probe.status_where(track_id="1")
    for index in range(12, 20):
        detect(index - 9, (ELSEWHERE, "person", 0.99))
        assert is_on(camera.step(frame(index)).box, walking(index))
    probe.wait_until(lambda: outputs[-1].header == header(camera.stamp))
    held = outputs[-1]
    centre, label = held.bbox.center.position, held.results[0].hypothesis
    assert (centre.x, centre.y) == pytest.approx(walking(19).centre, abs=3)
    assert (held.id, label.class_id) == ("1", "person") and 0.3 <= label.score <= 1

    alone = image_message(picture(None, ELSEWHERE))
    assert camera.step(alone).lost
    probe.wait_until(lambda: outputs[-1].header == header(camera.stamp))
    assert (outputs[-1].bbox.size_x, outputs[-1].bbox.size_y) == (0, 0)
    detect(20, (ELSEWHERE, "person", 0.9), (ELSEWHERE.moved(900, 0), "person", 0.8))
    node.wait_for_log("lies outside")  # So the message has been dealt with.
    assert output_on(alone).id == "1" and camera.step(alone, camera.stamp).lost
    assert probe.set_parameters(retarget_after=0.01).successful
    detect(20, (ELSEWHERE, "person", 0.9))
    probe.wait_until(lambda: output_on(alone).id == "2", "a stranger to get a new id")
    assert is_on(camera.step(alone).box, ELSEWHERE)


@pytest.mark.parametrize("info_topic", ["left/camera_info", "camera_info"])
def test_the_bearing(probe, start_node, info_topic):
    info = CameraInfo(width=320, height=240, distortion_model="equidistant", d=[0.0] * 4)
    calibration = probe.node.create_publisher(CameraInfo, info_topic, LATCHED)
    calibration.publish(info)
    remap = [] if info_topic.startswith("left") else ["-r", "camera_info:=camera_info"]
    node = start_node("-r", "image:=left/image_raw", *remap, initial_box=START)
    rays, camera = probe.collect(Vector3Stamped, "target/bearing"), probe.camera("left/image_raw")
    probe.wait_until(lambda: camera.step(frame(0)) and "the camera is not calibrated" in node.log)
    assert not rays

    info.k = [100.0, 0.0, 143.5, 0.0, 100.0, 63.5, 0.0, 0.0, 1.0]
    info.p = [100.0, 0.0, 143.5, 0.0, 0.0, 100.0, 63.5, 0.0, 0.0, 0.0, 1.0, 0.0]
    calibration.publish(info)
    for rectified, angle in ((False, -1), (True, -math.pi / 4)):
        assert probe.set_parameters(rectified=rectified).successful
        wanted = camera.stamp
        probe.wait_until(lambda: camera.step(frame(0)) and rays and rays[-1].header.stamp.sec * 1e9 > wanted)  # noqa: B023
        ray = rays[-1].vector
        assert (ray.x, ray.y, ray.z) == pytest.approx((math.sin(angle), 0, math.cos(angle)), abs=0.02)

    hidden = camera.step(image_message(picture())).header
    found = probe.wait_until(lambda: not (answer := camera.step(frame(0))).lost and answer).header
    probe.wait_until(lambda: rays[-1].header == found)
    assert hidden not in [each.header for each in rays]


def encodings_of(bgr):
    grey, (height, width) = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), bgr.shape[:2]
    luma, blue, red = np.moveaxis(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV), 2, 0)
    chroma = np.dstack([blue[:, ::2], red[:, ::2]])
    mosaic = bgr[:, :, 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = bgr[::2, ::2, 2], bgr[1::2, 1::2, 0]
    thermal = 20 + grey.astype(np.float32) / 100
    thermal[::17, ::13] = np.nan
    padded = image_message(np.pad(bgr[:, :, ::-1], ((0, 0), (0, 3), (0, 0))), "rgb8")
    big_endian = image_message((29000 + grey.astype(np.uint16)).astype(">u2"), "mono16")
    nv21 = image_message(np.vstack([luma, chroma[::2, :, ::-1].reshape(-1, width)]), "nv21")
    padded.width, big_endian.is_bigendian, nv21.height = width, 1, height
    plain = {
        "mono8": grey,
        "32FC1": thermal,
        "bgra16": cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA).astype(np.uint16) * 257,
        "yuyv": np.dstack([luma, chroma.reshape(height, width)]),
        "yuv422": np.dstack([chroma.reshape(height, width), luma]),
        "bayer_rggb8": mosaic,
    }
    return [padded, big_endian, nv21, *(image_message(pixels, name) for name, pixels in plain.items())]


def test_every_kind_of_camera(probe, start_node):
    def start_on(message):
        camera.step(message)
        assert probe.call(Trigger, "ocst_tracker/reset").success
        assert probe.set_parameters(initial_box=START).successful

    start_node()
    camera = probe.camera()
    for clip in zip(*(encodings_of(picture(walking(index))) for index in range(10)), strict=True):
        start_on(clip[0])
        boxes = [camera.step(message).box for message in clip[1:]]
        assert is_on(boxes[-1], walking(9)), clip[0].encoding

    start_on(frame(0))
    assert probe.set_parameters(image_transport="compressed").successful
    camera = probe.camera("image/compressed", CompressedImage)
    for index in range(10):
        codec = "jpeg" if index % 2 else "png"
        data = array.array("B", cv2.imencode(f".{codec}", picture(walking(index)))[1].tobytes())
        assert is_on(camera.step(CompressedImage(format=codec, data=data)).box, walking(index))
    camera.send(CompressedImage(format="jpeg", data=data[: len(data) // 2]))
    probe.status_where(frames_refused="1", last_refusal="the JPEG is corrupt: its header is missing or it is cut short")


def test_malformed_images_are_counted_and_tracking_goes_on(probe, start_node):
    node = start_node(initial_box=START)
    camera = probe.camera()
    for index in range(30):
        broken = frame(index)
        setattr(broken, *[("height", 241 + index), ("encoding", "h264"), ("width", 9000)][index % 3])
        camera.send(broken)
        assert is_on(camera.step(frame(index)).box, walking(index))
    probe.status_where(frames="30", frames_refused="30")
    assert node.log.count("frame refused") == 5
    assert all(cause in node.log for cause in ("truncated", "'h264' is not supported", "over the limit"))


def test_parameters_at_run_time(probe, start_node):
    start_node(initial_box=START)
    camera = probe.camera()
    for index in range(5):
        camera.step(frame(index))
    described = probe.call(DescribeParameters, "ocst_tracker/describe_parameters", names=list(PARAMETERS)).descriptors
    for descriptor, setting in zip(described, PARAMETERS.values(), strict=True):
        ranges = [
            (each.from_value, each.to_value) for each in (*descriptor.floating_point_range, *descriptor.integer_range)
        ]
        assert descriptor.description == setting.description and ranges == ([setting.limits] if setting.limits else [])

    for name, value, allowed in [
        ("lost_threshold", 7, "0 to 1"),
        ("lost_threshold", 7.5, "1.0"),
        ("lost_threshold", "high", "0 to 1"),
        ("lost_threshold", None, "0 to 1"),
        ("algorithm", "kcf", "corsvm or ocst"),
        ("initial_box", "1,2,3", "four numbers"),
    ]:
        result = probe.set_parameters(image_transport="compressed", **{name: value})
        assert not result.successful and all(str(part) in result.reason for part in (name, value, allowed))

    result = probe.set_parameters(initial_box="5000,5000,40,40")
    assert not result.successful and "lies outside the 320x240 frame" in result.reason

    assert probe.set_parameters(algorithm="ocst", search_radius=20).successful
    assert probe.set_parameters(search_radius=20.0).successful
    assert all(is_on(camera.step(frame(index)).box, walking(index)) for index in range(5, 10))
    assert probe.set_parameters(initial_box=list(ELSEWHERE)).successful
    assert is_on(camera.step(frame(10)).box, ELSEWHERE)


def test_parameter_files_are_checked(probe, start_node, tmp_path):
    ours, theirs = tmp_path / "ours.yaml", tmp_path / "theirs.yaml"
    values = {"lost_treshold": 0.5, "algorithm": "ocst", "search_radius": 20, "initial_box": [20, 40.0, 48, 48]}
    ours.write_text(json.dumps({"/**": {"ros__parameters": values}}))
    theirs.write_text(json.dumps({"ocst_tracker": {"ros__parameters": {"algorithm": "corsvm"}}}))
    node = start_node("--params-file", ours, "--params-file", theirs)
    assert "the nearest is 'lost_threshold'" in node.wait_for_log("ours.yaml: unknown setting 'lost_treshold'")
    assert f"does not apply to {probe.namespace}/ocst_tracker" in node.wait_for_log("theirs.yaml")
    answer = probe.call(GetParameters, "ocst_tracker/get_parameters", names=["algorithm", "search_radius"])
    assert (answer.values[0].string_value, answer.values[1].double_value) == ("ocst", 20)
    assert probe.camera().step(frame(0)).box == walking(0)


def test_the_parameters_of_ros_itself_take_effect(probe, start_node, tmp_path):
    def qos_of(topic, find=probe.node.get_publishers_info_by_topic):
        return probe.wait_until(lambda: find(f"{probe.namespace}/{topic}"), topic)[0].qos_profile

    overrides = {
        f"{probe.namespace}/target/bbox": {"publisher": {"reliability": "best_effort"}},
        f"{probe.namespace}/left": {"subscription": {"reliability": "best_effort", "depth": 1}},
        "/elsewhere": {"publisher": {"depth": 3}},
    }
    values = {"start_type_description_service": False, "qos_overrides": overrides}
    (tmp_path / "ros.yaml").write_text(json.dumps({f"{probe.namespace}/renamed": {"ros__parameters": values}}))
    node = start_node("-r", "__node:=renamed", "-r", "image:=left", "--params-file", tmp_path / "ros.yaml")
    assert qos_of("target/bbox").reliability == ReliabilityPolicy.BEST_EFFORT
    assert qos_of("target/polygon").reliability == ReliabilityPolicy.RELIABLE
    assert qos_of("left", probe.node.get_subscriptions_info_by_topic).reliability == ReliabilityPolicy.BEST_EFFORT
    assert probe.call(Trigger, "renamed/reset").success
    services = dict(probe.node.get_service_names_and_types())
    assert f"{probe.namespace}/renamed/get_type_description" not in services
    assert node.log.count("qos_overrides") == node.log.count("qos_overrides./elsewhere.publisher.depth has no") == 1


def test_two_nodes_follow_two_targets_on_one_camera(probe, start_node):
    remap = ("-r", f"image:={probe.namespace}/image")
    for name, box in (("one", walking(0)), ("two", ELSEWHERE)):
        start_node(*remap, namespace=f"{probe.namespace}/{name}", initial_box=list(box))
    camera, second = probe.camera(answers="one/target/polygon"), probe.camera(answers="two/target/polygon")
    probe.wait_until(lambda: camera.publisher.get_subscription_count() == 2)
    for index in range(10):
        assert is_on(camera.step(frame(index)).box, walking(index))
        probe.wait_until(lambda: len(second.polygons) == len(camera.polygons))
    corner = second.polygons[-1].polygon.points[0]
    assert (corner.x, corner.y) == pytest.approx(ELSEWHERE[:2], abs=3)


def test_a_topic_that_is_made_durable_is_published_with_nobody_listening(probe, start_node):
    durable = {f"qos_overrides.{probe.namespace}/target/presence.publisher.durability": "transient_local"}
    start_node(initial_box=START, **durable)
    assert not probe.camera().step(frame(0)).lost
    late = probe.collect(Float32, "target/presence", LATCHED)
    assert probe.wait_until(lambda: late, "the kept message") == [Float32(data=1.0)]


def test_the_reference_lists_every_topic_and_service_with_its_type(probe, start_node, tf_environment):
    start_node(environment=tf_environment)
    probe.camera()
    graph, node = probe.node, ("ocst_tracker", probe.namespace)
    probe.wait_until(lambda: graph.count_subscribers("depth"), "the last subscription that it makes")
    topics = graph.get_publisher_names_and_types_by_node(*node) + graph.get_subscriber_names_and_types_by_node(*node)
    rows = {
        "| `{}` | {}/{} |".format(
            name.removeprefix(f"{probe.namespace}/").replace("ocst_tracker", "~"), *kind.split("/")[::2]
        )
        for name, (kind,) in topics + graph.get_service_names_and_types_by_node(*node)
        if not kind.startswith(("rcl_interfaces", "lifecycle_msgs", "type_description"))  # Every such node has these.
    }
    page = (Path(__file__).parents[2] / "docs/node.md").read_text("utf-8")
    assert len(rows) == 22 and [row for row in rows if row not in page] == []
