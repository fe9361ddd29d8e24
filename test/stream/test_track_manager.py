"""The node's decisions, with the real tracker but no clock and no socket."""

from types import SimpleNamespace as Message
from unittest import mock

import numpy as np
import pytest
from managed import START, holds, manager, play, roi, stamp
from scene import ELSEWHERE, as_text, is_on, picture, walking

from ocst_ros import Tracker
from ocst_ros.frame import as_frame
from ocst_ros.io.images import ENCODINGS, read_image
from ocst_ros.stream.active_track import ActiveTrack
from ocst_ros.stream.history import StampedFrame
from ocst_ros.stream.timeline import FROZEN, STALE, Arrival
from ocst_ros.stream.track_manager import Report, TrackManager


def test_the_boxes_are_those_of_the_python_api():
    tracker, subject = Tracker(), manager(initial_box=START)
    for index in range(15):
        frame = picture(walking(index), ELSEWHERE)
        time = stamp(index) / 1e9
        seen = tracker.update(frame, time) if index else tracker.init(frame, walking(0), time)
        assert play(subject, [index])[:4] == seen


def test_an_early_roi_waits_for_the_first_frame_and_beats_the_initial_box():
    subject = manager(initial_box=START)
    subject.take_roi(roi(ELSEWHERE))
    assert holds(play(subject, range(3)), ELSEWHERE)


def test_an_initial_box_that_is_set_after_an_early_roi_beats_it():
    subject = manager()
    subject.take_roi(roi(ELSEWHERE))
    subject.configure({"initial_box": START})
    assert holds(play(subject, range(3)), walking(2))


def test_an_roi_starts_on_the_newest_frame():
    subject = manager()
    assert play(subject, range(12)) == Report()
    subject.take_roi(roi(walking(11)))
    assert holds(play(subject, range(12, 18)), walking(17))


def test_only_an_roi_that_disagrees_restarts_a_healthy_track():
    subject = manager(initial_box=START)
    for index in range(8):
        play(subject, [index])
        subject.take_roi(roi(walking(index + 1)))
        subject.take_roi(roi((0, 0, 0, 0)))
    assert holds(subject.report, walking(7)) and not subject.warnings
    subject.take_roi(roi(ELSEWHERE))
    assert holds(play(subject, [8]), ELSEWHERE, track_id=2)


@pytest.mark.parametrize("lag", [6, 9, 25])
def test_late_rois_of_the_tracked_target_change_nothing(lag):
    subject, alone = manager(initial_box=START), manager(initial_box=START)
    for index in range(40):
        assert play(subject, [index]) == play(alone, [index])
        subject.take_roi(roi(walking(max(index - lag, 0))))


def test_a_late_roi_from_the_last_lap_of_a_loop_changes_nothing():
    subject = manager(initial_box=START)
    play(subject, [*range(25), 0, 1])
    subject.take_roi(roi(walking(20)))
    assert holds(subject.report, walking(1), track_id=2)


def test_a_late_roi_does_not_start_on_what_now_hides_the_target():
    subject = manager(initial_box=START)
    play(subject, range(12))
    assert play(subject, range(12, 15), is_visible=False).lost
    subject.take_roi(roi(walking(6)))
    assert subject.report.lost and subject.report.track_id == 1


def test_an_roi_where_the_track_was_over_a_second_ago_starts_a_new_one():
    subject = manager(initial_box=START)
    play(subject, range(3))
    for index in range(3, 35):
        assert subject.see(picture(None, walking(2)), stamp(index)).lost
    subject.take_roi(roi(walking(2)))
    assert holds(subject.report, walking(2), track_id=2)


@pytest.mark.parametrize("lag", [0, 9])
def test_a_detectors_new_target_starts_on_the_frame_that_its_lateness_points_to(lag):
    def other(index):
        return walking(index).moved(0, 110)

    subject = manager(initial_box=START)
    for index in range(40):
        report = subject.see(picture(walking(index), other(index)), stamp(index), has_detector=False)
        assert holds(report, walking(index)) if index <= 30 else holds(report, other(index), track_id=2)
        subject.take_roi(roi((walking if index < 30 else other)(max(index - lag, 0))))


def test_a_bad_box_is_refused_and_the_track_goes_on():
    subject = manager(initial_box=START)
    play(subject, range(3))
    subject.take_roi(roi((900, 10, 20, 20)))
    assert subject.warnings == ["target refused: box (900, 10, 20, 20) lies outside the 320x240 frame"]
    assert holds(play(subject, [3]), walking(3))


def is_never_wrong(subject, indices, stamps=stamp):
    """Whether each of these frames is lost or right, and the first track has the target at the end."""
    reports = {index: play(subject, [index], stamps=stamps) for index in indices}
    return not subject.report.lost and all(one.lost or holds(one, walking(index)) for index, one in reports.items())


