import numpy as np
import pytest

from ocst_ros.evaluation.metrics import Run, score
from ocst_ros.evaluation.plots import _spans

NONE, LABEL = [np.nan] * 4, [0, 0, 10, 10]
# Exact, an overlap of 2/3, far off, falsely lost, rightly lost, and a box while the target is absent.
MIXED = Run(
    boxes=np.array([LABEL, [2, 0, 10, 10], [30, 40, 10, 10], NONE, NONE, LABEL]),
    labels=np.array([LABEL] * 4 + [NONE] * 2),
    seconds=np.full(5, 0.002),
)
PERFECT = Run(np.array([LABEL] * 100, float), np.array([LABEL] * 100, float), np.full(99, 0.004))


def test_scores_worked_out_by_hand():
    assert score([MIXED])._asdict() == pytest.approx(
        {
            "auc": (20 + 14) / 21 / 4,
            "precision": 2 / 4,
            "centre_error": (0 + 2 + 50) / 3,
            "correct_frames": 2,
            "visible_frames": 4,
            "absent_frames": 2,
            "rightly_lost": 1 / 2,
            "falsely_lost": 1 / 4,
            "wrong_box": 2 / 6,
            "ms_per_frame": 2,
            "ms_99th_percentile": 2,
            "ms_while_lost": 2,
        }
    )


def test_a_long_sequence_weighs_no_more_than_a_short_one():
    both = score([MIXED, PERFECT])
    assert both.auc == pytest.approx((34 / 84 + 20 / 21) / 2)
    assert (both.correct_frames, both.rightly_lost, both.ms_per_frame) == (102, 0.5, pytest.approx(3))


def test_figures_with_no_frames_are_none():
    single = score([Run(PERFECT.boxes[:1], PERFECT.labels[:1], np.array([]))])
    assert (single.rightly_lost, single.ms_per_frame) == (None, None)


def test_a_shaded_span_lasts_until_the_next_unmarked_frame():
    assert _spans(np.arange(10, 16), np.array([1, 0, 1, 1, 0, 1], bool)) == [(10, 1), (12, 2), (15, 1)]
