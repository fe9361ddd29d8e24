import numpy as np
from footage import START, picture

from ocst_ros.features.colour import ColourModel
from ocst_ros.features.region import Grid, Region

RED, GREEN, BLUE = (30, 30, 220), (40, 160, 40), (200, 60, 30)


def region(colour, margin, is_grey=False):
    image = np.full((240, 320, 3), GREEN, np.uint8)
    image[90:130, 100:148] = colour
    return Region(picture(image).corrected(None, is_grey), Grid(8, 8), [START], margin)


def test_the_targets_colour_is_likely_and_the_surroundings_is_not():
    model = ColourModel(region(RED, (6, 6)), START)
    cells = model.cell_likelihood(region(RED, (6, 6)))[0]
    assert cells[8:14, 8:14].min() > 0.95
    assert cells[:5].max() < 0.05
    assert min(model.agreement(region(RED, (0, 0)))) > 0.95
    assert max(model.agreement(region(BLUE, (0, 0)))) < 0.05


def test_a_new_colour_is_learned():
    model = ColourModel(region(RED, (6, 6)), START)
    for _ in range(60):
        model.learn(region(BLUE, (6, 6)), START)
    now, at_first = model.agreement(region(BLUE, (0, 0)))
    assert now > 0.9
    assert at_first < 0.05


def test_a_spell_of_grey_is_judged_by_brightness_and_spoils_no_colours():
    model = ColourModel(region(RED, (6, 6)), START)
    assert min(model.agreement(region(RED, (0, 0), is_grey=True))) > 0.95
    for _ in range(60):
        model.learn(region(RED, (6, 6), is_grey=True), START)
    assert min(model.agreement(region(RED, (0, 0)))) > 0.95