@pytest.mark.parametrize("stamps", [stamp, lambda index: index * 33_333_333], ids=["bag", "video"])
@pytest.mark.parametrize("length", [3, 20])
def test_a_looping_recording_restarts_from_the_initial_box(stamps, length):
    subject = manager(initial_box=START)
    for track_id in (1, 2, 3):
        assert play(subject, [0], stamps=stamps).box == walking(0)
        assert holds(play(subject, range(1, length), stamps=stamps), walking(length - 1), track_id)


def test_a_loop_whose_stamps_run_on_is_known_by_its_picture():
    subject = manager(initial_box=START)
    for count, index in enumerate([*range(25), *range(5)]):
        report = subject.see(picture(walking(index), ELSEWHERE), stamp(count))
        assert not report.lost and is_on(report.box, walking(index))


def test_the_first_picture_alone_does_not_overrule_the_user():
    subject = manager(initial_box=START)
    play(subject, range(3))
    subject.start(ELSEWHERE)
    assert holds(play(subject, [0], stamps=lambda _: stamp(3)), ELSEWHERE, track_id=2)


@pytest.mark.parametrize(
    "stamps",
    [lambda n: stamp(n) + 3600 * 10**9 * (n < 20), lambda n: 10**9 if n == 20 else stamp(n), lambda n: stamp(n % 20)],
    ids=["back an hour", "one frame at 1 s", "back to the first stamp"],
)
def test_no_stamp_brings_back_the_initial_box(stamps):
    assert is_never_wrong(manager(initial_box=START), range(35), stamps)


def test_a_loop_that_lacks_its_first_frame_looks_for_the_target():
    subject = manager(initial_box=START)
    play(subject, range(30))
    assert is_never_wrong(subject, range(10, 35))


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_box_set_at_run_time_is_not_put_on_a_loops_first_frame(is_silent):
    subject = manager(initial_box=START)
    play(subject, range(25))
    if is_silent:
        subject.lose_camera()
    subject.configure({"initial_box": list(walking(24))})
    report = play(subject, [0])
    assert report.lost or is_on(report.box, walking(0))
    assert report.track_id == 2 - is_silent and len(subject.warnings) == is_silent


def test_a_looping_bag_without_an_initial_box_looks_for_the_target():
    subject = manager()
    subject.take_roi(roi(walking(0)))
    play(subject, range(25))
    reports = [play(subject, [index]) for index in range(25)]
    assert all(report.lost or holds(report, walking(index)) for index, report in enumerate(reports))
    assert not reports[-1].lost


def test_a_clock_that_is_set_back_does_not_bring_back_the_initial_box():
    subject = manager(initial_box=START)
    play(subject, range(20), stamps=lambda index: stamp(30 * index))
    assert holds(play(subject, range(20, 25), stamps=lambda index: stamp(300 + index)), walking(24))


