"""Accuracy on real footage, from the folder named by OCST_SEQUENCES.

One run of one clip can go either way on a rounding error, so each floor is for the mean of several clips and lies
well under what is measured: it catches a broken part, not a small change.
"""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from ocst_ros import Tracker
from ocst_ros.evaluation.adapters import adapter_for
from ocst_ros.evaluation.metrics import score
from ocst_ros.evaluation.sequences import load_sequences, run

SEQUENCES = os.environ.get("OCST_SEQUENCES")
pytestmark = pytest.mark.skipif(not SEQUENCES, reason="OCST_SEQUENCES names no folder of labelled sequences")

PLAIN = ("Crossing", "David", "Deer", "Surfer", "BlurCar2")
CHANGING_SIZE = ("car16_2", "vot14_ball", "wakeboard10")
UNRELATED = ("BlurCar2", "Caviar1", "David", "FaceOcc1", "Girl", "Lemming", "Singer1", "Soccer", "Tiger2", "vot14_ball")
HIDDEN_FOR_A_WHILE = ("Jogging-1", "Jogging-2", "S0601", "TLD_pedestrian2")


def scores(algorithm, names):
    return score([run(adapter_for(algorithm, {}), sequence) for sequence in load_sequences(Path(SEQUENCES), names)])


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


@pytest.mark.parametrize("name", ["Dog", "person9", "truck2", "wakeboard10", "Deer"])
def test_3000_frames_of_unrelated_footage_are_all_flagged(name):
    others = load_sequences(Path(SEQUENCES), UNRELATED, most_frames=300)
    (sequence,) = load_sequences(Path(SEQUENCES), [name], most_frames=60)
    first, *rest = (image for _, image in sequence.images(as_bgr=True))
    tracker = Tracker()
    tracker.init(first, sequence.labels[0])
    assert np.mean([tracker.update(image).lost for image in rest]) < 0.5
    unrelated = (cv2.resize(image, first.shape[1::-1]) for other in others for _, image in other.images(as_bgr=True))
    are_lost = [tracker.update(image).lost for image in unrelated]
    assert len(are_lost) == 3000 and all(are_lost)


@pytest.mark.parametrize("name", ["Animal3", "Couple", "bike1", "group3_2", "truck2", "wakeboard4"])
def test_a_saved_target_is_not_found_in_unrelated_footage(tmp_path, name):
    (sequence,) = load_sequences(Path(SEQUENCES), [name], most_frames=40)
    first, *rest = (image for _, image in sequence.images(as_bgr=True))
    tracker = Tracker()
    tracker.init(first, sequence.labels[0])
    for image in rest:
        tracker.update(image)
    tracker.save_target(tmp_path / "target")
    for other in load_sequences(Path(SEQUENCES), ["BlurCar2", "David", "Lemming", "Tiger2"], most_frames=40):
        tracker.load_target(tmp_path / "target")
        assert all(tracker.update(image).lost for _, image in other.images(as_bgr=True))
