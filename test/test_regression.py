"""Accuracy on real footage, from the folder named by OCST_SEQUENCES.

One run of one clip can go either way on a rounding error, so each floor is for the mean of several clips and lies
well under what is measured: it catches a broken part, not a small change.
"""

import os
from pathlib import Path

import pytest

from ocst_ros.evaluation.contenders import contender
from ocst_ros.evaluation.metrics import score
from ocst_ros.evaluation.sequences import load_sequences, run

SEQUENCES = os.environ.get("OCST_SEQUENCES")
pytestmark = pytest.mark.skipif(not SEQUENCES, reason="OCST_SEQUENCES names no folder of labelled sequences")

PLAIN = ("Crossing", "David", "Deer", "Surfer", "BlurCar2")
CHANGING_SIZE = ("car16_2", "vot14_ball", "wakeboard10")
HIDDEN_FOR_A_WHILE = ("Jogging-1", "Jogging-2", "S0601", "TLD_pedestrian2")


def scores(algorithm, names):
    return score([run(contender(algorithm, {}), sequence) for sequence in load_sequences(Path(SEQUENCES), names)])


@pytest.mark.parametrize(
    ("algorithm", "names", "least_auc"),
    [("corsvm", PLAIN, 0.72), ("ocst", PLAIN, 0.65), ("corsvm", CHANGING_SIZE, 0.65), ("ocst", CHANGING_SIZE, 0.5)],
)
def test_the_target_is_held(algorithm, names, least_auc):
    assert scores(algorithm, names).auc > least_auc


@pytest.mark.parametrize(("algorithm", "least_auc"), [("corsvm", 0.65), ("ocst", 0.55)])
def test_a_hidden_target_is_flagged_and_found_again(algorithm, least_auc):
    result = scores(algorithm, HIDDEN_FOR_A_WHILE)
    assert result.auc > least_auc
    assert result.rightly_lost > 0.85
    assert result.wrong_box < 0.05
