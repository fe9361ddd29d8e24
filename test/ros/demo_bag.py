"""The demo clip as a bag, for the tests of replaying."""

import numpy as np
from rosbags.rosbag2 import Writer

from ocst_ros.box import Box
from ocst_ros.io.bags.message_types import CAMERA_INFO_TYPE, DETECTIONS_TYPE, ROI_TYPE, typestore
from ocst_ros.io.demo_clip import HEIGHT, WIDTH, demo_frame, true_box

IMAGE_TYPE = "sensor_msgs/msg/Image"
START, PERIOD = 1_700_000_000 * 10**9, 33_333_333
FIRST_BOX = "40,202,56,56"


def new(kind, *fields):
    return typestore().types[kind](*fields)


def header(frame):
    stamp = new("builtin_interfaces/msg/Time", *divmod(START + frame * PERIOD, 10**9))
    return new("std_msgs/msg/Header", stamp, "camera_optical")


def image(frame, encoding="bgr8"):
    return new(IMAGE_TYPE, header(frame), HEIGHT, WIDTH, encoding, 0, 3 * WIDTH, demo_frame(frame).image.ravel())


def roi(box):
    x, y, width, height = map(round, box)
    return new(ROI_TYPE, x, y, height, width, False)


def camera_info(frame, focal_length=500.0):
    matrix = np.array([[focal_length, 0, WIDTH / 2], [0, focal_length, HEIGHT / 2], [0, 0, 1]])
    calibration = np.zeros(5), matrix.ravel(), np.eye(3).ravel(), np.column_stack([matrix, np.zeros(3)]).ravel()
    return new(CAMERA_INFO_TYPE, header(frame), HEIGHT, WIDTH, "plumb_bob", *calibration, 0, 0, roi((0, 0, 0, 0)))


def detections(frame):
    box = true_box(frame)
    centre = new("vision_msgs/msg/Pose2D", new("vision_msgs/msg/Point2D", *box.centre), 0.0)
    origin, upright = new("geometry_msgs/msg/Point", 0, 0, 0), new("geometry_msgs/msg/Quaternion", 0, 0, 0, 1)
    pose = new("geometry_msgs/msg/PoseWithCovariance", new("geometry_msgs/msg/Pose", origin, upright), np.zeros(36))
    hypothesis = new("vision_msgs/msg/ObjectHypothesis", "flower", 0.9)
    results = [new("vision_msgs/msg/ObjectHypothesisWithPose", hypothesis, pose)]
    bbox = new("vision_msgs/msg/BoundingBox2D", centre, box.width, box.height)
    return new(DETECTIONS_TYPE, header(frame), [new("vision_msgs/msg/Detection2D", header(frame), results, bbox, "")])


def write_bag(path, frames, extra=(), topic="/camera/image_raw"):
    """`frames` is a count or a list of images; each (frame, topic, message) of `extra` is recorded after its frame."""
    images = map(image, range(frames)) if isinstance(frames, int) else frames
    events = [(frame * PERIOD, topic, message) for frame, message in enumerate(images)]
    events += [(frame * PERIOD + 1000, name, message) for frame, name, message in extra]
    with Writer(path, version=8) as writer:
        kinds = {name: message.__msgtype__ for _, name, message in events}
        connections = {name: writer.add_connection(name, kind, typestore=typestore()) for name, kind in kinds.items()}
        for time, name, message in sorted(events, key=lambda event: event[0]):
            writer.write(connections[name], START + time, typestore().serialize_cdr(message, kinds[name]))
    return path


def box_of(bbox):
    return Box(bbox.x_offset, bbox.y_offset, bbox.width, bbox.height)
