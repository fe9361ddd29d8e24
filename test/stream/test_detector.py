"""What detections do to the track, with the real tracker but no clock and no socket."""

import weakref
from unittest import mock

import numpy as np
import pytest
from detector import detections
from managed import START, holds, manager, play, stamp
from scene import ELSEWHERE, picture, walking

from ocst_ros import Box
from ocst_ros.stream.track_manager import Report


def test_a_late_detection_starts_on_its_own_frame_and_catches_up():
    subject = manager()
    play(subject, range(15))
    subject.take_detections(detections(stamp(4), (ELSEWHERE, ("car", 0.6)), (walking(4), ("person", 0.9))))
    assert holds(subject.report, walking(14)) and subject.report.class_id == "person"


def test_a_detection_waits_for_the_next_frame_of_a_very_slow_camera():
    subject = manager()
    play(subject, [0])
    subject.take_detections(detections(stamp(300), (walking(1), ("person", 0.9))))
    assert holds(play(subject, [1], stamps=lambda _: stamp(300)), walking(1))


def test_a_detection_that_overtakes_its_frame_waits_for_it():
    subject = manager()
    play(subject, range(2))
    subject.take_detections(detections(stamp(12), (walking(12), ("person", 0.9))))
    assert play(subject, range(2, 12)).box is None
    assert holds(play(subject, [12, 13]), walking(13))


@pytest.mark.parametrize(
    ("nanoseconds", "lag"), [(stamp(0), "0.63 s before"), (stamp(19) + 500 * 10**9, "500.00 s after")]
)
def test_a_detection_is_never_put_on_the_wrong_frame(nanoseconds, lag):
    subject = manager(history_megabytes=1)
    play(subject, range(20))
    subject.take_detections(detections(nanoseconds, (walking(0), ("person", 0.9))))
    assert play(subject, [19]).box is None
    assert lag in subject.warnings[0]


@pytest.mark.parametrize("stamps", [stamp, lambda index: 0])
def test_a_detection_without_a_stamp_means_the_newest_frame(stamps):
    subject = manager()
    play(subject, range(12), stamps=stamps)
    subject.take_detections(detections(0, (walking(11), ("person", 0.9))))
    assert holds(play(subject, [12], stamps=stamps), walking(12))


@pytest.mark.parametrize(("stamps", "nanoseconds"), [(stamp, 0), (lambda index: 0, 0), (lambda index: 0, stamp(2))])
def test_a_detection_that_no_stamp_ties_to_its_frame_does_not_outlast_a_silence(stamps, nanoseconds):
    subject = manager()
    play(subject, range(3), stamps=stamps)
    subject.lose_camera()
    subject.take_detections(detections(nanoseconds, (walking(2), ("person", 0.9))))
    assert play(subject, [30], stamps=stamps) == Report()


def test_of_the_unstamped_detections_before_the_first_frame_the_latest_counts():
    subject = manager()
    for index in (0, 15, 30):
        subject.take_detections(detections(0, (walking(index), ("person", 0.9))))
    assert holds(play(subject, [30]), walking(30))


def test_a_detection_too_small_to_track_gives_way_to_the_next():
    subject = manager()
    play(subject, [0])
    subject.take_detections(detections(stamp(0), (Box(5, 5, 2, 2), ("a", 0.9)), (walking(0), ("b", 0.8))))
    assert holds(subject.report, walking(0)) and subject.report.class_id == "b"


def test_detections_never_steal_a_track_that_is_or_then_was_healthy():
    subject = manager(initial_box=START, retarget_after=0.001)
    play(subject, range(6))
    subject.take_detections(detections(stamp(5), (ELSEWHERE, ("person", 0.9))))
    assert holds(subject.report, walking(5))
    play(subject, range(6, 9), is_visible=False)
    subject.take_detections(detections(stamp(5), (ELSEWHERE, ("person", 0.9))))
    assert subject.report.lost and subject.report.track_id == 1 and not subject.warnings


def hide_beside_a_stranger(subject, indices, lag=0):
    """The reports on these frames, each after a detection of the stranger that is `lag` frames late."""
    reports = {}
    for index in indices:
        play(subject, [index], is_visible=False)
        subject.take_detections(detections(stamp(index - lag), (ELSEWHERE, ("person", 0.9))))
        reports[index] = subject.report
    return reports


def test_a_lost_track_waits_for_its_own_target_whoever_is_detected():
    subject = manager(initial_box=START)
    play(subject, range(6))
    assert all(report.lost for report in hide_beside_a_stranger(subject, range(6, 20)).values())
    assert holds(play(subject, range(20, 30)), walking(29))


