"""Where the tracker looks, and how much work it spends on it."""

from unittest import mock

import numpy as np
import pytest
from footage import START, frame, is_on, paste, photograph, picture, scenery, settled, walk

from ocst_ros import Box, Tracker
from ocst_ros.box import UNIT
from ocst_ros.tracking import proposal
from ocst_ros.tracking.sweep import Sweep

WIDE = 960, 240


@pytest.fixture
def no_sweep(monkeypatch):
    monkeypatch.setattr(Sweep, "step", lambda *_: (None, []))


def following(images, boxes):
    tracker = Tracker()
    tracker.init(images[0], boxes[0])
    assert all(is_on(tracker.update(image), box) for image, box in zip(images[1:], boxes[1:], strict=True))
    return tracker


def calls(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def test_a_target_that_speeds_up_to_twice_its_width_a_frame(no_sweep):
    path = [Box(20 + 5 * step**2, 100, 30, 30) for step in range(11)]
    following([frame(box, WIDE) for box in path], path)


@pytest.mark.parametrize("hidden_steps", [0, 30], ids=["stopped", "gone on"])
def test_a_hidden_walker_is_expected_where_it_stopped_and_on_its_course(no_sweep, hidden_steps):
    path = walk(START, 6, 0, 20)
    tracker = following([frame(box, WIDE) for box in path], path)
    assert all(tracker.update(frame(size=WIDE)).lost for _ in range(30))
    later = walk(path[-1].moved(6 * hidden_steps, 0), 6 * bool(hidden_steps), 0, 10)
    assert is_on([tracker.update(frame(box, WIDE)) for box in later][-1], later[-1])


def test_a_hidden_target_that_the_camera_follows_is_expected_in_the_same_part_of_the_picture(no_sweep):
    pan = [photograph()[:240, left : left + 320].copy() for left in range(0, 320, 5)]
    tracker = following([paste(image, START) for image in pan[:1] * 40], [START] * 40)
    assert all(tracker.update(image).lost for image in pan[:40])
    assert is_on([tracker.update(paste(image, START)) for image in pan[40:50]][-1], START)


def test_a_small_colourful_target_is_found_at_once_in_a_large_frame():
    size, far = (1280, 720), Box(1100, 600, 24, 24)
    tracker = settled("corsvm", Box(100, 90, 24, 24), size)
    assert is_on([tracker.update(frame(far, size)) for _ in range(12)][-1], far, 0.5)


def test_a_promising_candidate_is_followed_until_it_is_verified():
    tracker = settled("corsvm")
    tracker.lose()
    places = []
    for box in walk(Box(220, 160, 48, 40), 1, 0, 20):
        with mock.patch("ocst_ros.tracking.track.TO_BE_SURE", 1):
            places.append(tracker.update(frame(box)).box.overlap(box) > 0.5)
    assert all(places[8:])


def test_a_followed_candidate_is_pulled_towards_the_targets_own_size():
    tracker, small = settled("corsvm"), START.scaled(0.6, 0.6)
    tracker.lose()
    with mock.patch("ocst_ros.tracking.track.TO_BE_SURE", 1):
        tracker.update(frame(small))
        last = [tracker.update(frame(small)) for _ in range(10)][-1].box
        with calls(type(tracker._track.search), "examine") as examine:
            tracker.update(frame(small))
    assert 1.03 * last.width < examine.call_args_list[0].args[3].width < START.width


def test_the_matcher_rests_on_a_steady_target():
    tracker = settled("corsvm")
    with calls(proposal, "_with_matcher") as matcher:
        assert all(is_on(tracker.update(frame(box)), box) for box in walk(START, 1, 0, 30))
    assert 9 <= matcher.call_count <= 12


def test_a_long_search_goes_at_half_the_pace():
    tracker = settled("corsvm")
    assert all(tracker.update(frame()).lost for _ in range(40))
    with calls(Sweep, "step") as sweep:
        assert all(tracker.update(frame()).lost for _ in range(40))
    assert sweep.call_count == 20


def test_a_box_that_was_learned_on_a_part_of_the_target_grows_back():
    tracker = settled("corsvm")
    track = tracker._track
    with mock.patch.object(type(track._memory), "vouch_for_live"):
        for share in [*np.linspace(1, 0.35, 30), *[0.35] * 30]:
            part = START._replace(width=START.width * share)
            track.locate(picture(frame(START)), 0.033, lambda *_: 20, part.within(track.box))
            track.learn()
    assert track.box.overlap(part) > 0.6
    assert is_on([tracker.update(frame(START)) for _ in range(8)][-1], START, 0.9)


def test_frozen_views_notice_that_the_track_has_slid_onto_scenery():
    tracker = settled("corsvm")
    track, heats = tracker._track, []
    with mock.patch.object(type(track._memory), "vouch_for_live"):
        for opacity in [*np.linspace(1, 0, 40), *[0] * 10]:
            track.locate(picture(paste(scenery(), START, opacity=opacity)), 0.033, lambda *_: 20)
            track.learn()
            heats.append(track.search.candidates[0].cues.checked_heat)
    assert heats[0] > 0 and heats[-1] < -1


def test_a_find_by_the_live_model_is_checked_by_frozen_views():
    track, other = settled("corsvm")._track, picture(photograph()[100:340, 100:420].copy())
    with mock.patch.object(type(track._memory), "vouch_for_live"):
        for _ in range(20):
            track.locate(other, 0.033, lambda *_: 50, UNIT)
            track.learn()
    track.lose()
    track.locate(other, 0.033)
    cues = track.search.candidates[0].cues
    assert cues.heat > 0 > cues.checked_heat


def test_the_sweep_tries_each_model_and_other_sizes():
    track = settled("corsvm")._track
    sweep, empty = Sweep(track._memory, picture(frame()), START), picture(frame())
    steps = [sweep.step(empty) for _ in range(120)]
    assert {id(model) for model, _ in steps} == set(
        map(id, [track._memory.live, track._memory.trusted, track._memory.first])
    )
    scales = [peak.box.width / START.width for _, peaks in steps for peak in peaks]
    assert min(scales) < 0.6 and max(scales) > 1.8
