"""A target's depth, from a registered depth image in which its box also shows the wall behind and whoever passes.

A wall, a floor, a pillar and a passer-by all go on outside the box, and the target does not. So the histogram of the
depths beside the box is taken from that of the depths in it. What remains stands out, as one or more layers.

A target that is partly hidden keeps its range while some of it shows. Of two separate things in a new box, neither is
taken until one is clearly the larger. A target that is flat on its surroundings gets their range. One that fills only
a sixth of its box often gets none, and now and then the floor's or the wall's.

Zero, NaN and infinity are holes. Depths are in metres along the optical axis (REP 118), and times in seconds.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.io.images import read_image

METRES_PER_UNIT = {"16UC1": 0.001, "32FC1": 1.0}
SATURATED = 65535  # which some cameras write for "too far"
SAME_ASPECT = 0.02
FARTHEST = 200.0
NEAREST_BIN, BIN_GROWTH = 0.03, 0.01  # a bin is 3 cm wide, and 1% of its depth more, as noise grows with distance
WIDEST_GAP = 3  # bins, within one layer
LEAST_IN_BIN, LEAST_IN_LAYER = 0.005, 0.04  # shares of the box
MOST_IN_FRONT = 0.8  # of the surroundings, that may be as near as a layer
LEAST_SLANT, SLANTING_WEIGHT = 3, 0.1  # bins of a layer that slants out of the box, and how much its share counts
CLEAR_LEAD = 3.0  # times the next layer's share, by which a layer is the target where nothing recent is known
RECENT = 1.0
# How far the target may be from its last depth: in metres, and as a share of that. The sum doubles in DOUBLING_TIME.
LEAST_STEP, STEP_SHARE, DOUBLING_TIME = 0.1, 0.05, 0.4
# A target that does not stand out must fill this much: of the box at its last depth, or else of the box's middle.
FILLS_BOX, FILLS_MIDDLE = 0.25, 0.75
LEAST_OF_OCCLUDER, OCCLUDER_TIME = 0.1, 1.0  # its share of the box, and how long it is remembered
MARGIN = 0.25  # of the box, on each side


class NoDepthError(ValueError):
    """The camera measured nothing on the target."""


def _bin_of(depth: Any) -> Any:
    """Bin 0 is for holes."""
    return np.ceil(np.log1p(depth * (BIN_GROWTH / NEAREST_BIN)) / BIN_GROWTH)


def _scattered(area: Box, count: int) -> np.ndarray:
    """Points that cover an area evenly, by the R2 sequence. A grid could fall in step with a pattern of holes."""
    return area[:2] + area[2:] * (np.arange(1, count + 1)[:, None] * (0.7548776662, 0.5698402910) % 1)


_BINS = int(_bin_of(FARTHEST)) + 1
_IN_BOX, _ON_SIDE = 480, 80  # samples
_SIDES = Box(-MARGIN, 0, MARGIN, 1), Box(1, 0, MARGIN, 1), Box(0, -MARGIN, 1, MARGIN), Box(0, 1, 1, MARGIN)
_POINTS = np.vstack([_scattered(Box(0, 0, 1, 1), _IN_BOX), *(_scattered(side, _ON_SIDE) for side in _SIDES)]).T.copy()
_FIRST_BINS = _BINS * np.repeat(range(5), [_IN_BOX, *[_ON_SIDE] * 4])  # of each point's own histogram
_ALL_INSIDE = np.ones(_POINTS.shape[1], bool)
# How far in front each point must be to show an occluder. Left and right count: the track may be lost before it enters.
_STEPS_IN_FRONT = np.repeat([1, 2, np.inf], [_IN_BOX, 2 * _ON_SIDE, 2 * _ON_SIDE])
_IS_MIDDLE = np.abs(_POINTS - 0.5).max(axis=0) < 0.25


class DepthImage(NamedTuple):
    pixels: np.ndarray
    metres_per_unit: float
    frame_id: str = ""

    @classmethod
    def read(cls, message: Any) -> "DepthImage":
        if message.encoding.upper() not in METRES_PER_UNIT:
            raise ValueError(f"its encoding is {message.encoding[:40]!r}, but must be 16UC1 in mm or 32FC1 in m")
        pixels = read_image(message).planes[0].pixels
        return cls(pixels, METRES_PER_UNIT[message.encoding.upper()], message.header.frame_id)

    def check_registered(self, image_frame: str) -> None:
        """A camera's unaligned depth often has the image's shape, and would give the range of something else."""
        if self.frame_id and image_frame and self.frame_id.lstrip("/") != image_frame.lstrip("/"):
            raise ValueError(
                f"the depth is not registered: its frame_id is {self.frame_id[:60]!r} and the image's "
                f"{image_frame[:60]!r}; use the camera's aligned depth topic"
            )

    def sample(self, box: Box, frame_size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """The depth at each of _POINTS, with 0 for none; and whether the point is in the image."""
        height, width = self.pixels.shape
        wider, taller = width / frame_size[0], height / frame_size[1]
        if not math.isclose(wider, taller, rel_tol=SAME_ASPECT):
            raise ValueError(
                "the {}x{} depth is not registered to the {}x{} image".format(width, height, *frame_size)
                + ", which has another shape"
            )
        x, y, across, down = box.x * wider, box.y * taller, box.width * wider, box.height * taller
        columns, rows = (_POINTS[0] * across + x).astype(int), (_POINTS[1] * down + y).astype(int)
        if MARGIN * across <= x < width - (1 + MARGIN) * across and MARGIN * down <= y < height - (1 + MARGIN) * down:
            is_inside, values = _ALL_INSIDE, self.pixels[rows, columns]
        else:
            is_inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
            values = np.where(is_inside, self.pixels[rows * is_inside, columns * is_inside], 0)
        depths = np.multiply(values, self.metres_per_unit, dtype=float)
        depths[~(depths < min(FARTHEST, (SATURATED - 1) * self.metres_per_unit)) | (depths < 0)] = 0
        return depths, is_inside


class Layer(NamedTuple):
    depth: float
    share: float  # of the box


class _Bin(NamedTuple):
    number: int
    share: float
    depth: float


class Fix(NamedTuple):
    """Something's depth, with the size of the box and the time."""

    depth: float
    size: float
    time: float

    def allows(self, later: "Fix") -> bool:
        """Whether it can be there by then. It may have come as much nearer as its box has grown."""
        nearest, farthest = sorted((self.depth, self.depth * self.size / later.size))
        slack = _step(self.depth) * (1 + abs(later.time - self.time) / DOUBLING_TIME)
        return nearest - slack <= later.depth <= farthest + slack


