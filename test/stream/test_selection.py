"""An operator's boxes and taps, on frames that are gone by."""

import math

import pytest
from detector import detections
from managed import START, holds, manager, play, stamp
from scene import ELSEWHERE, as_text, picture, walking

from ocst_ros import Box, Tracker
from ocst_ros.stream.selection import Clicks


def corners(box):
    return [(box.x + box.width, box.y), (box.x, box.y + box.height)]


def watched(**settings):
    made = manager(**settings)
    made.has_operator = True
    return made


def circling(index):
    """Once around in two seconds, so that no few frames show where it went."""
    angle = index * math.tau / 50
    return Box(round(110 + 70 * math.cos(angle)), round(75 + 45 * math.sin(angle)), 48, 48)


@pytest.mark.parametrize("megabytes", [80, 8], ids=["whole frames", "reduced frames"])
@pytest.mark.parametrize("age", [0, 9, 60])
def test_a_selection_catches_up_while_something_else_is_tracked(age, megabytes):
    subject = watched(initial_box=as_text(ELSEWHERE), history_megabytes=megabytes)
    for index in range(71):
        subject.see(picture(circling(index), ELSEWHERE), stamp(index), has_detector=False)
    subject.select(corners(circling(70 - age)), stamp(70 - age))
    assert holds(subject.report, circling(70), track_id=2) and not subject.warnings


def test_a_selection_is_obeyed_even_where_the_track_is():
    subject = watched(initial_box=START)
    play(subject, range(3))
    subject.select(corners(walking(2)))
    assert holds(subject.report, walking(2), track_id=2)


def test_a_selection_that_overtakes_its_frame_waits_for_it():
    subject = watched()
    play(subject, range(2))
    subject.select(corners(walking(12)), stamp(12))
    assert play(subject, range(2, 12)).box is None
    assert holds(play(subject, [12, 13]), walking(13))


def test_a_selection_on_the_last_frame_before_a_silence_is_not_put_on_the_next():
    subject = watched()
    play(subject, range(5))
    subject.lose_camera()
    subject.select(corners(walking(4)), stamp(4))
    assert subject.report.lost
    assert holds(play(subject, range(15, 30)), walking(29))


@pytest.mark.parametrize(
    ("points", "index", "cause"),
    [
        ([], 69, "needs one or more points"),
        ([(5, 5), (math.nan, 50), (60, 60)], 69, "finite"),
        ([(5, 5), (5, 5)], 69, "is empty"),
        ([(400, 5)], 69, "not inside"),
        (corners(ELSEWHERE), 0, "2.30 s before the newest"),
        (corners(ELSEWHERE), 369, "10.00 s after the newest"),
    ],
)
def test_a_bad_selection_is_refused_and_the_track_goes_on(points, index, cause):
    subject = watched(initial_box=START)
    for count in range(70):
        subject.see(picture(walking(0)), stamp(count), has_detector=False)
    subject.select(points, stamp(index))
    assert subject.refusals == 1 and cause in subject.last_refusal and holds(subject.report, walking(0))


def test_a_tap_before_the_first_frame_starts_as_the_python_api_does():
    subject = manager()
    subject.select([walking(0).centre])
    assert play(subject, [0])[:4] == Tracker().init_at(picture(walking(0), ELSEWHERE), walking(0).centre)


@pytest.mark.parametrize(("detected", "class_id"), [(20, "person"), (17, "person"), (2, "")])
def test_a_tap_takes_the_smallest_recent_detection_under_it(detected, class_id):
    subject = watched(start_on_detection=False)
    play(subject, range(25))
    found = (Box(0, 0, 300, 200), ("bus", 0.9)), (walking(detected), ("person", 0.6)), (ELSEWHERE, ("dog", 0.9))
    subject.take_detections(detections(stamp(detected), *found))
    assert subject.report.box is None
    subject.select([walking(20).centre], stamp(20))
    assert subject.report.class_id == class_id and subject.report.box.holds(walking(24).centre)


def test_a_tap_does_not_take_a_detection_that_has_walked_on():
    subject = watched(start_on_detection=False)
    for index in range(15):
        subject.see(picture(walking(index), walking(0) if index > 12 else None), stamp(index))
    subject.take_detections(detections(stamp(0), (walking(0), ("person", 0.9))))
    subject.select([walking(0).centre], stamp(14))
    assert subject.report.class_id == "" and subject.report.box.holds(walking(0).centre)


def test_clicks_pair_up_in_any_direction():
    clicks = Clicks()
    boxes = [clicks.add(x, y, now=1) for x, y in [(10, 20), (40, 60), (40, 20), (10, 60)]]
    assert boxes == [None, (10, 20, 30, 40), None, (10, 20, 30, 40)]


def test_a_stray_click_is_forgotten():
    clicks = Clicks()
    clicks.add(300, 300, now=0)
    assert clicks.first_corner(now=5) == (300, 300)
    assert clicks.add(10, 20, now=60) is None
    assert clicks.add(40, 60, now=61) == (10, 20, 30, 40)
