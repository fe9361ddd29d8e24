import cv2
import numpy as np
import pytest
from footage import ALGORITHMS, is_on, paste, photograph, picture, scenery, walk

from ocst_ros import Box, Tracker
from ocst_ros.camera.overlay import Overlay, _contrasts

FIRST = Box(150, 110, 20, 18)
MIDDLE = 160, 119
DRAWINGS = {
    "cross": lambda image: cv2.drawMarker(image, MIDDLE, (0, 0, 255), cv2.MARKER_CROSS, 44, 2),
    "ring": lambda image: cv2.circle(image, MIDDLE, 7, (255, 255, 255), 2, cv2.LINE_AA),
    "letters": lambda image: cv2.putText(image, "HI", (149, 127), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 255, 255), 2),
}


def film(draw, pan):
    for index, box in enumerate([FIRST, *walk(FIRST, 1.2, 0.5, 60)]):
        yield draw(paste(scenery(640, 240)[:, pan * index :][:, :320], box, opacity=0.6)), box


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("pan", [0, 3])
@pytest.mark.parametrize("drawing", DRAWINGS)
def test_a_target_walks_out_from_under_what_the_camera_draws(algorithm, pan, drawing):
    tracker, frames = Tracker(algorithm=algorithm), film(DRAWINGS[drawing], pan)
    tracker.init(*next(frames))
    track = [(tracker.update(image), box) for image, box in frames]
    assert all(is_on(seen, box, 0.4) for seen, box in track[-30:])


def test_only_the_lines_are_painted_out():
    (first, _), *rest = film(DRAWINGS["cross"], pan=3)
    overlay, whole = Overlay(picture(first), FIRST), (np.array([(0.0, 0, 320, 240)]), 240, 320)
    assert sum(overlay.watch(picture(image)) is not None for image, _ in rest) == 1
    drawn, clean = (picture(image) for image in (DRAWINGS["cross"](scenery().copy()), scenery()))
    errors = np.abs(overlay.removed_from(drawn).sample(*whole) - clean.sample(*whole))
    assert errors.max() < 25
    assert (errors.max((0, 1)) > 0.1).sum() < 500


@pytest.mark.parametrize("part", [np.s_[0:9, 2:20], np.s_[12:30, 25:40], np.s_[10:20, 10:20]])
def test_the_contrasts_of_a_part_are_those_of_the_whole(part):
    patch = picture(photograph()).sample(np.array([(200.0, 150, 80, 60)]), 30, 40)[:, 0]
    np.testing.assert_array_equal(_contrasts(patch, *part), _contrasts(patch, slice(0, 30), slice(0, 40))[part])


@pytest.mark.parametrize("seed", range(12))
def test_a_target_that_the_camera_holds_in_place_is_no_overlay(seed):
    def shot(index):
        return picture(paste(photograph()[100:340, 4 * index :][:, :320], box, seed))

    box = FIRST.scaled(1 + seed / 4, 1 + seed / 4)
    overlay = Overlay(shot(0), box)
    assert not any(overlay.watch(shot(index)) for index in range(1, 40))
