"""Streams that freeze, stall, pause and keep their own time."""

import itertools

import numpy as np
import pytest

from ocst_ros.box import Box
from ocst_ros.frame import as_frame
from ocst_ros.io.ros_messages import SECOND
from ocst_ros.stream.history import MOST_FRAMES, History, StampedFrame
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.timeline import FINGERPRINT_SAMPLES, FROZEN, STALE, Arrival, Timeline, fingerprint

PERIOD = 1 / 30
STILL = np.zeros((8, 8), np.uint8)


def faults(waits, steps=None, offset=0.0, images=None, is_simulated=False, target=None, **settings):
    """The fault of each frame, given the seconds that pass before it and by which its stamp advances."""
    timeline, found = Timeline(), []
    arrivals, stamps = np.cumsum(waits) + 1e6, np.cumsum(steps or [PERIOD] * len(waits)) + 1e6 + offset
    images = images or (np.full((8, 8), count, np.uint16) for count in itertools.count())
    for arrived, stamp, image in zip(arrivals, stamps, images, strict=False):
        arrival = Arrival(round(arrived * SECOND), is_simulated)
        timeline.add(as_frame(image), round(stamp * SECOND), arrival, NodeSettings(**settings), target)
        found.append(timeline.fault)
    return found


def jittered(count, seconds, period=PERIOD):
    """Waits of a live camera whose frames are each up to this late."""
    due = np.arange(count + 1) * period + np.random.default_rng(0).uniform(0, seconds, count + 1)
    return list(np.diff(np.maximum.accumulate(due)))


@pytest.mark.parametrize("offset", [0, -0.8, -86400, 86400], ids=["our clock", "slow link", "behind", "ahead"])
@pytest.mark.parametrize("speed", [1000, 3, 1.5])
@pytest.mark.parametrize("jitter", [0, 0.1])
def test_a_backlog_is_stale_until_it_is_nearly_through(offset, speed, jitter):
    gain = PERIOD - PERIOD / speed
    backlog = round(5 / gain)
    found = faults([*jittered(60, jitter), 5 + PERIOD, *[PERIOD / speed] * backlog, *[PERIOD] * 30], offset=offset)
    assert not any(found[:60]) and set(found[60 : 60 + round(4.3 / gain)]) == {STALE}
    assert not any(found[60 + round(4.7 / gain) :])


def test_a_backlog_that_stutters_stays_stale():
    found = faults([*[PERIOD] * 30, 5, *[0.3, 0.001, 0.001, 0.001] * 30])
    assert set(found[30:]) == {STALE}


@pytest.mark.parametrize(
    "waits",
    [
        jittered(600, 0.4),
        [PERIOD * 1.15] * 600,
        [PERIOD * 2] * 100,
        [3.0] * 20,
        [0.002] * 100,
        [*[0.002] * 50, 5, *[0.002] * 200],
        list(np.random.default_rng(0).uniform(0.1, 3, 100)),
        [*[PERIOD] * 60, *[PERIOD * 1.001] * 20_000],
    ],
    ids=["jitter", "a little slow", "slow", "very slow", "fast", "stepped with a halt", "stepped by hand", "drift"],
)
def test_streams_with_a_pace_of_their_own_are_never_stale(waits):
    assert not any(faults(waits, offset=-86400))


@pytest.mark.parametrize("afterwards", [PERIOD, 2 * PERIOD, 2.0], ids=["resumed", "slowed", "stepped"])
def test_a_paused_replay_is_believed_again_after_three_frames(afterwards):
    assert faults([*[PERIOD] * 30, 60, *[afterwards] * 30]) == [""] * 30 + [STALE] * 3 + [""] * 28


def test_a_clock_that_is_set_back_costs_three_frames_and_a_later_backlog_still_shows():
    waits, steps = [*[PERIOD] * 60, 5, *[0.001] * 9], [*[PERIOD] * 30, -3600, *[PERIOD] * 39]
    assert faults(waits, steps) == [""] * 30 + [STALE] * 3 + [""] * 27 + [STALE] * 10


def test_stamps_that_stop_advancing_do_not_make_a_live_picture_stale():
    assert not any(faults([PERIOD] * 90, [*[PERIOD] * 30, *[0] * 60]))


