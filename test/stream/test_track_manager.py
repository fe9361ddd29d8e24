"""The node's decisions, with the real tracker but no clock and no socket."""

import weakref
from types import SimpleNamespace as Message

import numpy as np
import pytest
from detector import detections
from scene import ELSEWHERE, as_text, is_on, picture, walking

from ocst_ros import Box, Tracker
from ocst_ros.io.images import ENCODINGS, read_image
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.timeline import FROZEN, STALE, Arrival
from ocst_ros.stream.track_manager import Report, TrackManager

START = as_text(walking(0))


def stamp(index):
    return 100 * 10**9 + index * 33_333_333


def roi(box):
    return Message(x_offset=box[0], y_offset=box[1], width=box[2], height=box[3])


def manager(**settings):
    warnings = []
    made = TrackManager(Tracker(), NodeSettings(**settings), warnings.append)
    made.warnings = warnings
    return made


def play(subject, indices, is_visible=True, stamps=stamp):
    """The report on the last of these frames."""
    for index in indices:
        report = subject.see(picture(walking(index) if is_visible else None, ELSEWHERE), stamps(index))
    return report


def holds(report, box, track_id=1):
    return not report.lost and is_on(report.box, box) and report.track_id == track_id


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


def test_a_late_detection_starts_on_its_own_frame_and_catches_up():
    subject = manager()
    play(subject, range(15))
    subject.take_detections(detections(stamp(4), (ELSEWHERE, ("car", 0.6)), (walking(4), ("person", 0.9))))
    assert holds(subject.report, walking(14)) and subject.report.class_id == "person"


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
    assert sum(frame() is not None for frame in frames) == kept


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
        message = Message(encoding=encoding, data=random.bytes(2 * height * fields["step"]), **fields)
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
