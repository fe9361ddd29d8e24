"""People who cross, seen by a robot that stands in a hall and has no detector."""

import pytest
from world import Robot, person

from ocst_ros import Tracker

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
    assert max(overlap or 0 for overlap in results[-8:]) > 0.6


@pytest.mark.parametrize("looks", range(6))
def test_a_target_that_turns_back_is_not_left_for_a_twin_on_its_old_course(looks):
    scenes = [
        [person(looks, complex(4, 0.06 * abs(20 - index) - 0.2)), person(looks, complex(4.2, -0.8))]
        for index in range(45)
    ]
    assert all(overlap and overlap > 0.5 for overlap in overlaps(scenes))
