"""What the tests of `ocst track` share: its arguments, and checks of its outputs."""

import shutil
from pathlib import Path

import cv2
import numpy as np
from recorded import (
    box_option,
    csv_numbers,
    numbers,
    read_csv,
    read_video,
)
from rosbags.highlevel import AnyReader

COUNT = 12
BOX = ("--box", box_option())
EVERY_OUTPUT = ("--csv", "out.csv", "--video", "out.webm", "--plot", "out.png", "--bag", "out #1")


def assert_tracked(expected, first_row=0):
    np.testing.assert_allclose(csv_numbers("out.csv")[first_row:], numbers(expected), atol=1e-3)


def read_bag(path):
    """By `rosbags` alone, from the definitions in the bag."""
    topics = {}
    # Its reader cannot open a path with a "#".
    with AnyReader([shutil.copytree(path, Path("copy"), dirs_exist_ok=True)]) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
    return topics


def assert_outputs_hold(count):
    assert len(read_csv(Path("out.csv"))) == len(read_video("out.webm")) == count
    assert len(read_bag("out #1")["/target/bbox"]) == count
    assert cv2.imread("out.png").std() > 0
