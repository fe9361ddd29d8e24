import cmath
import math

import pytest

from ocst_ros import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.tracking.motion import Motion


def test_a_quarter_turn_of_the_camera_in_steps_exchanges_the_sides():
    motion = Motion(Box.around(100, 0, 20, 60))
    for _ in range(10):
        motion.follow(Similarity(cmath.rect(1, math.pi / 20)))
    assert motion.box == pytest.approx(Box.around(0, 100, 60, 20))


def test_a_lost_target_soon_stops_or_keeps_its_course_for_a_while():
    motion = Motion(Box(0, 0, 20, 20))
    for step in range(1, 31):
        motion.move_to(Box(10 * step, 0, 20, 20), 0.1)
    assert motion.expected(0, 0.1).x == pytest.approx(310)
    assert motion.expected(60, 0.1).x == pytest.approx(320)
    assert [motion.on_course(seconds).x for seconds in (1, 60)] == pytest.approx([400, 450])
