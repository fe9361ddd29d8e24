"""How the SVMs and the matcher choose a box together."""

import numpy as np
import pytest
from footage import START, frame, paste, photograph, picture, settled

from ocst_ros.features.region import Grid, Region
from ocst_ros.matcher.matching import Match, Opinion
from ocst_ros.tracking import proposal
from ocst_ros.tracking.response import Response

GRID, MARGIN = Grid(8, 8), (8, 8)


@pytest.fixture
def model():
    return settled("corsvm")._track._memory.live


def proposed(model, monkeypatch, matched):
    """Around the target itself, with a matcher that says otherwise."""
    monkeypatch.setattr(proposal, "match", lambda *_: Match(matched, Opinion(heat=9)))
    return proposal.propose(model, picture(frame(START)), START).box


def response(*peaks):
    """Of bumps that each have a column, a height and a width, in cells."""
    rows, columns = np.mgrid[-8:9, -8:9]
    bumps = [height * np.exp(-(rows**2 + (columns - at) ** 2) / width**2) for at, height, width in peaks]
    return Response(Region(picture(frame()), GRID, [START], MARGIN), np.max(bumps, axis=0).astype(np.float32))


def column(peak):
    return round((peak.box.x - START.x) / GRID.cell_size(START)[0])


def test_the_svms_have_a_say_in_the_place(model, monkeypatch):
    assert proposed(model, monkeypatch, START.moved(6, 0)).centre[0] - START.centre[0] == pytest.approx(3, abs=1)


def test_the_svms_hold_back_a_small_change_of_size_and_not_a_large_one(model, monkeypatch):
    small, large = (proposed(model, monkeypatch, START.scaled(scale, scale)).width for scale in (1.08, 1.4))
    assert small / START.width < 1.08**0.45
    assert large / START.width == pytest.approx(1.4**proposal.SIZE_RATE, abs=0.01)


def test_the_svms_scores_weigh_the_matchers_heat(model, monkeypatch):
    priors = []
    monkeypatch.setattr(proposal, "match", lambda *given: priors.append(given[-1]) or Match(START, Opinion()))
    proposal.propose(model, picture(paste(photograph(), START.moved(24, 0), opacity=0.3)), START)
    (prior,) = priors
    assert prior[6:10].max(0).argmax() in (9, 10)  # of 16 cells, five to a box


def test_of_two_like_peaks_the_nearer_is_taken():
    both = response((0, 1, 1.5), (6, 1.05, 1.5))
    assert (column(both.highest()), column(both.nearest())) == (6, 0)


def test_a_sweep_prefers_a_sharp_peak_to_a_higher_plateau():
    both = response((-5, 1.1, 6), (6, 0.9, 1))
    assert (column(both.highest()), column(both.sharpest(1)[0])) == (-5, 6)


def test_one_splendid_peak_counts_for_little_more_than_a_usual_one(model):
    assert model.strength(100) == pytest.approx(1.2)
