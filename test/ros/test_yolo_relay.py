"""The example relay, as a process between a publisher of yolo_msgs and the real node."""

import math
from pathlib import Path

import pytest
from harness import NodeProcess, header, image_message
from scene import ELSEWHERE, is_on, picture, walking

from ocst_ros.box import Box

RELAY = Path(__file__).parents[2] / "examples" / "yolo_relay.py"


@pytest.fixture
def relay(probe, yolo_environment):
    process = NodeProcess(probe.namespace, environment=yolo_environment, program=(RELAY,))
    yield process
    assert process.stop() == 0 and "Traceback" not in process.log, process.log


def yolo_detection(box, theta=0.0, **fields):
    from yolo_msgs.msg import Detection

    found = Detection(**fields)
    found.bbox.center.position.x, found.bbox.center.position.y = box.centre
    found.bbox.center.theta, found.bbox.size.x, found.bbox.size.y = theta, float(box.width), float(box.height)
    return found


def test_every_field_arrives_and_so_does_an_empty_message(probe, relay):
    from vision_msgs.msg import Detection2DArray
    from yolo_msgs.msg import DetectionArray

    relayed, yolo = probe.collect(Detection2DArray, "detections"), probe.publisher(DetectionArray, "yolo/tracking")
    probe.wait_until(lambda: yolo.publish(DetectionArray(header=header(1))) or relayed, "an empty message")
    assert relayed[0] == Detection2DArray(header=header(1))

    found = yolo_detection(Box(10, 20, 30, 50), math.pi / 6, class_id=16, class_name="dog", score=0.75, id="7")
    yolo.publish(DetectionArray(header=header(2), detections=[found]))
    (detection,) = probe.wait_until(lambda: relayed[-1].detections)
    box, (result,) = detection.bbox, detection.results
    assert relayed[-1].header == detection.header == header(2)
    assert (box.center.position.x, box.center.position.y, box.center.theta) == (25, 45, math.pi / 6)
    assert (box.size_x, box.size_y) == (30, 50)
    assert (result.hypothesis.class_id, result.hypothesis.score, detection.id) == ("dog", 0.75, "7")


def test_the_node_starts_on_a_late_person_from_yolo_ros(probe, start_node, relay, vision_environment):
    from yolo_msgs.msg import DetectionArray

    node = start_node(environment=vision_environment, detection_class="person")
    camera, yolo = probe.camera(), probe.publisher(DetectionArray, "yolo/tracking")
    frames = [image_message(picture(walking(index), ELSEWHERE)) for index in range(13)]
    camera.step(frames[0])
    found = [
        yolo_detection(ELSEWHERE, class_name="car", score=0.9),
        yolo_detection(walking(1), class_name="person", score=0.6),
    ]
    too_old = DetectionArray(header=header(1), detections=found)
    probe.wait_until(lambda: yolo.publish(too_old) or "no kept frame" in node.log, "the relay to reach the node")
    answers = [camera.step(frame) for frame in frames[1:12]]
    assert all(answer.lost for answer in answers)
    yolo.publish(DetectionArray(header=answers[0].header, detections=found))
    probe.status_where(track_id="1")
    assert is_on(camera.step(frames[12]).box, walking(12))
