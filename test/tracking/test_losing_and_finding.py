"""The lost flag, under both algorithms."""

import cv2
import numpy as np
import pytest
from footage import ALGORITHMS, START, frame, is_on, paste, photograph, scenery, settled, walk

from ocst_ros import Box, Tracker
from ocst_ros.io.demo_clip import FRAME_COUNT, demo_clip, draw_target, true_box

pytestmark = pytest.mark.parametrize("algorithm", ALGORITHMS)
FAR = Box(250, 180, 48, 40)


def found_within(tracker, image, truth, frames, overlap=0.6):
    """Whether the target is found that soon; a box anywhere else fails at once."""
    for _ in range(frames):
        if not (seen := tracker.update(image)).lost:
            return is_on(seen, truth, overlap)
    return False


def test_confidence_follows_figure_9(algorithm):
    tracker = settled(algorithm)
    clear = tracker.update(frame(START))
    covered = frame(START)
    covered[:, :114] = scenery(seed=2)[:, :114]
    partly = tracker.update(covered)
    gone = [tracker.update(frame()) for _ in range(100)]
    assert clear.confidence > 0.8
    assert is_on(partly, START)
    assert partly.confidence < 0.85 * clear.confidence
    assert all(seen.lost for seen in gone)
    assert np.median([seen.confidence for seen in gone[-50:]]) < 0.3


def test_a_confidence_under_the_threshold_always_means_lost(algorithm):
    tracker = settled(algorithm)
    tracker.configure(lost_threshold=0.75)
    track = [tracker.update(paste(frame(START), START, 1, opacity)) for opacity in (0, 0.2, 0, 0.35, 0, 0.5, 0, 0.6)]
    assert {seen.lost for seen in track} == {True, False}
    assert all(seen.lost for seen in track if seen.confidence < 0.75)


def test_a_lens_covered_for_300_frames(algorithm):
    tracker = settled(algorithm)
    random = np.random.default_rng(0)
    assert all(tracker.update(random.integers(0, 12, (240, 320, 3), np.uint8)).lost for _ in range(300))
    seen = tracker.update(frame(START))
    assert is_on(seen, START, 0.8)
    assert seen.box.area < 1.15 * START.area


def test_leaving_by_one_edge_and_returning_by_another(algorithm):
    tracker = settled(algorithm)
    for box in walk(START, -6, 0, 40):
        seen = tracker.update(frame(box))
        assert seen.lost if box.x + box.width < 0 else seen.lost or seen.box.overlap(box) > 0.3
    for box in walk(Box(330, 150, 48, 40), -4, 0, 35):
        seen = tracker.update(frame(box))
        assert seen.lost or seen.box.overlap(box) > 0.3
    assert is_on(seen, box, 0.6)


@pytest.mark.parametrize("scale", [0.6, 1, 1.6])
def test_found_far_away_at_another_size(algorithm, scale):
    tracker, size = settled(algorithm, size=(640, 480)), (640, 480)
    assert all(tracker.update(frame(size=size)).lost for _ in range(5))
    truth = Box(520, 380, 48, 40).scaled(scale, scale)
    assert found_within(tracker, frame(truth, size), truth, 60, overlap=0.5)
    assert is_on([tracker.update(frame(truth, size)) for _ in range(10)][-1], truth)


def test_a_jerk_of_the_camera_is_not_a_loss(algorithm):
    assert is_on(settled(algorithm).update(np.roll(frame(START), 90, axis=1)), START.moved(90, 0))


def test_a_twin_seen_beside_the_target_is_not_taken_for_it(algorithm):
    tracker, twin = settled(algorithm), START.moved(62, 8)
    for _ in range(15):
        assert is_on(tracker.update(paste(frame(START), twin)), START)
    for place in walk(twin, 1, 0.5, 60):
        assert tracker.update(frame(place)).lost
    assert found_within(tracker, paste(frame(START), place), START, 3)


@pytest.mark.parametrize("seed", range(1, 7))
def test_another_object_of_the_same_kind_is_not_taken_for_it(algorithm, seed):
    tracker = settled(algorithm)
    assert not any(tracker.reacquire(paste(scenery(), place, seed), place) for place in (START, FAR))
    assert all(tracker.update(paste(scenery(), FAR, seed)).lost for _ in range(30))
    assert tracker.reacquire(frame(FAR), FAR)
    assert is_on(tracker.update(frame(FAR)), FAR)


def test_drift_does_not_overwrite_the_memory(algorithm):
    """The target fades into the scenery so slowly that the live model follows, and then shows up elsewhere."""
    tracker = settled(algorithm)
    for opacity in np.linspace(1, 0, 150):
        tracker.update(paste(scenery(), START, opacity=opacity))
    track = [tracker.update(frame(FAR)) for _ in range(120)]
    assert is_on(track[-1], FAR)


def test_lose_asks_for_the_target_to_be_verified_again(algorithm):
    tracker = settled(algorithm)
    tracker.lose()
    assert found_within(tracker, frame(FAR), FAR, 10)


def test_a_box_with_no_texture_is_never_followed(algorithm):
    tracker, blank = Tracker(algorithm=algorithm), np.full((240, 320, 3), 90, np.uint8)
    track = [tracker.init(blank, START), *(tracker.update(blank) for _ in range(20))]
    assert all(seen.lost and np.isfinite([*seen.box, seen.confidence]).all() for seen in track)


