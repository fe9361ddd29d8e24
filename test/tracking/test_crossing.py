"""People who cross, seen by a robot in a hall that has no detector."""

import pytest
from footage import START, frame, paste, picture, settled
from world import FOCAL_LENGTH, WIDTH, Robot, person

from ocst_ros import Tracker
from ocst_ros.camera.alignment import Similarity
from ocst_ros.tracking.track import no_evidence

PERIOD = 1 / 15


def overlaps(scenes, **settings):
    """For each frame after the first: that of the published box with the scene's first person, or None while lost."""
    robot, tracker, results = Robot(), Tracker(**settings), []
    tracker.init(robot.look(scenes[0])[0], robot.box(scenes[0][0]), 0)
    for index, people in enumerate(scenes[1:], 1):
        seen = tracker.update(robot.look(people)[0], index * PERIOD)
        results.append(None if seen.lost else seen.box.overlap(robot.box(people[0])))
    return results


def crossing(looks, other_looks, side):
    return [
        [person(looks, complex(4.2, 0.01 * side * index)), person(other_looks, complex(3, 0.06 * side * (30 - index)))]
        for index in range(55)
    ]


@pytest.mark.parametrize("algorithm", ["corsvm", "ocst"])
@pytest.mark.parametrize("looks", range(6))
def test_a_twin_who_crosses_in_front_does_not_keep_the_box(algorithm, looks):
    results = overlaps(crossing(looks, looks, (-1) ** looks), algorithm=algorithm)
    assert sum(overlap is not None and overlap < 0.1 for overlap in results) * PERIOD < 0.4
    assert all(overlap and overlap > 0.5 for overlap in results[-10:])


@pytest.mark.parametrize("looks", range(6))
def test_a_target_that_turns_back_is_not_left_for_a_twin_on_its_old_course(looks):
    scenes = [
        [person(looks, complex(4, 0.06 * abs(20 - index) - 0.2)), person(looks, complex(4.2, -0.8))]
        for index in range(45)
    ]
    assert all(overlap and overlap > 0.5 for overlap in overlaps(scenes))


@pytest.mark.parametrize("wait", [1, 2, 8, 9])
def test_a_robot_that_turns_after_the_box_gets_its_owner_back(wait):
    robot, owner, tracker, results = Robot(), person(3, 3 + 0j), Tracker(), []
    tracker.init(robot.look([owner])[0], robot.box(owner), 0)
    for index in range(-wait, 60):
        owner = owner._replace(place=3 + 0.7 * PERIOD * max(index + 1, 0))
        twin = person(3, complex(3.7, 0.07 * (35 - index)))
        seen = tracker.update(robot.look([owner, twin][: 1 + (index >= 0)])[0], (index + wait + 1) * PERIOD)
        results.append(0 if seen.lost else seen.box.overlap(robot.box(owner)))
        if index >= 0 and results[-1] > 0.3:
            aside = (seen.box.centre[0] - WIDTH / 2) / FOCAL_LENGTH
            robot.drive(min(robot.where(owner)[1] - 2.5, 1.2), -2 * aside, PERIOD)
    assert min(results[-10:]) > 0.5


def test_what_is_left_behind_is_likelier_the_target_if_the_box_is_on_other_colours():
    def logit(own_seed):
        track, own = settled("corsvm")._track, START.moved(1.2 * START.width, 0)
        step = track._step(picture(paste(frame(START), own, own_seed)), Similarity(), 0.1, own, no_evidence)
        track._crossing.doubt()
        return track._crossing.left_behind(step, track.search, track._memory.trusted, own).logit

    assert logit(own_seed=1) > logit(own_seed=0) + 2
