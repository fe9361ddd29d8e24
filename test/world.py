"""A made-up hall with upright things in it, as an RGB-D camera on a robot sees it.

A place on the floor is a complex number, in metres. A heading is in radians, anticlockwise.
"""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros import Box

WIDTH, HEIGHT, FOCAL_LENGTH = 320, 240, 220.0
CAMERA_HEIGHT, HALL_RADIUS = 0.9, 12.0
_ACROSS, _DOWN = ((np.arange(side) + 0.5 - side / 2) / FOCAL_LENGTH for side in (WIDTH, HEIGHT))
_WALL = cv2.resize(np.random.default_rng(0).integers(110, 190, (10, 120, 3), np.uint8), (1440, HEIGHT))


class Thing(NamedTuple):
    """`skin` is wrapped around it, so that another side shows as it turns."""

    skin: np.ndarray
    width: float
    height: float
    place: complex
    heading: float = 0.0


def person(seed, place):
    """A head, a patterned coat and two legs."""
    random = np.random.default_rng(seed)
    coat = np.clip(random.integers(0, 256, 3) + random.integers(-70, 70, (6, 12, 3)), 0, 255).astype(np.uint8)
    skin = np.empty((100, 120, 3), np.uint8)
    skin[:8], skin[8:18], skin[18:58], skin[58:] = 30, (130, 160, 210), cv2.resize(coat, (120, 40)), coat[0, 0] // 3
    return Thing(skin, 0.55, 1.7, place)


def pillar(place):
    return Thing(np.full((100, 120, 3), 205, np.uint8), 0.6, 4.0, place)


def _is_solid(thing, across, down):
    """Both run from 0 to 1 over the thing's box."""
    off_centre = np.abs(across - 0.5)
    if thing.height > 2:
        return np.ones((len(down), len(across)), bool)
    return (off_centre < np.interp(down, [0, 0.16, 0.2, 0.55, 0.6], [0.15, 0.2, 0.5, 0.5, 0.36])[:, None]) & (
        (down[:, None] < 0.62) | (off_centre > 0.07)
    )


class Robot:
    def __init__(self):
        self.place, self.heading = 0j, 0.0
        self._random = np.random.default_rng(1)

    def drive(self, speed, turn, seconds):
        self.heading += turn * seconds
        self.place += cmath.rect(speed * seconds, self.heading)

    def where(self, thing):
        """How far to the right and ahead."""
        offset = (thing.place - self.place) * cmath.rect(1, -self.heading)
        return -offset.imag, offset.real

    def box(self, thing):
        right, ahead = self.where(thing)
        scale = FOCAL_LENGTH / ahead
        left, top = WIDTH / 2 + scale * (right - thing.width / 2), HEIGHT / 2 + scale * (CAMERA_HEIGHT - thing.height)
        return Box(left, top, scale * thing.width, scale * thing.height)

    def look(self, things):
        """A BGR picture; and depth in millimetres at half its resolution, with noise and a third of it holes."""
        turns = (np.arctan(_ACROSS) - self.heading) / (2 * np.pi) % 1
        picture = _WALL[:, (turns * (_WALL.shape[1] - 1)).astype(int)]
        floor = CAMERA_HEIGHT / np.maximum(_DOWN, 1e-6)
        depth = np.minimum(floor, HALL_RADIUS)[:, None].repeat(WIDTH, axis=1)
        picture[floor < HALL_RADIUS] = (90, 100, 105)
        for thing in sorted(things, key=lambda each: -self.where(each)[1]):
            if self.where(thing)[1] > 0.3:
                self._draw(thing, picture, depth)
        depth = depth[::2, ::2] * self._random.normal(1000, 5, (HEIGHT // 2, WIDTH // 2))
        return picture, (depth * (self._random.random(depth.shape) > 1 / 3)).astype(np.uint16)

    def _draw(self, thing, picture, depth):
        box = self.box(thing)
        x, y, width, height = map(int, box.clipped(WIDTH, HEIGHT))
        across = np.clip((np.arange(x, x + width) + 0.5 - box.x) / box.width, 0, 1)
        down = np.clip((np.arange(y, y + height) + 0.5 - box.y) / box.height, 0, 1)
        side = thing.heading - cmath.phase(thing.place - self.place)
        around = (np.arcsin(2 * across - 1) + side) / (2 * np.pi) % 1
        skin = thing.skin[(down * 99).astype(int)[:, None], (around * 119).astype(int)]
        is_solid, area = _is_solid(thing, across, down), np.s_[y : y + height, x : x + width]
        picture[area][is_solid], depth[area][is_solid] = skin[is_solid], self.where(thing)[1]
