"""A tracker with a detector that sees one frame in five and answers four frames later."""

from types import SimpleNamespace as Message

import numpy as np
import pytest
from detector import detection, detections, header
from footage import paste, scenery, walk

from ocst_ros import Box, Tracker
from ocst_ros.association.objects import joint_probabilities
from ocst_ros.stream.active_track import MOST_CATCH_UP
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.track_manager import TrackManager

TARGET, STRANGER = 0, 3  # seeds of patterns
PERSON = Box(60, 80, 30, 70)


def stamp(index):
    return 10**11 + index * 33_333_333


def draw(*people):
    """Each is a box and a seed; the last is in front."""
    image = scenery(480, 240)
    for box, seed in people:
        image = paste(image, box, seed)
    return image


def follow(first_box, images, detected, lag=4, every=5, ids=("", "")):
    """The report on each frame. `detected` has each frame's boxes, or None where the detector is silent."""
    manager, reports = TrackManager(Tracker(), NodeSettings(initial_box=first_box), pytest.fail), []
    for index, image in enumerate(images):
        reports.append(manager.see(image, stamp(index)))
        if (seen := index - lag) >= 0 and seen % every == 0 and detected[seen] is not None:
            found = [
                detection(box, ("person", 0.9), track_id=name) for box, name in zip(detected[seen], ids, strict=False)
            ]
            manager.take_detections(Message(header=header(stamp(seen)), detections=found))
    assert {report.track_id for report in reports} == {1}
    return reports


def are_right_or_lost(reports, path):
    return all(report.lost or report.box.overlap(box) > 0.2 for report, box in zip(reports, path, strict=True))


def test_joint_probabilities_are_exact_where_two_objects_claim_one_detection():
    np.testing.assert_allclose(joint_probabilities(np.array([[30.0], [9.0]])), [[0.75], [0.225]])


def test_a_detection_goes_to_the_object_that_has_no_other():
    matches = joint_probabilities(np.array([[100.0, 80.0], [60.0, 0.0]]))
    assert matches[0, 1] > 0.9 and matches[1, 0] > 0.9


@pytest.mark.parametrize(("lag", "every"), [(4, 5), (12, 3)])
def test_late_detections_correct_the_box_without_overshooting(lag, every):
    """From frame 20 the detector has the target wider, where only it can tell."""
    path = walk(PERSON, 3, 0, 90)
    detected = [[box.scaled(1.4 if index >= 20 else 1, 1)] for index, box in enumerate(path)]
    reports = follow(path[0], [draw((box, TARGET)) for box in path], detected, lag, every)
    widths = [report.box.width / PERSON.width for report in reports[60:]]
    assert np.mean(widths) > 1.12 and max(widths) < 1.5
    assert abs(reports[-1].box.centre[0] - path[-1].centre[0]) < 5


@pytest.mark.parametrize("part", [Box(-0.5, -0.5, 1, 0.3), Box(-0.5, -0.5, 1, 0.6)], ids=["head", "upper body"])
def test_a_part_that_was_chosen_does_not_become_the_whole(part):
    path = walk(Box(60, 40, 50, 150), 2, 0, 80)
    reports = follow(path[0].part(part), [draw((box, TARGET)) for box in path], [[box] for box in path])
    assert not reports[-1].lost and reports[-1].box.overlap(path[-1].part(part)) > 0.7


def test_only_a_target_that_used_to_be_detected_loses_presence_without_detections():
    path = walk(PERSON, 1, 0, 60)
    images = [draw((box, TARGET)) for box in path]
    alone = follow(path[0], images, [None] * 60)[-1]
    never = follow(path[0], images, [[]] * 60)[-1]
    no_longer = follow(path[0], images, [[box] for box in path[:25]] + [[]] * 35)[-1]
    assert never.presence == alone.presence
    assert 1 - no_longer.presence > 5 * (1 - alone.presence)


def test_a_thing_that_the_detector_does_not_know_may_pass_in_front_of_one_that_it_does():
    person, path = Box(180, 30, 90, 190), walk(Box(60, 110, 30, 30), 3, 0, 90)
    reports = follow(path[0], [draw((person, STRANGER), (box, TARGET)) for box in path], [[person]] * 90)
    assert not any(report.lost for report in reports) and reports[-1].box.overlap(path[-1]) > 0.7


