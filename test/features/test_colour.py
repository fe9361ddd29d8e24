import numpy as np
import pytest
from footage import START, picture

from ocst_ros.features.colour import ColourModel
from ocst_ros.features.edges import INNER, OUTER, edge_levels
from ocst_ros.features.region import Grid, Region

RED, GREEN, BLUE = (30, 30, 220), (40, 160, 40), (200, 60, 30)


def region(colour, margin):
    image = np.full((240, 320, 3), GREEN, np.uint8)
    image[90:130, 100:148] = colour
    return Region(picture(image), Grid(8, 8), [START], margin)


def test_the_targets_colour_is_likely_and_the_surroundings_is_not():
    model = ColourModel(region(RED, (6, 6)), START)
    cells = model.cell_likelihood(region(RED, (6, 6)))[0]
    assert cells[8:14, 8:14].min() > 0.95
    assert cells[:5].max() < 0.05
    assert model.agreement(region(RED, (0, 0))) > 0.95
    assert model.agreement(region(BLUE, (0, 0))) < 0.05


def test_a_new_colour_is_learned():
    model = ColourModel(region(RED, (6, 6)), START)
    for _ in range(60):
        model.learn(region(BLUE, (6, 6)), START)
    assert model.agreement(region(BLUE, (0, 0))) > 0.9


def test_edge_levels_show_the_side_on_which_the_target_spills_over():
    cells = np.zeros((40, 40), np.float32)
    cells[15:25, 15:29] = 1
    (left, right, top, bottom), distinctness = edge_levels(cells, 15, 15, 10, 10)
    assert distinctness > 0.95
    assert right == pytest.approx(1)
    assert [left, top, bottom] == pytest.approx([INNER / (INNER + OUTER)] * 3, abs=0.03)
