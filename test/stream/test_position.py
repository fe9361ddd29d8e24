"""How frames meet their depth, and what is published where there is none."""

from types import SimpleNamespace as Message

import numpy as np
import pytest
from detector import header
from managed import stamp

from ocst_ros import Box
from ocst_ros.stream.active_track import Report
from ocst_ros.stream.position import LOST, NO_RANGE_SOURCE, UNMATCHED, PoseEstimator, TrackedFrame, facing_away
from ocst_ros.stream.settings import NodeSettings

BOX = Box(190, 70, 40, 100)  # Its centre is 50 px to the right of the image's.
INFO = Message(
    width=320,
    height=240,
    k=[200, 0, 159.5, 0, 200, 119.5, 0, 0, 1],
    d=[],
    distortion_model="",
    binning_x=0,
    binning_y=0,
    roi=Message(x_offset=0, y_offset=0, width=0, height=0),
)


def depth_at(index):
    return 2 + index / 100


class Stream:
    """Frame `index` has the target at `depth_at(index)`. `settled` holds each frame's z, or None."""

    def __init__(self, has_depth=True, info=INFO, **settings):
        self.estimator, self.settings, self.settled, self.now = PoseEstimator(), NodeSettings(**settings), {}, 0.0
        self.estimator.camera_info, self.estimator.has_depth = info, has_depth

    def image(self, index, box=BOX, is_lost=False, track_id=1):
        self.now = max(self.now, index / 30)
        numbered = Message(index=index, frame_id="camera")
        self.estimator.add_frame(
            TrackedFrame(Report(box, 1, is_lost, 1, track_id), numbered, (320, 240), stamp(index), self.now)
        )
        self.settle(is_lost)

    def depth(self, index, offset=0, encoding="32FC1", scale=1, frame_id="camera"):
        pixels = np.full((240, 320), 6, np.float32)
        pixels[70:170, 200:220] = depth_at(index)
        layout = {"width": 320, "height": 240, "step": 1280, "is_bigendian": 0, "data": pixels * scale}
        self.estimator.add_depth(
            Message(header=header(stamp(index) + offset, frame_id), encoding=encoding, **layout), self.now
        )
        self.settle()

    def settle(self, is_lost=False):
        for seen, position in self.estimator.settle(self.settings, is_lost, self.now):
            assert seen.header.index > max(self.settled, default=-1), "once, and in order"
            self.settled[seen.header.index] = position and position[2]
            self.position = position


@pytest.mark.parametrize("offset", [0, -12_000_000, 12_000_000])
@pytest.mark.parametrize("lag", [-5, -1, 0, 1, 8])
def test_each_frame_gets_its_own_depth_whichever_comes_first(lag, offset):
    stream = Stream()
    for index in range(-10, 50):
        if 0 <= index < 30:
            stream.image(index)
        if 0 <= index - lag < 30:
            stream.depth(index - lag, offset)
    assert stream.settled == pytest.approx({index: depth_at(index) for index in range(30)})
    assert stream.position == pytest.approx((depth_at(29) / 4, 0, depth_at(29)))


def test_the_depth_of_a_fast_camera_waits_half_a_second_for_its_image():
    stream = Stream()
    for index in range(45):  # All within one moment of the steady clock.
        stream.depth(index)
    stream.image(0)
    assert stream.settled == pytest.approx({0: depth_at(0)})


@pytest.mark.parametrize("has_depth", [False, True])
def test_the_loss_is_the_reason_for_no_range_just_while_it_lasts(has_depth):
    stream = Stream(has_depth)
    stream.image(0, is_lost=True)
    assert stream.estimator.range.reason == LOST
    stream.image(1)
    assert stream.estimator.range.reason == (UNMATCHED if has_depth else NO_RANGE_SOURCE)


