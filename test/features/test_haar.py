"""The maps against sums over rectangles of pixels."""

import itertools

import numpy as np
import pytest

from ocst_ros.features import haar

PIXELS = np.random.default_rng(0).uniform(0, 255, (3, 20, 28)).astype(np.float32)
MEANS = haar.halved(haar.halved(PIXELS[:, None]))


def box_mean(channel, row, column, rows=1, columns=1):
    return PIXELS[channel, 4 * row : 4 * (row + rows), 4 * column : 4 * (column + columns)].mean()


def test_2bitbp_compares_the_halves_of_each_block():
    bits = haar.binary_patterns(MEANS[0])
    for row, column in itertools.product(range(4), range(6)):
        left, right = box_mean(0, row, column, 2, 1), box_mean(0, row, column + 1, 2, 1)
        top, bottom = box_mean(0, row, column, 1, 2), box_mean(0, row + 1, column, 1, 2)
        assert bits[:, 0, row, column].tolist() == [np.sign(left - right), np.sign(top - bottom)]


def test_haar_like_features_are_squashed_differences_of_boxes():
    likelihood = np.random.default_rng(1).uniform(size=(1, 5, 7)).astype(np.float32)
    fast = haar.haar_like(MEANS, likelihood)
    knees, weights = haar.KNEES_AND_WEIGHTS.T
    for row, column in itertools.product(range(1, 4), range(1, 6)):
        own, blue, red = (box_mean(channel, row, column) for channel in range(3))
        values = np.array(
            [
                box_mean(0, row, column + 1) - box_mean(0, row, column - 1),
                box_mean(0, row + 1, column) - box_mean(0, row - 1, column),
                3 * (own - box_mean(0, row, column - 1, 1, 3)),
                3 * (own - box_mean(0, row - 1, column, 3, 1)),
                *(own - 128, blue, red, likelihood[0, row, column] - 0.5),
            ]
        )
        np.testing.assert_allclose(fast[:, 0, row, column], weights * values / (abs(values) + knees), atol=1e-4)


def test_contrast_leaves_out_the_border():
    assert haar.contrast(PIXELS[0]) == pytest.approx(PIXELS[0, 2:-2, 2:-2].std(), rel=1e-4)
