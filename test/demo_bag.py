"""The demo clip as a bag, for the tests of replaying."""

import numpy as np
import recorded

from ocst_ros.box import Box
from ocst_ros.io.demo_clip import HEIGHT, WIDTH, demo_frame, true_box

START, PERIOD = recorded.FIRST_STAMP, recorded.PERIOD
FIRST_BOX = "40,202,56,56"

make = recorded.Make()
roi = make.roi


def image(frame, encoding="bgr8"):
    return make.image(frame, demo_frame(frame).image, encoding)


def camera_info(frame, focal_length=500.0):
    matrix = np.array([[focal_length, 0, WIDTH / 2], [0, focal_length, HEIGHT / 2], [0, 0, 1]])
    lens = "plumb_bob", np.zeros(5), matrix.ravel(), np.eye(3).ravel(), np.column_stack([matrix, np.zeros(3)]).ravel()
    return make("sensor_msgs/CameraInfo", make.header(frame), HEIGHT, WIDTH, *lens, 0, 0, roi((0, 0, 0, 0)))


def detections(frame):
    return make.detections(frame, (true_box(frame), "flower", 0.9))


def write_bag(path, frames, extra=(), topic=recorded.CAMERA):
    """`frames` is a count or a list of images; each (frame, topic, message) of `extra` is recorded after its frame."""
    images = map(image, range(frames)) if isinstance(frames, int) else frames
    records = [(topic, recorded.stamp(frame), message) for frame, message in enumerate(images)]
    records += [(name, recorded.stamp(frame) + 1000, message) for frame, name, message in extra]
    return recorded.write_bag(path, sorted(records, key=lambda record: record[1]))


def box_of(bbox):
    return Box(bbox.x_offset, bbox.y_offset, bbox.width, bbox.height)