class DepthTrack:
    """One target's depth from frame to frame.

    What was seen in front of the target is followed too, and never taken for it, even if the box goes off with it.
    """

    def __init__(self) -> None:
        self._last: Fix | None = None
        self._occluder: Fix | None = None
        self._has_stood_out = False

    def update(self, image: DepthImage, box: Box, frame_size: tuple[int, int], time: float) -> float:
        """The depth, or a ValueError that says why it is unknown."""
        depths, is_inside = image.sample(box, frame_size)
        in_box = depths[:_IN_BOX]
        in_box = in_box[in_box > 0]
        if len(in_box) < LEAST_IN_LAYER * _IN_BOX:
            raise NoDepthError("the depth image has no values in the box")
        last, size, layers = self._last, math.sqrt(box.area), _layers(depths, is_inside)
        if allowed := [layer for layer in layers if self._may_be_target(Fix(layer.depth, size, time))]:
            depth, self._has_stood_out = _likeliest(allowed, last, time), True
        elif last and (self._has_stood_out or not layers) and (same := _still_there(in_box, last, time)):
            depth = same
        elif last and (layers or self._has_stood_out):
            raise _unlike(last)
        else:
            depth = _flat_depth(depths, is_inside)
            if last and not self._may_be_target(Fix(depth, size, time)):
                raise _unlike(last)
        self._last = Fix(depth, size, time)
        in_front = depths[(depths > 0) & (depths < depth - _step(depth) * _STEPS_IN_FRONT)]
        if len(in_front) > LEAST_OF_OCCLUDER * len(in_box):
            self._occluder = Fix(_median(in_front), size, time)
        return depth

    def _may_be_target(self, found: Fix) -> bool:
        """If it is the occluder instead, that is followed."""
        last, occluder = self._last, self._occluder
        if last is None:
            return True
        if (
            occluder
            and abs(found.time - occluder.time) < OCCLUDER_TIME
            and occluder._replace(size=found.size).allows(found)
        ):
            has_the_box = abs(occluder.time - last.time) > DOUBLING_TIME
            if has_the_box or abs(found.depth - occluder.depth) < abs(found.depth - last.depth):
                self._occluder = found
                return False
        return last.allows(found)


def _likeliest(layers: list[Layer], last: Fix | None, time: float) -> float:
    """The depth nearest to a recent one. An old one tells nothing apart, so then a layer must clearly be largest."""
    if last and abs(time - last.time) < RECENT:
        return min((layer.depth for layer in layers), key=lambda depth: abs(depth - last.depth))
    if len(layers) > 1 and layers[0].share < CLEAR_LEAD * layers[1].share:
        raise ValueError(f"the box holds things at {layers[0].depth:.2f} m and at {layers[1].depth:.2f} m")
    return layers[0].depth


