"""Each event moves its cue, and the shipped judges count that against the box."""

import cv2
import numpy as np
import pytest
from footage import START, frame, paste, photograph, picture, scenery, settled, walk

from ocst_ros import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.settings import Settings
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.judge import shipped_judge
from ocst_ros.tracking.track import Track, no_evidence

OTHER_SCENE = photograph()[150:390, 40:360]


def cues_after(images, seconds=FRAME_TIME, evidence=50):
    """With evidence that holds the track, or else keeps it lost."""
    track = settled("corsvm")._track
    for image in images:
        track.locate(picture(image), seconds, lambda *_: evidence)
        track.learn()
    return track.search.candidates[0].cues


def recoloured(image):
    image[90:130, 100:148] = cv2.cvtColor(image[90:130, 100:148], cv2.COLOR_BGR2GRAY)[..., None]
    return image


def covered(share):
    edge = round(START.x + share * START.width)
    return np.hstack([OTHER_SCENE[:, 320 - edge :], frame(START)[:, edge:]])


def faded():
    return (paste(scenery(), START, opacity=opacity) for opacity in [*np.linspace(1, 0, 12), *[0] * 20])


def walked_out(twin=None):
    """The cues of a box in the middle, after the target has left the picture past a twin that stays."""
    tracker = settled("corsvm")
    for place in walk(START, -4, 0, 45):
        image = paste(frame(place), twin) if twin else frame(place)
        seen = tracker.update(image)
    assert seen.lost
    track = tracker._track
    step = track._step(picture(image), Similarity(), FRAME_TIME, track.box, no_evidence)
    return track.search.examine(step, track._memory.live, twin or START).cues


EVENTS = {
    "enough_colour": lambda: cues_after([recoloured(frame(START))]),
    "no_cut": lambda: cues_after([paste(scenery(), START, seed=4)]),
    "no_squeeze": lambda: cues_after(frame(START.scaled(0.92**step, 0.92**step)) for step in range(15)),
    "no_stranger": lambda: cues_after(covered(share) for share in np.linspace(0, 1.2, 36)),
    "not_stuck": lambda: cues_after(faded()),
    "same_scene": lambda: cues_after([paste(OTHER_SCENE, START)]),
    "recently_seen": lambda: cues_after([frame(START)] * 30, seconds=1, evidence=-50),
    "same_aspect": lambda: cues_after(frame(START.scaled(0.96**step, 1)) for step in range(15)),
    "first_shape_trend": lambda: cues_after(faded()),
    "not_left_behind": lambda: walked_out(twin=START.moved(0, 60)),
    "not_a_distractor": lambda: cues_after(
        [paste(frame(START), START.moved(62, 8))] * 15 + [frame(START.moved(62, 8))] * 3
    ),
}


@pytest.mark.parametrize("cue", EVENTS)
def test_an_event_lowers_presence_through_its_cue(cue):
    calm = cues_after([frame(START)])
    changed, judge = calm._replace(**{cue: getattr(EVENTS[cue](), cue)}), shipped_judge(use_matcher=True)
    assert any(judge.logit(changed, is_rival) < judge.logit(calm, is_rival) - 0.4 for is_rival in (False, True))


def test_a_departure_counts_against_finds_only_where_there_are_look_alikes():
    assert walked_out(twin=START.moved(0, 60)).not_left_behind == -1
    assert walked_out().not_left_behind > -0.2


def test_the_backdrop_tells_a_moving_target_from_a_still_one():
    assert cues_after([frame(START)] * 30).moving < 0.3
    assert cues_after(map(frame, walk(START, 4, 0, 20))).moving > 0.55


def test_a_track_that_is_lost_at_once_has_no_survey_and_no_usual_scores_to_lean_on():
    track = Track(Settings(), picture(frame(START)), START)
    track.locate(picture(frame()), FRAME_TIME)
    cues = track.search.candidates[0].cues
    assert cues.surveyed == -1
    assert cues.colour_change < -0.2


def test_the_survey_reaches_a_far_twin_by_its_colours():
    size, twin = (960, 480), Box(800, 380, 48, 40)
    tracker = settled("corsvm", size=size)
    for _ in range(45):
        tracker.update(paste(frame(START, size), twin))
    assert tracker._track.search.distractors.nearness(twin) > 0.5


def test_glare_that_burns_the_targets_colours_out_is_not_held_against_it():
    cues = cues_after([cv2.convertScaleAbs(frame(START), alpha=1.9)])
    assert cues.first_colour < 0.8
    assert cues.same_contrast == 1
