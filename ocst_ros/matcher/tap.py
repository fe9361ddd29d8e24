"""From a tap to the box of the object under it.

A network looks at crops of many scales around the tap. Each cell of each crop proposes a box, and they vote.
"""

import functools
import math
from pathlib import Path

import numpy as np

from ocst_ros.box import MIN_SIDE, Box
from ocst_ros.features.exposure import measure_levels
from ocst_ros.features.sampling import Picture
from ocst_ros.frame import Frame
from ocst_ros.matcher.convolution import LANES
from ocst_ros.matcher.crops import CLOSE_SIDE, STRIDE, cell_centres, crop_area, marked, normalised
from ocst_ros.matcher.network import Backbone

WEIGHTS = Path(__file__).with_name("tap_weights.npz")
SCALES = 16
SMALLEST, LARGEST = 0.012, 0.6  # objects that are looked for, as shares of the frame's extent
VOTERS = 128  # the best proposals
SAME_OBJECT = 0.5  # the overlap from which two proposals are averaged


def box_at(frame: Frame, point: tuple[float, float]) -> Box:
    """There is always a box, even on a blank wall. It holds the point, and may reach beyond the frame."""
    box = _vote(*_proposals(frame, point))
    # With room around the point, the box is still usable once it is clipped, even in a corner.
    top_left = np.minimum(box[:2], np.subtract(point, MIN_SIDE))
    bottom_right = np.maximum(np.add(box[:2], box[2:]), np.add(point, MIN_SIDE))
    return Box(*top_left.tolist(), *(bottom_right - top_left).tolist())


def _proposals(frame: Frame, point: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """[proposal, centre and size], and the expected overlap of each."""
    extent = math.sqrt(frame.width * frame.height)
    smallest, largest = (max(share * extent, 2 * MIN_SIDE) for share in (SMALLEST, LARGEST))
    sides = np.geomspace(smallest, largest, SCALES)
    guesses = [Box.around(*point, side, side) for side in sides.tolist()]
    picture = Picture(frame, measure_levels(frame, guesses[SCALES // 2]))
    pixels = picture.sample(np.array([crop_area(guess, CLOSE_SIDE) for guess in guesses]), CLOSE_SIDE, CLOSE_SIDE)
    outputs = run_network(np.array([normalised(crop) for crop in pixels.swapaxes(0, 1)]))
    centres = point + sides[:, None, None] * (cell_centres(CLOSE_SIDE // STRIDE) + outputs[..., 1:3] / 2)
    sizes = sides[:, None, None] * np.exp(np.clip(outputs[..., 3:5] / 2, -2, 2))
    weights = 1 / (1 + np.exp(-outputs[..., 0].clip(-30, 30)))
    return np.concatenate([centres, sizes], -1).reshape(-1, 4), weights.ravel()


def _vote(proposals: np.ndarray, weights: np.ndarray) -> Box:
    """The proposal with the most weighted overlap with the others, averaged with those that agree with it."""
    voters = np.argsort(-weights)[:VOTERS]
    proposals, weights = proposals[voters], weights[voters]
    boxes = [Box.around(*proposal) for proposal in proposals.tolist()]
    overlaps = np.array([[box.overlap(other) for other in boxes] for box in boxes])
    agrees = overlaps[(overlaps * weights).sum(1).argmax()] >= SAME_OBJECT
    return Box.around(*np.average(proposals, axis=0, weights=weights * agrees).tolist())


def run_network(crops: np.ndarray) -> np.ndarray:
    """[crop, cell, output]; training/loss.py says what the outputs are."""
    network = _shipped_network()
    return np.array([network.decode(network.encode(crop)).reshape(-1, LANES) for crop in marked(crops)])


@functools.cache
def _shipped_network() -> Backbone:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return Backbone(arrays)
