import numpy as np
import pytest
from footage import START, frame, paste, picture, scenery

from ocst_ros.matcher.matching import Template, match

NO_PRIOR = np.zeros((16, 16), np.float32)


def look(image, recent=None):
    first = Template(picture(frame(START)), START)
    return match(picture(image), START, first, recent or first, NO_PRIOR)


@pytest.mark.parametrize("truth", [START.moved(40, -25), START.scaled(1.3, 1.3), START.scaled(0.75, 1).moved(-20, 0)])
def test_it_places_and_sizes_the_box(truth):
    box, opinion = look(frame(truth))
    assert box.overlap(truth) > 0.8
    assert min(opinion) > 0


def test_it_corrects_a_recent_view_that_has_drifted():
    drifted = START.scaled(0.75, 0.75).moved(6, 0)
    box, _ = look(frame(START), Template(picture(frame(START)), drifted))
    assert box.overlap(START) > drifted.overlap(START) + 0.15


def test_it_says_when_the_target_is_absent_or_covered_or_another():
    covered, other = frame(START), paste(scenery(), START, seed=3)
    covered[:, :124] = scenery(seed=2)[:, :124]
    clear = look(frame(START)).opinion
    assert look(frame()).opinion.heat < -2
    assert look(covered).opinion.visible < clear.visible - 1.5
    assert look(other, Template(picture(other), START)).opinion.identity < clear.identity - 2


def test_a_view_turns_and_grows_with_the_camera():
    template, turned = Template(picture(frame(START)), START), np.rot90(frame(START), -1)
    rolled = picture(turned).corrected(None, False, roll=np.pi / 2)
    box = template.box_around((240 - START.centre[1], START.centre[0]), rolled)
    assert box[2:] == pytest.approx((40, 48))
    np.testing.assert_allclose(template.view(rolled).keys, Template(rolled, box).view(rolled).keys, atol=0.05)
    zoomed = picture(frame()).corrected(None, False, zoom=2)
    assert template.box_around(START.centre, zoomed)[2:] == pytest.approx((96, 80))
