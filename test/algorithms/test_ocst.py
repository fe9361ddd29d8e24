"""OCST's equations, written out with scikit-learn's SVMs and one window at a time."""

import numpy as np
import pytest
from footage import START, frame, picture, walk
from sklearn.svm import OneClassSVM

from ocst_ros import Box
from ocst_ros.algorithms import ocst
from ocst_ros.algorithms.confidence import Confidence, block_grid, block_size
from ocst_ros.features.region import Region
from ocst_ros.settings import Settings


def describe(confidence, image, *boxes):
    return confidence.describe(Region(picture(image), confidence.grid, boxes))


@pytest.fixture(scope="module")
def confidence():
    model = Confidence(Settings(), picture(frame(START)), START)
    for box in walk(START, 0.7, 0.3, 40):
        model.learn(model.judge(describe(model, frame(box), box)))
    return model


def literal_eq_6(confidence, vectors):
    score = 0
    for svm, weight, rows in zip(confidence.svms, confidence.weights, vectors, strict=True):
        oracle = OneClassSVM(nu=0.5, gamma=svm.gamma, tol=1e-8).fit(svm.samples)
        score += weight * np.exp(10 * oracle.decision_function(rows) / (0.5 * len(svm.samples)))
    return score


def test_eq_4_and_the_grid_of_figure_2():
    box = Box(0, 0, 75, 150)
    assert int(block_size(box)) == 18
    assert block_grid(box) == (16, 8, 1, 1)
    assert block_grid(Box(0, 0, 80, 95)) == pytest.approx((9, 8, 90 / 95, 1))
    assert block_grid(Box(0, 0, 500, 10)) == (8, 16, 1, 1)


def test_a_square_has_the_papers_1764_values_and_98_bits():
    square = START._replace(width=40)
    hog, bits = describe(Confidence(Settings(), picture(frame(square)), square), frame(square), square)
    assert (hog.shape, bits.shape) == ((1, 1764), (1, 98))


def test_eq_6(confidence):
    vectors = describe(confidence, frame(START), *walk(START, 2, 1, 12))
    np.testing.assert_allclose(confidence.judge(vectors).scores, literal_eq_6(confidence, vectors), rtol=0.01)


def test_the_svm_that_misses_new_samples_loses_weight():
    model = Confidence(Settings(), picture(frame(START)), START)
    (hog, bits), (other_hog, _) = describe(model, frame(START), START), describe(model, frame(), START)
    assert model.judge((hog, bits)).decisions[1][0] > 0
    model.learn(model.judge((other_hog, bits)))
    assert model.weights[0] < model.weights[1]
    assert sum(model.weights) == pytest.approx(1)


@pytest.mark.parametrize("shortlist", [0, 9])
@pytest.mark.parametrize("shift", [(0, 0), (9.3, -4.1), (-17, 12.5)])
def test_eq_5_finds_the_window_that_the_literal_search_finds(confidence, shift, shortlist):
    image = frame(START.moved(*shift))
    region = Region(picture(image), confidence.grid, [START], (4, 4))
    fast = np.exp(ocst.Ocst(Settings(shortlist=shortlist), confidence).score_windows(region) / ocst.SCORE_SCALE)
    boxes = [region.box_at(*place) for place in np.ndindex(fast.shape)]
    literal = literal_eq_6(confidence, describe(confidence, image, *boxes)).reshape(fast.shape)
    assert fast.argmax() == literal.argmax()
    # A window cut from a larger patch sees a little more of its surroundings.
    np.testing.assert_allclose(fast, literal, rtol=0.15)


def test_the_first_frame_is_remembered_after_the_pool_has_dropped_it():
    confidence = Confidence(Settings(pin_first_frame=False), picture(frame(START)), START)
    first, other = (confidence.describe(Region(picture(frame(box)), confidence.grid, [START])) for box in (START, None))
    for _ in range(40):
        confidence.learn(confidence.judge(other))
    assert confidence.judge(first).resemblance < 0.5
    assert confidence.first_resemblance(confidence.judge(first)) == pytest.approx(1, abs=1e-3)