@pytest.mark.parametrize("step", [0.04, 0], ids=["advancing stamps", "the same stamp"])
@pytest.mark.parametrize(("timeout", "last_good"), [(0.99, 24), (0.19, 4)])
def test_a_repeated_picture_is_frozen_after_the_timeout(step, timeout, last_good):
    found = faults([0.04] * 51, [step] * 51, images=[*[STILL] * 50, STILL + 1], frozen_timeout=timeout)
    assert found == [""] * (last_good + 1) + [FROZEN] * (49 - last_good) + [""]


@pytest.mark.parametrize("exemption", [{"frozen_timeout": 0}, {"is_simulated": True}])
def test_a_still_picture_can_be_allowed(exemption):
    assert not any(faults([PERIOD] * 90, images=[STILL] * 90, **exemption))


def test_a_few_repeats_in_a_slow_replay_are_not_frozen():
    assert not any(faults([2.0] * 10, images=[STILL] * 10))


def test_a_picture_of_nan_can_freeze_too():
    assert faults([PERIOD] * 40, images=[np.full((8, 8), np.nan)] * 40)[-1] == FROZEN


def test_a_small_target_that_moves_in_a_picture_with_no_noise_is_not_frozen():
    images = [np.zeros((1080, 1920), np.uint8) for _ in range(2)]
    images[1][5:15, 5:15] = 255
    assert fingerprint(as_frame(images[0])) == fingerprint(as_frame(images[1]))
    assert not any(faults([PERIOD] * 60, images=images * 30, target=Box(4, 4, 12, 12)))


@pytest.mark.parametrize("size", [(480, 640), (2160, 3840), (8192, 8191)])
def test_the_check_reads_as_few_values_at_any_resolution(size):
    frame = as_frame(np.broadcast_to(np.uint8(0), (*size, 3)))
    for area in (None, Box(-50, 10, 9000, 400)):
        assert 0.9 <= len(fingerprint(frame, area)) / (3 * FINGERPRINT_SAMPLES**2) <= 1


def test_the_history_is_bounded_by_its_span_and_by_the_buffers_that_it_holds():
    def kept(image, seconds, most_bytes):
        history = History()
        for index in range(300):
            history.add(StampedFrame(as_frame(image), index, index * SECOND))
            history.trim(seconds * SECOND, most_bytes)
        return [each.stamp for each in history.frames]

    assert kept(np.zeros((10, 100), np.uint8)[:, :10], np.inf, 3500) == [297, 298, 299]
    assert len(kept(STILL, np.inf, 1e9)) == MOST_FRAMES
    assert kept(STILL, 1, 1e9) == [298, 299]
    assert kept(STILL, np.inf, 0) == [299]


@pytest.mark.parametrize("rate", [10, 30, 60])
@pytest.mark.parametrize("size", [(2160, 3840, 3), (1080, 1920, 3), (1080, 1920), (480, 640, 3)])
def test_frames_give_up_resolution_so_that_two_seconds_fit(size, rate):
    history, frame = History(), as_frame(np.zeros(size, np.uint8))
    for index in range(3 * rate):
        history.add(StampedFrame(frame, index, index * SECOND // rate))
        history.trim(0, 80e6, least_span=2 * SECOND)
        assert sum(plane.pixels.nbytes for each in history.frames for plane in each.frame.planes) <= 80e6
    assert len(history.frames) == 2 * rate + 1 and history.frames[-1].frame is frame


def test_a_picture_that_differs_from_the_first_only_at_the_target_is_not_a_loop():
    timeline, target, first = Timeline(), Box(41, 41, 8, 8), np.zeros((640, 640), np.uint8)
    changed = first.copy()
    changed[42:46, 42:46] = 255  # between the samples of the whole picture
    looped = []
    for stamp, image in zip((2, 3, 1, 3, 1), (first, first + 1, changed, first + 1, first), strict=True):
        timeline.add(as_frame(image), stamp * SECOND, None, NodeSettings(), target)
        looped.append(timeline.has_looped)
    assert looped == [False, False, False, False, True]


def test_the_second_lap_of_a_recording_is_not_a_backlog():
    lap = [np.full((8, 8), count, np.uint8) for count in range(60)]
    steps = [*[PERIOD] * 60, -59 * PERIOD, *[PERIOD] * 59]
    assert not any(faults([PERIOD] * 120, steps, images=lap * 2))