@pytest.mark.parametrize("speed", [1.5, 3])
def test_a_wall_that_slowly_covers_the_target_is_not_learned(algorithm, speed):
    tracker, wall = settled(algorithm), cv2.resize(scenery(seed=3)[:120, :60], (120, 240)) // 2 * np.uint8([1, 1, 2])
    for left in np.arange(200, -30, -speed).astype(int):
        image = frame(START)
        image[:, max(left, 0) : left + 120] = wall[:, max(-left, 0) :]
        seen = tracker.update(image)
        if 35 < left < 85:
            assert seen.lost
    assert is_on(seen, START)


@pytest.mark.parametrize("frames", [30, 90])
@pytest.mark.parametrize("is_plain", [False, True])
def test_a_cover_that_closes_slowly_and_stays(algorithm, frames, is_plain):
    tracker = settled(algorithm)
    cover = np.full((240, 320, 3), 150, np.uint8) if is_plain else photograph()[150:390, 40:360]
    are_flagged = []
    for share in [*np.arange(0, 1.2, 1 / frames), *[1.2] * 60]:
        edge = round(START.x + share * START.width)
        seen = tracker.update(np.hstack([cover[:, 320 - edge :], frame(START)[:, edge:]]))
        are_flagged += [seen.lost] if share >= 1.1 else []
    assert all(are_flagged)
    assert is_on([tracker.update(frame(START)) for _ in range(20)][-1], START)


def test_a_date_printed_on_thermal_footage_is_not_the_target(algorithm):
    def thermal(index, target):
        image = scenery(640, 240)[:, index : index + 320, 0] // 2
        if target:
            cv2.ellipse(image, (round(target.centre[0]), round(target.centre[1])), (4, 7), 0, 0, 360, 240, -1)
        return cv2.putText(cv2.blur(image, (3, 3)), "2024-08-10 10:08", (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 255, 2)

    tracker, path = Tracker(algorithm=algorithm), walk(Box(100, 60, 10, 16), 1, 0, 100)
    tracker.init(thermal(0, path[0]), path[0])
    assert all(is_on(tracker.update(thermal(index, path[index])), path[index], 0.5) for index in range(1, 30))
    assert all(tracker.update(thermal(index, None)).lost for index in range(30, 90))
    assert is_on([tracker.update(thermal(index, path[index])) for index in range(90, 100)][-1], path[-1], 0.5)


def test_presence_is_high_on_the_target_and_low_without_it(algorithm):
    tracker = settled(algorithm)
    assert tracker.update(frame(START)).presence > 0.9
    assert np.mean([tracker.update(frame()).presence for _ in range(20)]) < 0.1


def test_a_long_absence_does_not_end_on_scenery_of_the_targets_colour(algorithm):
    """The demo's orange flower vanishes beside the pagoda's orange roofs."""
    tracker, path = Tracker(algorithm=algorithm), walk(Box(300, 190, 40, 40), 0.2, 0.1, 40)
    tracker.init(draw_target(path[0]), path[0])
    assert all(is_on(tracker.update(draw_target(box)), box) for box in path[1:])
    assert all(tracker.update(draw_target(None)).lost for _ in range(300))
    assert found_within(tracker, draw_target(path[-1]), path[-1], 3)


def test_a_box_that_a_cover_has_squeezed_onto_a_part_grows_back(algorithm):
    tracker, cover = settled(algorithm), photograph()[150:390, 40:360]
    for share in [*np.linspace(0, 0.65, 40), *[0.65] * 20, *np.linspace(0.65, -0.2, 40), *[-0.2] * 30]:
        edge = round(START.x + share * START.width)
        seen = tracker.update(np.hstack([cover[:, 320 - edge :], frame(START)[:, edge:]]))
    assert is_on(seen, START)


@pytest.mark.parametrize("down", [0, 30])
def test_a_target_that_is_gone_by_the_second_frame(algorithm, down):
    def shot(target):
        return cv2.copyMakeBorder(draw_target(target), down, 0, 0, 0, cv2.BORDER_WRAP)

    tracker, box = Tracker(algorithm=algorithm), Box(300, 190, 40, 40)
    tracker.init(shot(box), box.moved(0, down))
    assert all(tracker.update(empty).lost for empty in [shot(None)] * 200)


@pytest.mark.parametrize("first", [(40, 202, 56, 56), (41, 202, 55, 56), (39, 203, 57, 55)])
def test_a_target_that_walks_behind_a_wall_does_not_leave_its_box_on_the_edge(algorithm, first):
    tracker, frames = Tracker(algorithm=algorithm), demo_clip()
    tracker.init(next(frames).image, first)
    for image, _, visible in frames:
        seen = tracker.update(image)
        assert seen.lost or visible > 0
    assert is_on(seen, true_box(FRAME_COUNT - 1))


@pytest.mark.parametrize("frames", [30, 90])
@pytest.mark.parametrize("name", ["china.jpg", "flower.jpg"])
def test_a_slow_cross_fade_to_other_scenery_is_flagged(algorithm, frames, name):
    tracker, other = settled(algorithm), photograph(name)[150:390, 40:360]
    for share in np.linspace(0, 1, frames):
        tracker.update(cv2.addWeighted(frame(START), 1 - share, other, share, 0))
    assert all([tracker.update(other).lost for _ in range(120)][8:])  # it takes a drift check to notice
    assert is_on([tracker.update(frame(START)) for _ in range(30)][-1], START)
