"""The best box near a place: the SVMs and the matcher choose it together."""

import math
from typing import NamedTuple

import numpy as np

from ocst_ros.algorithms.confidence import Verdict
from ocst_ros.box import Box
from ocst_ros.features.haar import contrast
from ocst_ros.features.sampling import Picture
from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE, STRIDE, cell_centres, crop_area
from ocst_ros.matcher.matching import Match, Opinion, match
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.history import Scores
from ocst_ros.tracking.response import DISTANCE_COST, Peak, Response

STRONG = 0.7  # a peak of this strength is on the target, so the matcher need look only close to it, and not every time
REST = 0.085  # seconds without the matcher, which is two frames at 30 Hz; it costs as much as all the rest
SVM_WEIGHT = 4.0  # of their scores against the logarithm of its heat
AGREEING = 0.7  # the overlap of two boxes that say the same
SVM_PLACE, SVM_SIZE = 0.5, 0.65  # their most say: they are the more exact on a rigid target, and it corrects drift
SIZE_MISMATCH = 0.5  # logarithms of width and height, summed, by which it must differ to have the size to itself
# The share of a change of size that is taken at once, which averages out the noise: by the SVMs alone, with the
# matcher, and with the matcher after frames on which the size was left alone.
SVM_SIZE_RATE, SIZE_RATE, RESTED_SIZE_RATE = 0.45, 0.7, 0.9
NOISE_CONTRAST = 3.0  # grey levels, so that a blank box has some

_SQUARED_DISTANCES = {
    side: np.square(cell_centres(side // STRIDE)).sum(1).reshape(side // STRIDE, -1)
    for side in (CLOSE_SIDE, SEARCH_SIDE)
}


class Proposal(NamedTuple):
    model: Appearance
    box: Box
    opinion: Opinion  # the matcher's latest
    rest: float  # how many more seconds that opinion may stand for, if the SVMs stay sure
    in_view: float  # the share of the box that lies inside the frame
    scores: Scores
    verdict: Verdict
    response: Response

    @property
    def confidence(self) -> float:
        return float(self.verdict.scores[0])


def propose(
    model: Appearance, picture: Picture, around: Box, last: Proposal | None = None, seconds: float = 0
) -> Proposal:
    """`last` is the proposal of the frame `seconds` before, if the target was held there."""
    settings, response = model.settings, model.search_near(picture, around)
    peak = response.nearest() if settings.predict_motion else response.highest()
    box, opinion, rest = peak.box, Opinion(), 0.0
    if last and last.rest > seconds and model.strength(peak.prominence) > STRONG:
        opinion, rest = last.opinion, last.rest - seconds
    elif settings.use_matcher:
        box, opinion, rest = _with_matcher(model, picture, response, peak, is_rested=bool(last))
    elif settings.follow_size:
        box = box.resized_towards(model.fitted(picture, box), SVM_SIZE_RATE)
    box = box if settings.follow_size else around.centred_on(box.centre)
    return _appraised(model, picture, box, opinion, rest, response)


def reframed(proposal: Proposal, picture: Picture, box: Box) -> Proposal:
    """With a box that is known from elsewhere."""
    box = box if proposal.model.settings.follow_size else proposal.box.centred_on(box.centre)
    return _appraised(proposal.model, picture, box, proposal.opinion, proposal.rest, proposal.response)


def unsqueezed(proposal: Proposal, frozen: Appearance, picture: Picture) -> Proposal:
    """The frozen model's proposal instead, if the box holds only a part of the target, as after a slow cover."""
    box, whole = proposal.box, frozen.template.box_around(proposal.box.centre, picture)
    scale = max(box.width / whole.width, box.height / whole.height)
    if (whole := whole.scaled(scale, scale)).overlap(box) > AGREEING:
        return proposal
    other = propose(frozen, picture, whole.confined(picture.width, picture.height))
    if other.opinion.overlap < 0:
        return proposal
    other = propose(frozen, picture, other.box)  # one step takes only some of a large change
    is_better = other.opinion.overlap > proposal.opinion.overlap and other.box.holds(box.centre)
    return other if is_better and other.box.overlap(box) < AGREEING else proposal


def _appraised(
    model: Appearance, picture: Picture, box: Box, opinion: Opinion, rest: float, response: Response
) -> Proposal:
    in_view = box.share_in_view(picture.width, picture.height)
    box = box.confined(picture.width, picture.height)

    region, verdict = model.appraise(picture, box)
    shapes = verdict.resemblance, model.confidence.first_resemblance(verdict)
    colours = model.colour.agreement(region) if model.colour else shapes
    log_contrast = math.log(contrast(region.half_cell_means[0, 0]) + NOISE_CONTRAST)
    scores = Scores(opinion.heat, opinion.identity, response.prominence_at(box), *shapes, *colours, log_contrast)
    return Proposal(model, box, opinion, rest, in_view, scores, verdict, response)


def _with_matcher(
    model: Appearance, picture: Picture, response: Response, peak: Peak, is_rested: bool
) -> tuple[Box, Opinion, float]:
    """The SVMs' scores weigh the matcher's heat, so that what was learned online chooses among look-alikes."""
    around, strength = response.region.box, model.strength(peak.prominence)
    place, side = (peak.box, CLOSE_SIDE) if strength > STRONG else (around, SEARCH_SIDE)
    scores = response.resampled(crop_area(place, side), side // STRIDE)
    prior = SVM_WEIGHT * scores - DISTANCE_COST * _SQUARED_DISTANCES[side]
    found, opinion = match(picture, place, model.first_template, model.template, prior)
    agreement = peak.box.overlap(around.centred_on(found.centre))
    trust = min(max(2 * strength - 0.8, 0), 1) * (agreement > AGREEING / 2)
    rate = RESTED_SIZE_RATE if is_rested and strength > STRONG else SIZE_RATE
    box = around.resized_towards(found, rate * (1 + math.tanh(opinion.heat / 2)) / 2)
    # The SVMs have learned the box as it is, so they would hold it back when the target's size really changes.
    mismatch = abs(math.log(found.width / around.width)) + abs(math.log(found.height / around.height))
    if say := SVM_SIZE * trust * max(1 - (mismatch / SIZE_MISMATCH) ** 2, 0):
        box = box.resized_towards(around.resized_towards(model.fitted(picture, peak.box), rate), say)
    box = box.centred_on(found.moved_towards(peak.box, SVM_PLACE * trust).centre)
    return box, opinion, REST if agreement > AGREEING else 0


def check_drift(frozen: Appearance, picture: Picture, box: Box) -> Match:
    """What the matcher says of a place from frozen views, at the size that the target had then.

    Live views agree with their own drift: a box that a wall has slowly squeezed onto scenery still looks right to them.
    """
    around = frozen.template.box_around(box.centre, picture)
    prior = -SVM_WEIGHT * _SQUARED_DISTANCES[CLOSE_SIDE]
    return match(picture, around, frozen.first_template, frozen.template, prior)
