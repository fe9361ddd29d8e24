"""A white square on a dark scene shows where each trial has put the target."""

import numpy as np
import pytest

from ocst_ros import Box
from ocst_ros.evaluation.trial_names import EVERY
from ocst_ros.evaluation.trials import EVENT, LENGTH, TRIALS, Clip

BOXES = [Box(40 + number // 3, 50, 30, 16) for number in range(LENGTH)]


def square(box):
    image = np.full((120, 240, 3), (20, 40, 60), np.uint8)
    image[box.y : box.y + box.height, box.x : box.x + box.width] = 255
    return image


def frames_of(trial):
    return list(TRIALS[trial](Clip(map(square, BOXES), BOXES, iter([np.full((9, 9, 3), 90, np.uint8)] * 7))))


def test_every_trial_can_be_asked_for():
    assert tuple(TRIALS) == tuple(EVERY)


@pytest.mark.parametrize(
    ("trial", "in_view", "hidden", "last_box"),
    [
        ("calm", 45, 0, (69, 50, 30, 16)),
        ("roll", 40, 0, (76, 43, 16, 30)),
        ("zoom", 45, 0, (54, 42, 60, 32)),
        ("whip", 45, 0, (141, 50, 30, 16)),
        ("cover", 20, 20, (69, 50, 30, 16)),
        ("jump", 20, 20, (149, 50, 30, 16)),
        ("wall", 19, 139, (53, 50, 30, 16)),
        ("away", 20, 7, (69, 50, 30, 16)),
    ],
)
def test_the_labels_follow_the_target(trial, in_view, hidden, last_box):
    frames = frames_of(trial)
    assert all(np.array_equal(frames[number].image, square(BOXES[number])) for number in range(EVENT))
    scored = [frame for frame in frames if frame.is_scored]
    assert (sum(bool(frame.box) for frame in scored), sum(not frame.box for frame in scored)) == (in_view, hidden)
    assert frames[-1].box == pytest.approx(last_box)
    for image, box, _ in scored:
        rows, columns = np.nonzero(image[:, :, 0] > 128)
        if box:
            assert box.overlap(Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)) > 0.85
        else:
            assert not rows.size


@pytest.mark.parametrize(
    ("trial", "before", "after"),
    [
        ("dark", (20, 40, 60), (5, 10, 15)),
        ("bright", (20, 40, 60), (40, 80, 120)),
        ("tint", (20, 40, 60), (14, 40, 78)),
        ("night", (20, 40, 60), (44, 44, 44)),
        ("polarity", (44, 44, 44), (211, 211, 211)),
    ],
)
def test_the_light_changes_at_the_event(trial, before, after):
    assert [tuple(frame.image[0, 0]) for frame in frames_of(trial)] == [before] * EVENT + [after] * (LENGTH - EVENT)


def test_the_reticle_stays_where_the_target_began():
    assert {tuple(frame.image[58, 55]) for frame in frames_of("reticle")} == {(0, 255, 0)}
