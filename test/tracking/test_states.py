"""What each presence leads to. A judge with no weights gives every candidate the presence that the test chooses."""

import math
from unittest import mock

import pytest
from footage import START, frame, is_on, paste, picture, scenery, walk

from ocst_ros import Box
from ocst_ros.settings import Settings
from ocst_ros.tracking import search
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.judge import TASKS, Judge
from ocst_ros.tracking.track import State, Track

WIDE = 640, 240


def started(box=START):
    return Track(Settings(), picture(frame(box, WIDE)), box)


def judged(track, presence, image=None, frames=1):
    track.search.judge = Judge({task: {"bias": math.log(presence / (1 - presence))} for task in TASKS})
    for _ in range(frames):
        seen = track.locate(picture(frame(START, WIDE) if image is None else image), FRAME_TIME)
        track.learn()
    return seen


@pytest.mark.parametrize(("presence", "state"), [(0.9, State.HELD), (0.6, State.DOUBTED), (0.4, State.LOST)])
def test_presence_sets_the_state_and_the_lost_flag(presence, state):
    seen = judged(track := started(), presence)
    assert track.state is state
    assert seen.lost == (state is State.LOST)
    assert seen.presence == pytest.approx(presence)


@pytest.mark.parametrize(("dip", "after", "is_back"), [(0.6, 0.6, True), (0.4, 0.75, False), (0.4, 0.85, True)])
def test_it_takes_more_to_resume_a_lost_track_than_to_keep_one(dip, after, is_back):
    judged(track := started(), dip, frames=3)
    assert judged(track, after).lost != is_back


@pytest.mark.parametrize(("presence", "learns"), [(0.6, True), (0.4, False)])
def test_a_lost_track_learns_nothing(presence, learns):
    judged(track := started(), 0.99, frames=10)
    before = track._memory.live.snapshot
    judged(track, presence, frames=10)
    assert (track._memory.live.snapshot is not before) == learns


@pytest.mark.parametrize(
    ("presence", "speed", "is_frozen"),
    [(0.99, 0, True), (0.9, 0, False), (0.9, 5, True)],
    ids=["sure", "still", "moving"],
)
def test_a_copy_is_frozen_only_if_the_track_is_sure_or_moving(presence, speed, is_frozen):
    track, path = started(), walk(START, speed, 0, 70)
    before = track._memory.trusted
    for box in path:
        judged(track, presence, frame(box, WIDE))
    assert (track._memory.trusted is not before) == is_frozen


def test_what_was_learned_in_the_last_half_second_is_not_yet_trusted():
    track, learned = started(), []
    for index in range(90):
        judged(track, 0.99)
        learned.append(track._memory.live.snapshot)
        if index > 30:
            assert not any(snapshot is track._memory.trusted.snapshot for snapshot in learned[-15:])
    assert any(snapshot is track._memory.trusted.snapshot for snapshot in learned[-50:])


def test_a_find_by_a_frozen_model_drops_what_was_learned_since():
    judged(track := started(), 0.99, frames=60)
    memory = track._memory
    memory.go_on_from(memory.first)
    assert memory.live.snapshot is memory.trusted.snapshot is memory.first.snapshot
    assert memory.live is not memory.first


def test_a_changed_target_that_the_judge_vouches_for_is_soon_published_again():
    judged(track := started(), 0.99, frames=10)
    changed = paste(scenery(*WIDE), START, seed=4)
    assert judged(track, 0.99, changed).confidence < 0.3
    assert not judged(track, 0.99, changed, frames=10).lost


def test_a_box_that_is_largely_outside_the_frame_is_lost_at_any_presence():
    track = started(first := Box(20, 90, 48, 40))
    track_of = [judged(track, 0.99, frame(box, WIDE)) for box in walk(first, -3, 0, 14)]
    assert is_on(track_of[6], first.moved(-21, 0))
    assert track.state is State.LOST or track.search.candidates[0].is_rival


@pytest.mark.parametrize(("presence", "surveys"), [(0.9, 3), (0.7, 0)])
def test_distractors_are_taken_only_beside_a_sure_track(presence, surveys):
    judged(track := started(), presence, frames=30)
    assert track.search.distractors.surveys == surveys


def test_no_copy_is_frozen_of_a_box_that_is_collapsing():
    judged(track := started(), 0.99, frames=10)
    before, live = track._memory._waiting, track._memory.live
    for _ in range(30):
        live.shrinkage = 0.6
        judged(track, 0.99)
    assert track._memory._waiting is before


def test_a_doubted_track_gives_way_to_a_surer_rival():
    judged(track := started(), 0.99, frames=10)
    track.search.judge = Judge({"following": {"bias": 0.5}, "searching": {"bias": -4, "first_shape": 10}})
    twin = START.moved(90, 0)
    track_of = [track.locate(picture(paste(frame(START, WIDE), twin)), FRAME_TIME) for _ in range(5)]
    assert track_of[0].box.overlap(START) > 0.7
    assert any(is_on(seen, twin) for seen in track_of)


@pytest.mark.parametrize(("presence", "checks"), [(0.9, 2), (0.6, 8)])
def test_a_doubted_track_is_checked_for_drift_more_often(presence, checks):
    judged(track := started(), presence, frames=8)
    with mock.patch.object(search, "check_drift", side_effect=search.check_drift) as check:
        judged(track, presence, frames=16)
    assert checks <= check.call_count <= checks + 2 * (presence < 0.81)