@pytest.mark.parametrize(
    "stamps", [lambda _: 0, lambda _: 5, lambda n: stamp(n) * (n % 2), lambda n: stamp(n - n % 4 // 3 * 2)]
)
def test_zero_repeated_and_disordered_stamps_do_not_disturb_the_track(stamps):
    expected = play(manager(initial_box=START), range(12))
    report = play(manager(initial_box=START), range(12), stamps=stamps)
    assert holds(report, walking(11))
    assert report.box.overlap(expected.box) > 0.9


def test_the_target_is_taken_up_again_after_silence():
    subject = manager(initial_box=START)
    play(subject, range(5))
    subject.lose_camera()
    assert subject.report.lost
    assert is_never_wrong(subject, range(5, 15))


@pytest.mark.parametrize(
    "give",
    [
        lambda subject, box: subject.take_roi(roi(box)),
        TrackManager.start,
        lambda subject, box: subject.configure({"initial_box": list(box)}),
    ],
    ids=["roi", "clicks", "parameter"],
)
def test_a_box_given_while_the_camera_is_silent_waits_for_the_next_frame(give):
    subject = manager(initial_box=START)
    play(subject, range(5))
    subject.lose_camera()
    give(subject, walking(30))
    assert subject.report.lost and subject.report.track_id == 1
    assert play(subject, [30]).box == walking(30)
    assert holds(play(subject, range(31, 36)), walking(35), track_id=2)


def live(subject, index, stamped, arrived, is_simulated=False):
    """Show picture `index` with the stamp of frame `stamped`, when frame `arrived` is due."""
    return subject.see(picture(walking(index)), stamp(stamped), arrival=Arrival(stamp(arrived), is_simulated))


@pytest.mark.parametrize("do_stamps_advance", [True, False])
def test_a_frozen_picture_is_lost_until_it_changes(do_stamps_advance):
    subject = manager(initial_box=START)
    for index in range(10):
        live(subject, index, index, index)
    for count in range(10, 100):
        report = live(subject, 9, count if do_stamps_advance else 9, count)
        subject.take_roi(roi(walking(9)))  # A detector sees the same picture.
        assert (report.lost, report.reason) == ((True, FROZEN) if count > 39 else (False, ""))
    assert holds(live(subject, 10, 100, 100), walking(10))


def test_a_backlog_is_lost_and_the_target_is_held_once_it_is_through():
    subject = manager(initial_box=START, image_timeout=0.1)
    for index in range(10):
        live(subject, index, index, index)
    assert {live(subject, index, index, 40).reason for index in range(10, 36)} == {STALE}
    assert subject.report.lost
    assert holds([live(subject, index, index, index) for index in range(40, 45)][-1], walking(44))


def test_no_change_of_encoding_or_size_can_stop_it():
    random, subject = np.random.default_rng(0), manager(initial_box=START)
    for index, encoding in enumerate(ENCODINGS):
        play(subject, [0], stamps=lambda _: 0)
        width, height = [(2, 2), (4, 300), (32, 24), (320, 240)][index % 4]
        fields = {"width": width, "height": height, "step": 32 * width + 1, "is_bigendian": index % 2}
        message = Message(encoding=encoding, data=random.bytes(3 * height * fields["step"]), **fields)
        report = subject.see(read_image(message), 0)
        assert np.isfinite([*report.box, report.confidence]).all(), encoding


def test_a_reset_forgets_the_target_and_the_initial_box_does_not_return():
    subject = manager(initial_box=START)
    play(subject, range(3))
    subject.reset()
    assert play(subject, [3]) == Report()


def test_changes_apply_all_or_not_at_all():
    subject = manager(initial_box=START)
    play(subject, range(3))
    with pytest.raises(ValueError, match="image_timeout is -1"):
        subject.configure({"algorithm": "ocst", "image_timeout": -1})
    assert subject.tracker.settings.algorithm == "corsvm"
    subject.configure({"algorithm": "ocst", "initial_box": list(walking(0))})
    assert subject.tracker.settings.algorithm == "ocst" and holds(play(subject, [3]), walking(3))
    subject.configure({"initial_box": as_text(ELSEWHERE)})
    assert holds(play(subject, [4]), ELSEWHERE, track_id=2)


@pytest.mark.parametrize(
    ("box", "cause"), [("5000,5000,40,40", "outside the 320x240 frame"), ("9,9,2,2", "under 4 px")]
)
def test_an_initial_box_that_cannot_start_a_track_fails_and_changes_nothing(box, cause):
    subject = manager(initial_box=START)
    before = play(subject, range(3)), subject.settings, subject.tracker.settings
    with pytest.raises(ValueError, match=f"initial_box is refused: .*{cause}"):
        subject.configure({"initial_box": box, "algorithm": "ocst"})
    assert (subject.report, subject.settings, subject.tracker.settings) == before


def test_the_same_initial_box_starts_a_track_only_after_a_reset():
    subject = manager(initial_box=as_text(ELSEWHERE))
    play(subject, range(3))
    subject.start(walking(2))
    with pytest.raises(ValueError, match="call the reset service first"):
        subject.configure({"initial_box": list(ELSEWHERE)})
    subject.reset()
    subject.configure({"initial_box": list(ELSEWHERE)})
    assert holds(play(subject, [3]), ELSEWHERE, track_id=3)


@pytest.mark.parametrize("has_gap", [False, True])
def test_the_tracker_is_told_of_a_gap_even_in_a_frame_that_catching_up_skips(has_gap):
    track = ActiveTrack(mock.Mock(wraps=(tracker := Tracker()), settings=tracker.settings))
    frames = [StampedFrame(as_frame(picture(walking(0))), stamp(n), stamp(n), has_gap and n == 1) for n in range(7)]
    track.start(frames[0], walking(0))
    track.catch_up(frames[1:])
    assert (track.tracker.locate.call_count, track.tracker.lose.call_count) == (3, has_gap)


def test_a_frozen_picture_is_not_tracked():
    subject = manager(initial_box=START, frozen_timeout=0.1)
    assert [live(subject, 0, count, count) for count in range(6)][-1].reason == FROZEN
    with mock.patch.object(subject.tracker, "locate", side_effect=AssertionError):
        assert live(subject, 0, 6, 6).reason == FROZEN


def test_after_a_silence_an_roi_at_the_old_place_is_a_new_target():
    subject = manager(initial_box=START)
    play(subject, range(3))
    subject.lose_camera()
    assert subject.see(picture(None, walking(2)), stamp(3)).lost
    subject.take_roi(roi(walking(2)))
    assert holds(subject.report, walking(2), track_id=2)
