"""The public API, under both algorithms."""

import gc
import subprocess
import sys
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from footage import ALGORITHMS, START, frame, is_on, paste, settled, walk

from ocst_ros import Box, Tracker

PATH = walk(START, 2.5, 1.2, 25)


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    return request.param


def follow(tracker, first, path, convert=lambda image: image, size=(320, 240)):
    tracker.init(convert(frame(first, size)), first)
    return [tracker.update(convert(frame(box, size))) for box in path]


def all_on(track, path, overlap=0.7):
    return all(is_on(seen, box, overlap) for seen, box in zip(track, path, strict=True))


@pytest.mark.parametrize(
    "first",
    [Box(50, 200, 500, 10), Box(300, 200, 8, 8), Box(10, 8, 610, 455), Box(100.37, 90.81, 33.3, 47.9)],
    ids=["thin", "tiny", "nearly the frame", "fractional"],
)
def test_awkward_boxes(algorithm, first):
    path = walk(first, 0.7, 0.4, 20)
    assert all_on(follow(Tracker(algorithm=algorithm), first, path, size=(640, 480)), path, 0.6)


def test_a_box_that_sticks_out_is_clipped_and_followed(algorithm):
    tracker, whole = Tracker(algorithm=algorithm), Box(-12, 100, 60, 40)
    assert tracker.init(frame(whole), whole).box == (0, 100, 48, 40)
    for box in walk(whole, 1, 1, 15):
        assert is_on(tracker.update(frame(box)), box, 0.6)


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def thermal_with_dead_pixels(image):
    kelvin = 290 + grey(image) / np.float32(100)
    kelvin[::17, ::13] = np.nan
    return kelvin


@pytest.mark.parametrize(
    "convert",
    [
        grey,
        lambda image: grey(image)[:, :, None],
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        lambda image: image * np.uint16(257),
        lambda image: grey(image) // 4 + np.uint16(30000),
        lambda image: image / 255,
        thermal_with_dead_pixels,
    ],
    ids=["grey", "one channel", "bgra", "16-bit", "narrow band", "float", "thermal"],
)
def test_kinds_of_frame(algorithm, convert):
    assert all_on(follow(Tracker(algorithm=algorithm), START, PATH, convert), PATH)


@pytest.mark.parametrize(("wider", "taller"), [(1.015, 1.015), (0.988, 0.988), (1.008, 0.995)])
def test_the_box_follows_size_and_shape(algorithm, wider, taller):
    path = [START.scaled(wider**step, taller**step) for step in range(1, 51)]
    assert all_on(follow(Tracker(algorithm=algorithm), START, path), path)


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_new_frame_size_of_the_same_shape_rescales_the_track(algorithm, scale):
    seen = settled(algorithm).update(cv2.resize(frame(START), None, fx=scale, fy=scale))
    assert is_on(seen, Box(*(scale * value for value in START)), 0.8)


def test_a_new_frame_shape_is_a_loss_until_the_target_is_verified(algorithm):
    tracker, cropped = settled(algorithm), frame(START)[:200]
    track = [tracker.update(cropped) for _ in range(5)]
    assert track[0].lost
    assert is_on(track[-1], START)


def test_a_new_pixel_type_keeps_the_track(algorithm):
    assert is_on(settled(algorithm).update(frame(START) / 255), START)


def test_a_second_init_and_a_second_tracker_give_the_same_answers(algorithm):
    used, other = settled(algorithm, Box(200, 150, 30, 60)), Tracker(algorithm=algorithm)
    for tracker in (used, other):
        tracker.init(frame(START), START)
    for box in [*PATH, None, None, START]:
        assert used.update(frame(box)) == other.update(frame(box))


def test_frames_are_neither_written_to_nor_kept(algorithm):
    tracker = Tracker(algorithm=algorithm)
    for index, box in enumerate([START, *PATH[:8], None]):
        image = frame(box)
        tracker.update(image) if index else tracker.init(image, box)
        np.testing.assert_array_equal(image, frame(box))
        reference = weakref.ref(image)
        del image
        assert reference() is None


def test_dropped_trackers_leave_nothing_for_the_garbage_collector(algorithm):
    tracker = settled(algorithm)
    for _ in range(5):
        tracker.update(frame())
    model = weakref.ref(tracker._track._memory.live)
    gc.disable()
    try:
        tracker.reset()
        assert model() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((10, 10, 0, 20), "empty"),
        ((10, 10, -5, 20), "empty"),
        ((np.nan, 10, 20, 20), "not finite"),
        ((10, 10, np.inf, 20), "not finite"),
        ((400, 10, 20, 20), "outside"),
        ((10, 10, 3, 20), "under 4 px"),
        ((318, 10, 20, 20), "under 4 px"),
        ((1, 2, 3), "not four numbers"),
        ("1234", "not four numbers"),
        (b"1234", "not four numbers"),
    ],
)
def test_a_bad_box_is_refused_and_the_track_goes_on(box, cause):
    tracker = Tracker()
    tracker.init(frame(START), START)
    with pytest.raises(ValueError, match=cause) as refusal:
        tracker.init(frame(START), box)
    assert "320x240" in str(refusal.value)
    assert is_on(tracker.update(frame(START)), START)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((0, 0, 3), np.uint8), "shape"),
        (np.zeros((9, 9, 2), np.uint8), "shape"),
        (np.zeros((9, 9), np.int64), "int64"),
        (np.broadcast_to(np.uint8(0), (10, 9000)), "limit"),
    ],
)
def test_a_bad_frame_is_refused_and_the_track_goes_on(image, cause):
    tracker = Tracker()
    tracker.init(frame(START), START)
    with pytest.raises(ValueError, match=cause):
        tracker.update(image)
    assert is_on(tracker.update(frame(START)), START)


