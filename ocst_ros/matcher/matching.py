"""The matcher at work on a frame: its two views of the target, and the box that it finds near a place."""

import math
from typing import NamedTuple

import cv2
import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.kernel import kernel
from ocst_ros.matcher.crops import BOX_SIDE, STRIDE, VIEW_SIDE, crop_area, normalised
from ocst_ros.matcher.network import View, shipped_network

CELL_SIZE = STRIDE / BOX_SIDE  # in sizes of the box


class Opinion(NamedTuple):
    """What the network says of a box, as logits."""

    heat: float = 0.0  # the target of the recent view is centred here
    overlap: float = 0.0  # the box's expected overlap with the true one
    visible: float = 0.0  # the share of the target that is not covered
    identity: float = 0.0  # it is the thing in the first view


class Match(NamedTuple):
    box: Box
    opinion: Opinion


class Template:
    """A view of the target, and its size. Both follow what the camera has done since."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self._pixels, self._box = _crop(picture, box, VIEW_SIDE), box
        self._extent, self._roll = picture.extent, picture.roll
        self._embedded: tuple[tuple[bool, float], View] | None = None

    def box_around(self, centre: tuple[float, float], picture: Picture, scale: float = 1.0) -> Box:
        scale *= picture.extent / self._extent
        box = self._box if picture.roll == self._roll else self._box.turned(picture.roll - self._roll)
        return Box.around(*centre, box.width * scale, box.height * scale).confined(picture.width, picture.height)

    def view(self, picture: Picture) -> View:
        condition = picture.is_grey, picture.roll
        if self._embedded is None or self._embedded[0] != condition:
            pixels = self._pixels if picture.roll == self._roll else self._rolled(picture.roll - self._roll)
            pixels = pixels * np.array([1, 0, 0], np.float32)[:, None, None] if picture.is_grey else pixels
            self._embedded = condition, shipped_network().view(normalised(pixels))
        return self._embedded[1]

    def _rolled(self, angle: float) -> np.ndarray:
        cos, sin, middle = math.cos(angle), math.sin(angle), np.full(2, (VIEW_SIDE - 1) / 2)
        back = np.array([[cos, sin], [-sin, cos]]) * self._box.turned(angle)[2:] / np.array(self._box[2:])[:, None]
        matrix, flags = np.column_stack([back, middle - back @ middle]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        planes = [
            cv2.warpAffine(plane, matrix, plane.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for plane in self._pixels
        ]
        return np.stack(planes)


def _crop(picture: Picture, box: Box, side: int) -> np.ndarray:
    return picture.sample(np.array([crop_area(box, side)]), side, side)[:, 0]


@kernel("UniTuple(f8, 8)(f4[:, :, ::1], f4[:, ::1])")
def _read_peak(outputs: np.ndarray, prior: np.ndarray) -> tuple[float, ...]:
    """The best cell's heat, and the other outputs of it and its neighbours, averaged by heat. Offsets are in cells."""
    best, top, left = -np.inf, 0, 0
    for row in range(len(prior)):
        for column in range(len(prior)):
            heat = outputs[row, column, 0]
            if prior[row, column] + (heat if heat < 0 else 0) > best:  # which no merit exceeds, and takes no logarithm
                merit = prior[row, column] - np.log1p(np.exp(-heat))
                if merit > best:
                    best, top, left = merit, row, column
    sums, total = lanes.zeros(8, np.float64), 1e-300
    for row in range(max(top - 1, 0), min(top + 2, len(prior))):
        for column in range(max(left - 1, 0), min(left + 2, len(prior))):
            weight = (1 + np.exp(min(-np.float64(outputs[row, column, 0]), 100.0))) ** -2.0
            total += weight
            for output in range(8):
                sums[output] += weight * outputs[row, column, output]
            sums[1] += weight * (2 * column + 1 - len(prior)) * CELL_SIZE
            sums[2] += weight * (2 * row + 1 - len(prior)) * CELL_SIZE
    for output in range(8):
        sums[output] /= total
    return outputs[top, left, 0], sums[1] / 2, sums[2] / 2, sums[3] / 2, sums[4] / 2, sums[5], sums[6], sums[7]


def match(picture: Picture, around: Box, first: Template, recent: Template, prior: np.ndarray) -> Match:
    """The best box within 1.5 sizes of `around`. `prior` is a logarithm for each cell, and sets the crop's size."""
    crop = normalised(_crop(picture, around, STRIDE * len(prior)))
    outputs = shipped_network().search(crop, first.view(picture), recent.view(picture))
    heat, right, down, log_wider, log_taller, *rest = _read_peak(outputs, prior)
    wider, taller = math.exp(min(max(log_wider, -1), 1)), math.exp(min(max(log_taller, -1), 1))
    box = around.moved(right * around.width, down * around.height).scaled(wider, taller)
    return Match(box, Opinion(heat, *rest))
