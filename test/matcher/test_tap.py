import math

import pytest
from footage import START, frame, is_on

from ocst_ros import Tracker


def test_a_tap_starts_a_track_on_the_object():
    tracker, moved = Tracker(), START.moved(5, 3)
    assert is_on(tracker.init_at(frame(START), START.centre), START, 0.2)
    assert moved.holds(tracker.update(frame(moved)).box.centre)


@pytest.mark.parametrize(
    "point", [(-1, 5), (5, 241), (math.nan, 5), (5, math.inf), (5,), (1, 2, 3), "12", b"12", None, 5, ("x", 1)]
)
def test_a_bad_point_is_refused_and_changes_nothing(point):
    tracker = Tracker()
    tracker.init(frame(START), START)
    with pytest.raises(ValueError, match=r"point .* the 320x240 frame"):
        tracker.init_at(frame(START), point)
    assert is_on(tracker.update(frame(START)), START)
