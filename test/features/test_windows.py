import itertools

import numpy as np
import pytest

from ocst_ros.features import peaks, windows

ROWS, COLUMNS = 3, 5
PLACES = np.array(list(itertools.product(range(2), range(5), range(6))))


def random_map(channels):
    return np.random.default_rng(channels).normal(1, 1, (channels, 2, 9, 12)).astype(np.float32)


def slices(features):
    return np.array([features[:, patch, 1 + y : 1 + y + ROWS, 1 + x : 1 + x + COLUMNS] for patch, y, x in PLACES])


@pytest.mark.parametrize("channels", [1, 2, 8, 27])
def test_a_correlation_is_the_dot_product_with_every_window(channels):
    features = random_map(channels)
    weights = np.random.default_rng(0).normal(size=channels * ROWS * COLUMNS).astype(np.float32)
    literal = slices(features).reshape(len(PLACES), -1)
    np.testing.assert_array_equal(windows.cut_windows(features, PLACES, ROWS, COLUMNS), literal)
    np.testing.assert_allclose(
        windows.correlate(features, weights, ROWS, COLUMNS).ravel(), literal @ weights, atol=1e-3
    )


def test_window_means():
    features = random_map(1)
    literal = slices(features).mean(axis=(1, 2, 3))
    np.testing.assert_allclose(windows.window_means(features[0], ROWS, COLUMNS).ravel(), literal, atol=1e-5)


def test_standardised_windows_and_their_lengths():
    features = random_map(4)
    centred = (slices(features) - slices(features).mean(axis=(2, 3), keepdims=True)).reshape(len(PLACES), -1)
    lengths = np.linalg.norm(centred, axis=1)
    fast = windows.standardise(windows.cut_windows(features, PLACES, ROWS, COLUMNS), 4)
    np.testing.assert_allclose(fast, centred / lengths[:, None], atol=1e-4)
    np.testing.assert_allclose(windows.standardised_lengths(features, ROWS, COLUMNS).ravel(), lengths, rtol=1e-3)


def test_prominence_is_the_height_above_the_neighbourhood():
    scores = random_map(1)[0, 0]
    fast = peaks.prominence(scores, 2)
    for y, x in np.ndindex(scores.shape):
        around = scores[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
        assert fast[y, x] == pytest.approx(scores[y, x] - around.mean(), abs=1e-4)


def test_a_peak_is_found_between_cells():
    rows, columns = np.indices((9, 11))
    scores = (-((rows - 2.3) ** 2) - (columns - 7.6) ** 2).astype(np.float32)
    assert peaks.find_peak(scores, peaks.prominence(scores, 2), 0, 0)[:2] == pytest.approx((2.3, 7.6), abs=1e-4)


@pytest.mark.parametrize(
    ("scores", "place"), [((0, 1, 0), 0), ((1, 2, 2), 0.5), ((0, 1, 3), 1), ((3, 1, 2), -1), ((1, 1, 1), 0)]
)
def test_a_vertex_stays_between_the_outer_scores(scores, place):
    assert peaks.vertex(*scores) == place
