import math

import numpy as np
import pytest
from footage import START, frame, picture

from ocst_ros.algorithms.corsvm import Corsvm, lower_ranked, mistakes, ranking_grid
from ocst_ros.features.region import Region
from ocst_ros.features.windows import cut_windows
from ocst_ros.settings import Settings

GRID = ranking_grid(START)
PAPER = Settings(higher_radius=2, lower_radius_min=8, lower_radius_max=30, recent_frames=5)


def region_of(target):
    return Region(picture(frame(target)), GRID, [START], (6, 6))


def trained(settings):
    return Corsvm(settings, None, picture(frame(START)), region_of(START))


def all_windows(model, region):
    places = np.array([(0, *place) for place in np.ndindex(13, 13)])
    return [cut_windows(features, places, GRID.rows, GRID.columns) for features in model.maps(region)]


def test_lower_ranked_boxes_lie_between_alpha_and_beta():
    region = region_of(START)
    margins = lower_ranked((13, 13), (6.0, 6.0), GRID[:2], GRID.cell_size(START), 8, 30, 1)
    for place in np.ndindex(13, 13):
        box = region.box_at(*place)
        is_lower = 8 <= math.dist(box.centre, START.centre) <= 30
        assert margins[place] == pytest.approx(is_lower * (1 - box.overlap(START)), abs=1e-6)


def test_eq_8_is_the_share_of_pairs_in_the_wrong_order():
    scores = np.float32([[9, 0, 0.9, 0, 1.2, 1.1, 0, 2, 0]])
    margins = np.float32([[0] + [0.5] * 8])
    places, error = mistakes(scores, margins, 1.0, 5)
    assert error == 3 / 8
    assert places[:, 2].tolist() == [7, 4, 2]


@pytest.mark.parametrize("settings", [Settings(), PAPER])
def test_eq_10_and_11(settings):
    model, moved = trained(settings), START.moved(16, -11.5)
    region = region_of(moved)
    views = zip(model.weights, all_windows(model, region), model.svms, strict=True)
    literal = sum(weight * (windows @ svm.weights) for weight, windows, svm in views)
    fast = model.score_windows(region)
    np.testing.assert_allclose(fast.ravel(), literal, atol=1e-4)
    assert region.box_at(*np.unravel_index(fast.argmax(), fast.shape)).overlap(moved) > 0.9


def test_one_views_mistakes_become_the_others_pairs_and_cost_it_weight():
    model, region = trained(Settings()), region_of(START)
    hog, haar = model.svms
    hog_windows, haar_windows = all_windows(model, region)
    blunder = int((hog_windows @ hog.weights).argmin())  # the last window that HOG would pick for itself
    haar.weights[:] = 10 * (haar_windows[blunder] - haar_windows[6 * 13 + 6])
    blunder = int((haar_windows @ haar.weights).argmax())
    hog.weights *= 0.1  # short of every margin, so that it keeps what it is offered
    model.score_windows(region)
    weight_before = model.weights[1]
    model.learn(picture(frame(START)), region, START, 1)
    passed_on = hog_windows[6 * 13 + 6] - hog_windows[blunder]
    assert np.linalg.norm(hog.pairs - passed_on, axis=1).min() < 0.2 * np.linalg.norm(passed_on)
    assert model.weights[1] < weight_before
