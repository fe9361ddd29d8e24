import numpy as np
import pytest
from footage import START, paste, photograph, picture

from ocst_ros.features.backdrop import backdrop, stillness


def between(before, after):
    return stillness(*(backdrop(picture(image), START.moved(100, 100)) for image in (before, after)))


def test_a_backdrop_that_stays_is_still_whatever_the_box_holds():
    box = START.moved(100, 100).scaled(0.9, 0.9)
    assert between(paste(photograph(), box, seed=0), paste(photograph(), box, seed=1)) > 0.8


@pytest.mark.parametrize("after", [np.roll(photograph(), 30, axis=1), np.full_like(photograph(), 90)])
def test_one_that_moves_or_goes_is_not(after):
    assert between(photograph(), after) < 0.4


def test_a_plain_one_says_nothing():
    assert between(*[np.full_like(photograph(), 90)] * 2) == 0
