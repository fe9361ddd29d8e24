"""Frames with known answers: two unlike targets that can be put anywhere on a dull background."""

import functools

import cv2
import numpy as np

from ocst_ros.box import Box

SIDE = 48
ELSEWHERE = Box(240, 170, SIDE, SIDE)


def walking(index):
    """A target's box in frame `index`. Ten frames take it clear of where it was."""
    return Box(20 + 5 * index, 40 + index, SIDE, SIDE)


def as_text(box):
    return ",".join(map(str, box))


def picture(target=None, other=None, size=(320, 240)):
    """BGR, with the target and the other object at these boxes."""
    image = _background(size).copy()
    for texture, box in ((_tiles, target), (_rings, other)):
        if box:
            x, y, width, height = map(int, box)
            image[y : y + height, x : x + width] = texture(width, height)
    return image


@functools.cache
def _background(size):
    return cv2.resize(np.random.default_rng(9).integers(100, 140, (12, 16, 3), np.uint8), size)


@functools.cache
def _tiles(width, height):
    tiles = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST), (0, 0), 1)


@functools.cache
def _rings(width, height):
    rows, columns = np.mgrid[:height, :width]
    distance = np.abs(rows - height / 2) + np.abs(columns - width / 2)
    return np.dstack([120 + gain * np.cos(distance / 2.5) * (distance < width / 2) for gain in (-60, 100, 120)])


def is_on(box, truth):
    return box is not None and box.overlap(truth) > 0.7