def _step(depth: float) -> float:
    return LEAST_STEP + STEP_SHARE * depth


def _unlike(last: Fix) -> ValueError:
    return ValueError(f"what is in the box is not the target, which was at {last.depth:.2f} m")


def _layers(depths: np.ndarray, is_inside: np.ndarray) -> list[Layer]:
    """What stands out in the box, the largest first."""
    bins = _bin_of(depths).astype(int)
    counts = np.bincount(_FIRST_BINS + bins, minlength=5 * _BINS).reshape(5, _BINS)
    in_box, *beside = counts[:, 1:].sum(axis=1).tolist()
    # Some of the surroundings must lie behind a layer, or out of range. A room seen through a door has none there.
    expected = max(sum(beside), in_box * np.count_nonzero(is_inside[_IN_BOX:]) / np.count_nonzero(is_inside[:_IN_BOX]))
    layers = []
    for run in _runs(counts, np.bincount(bins[:_IN_BOX], depths[:_IN_BOX]), in_box, beside):
        layer, first, last = _layer(run), run[0].number, run[-1].number
        if layer.share < LEAST_IN_LAYER or counts[1:, 1 : last + 1].sum() > MOST_IN_FRONT * expected:
            continue
        is_slanting = len(run) >= LEAST_SLANT and _on_one_side(counts, first, last) >= layer.share / len(run)
        layers.append(layer._replace(share=SLANTING_WEIGHT * layer.share) if is_slanting else layer)
    return sorted((layer for layer in layers if layer.share >= LEAST_IN_LAYER), key=lambda layer: -layer.share)


def _on_one_side(counts: np.ndarray, first: int, last: int) -> float:
    """How much more there is on one side of the box than on the other, in and next to these bins, as a share of it.

    A slanting wall is at other depths beside the box than in it, but goes on there with as much in each bin.
    """
    left, right = counts[1:3, max(first - WIDEST_GAP, 1) : last + WIDEST_GAP + 1].tolist()
    return sum(map(abs, map(operator.sub, left, right))) / _IN_BOX


def _runs(counts: np.ndarray, sums: np.ndarray, in_box: int, beside: list[int]) -> list[list[_Bin]]:
    """Neighbouring bins that hold more in the box than beside it. There are so few that lists beat arrays."""
    weights = [in_box / max(valid, _ON_SIDE / 4) for valid in beside]
    runs: list[list[_Bin]] = []
    for number in (counts[0] > LEAST_IN_BIN * _IN_BOX).nonzero()[0].tolist():
        count, *on_sides = counts[:, number].tolist()
        _, _, second, most = sorted(map(operator.mul, on_sides, weights))
        excess = (count - second - most / 2) / _IN_BOX  # One side alone counts half: a head has a body.
        if number and excess > LEAST_IN_BIN:
            if not runs or number - runs[-1][-1].number > WIDEST_GAP:
                runs.append([])
            runs[-1].append(_Bin(number, excess, sums.item(number) / count))
    return runs


def _layer(run: list[_Bin]) -> Layer:
    """Its depth is the mean of its middle half, which neither an outstretched arm nor the bins' width moves."""
    share, below, total = sum(each.share for each in run), 0.0, 0.0
    for each in run:
        total += each.depth * max(min(below + each.share, 0.75 * share) - max(below, 0.25 * share), 0)
        below += each.share
    return Layer(2 * total / share, share)


def _still_there(in_box: np.ndarray, last: Fix, time: float) -> float | None:
    """For a target that has come to stand beside or against something."""
    near = in_box[np.abs(in_box - last.depth) < _step(last.depth)]
    is_there = abs(time - last.time) < DOUBLING_TIME and len(near) >= FILLS_BOX * len(in_box)
    return _median(near) if is_there else None


def _flat_depth(depths: np.ndarray, is_inside: np.ndarray) -> float:
    """For a target that is one with its surroundings, as a car is from high above."""
    middle, beside = depths[_IS_MIDDLE & is_inside], depths[_IN_BOX:][is_inside[_IN_BOX:]]
    valid = middle[middle > 0]
    # A target that is black or too near is a hole of its own shape, and only the wall around it has values.
    if len(valid) * max(len(beside), 1) <= FILLS_MIDDLE * len(middle) * np.count_nonzero(beside):
        raise NoDepthError("the depth image has a hole where the target is")
    depth = _median(valid)
    if np.count_nonzero(np.abs(valid - depth) < _step(depth)) < FILLS_MIDDLE * len(valid):
        raise ValueError("nothing in the box stands out from its surroundings")
    return depth


def _median(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])  # np.median takes several times as long
