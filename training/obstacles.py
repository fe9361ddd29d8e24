"""What gets in front of a target: covers, and what a camera draws on its own picture."""

import cv2
import numpy as np

from training.chance import Chance
from training.sprites import Sprite

_SIDE = 96


def cover(photo: np.ndarray, chance: Chance, is_solid: bool) -> Sprite:
    """A slab of this photograph or of a plain colour, one unit a side. Unless solid, it may be leaves or railings."""
    top, left = (chance.randrange(max(side - _SIDE, 1)) for side in photo.shape[:2])
    side = chance.choice((24, 48, _SIDE, _SIDE))
    pixels = cv2.resize(photo[top : top + side, left : left + side], (_SIDE, _SIDE))
    if chance.happens(0.2):
        pixels = cv2.addWeighted(pixels, 0.1, np.full_like(pixels, (*chance.colour(), 255)), 0.9, 0)
    if not is_solid and chance.happens(0.3):
        shape = chance.choice(((9, 9), (14, 14), (1, 14)))
        gaps = cv2.resize(chance.spreads(shape[0] * shape[1]).reshape(shape), (_SIDE, _SIDE)) > chance.uniform(
            -0.3, 0.5
        )
        pixels[gaps] = 0
    return Sprite(pixels, (_SIDE / 2, _SIDE / 2), _SIDE, _SIDE).scaled(1 / _SIDE, 1 / _SIDE)


def overlay(chance: Chance) -> Sprite:
    """A reticle, a frame or a row of digits, one unit a side."""
    pixels, middle = np.zeros((_SIDE, _SIDE, 4), np.uint8), (_SIDE // 2, _SIDE // 2)
    colour = (*(chance.choice((0, 255, 255)) for _ in range(3)), 255)
    thickness, shape = chance.randint(2, 6), chance.random()
    if shape < 0.6:
        markers = cv2.MARKER_CROSS, cv2.MARKER_CROSS, cv2.MARKER_TILTED_CROSS, cv2.MARKER_SQUARE, cv2.MARKER_DIAMOND
        cv2.drawMarker(pixels, middle, colour, chance.choice(markers), _SIDE - 10, thickness)
    if 0.5 < shape < 0.75:
        cv2.circle(pixels, middle, chance.randint(12, 42), colour, thickness)
    if shape >= 0.75:
        cv2.putText(pixels, f"{chance.randrange(10**5):05}", (2, 58), cv2.FONT_HERSHEY_SIMPLEX, 0.9, colour, 2)
    return Sprite(pixels, middle, _SIDE, _SIDE).scaled(1 / _SIDE, 1 / _SIDE)