@pytest.mark.parametrize(("seconds", "lag", "first"), [(0.001, 0, 6), (0.25, 0, 13), (0.25, 3, 16)])
def test_a_stranger_gets_a_new_id_once_the_loss_has_lasted_retarget_after(seconds, lag, first):
    subject = manager(initial_box=START, retarget_after=seconds, start_on_detection=False)
    play(subject, range(6))
    for index, report in hide_beside_a_stranger(subject, range(6, 18), lag).items():
        assert holds(report, ELSEWHERE, track_id=2) if index >= first else report.lost


def test_each_loss_waits_for_retarget_after_anew():
    subject = manager(initial_box=START, retarget_after=0.25)
    for start in (0, 12):
        assert holds(play(subject, range(start, start + 7)), walking(start + 6))
        assert all(report.lost for report in hide_beside_a_stranger(subject, range(start + 7, start + 12)).values())


def test_a_target_that_is_lost_from_the_start_also_gets_retarget_after():
    subject = manager(retarget_after=0.25)
    for index in range(20):
        subject.see(np.full((240, 320, 3), 120, np.uint8), stamp(index))  # There is nothing to recognise.
    subject.start(walking(0))
    assert subject.report.lost
    reports = hide_beside_a_stranger(subject, range(20, 28))
    assert [report.track_id for report in reports.values()] == [1] * 7 + [2]


@pytest.mark.parametrize("starts", [True, False])
def test_a_reset_sticks_only_without_start_on_detection(starts):
    subject = manager(initial_box=START, start_on_detection=starts, retarget_after=0.001)
    play(subject, range(3))
    subject.reset()
    report = hide_beside_a_stranger(subject, range(3, 8), lag=1)[7]
    assert holds(report, ELSEWHERE, track_id=2) if starts else report == Report()
    assert not subject.warnings


@pytest.mark.parametrize("settings", [{}, {"retarget_after": 0.001}, {"start_on_detection": False}])
def test_a_lost_track_prefers_its_own_target_and_keeps_its_id(settings):
    subject, far = manager(initial_box=START, **settings), Box(1700, 900, 48, 48)
    for index, box in enumerate([walking(0), walking(1), walking(2), None, far]):
        report = subject.see(picture(box, ELSEWHERE, (1920, 1080)), stamp(index))
    assert report.lost, "the tracker's own search must not be what finds it"
    subject.take_detections(detections(stamp(4), (ELSEWHERE, ("person", 0.9)), (far, ("person", 0.6))))
    assert holds(subject.report, far)


def test_a_detection_is_scaled_to_its_own_frame_though_it_comes_before_any():
    subject = manager(detection_image_size="640,640", detection_letterbox=True)
    subject.take_detections(detections(stamp(0), (Box(40, 160, 96, 96), ("0", 0.9))))
    assert play(subject, [0]).box == walking(0)


def test_a_message_with_no_detections_changes_nothing():
    subject = manager()
    for nanoseconds in (0, stamp(-90), stamp(1)):
        subject.take_detections(detections(nanoseconds))
        assert play(subject, [0]) == Report() and not subject.warnings


@pytest.mark.parametrize(
    ("settings", "has_detector", "kept"),
    [({}, True, 5), ({}, False, 1), ({"initial_box": START}, True, 5), ({"start_on_detection": False}, True, 1)],
)
def test_frames_are_kept_only_while_a_detection_could_use_them(settings, has_detector, kept):
    subject, frames = manager(**settings), []
    for index in range(5):
        image = picture(walking(index))
        frames.append(weakref.ref(image))
        subject.see(image, stamp(index), has_detector)
        subject.learn()
    assert sum(frame() is not None for frame in frames) == kept


def test_a_late_detection_that_resumes_a_track_is_caught_up_with():
    subject, far = manager(initial_box=START), [Box(1700 + 8 * step, 900, 48, 48) for step in range(3)]
    for index, box in enumerate([walking(0), walking(1), walking(2), None, *far]):
        report = subject.see(picture(box, ELSEWHERE, (1920, 1080)), stamp(index))
    assert report.lost, "the tracker's own search must not be what finds it"
    subject.take_detections(detections(stamp(4), (far[0], ("person", 0.9))))
    assert holds(subject.report, far[-1])


def test_a_new_track_is_told_of_the_other_detections_in_its_first_frame():
    subject = manager()
    play(subject, [0])
    known = []

    def note(_, boxes, *__):
        known.extend(boxes if subject.tracker.has_target else [])

    with mock.patch.object(subject.tracker, "take_detections", note):
        subject.take_detections(detections(stamp(0), (walking(0), ("person", 0.9)), (ELSEWHERE, ("person", 0.6))))
    assert known == [walking(0), ELSEWHERE]