def test_update_needs_a_target():
    with pytest.raises(RuntimeError, match="init"):
        Tracker().update(frame())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lost_treshold": 0.2}, "nearest is 'lost_threshold'"),
        ({"lost_threshold": 2}, "lost_threshold is 2, but must be a number from 0 to 1"),
        ({"lost_threshold": float("nan")}, "from 0 to 1"),
        ({"algorithm": "kcf"}, "corsvm or ocst"),
        ({"pool_size": 20.5}, "whole number"),
        ({"redetect": "no"}, "true or false"),
        ({"lower_radius_min": 30, "lower_radius_max": 8}, "lower_radius_max is 8"),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(settings, message):
    tracker = Tracker()
    with pytest.raises(ValueError, match=message):
        tracker.configure(search_radius=20, **settings)
    assert tracker.settings == Tracker().settings


@pytest.mark.parametrize("hidden", [False, True])
def test_switching_algorithm_keeps_the_target(algorithm, hidden):
    tracker = settled(algorithm)
    assert tracker.update(frame(None if hidden else START)).lost == hidden
    tracker.configure(algorithm=next(other for other in ALGORITHMS if other != algorithm))
    assert all_on([tracker.update(frame(box)) for box in PATH], PATH)


def test_the_search_radius_is_a_circle_in_frame_pixels(algorithm):
    moves = [(18, 0), (0, -18), (22, 22)]
    settings = {"search_radius": 22, "redetect": False, "predict_motion": False}
    track = [settled(algorithm, **settings).update(frame(START.moved(*move))) for move in moves]
    assert [is_on(seen, START.moved(*move), 0.8) for seen, move in zip(track, moves, strict=True)] == [
        True,
        True,
        False,
    ]


def test_a_jump_beyond_the_search_radius_is_a_loss_until_the_target_could_have_got_there(algorithm):
    tracker, jumped = settled(algorithm, search_radius=10), np.roll(frame(START), 90, axis=1)
    track = [tracker.update(jumped) for _ in range(20)]
    assert all(seen.lost for seen in track[:8])
    assert is_on(track[-1], START.moved(90, 0))


@pytest.mark.parametrize(
    ("algorithm", "change"),
    [("corsvm", {"shortlist": 20}), ("ocst", {"recent_frames": 5}), ("ocst", {"lower_radius_max": 30})],
)
def test_a_setting_that_does_not_concern_the_model_leaves_it_alone(algorithm, change):
    changed, untouched = settled(algorithm), settled(algorithm)
    changed.configure(**change)
    assert [changed.update(frame(box)) for box in PATH] == [untouched.update(frame(box)) for box in PATH]


@pytest.mark.parametrize("use_matcher", [False, True])
def test_the_matcher_can_be_switched_while_tracking(algorithm, use_matcher):
    tracker = settled(algorithm, use_matcher=not use_matcher)
    tracker.configure(use_matcher=use_matcher)
    assert all_on([tracker.update(frame(box)) for box in PATH], PATH)
    assert tracker.update(frame()).lost


def test_without_the_matcher_its_network_is_never_run(algorithm, monkeypatch):
    monkeypatch.delattr("ocst_ros.matcher.matching.shipped_network")
    tracker = settled(algorithm, use_matcher=False)
    assert all(tracker.update(frame()).lost for _ in range(10))
    assert is_on([tracker.update(frame(START)) for _ in range(5)][-1], START)


def test_stamps_carry_a_fast_target_across_dropped_frames():
    """Its twin is where it would be if no frame had been dropped."""
    size, path = (640, 240), walk(START, 14, 0, 20)
    tracker = Tracker()
    tracker.init(frame(START, size), START, stamp=100)
    for index, box in enumerate(path[:10], 1):
        tracker.update(frame(box, size), stamp=100 + index / 30)
    assert is_on(tracker.update(paste(frame(path[14], size), path[10]), stamp=100 + 15 / 30), path[14])


@pytest.mark.parametrize("stamp", [np.nan, np.inf, "now"])
def test_a_bad_stamp_is_refused_and_the_track_goes_on(stamp):
    tracker = settled("corsvm")
    with pytest.raises(ValueError, match="stamp"):
        tracker.update(frame(START), stamp)
    assert is_on(tracker.update(frame(START), stamp=-5), START)


def test_the_papers_settings_track_with_a_fixed_box(algorithm):
    config = Path(__file__).parents[1] / f"config/paper_{algorithm}.yaml"
    tracker = Tracker(**yaml.safe_load(config.read_text())["/**"]["ros__parameters"])
    track = follow(tracker, START, PATH)
    assert tracker.settings.algorithm == algorithm
    assert all_on(track, PATH)
    assert {seen.box[2:] for seen in track} == {START[2:]}


def test_warming_up_fills_the_cache_and_imports_no_ros():
    program = (
        "import sys; from ocst_ros.warm_up import is_compiled, warm_up; warm_up();"
        "print(is_compiled(), {'rclpy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "True set()"
