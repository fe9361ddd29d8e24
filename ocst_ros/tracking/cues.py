"""The evidence that a box is on the target: what the judge is given."""

import math
from typing import NamedTuple

from ocst_ros.box import Box
from ocst_ros.tracking.distractors import Distractors
from ocst_ros.tracking.history import TRACKLET_TIME, Tracklet
from ocst_ros.tracking.proposal import Proposal

SQUEEZED = 0.8  # a shrinkage; a target that goes behind something causes more, and one that moves away less
STRANGER = 0.2  # a likeness to the first view that unrelated scenery stays under
FULL_IDENTITY = 8.0  # the logit of identity that stands for a likeness of 1
CUT = 0.3  # a jolt; a wing beat causes less
AT_THE_EDGE = 0.85  # a box with less in view may be a target that is coming back into the picture
LONG_SEARCH = 8.0  # seconds, in which a sweep is likely to meet a look-alike by chance


class Situation(NamedTuple):
    """What is known of the track before any box is looked at."""

    homes: list[Box]  # where it is expected, the likeliest first
    trusted: Box  # the target's size when the trusted model last saw it
    seconds_lost: float
    scene_change: float
    departure: float  # from 0 to 1: how far out of the picture a lost target has gone


class Cues(NamedTuple):
    """Each is larger the likelier the target. A change is from what is usual for it, and a trend from the long run."""

    # The matcher's opinion: now, along the tracklet, and at the last drift check.
    heat: float
    overlap: float
    visible: float
    identity: float
    identity_change: float
    recent_heat: float
    recent_identity: float
    identity_trend: float
    checked_heat: float
    checked_overlap: float
    checked_visible: float
    overlap_lead: float  # over the likest distractor, up to what tells them apart for certain
    identity_lead: float
    # The first frame's models.
    first_shape: float
    first_colour: float
    first_shape_change: float
    first_shape_trend: float
    first_colour_trend: float
    no_stranger: float  # 0 unless a suspect box has nothing left of the first view, as after a cross-fade
    # The models that keep learning.
    strength: float
    recent_strength: float
    shape_change: float
    colour_change: float
    colour_trend: float
    enough_colour: float  # 1 with half of the usual agreement: shade and a turn seldom take more
    same_contrast: float
    # Motion and history.
    in_view: float
    age: float
    nearness: float
    recently_seen: float  # 0 until the search has been long
    same_aspect: float
    same_scene: float
    smoothness: float
    no_cut: float  # 0 unless its look changed at a stroke
    no_squeeze: float  # 0 unless the model was last learned on a box that was collapsing
    moving: float  # against its backdrop
    not_stuck: float  # on a still backdrop, where frozen views do not find it
    # Distractors.
    surveyed: float  # -1 until they have been looked for, since the rest of these cues are then at their best
    unlike_distractors: float
    away_from_distractors: float
    not_a_distractor: float
    poor_distractors: float
    strange_distractors: float
    weak_distractors: float
    not_left_behind: float  # 0 unless the target has left the picture, and there are look-alikes that have not


MATCHER_CUES = Cues._fields[: Cues._fields.index("first_shape")]


def gather(proposal: Proposal, tracklet: Tracklet, situation: Situation, distractors: Distractors) -> Cues:
    homes, trusted, seconds_lost, scene_change, departure = situation
    model, box, scores, recent = proposal.model, proposal.box, proposal.scores, tracklet.history.scores
    usual, long_run = (baseline.scores for baseline in model.baselines) if model.baselines else [scores.as_usual()] * 2
    distractor_shape, twin = distractors.resemblance(proposal.verdict.vectors[0], box)
    is_still = min(max(4 * tracklet.stillness - 2, 0), 1)
    if seconds_lost:
        is_suspect, first_identity = 1.0, recent.identity / FULL_IDENTITY
    else:  # a target that has changed beyond recognition still moves, and frozen views of it are not far behind
        is_suspect = max(is_still, min(-tracklet.drift_check.heat, 1))
        first_identity = (recent.identity + 1) / FULL_IDENTITY
    return Cues(
        *proposal.opinion,
        identity_change=scores.identity - usual.identity,
        recent_heat=recent.heat,
        recent_identity=recent.identity,
        identity_trend=recent.identity - long_run.identity,
        checked_heat=tracklet.drift_check.heat,
        checked_overlap=tracklet.drift_check.overlap,
        checked_visible=tracklet.drift_check.visible,
        overlap_lead=min(tracklet.drift_check.overlap - distractors.likest.overlap, 1),
        identity_lead=min(recent.identity - distractors.likest.identity, 2),
        first_shape=scores.first_shape,
        first_colour=scores.first_colour,
        first_shape_change=scores.first_shape - usual.first_shape,
        first_shape_trend=recent.first_shape - long_run.first_shape,
        first_colour_trend=recent.first_colour - long_run.first_colour,
        no_stranger=is_suspect * min(max(recent.first_shape, recent.first_colour, first_identity) - STRANGER, 0),
        strength=model.strength(scores.prominence),
        recent_strength=model.strength(recent.prominence),
        shape_change=scores.shape - usual.shape,
        colour_change=scores.colour - usual.colour,
        colour_trend=recent.colour - long_run.colour,
        enough_colour=min(2 * scores.colour / usual.colour, 1) if model.colour and usual.colour else 1,
        same_contrast=math.exp(-abs(scores.log_contrast - usual.log_contrast)),
        in_view=proposal.in_view,
        age=1 - math.exp(-tracklet.history.seconds / TRACKLET_TIME),
        nearness=math.exp(-min(home.separation(box) for home in homes) / (1 + 2 * seconds_lost)),
        recently_seen=-min(math.log(max(seconds_lost / LONG_SEARCH, 1)), 2),
        same_aspect=math.exp(-abs(math.log(box.width / box.height * trusted.height / trusted.width))),
        same_scene=1 - scene_change,
        smoothness=1 - tracklet.jolt,
        no_cut=min(CUT - tracklet.jolt, 0),
        no_squeeze=min(SQUEEZED - model.shrinkage, 0),
        moving=1 - tracklet.stillness,
        not_stuck=is_still * min(max(tracklet.drift_check.heat - 0.5, -2), 0),
        surveyed=min(distractors.surveys - 1, 0),
        unlike_distractors=scores.shape - distractor_shape,
        away_from_distractors=1 - tracklet.distractor,
        not_a_distractor=1 - twin,
        poor_distractors=-distractors.likest.overlap,
        strange_distractors=-distractors.likest.identity,
        weak_distractors=-distractors.strongest,
        not_left_behind=-departure * (proposal.in_view > AT_THE_EDGE) * min(distractors.likest.identity, 1),
    )