def test_a_twin_that_was_detected_beside_the_target_is_not_taken_for_it_though_it_takes_its_place():
    twin = [PERSON.moved(max(330 - 6 * max(index - 20, 0), 0), 0) for index in range(100)]
    people = [[box, PERSON] if index < 20 else [box] for index, box in enumerate(twin)]
    images = [draw(*((box, TARGET) for box in boxes)) for boxes in people]
    assert all(report.lost for report in follow(PERSON, images, people)[21:])
    assert not follow(PERSON, images, [None] * 100)[-1].lost, "without the detector it should be fooled"


def meeting(seed):
    """Two people who meet, stand one behind the other, and go back: the target's path, images and detections."""
    gaps = [*range(90, 0, -3), *[0] * 20, *range(1, 120, 3)]
    path, others = ([Box(220 + side * gap, 80, 30, 70) for gap in gaps] for side in (-1, 1))
    pairs = list(zip(path, others, strict=True))
    return path, [draw((own, TARGET), (other, seed)) for own, other in pairs], pairs


def visible(pairs):
    return [[other] if own.overlap(other) > 0.4 else [other, own] for own, other in pairs]


def test_twins_that_merge_and_part_leave_the_target_lost():
    path, images, pairs = meeting(TARGET)
    assert all(report.lost for report in follow(path[0], images, visible(pairs))[-20:])


def test_the_detectors_ids_tell_twins_apart():
    path, images, pairs = meeting(TARGET)
    reports = follow(path[0], images, visible(pairs), ids=("7", "8"))[-15:]
    assert not reports[-1].lost and are_right_or_lost(reports, path[-15:])


def test_people_who_look_different_are_told_apart_when_they_part():
    path, images, pairs = meeting(STRANGER)
    reports = follow(path[0], images, visible(pairs))
    assert not reports[-1].lost and are_right_or_lost(reports, path)


def test_a_track_that_has_stayed_on_a_picture_of_the_target_goes_back_to_the_detected_one():
    path = [PERSON] * 20 + walk(PERSON, 4, 0, 50)
    images = [draw((box, TARGET), (PERSON, TARGET)) for box in path]
    assert follow(PERSON, images, [None] * 70)[-1].box.overlap(PERSON) > 0.7
    last = follow(PERSON, images, [[box] for box in path])[-1]
    assert not last.lost and last.box.overlap(path[-1]) > 0.6


def test_catching_up_takes_a_few_frames_however_late_the_detection(monkeypatch):
    manager, path, located = TrackManager(Tracker(), NodeSettings()), walk(PERSON, 2, 0, 30), []
    for index, box in enumerate(path):
        manager.see(draw((box, TARGET)), stamp(index))
    locate = manager.tracker.locate
    monkeypatch.setattr(manager.tracker, "locate", lambda *arguments: located.append(1) or locate(*arguments))
    manager.take_detections(detections(stamp(0), (path[0], ("person", 0.9))))
    assert len(located) == MOST_CATCH_UP and manager.report.box.overlap(path[-1]) > 0.7


@pytest.mark.parametrize(
    ("boxes", "track_ids", "cause"), [([(0, 0, -1, 5)], (), "is empty"), ([PERSON], ("1", "2"), "1 boxes but 2")]
)
def test_bad_detections_are_refused_by_the_api(boxes, track_ids, cause):
    tracker = Tracker()
    tracker.init(image := draw((PERSON, TARGET)), PERSON)
    with pytest.raises(ValueError, match=cause):
        tracker.take_detections(image, boxes, track_ids=track_ids)
    assert not tracker.update(image).lost


def test_the_api_takes_detections_without_stamps():
    """The first message lacks the target, which therefore has nothing to lose by the later ones."""
    image, other = draw((PERSON, TARGET), (PERSON.moved(200, 0), STRANGER)), [PERSON.moved(200, 0)]
    alone, helped = Tracker(), Tracker()
    for tracker in (alone, helped):
        tracker.init(image, PERSON)
    for _ in range(10):
        assert not helped.take_detections(image, other)
        assert helped.update(image) == alone.update(image)
