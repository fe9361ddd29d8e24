import itertools
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import START, frame, is_on, photograph

from ocst_ros import Box, Tracker
from ocst_ros.matcher.tap import WEIGHTS, run_network


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def with_dead_pixels(image):
    image = grey(image) / np.float32(25) + 290
    image[::17, ::13] = np.nan
    return image


CAMERAS = {
    "BGRA": lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
    "grey": grey,
    "thermal": lambda image: grey(image).astype(np.uint16) * 2 + 29_000,
    "float": lambda image: image / 255,
    "kelvin with dead pixels": with_dead_pixels,
}


def test_the_outputs_are_pytorchs():
    stored = np.load(Path(__file__).with_name("pytorch_tap_outputs.npz"))
    assert np.ptp(stored["outputs"][..., 0]) > 3
    np.testing.assert_allclose(run_network(stored["crops"])[..., :5], stored["outputs"], atol=1e-3)


def test_the_weights_are_small_and_plain_numbers():
    assert WEIGHTS.stat().st_size < 300_000
    assert {array.dtype for array in np.load(WEIGHTS, allow_pickle=False).values()} == {np.dtype(np.float16)}


def test_a_tap_starts_a_track_on_the_object():
    tracker, moved = Tracker(), START.moved(5, 3)
    assert is_on(tracker.init_at(frame(START), START.centre), START)
    assert is_on(tracker.update(frame(moved)), moved)


@pytest.mark.parametrize(
    "box", [Box(60, 50, 14, 14), Box(150, 60, 30, 80), Box(90, 120, 90, 40), Box(90, 60, 120, 110)]
)
@pytest.mark.parametrize("miss", [(0, 0), (0.2, -0.2)])
def test_the_box_has_the_objects_size_and_shape_wherever_it_is_tapped(box, miss):
    point = box.moved(miss[0] * box.width, miss[1] * box.height).centre
    assert is_on(Tracker().init_at(frame(box), point), box)


def test_a_real_flower_is_framed():
    image = photograph("flower.jpg")
    is_orange = (image[..., 2] > 150) & (image[..., 2] > image[..., 1])
    flower = max(cv2.connectedComponentsWithStats(is_orange.view(np.uint8))[2][1:], key=lambda part: part[4])
    assert is_on(Tracker().init_at(image, (330, 200)), Box(*flower[:4]))


@pytest.mark.parametrize("camera", CAMERAS)
def test_every_type_of_frame_gives_the_object(camera):
    assert is_on(Tracker().init_at(CAMERAS[camera](frame(START)), START.centre), START)


def test_a_4k_frame_gives_the_same_box_enlarged():
    image = cv2.resize(frame(START), None, fx=12, fy=9)
    box = Box(*np.multiply(START, (12, 9, 12, 9)))
    assert is_on(Tracker().init_at(image, box.centre), box)


def test_an_object_that_is_cut_by_the_frames_edge_is_framed():
    box = Box(-15, 100, 60, 50)
    assert is_on(Tracker().init_at(frame(box), (15, 125)), box.clipped(320, 240))


@pytest.mark.parametrize("size", [(4, 4), (5, 300), (16, 12), (320, 240)])
@pytest.mark.parametrize("is_blank", [False, True])
def test_any_point_of_any_frame_gives_a_box_that_holds_it(size, is_blank):
    image = np.zeros(size[::-1], np.uint16) if is_blank else cv2.resize(photograph(), size)
    for point in itertools.product(*((0, side / 2, side) for side in size)):
        assert Tracker().init_at(image, point).box.scaled(1.001, 1.001).holds(point)


@pytest.mark.parametrize(
    "point", [(-1, 5), (5, 241), (math.nan, 5), (5, math.inf), (5,), (1, 2, 3), "12", b"12", None, 5, ("x", 1)]
)
def test_a_bad_point_is_refused_and_changes_nothing(point):
    tracker = Tracker()
    tracker.init(frame(START), START)
    with pytest.raises(ValueError, match=r"point .* the 320x240 frame"):
        tracker.init_at(frame(START), point)
    assert is_on(tracker.update(frame(START)), START)


def test_a_bad_stamp_is_refused():
    tracker = Tracker()
    with pytest.raises(ValueError, match="stamp"):
        tracker.init_at(frame(START), START.centre, math.nan)
    assert not tracker.has_target