def test_depth_at_a_lower_rate_is_not_mixed_with_the_height():
    stream = Stream(target_height=1.5)
    for index in range(31):
        stream.image(index)
        if index % 3 == 0:
            stream.depth(index)
        assert stream.estimator.range.source == "depth"
    assert stream.settled == pytest.approx({index: None if index % 3 else depth_at(index) for index in range(31)})


@pytest.mark.parametrize(("height", "otherwise"), [(0, None), (1.5, 3)])
def test_depth_that_stops_is_not_waited_for_until_it_returns(height, otherwise):
    stream = Stream(target_height=height)
    for index in range(60):
        stream.image(index)
        if index == 39:
            assert stream.settled[39] == pytest.approx(otherwise)
            assert stream.estimator.range.reason == ("" if height else UNMATCHED)
        if not 5 <= index < 40:
            stream.depth(index)
    assert stream.settled[59] == pytest.approx(depth_at(59))


def test_depth_on_another_clock_is_never_used():
    stream = Stream()
    for index in range(30):
        stream.depth(index, offset=-(10**10))
        stream.image(index)
    assert stream.settled == dict.fromkeys(range(30)) and stream.estimator.range.reason == UNMATCHED


def test_no_position_follows_the_word_that_the_target_is_lost():
    stream = Stream(target_height=1.5)
    stream.image(0)
    stream.image(1, is_lost=True)
    stream.depth(0)
    assert stream.settled == {0: None, 1: None}


def test_the_height_stands_in_where_depth_has_no_values():
    stream = Stream(target_height=1.5)
    stream.depth(0, scale=0)
    stream.image(0)
    assert stream.position == pytest.approx((0.75, 0, 3)) and stream.estimator.range.source == "target_height"


@pytest.mark.parametrize(
    ("options", "box", "reason"),
    [
        ({}, BOX, NO_RANGE_SOURCE),
        ({"target_height": 1.5}, BOX.moved(0, 75), "edge cuts the target"),
        ({"target_height": 1.5, "info": None}, BOX, "no camera_info"),
        ({"target_height": 1.5, "info": Message(k=[0] * 9)}, BOX, "not calibrated"),
    ],
)
def test_an_unknown_range_has_its_reason(options, box, reason):
    stream = Stream(has_depth=False, **options)
    stream.image(0, box)
    assert stream.settled == {0: None} and reason in stream.estimator.range.reason


@pytest.mark.parametrize(("frame_id", "is_used"), [("camera", True), ("/camera", True), ("", True), ("ir", False)])
def test_depth_from_another_frame_gives_no_position(frame_id, is_used):
    stream = Stream()
    stream.depth(0, frame_id=frame_id)
    stream.image(0)
    assert stream.settled == {0: pytest.approx(2) if is_used else None}
    assert ("'ir'" in stream.estimator.range.reason) != is_used


def test_a_picture_is_not_taken_for_depth():
    stream = Stream()
    with pytest.raises(ValueError, match="'mono16', but must be 16UC1"):
        stream.depth(0, encoding="mono16")
    for index in range(20):
        stream.image(index)
    assert "mono16" in stream.estimator.range.reason


@pytest.mark.parametrize("position", [(0, 0, 2), (3, -1, 4), (-3, 1, 4)])
def test_the_pose_faces_away_from_the_camera_and_stands_upright(position):
    *axis, w = facing_away(position)

    def turned(vector):
        return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * np.array(vector))

    heading = np.multiply(position, (1, 0, 1))
    assert turned((1, 0, 0)) == pytest.approx(heading / np.linalg.norm(heading))
    assert turned((0, 0, 1)) == pytest.approx((0, -1, 0))


@pytest.mark.parametrize(("track_id", "expected"), [(1, None), (2, 3 * depth_at(1))])
def test_only_a_new_track_may_be_at_quite_another_depth(track_id, expected):
    stream = Stream()
    stream.image(0)
    stream.depth(0)
    stream.image(1, track_id=track_id)
    stream.depth(1, scale=3)
    assert stream.settled[1] == pytest.approx(expected)
