import itertools

import numpy as np
import pytest

from ocst_ros.box import Box
from ocst_ros.io.demo_clip import FRAME_COUNT, demo_clip, demo_frame, draw_target, true_box


@pytest.mark.parametrize("index", [0, 40, FRAME_COUNT - 1])
def test_the_true_box_bounds_the_drawn_target(index):
    box = true_box(index)
    rows, columns = np.nonzero(np.abs(draw_target(box).astype(int) - draw_target(None)).max(axis=2) > 30)
    drawn = Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert drawn.overlap(box) > 0.92


def test_the_target_moves_grows_hides_and_returns():
    first, last = true_box(0), true_box(FRAME_COUNT - 1)
    assert last.x - first.x > 400
    assert last.area > 2 * first.area
    states = [{0: "hidden", 1: "whole"}.get(frame.visible, "part") for frame in demo_clip()]
    assert [state for state, _ in itertools.groupby(states)] == ["whole", "part", "hidden", "part", "whole"]


def test_a_hidden_target_leaves_no_trace():
    first, last = demo_frame(104), demo_frame(118)
    assert first.visible == last.visible == 0
    assert np.array_equal(first.image, last.image)
