"""Pictures with transparency, and laying them over one another."""

import math
from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.kernel import kernel


class Edge(IntEnum):
    """What lies beyond a sprite's pixels."""

    CLEAR = 0
    REPEAT = 1
    MIRROR = 2


class Sprite(NamedTuple):
    """BGRA pixels, multiplied by their alpha, whose `anchor` is laid on a place, `zoom` times as large and turned."""

    pixels: np.ndarray
    anchor: tuple[float, float]
    width: float  # of the thing that it shows, as laid
    height: float
    zoom: tuple[float, float] = (1.0, 1.0)
    angle: float = 0.0
    edge: Edge = Edge.CLEAR

    @classmethod
    def around_opaque(cls, pixels: np.ndarray) -> "Sprite":
        x, y, width, height = cv2.boundingRect((pixels[..., 3] > 110).view(np.uint8))
        return cls(pixels, (x + width / 2, y + height / 2), max(width, 3), max(height, 3))

    def scaled(self, wider: float, taller: float) -> "Sprite":
        zoom = self.zoom[0] * wider, self.zoom[1] * taller
        return self._replace(zoom=zoom, width=self.width * abs(wider), height=self.height * abs(taller))

    def turned(self, angle: float) -> "Sprite":
        _, _, width, height = Box(0, 0, self.width, self.height).turned(angle)
        return self._replace(angle=angle, width=width, height=height)

    def blended(self, other: "Sprite", share: float) -> "Sprite":
        """On its way to another's look and proportions."""
        canvases = [Canvas(Box.around(0, 0, 2 * each.width, 2 * each.height), 64, 64) for each in (self, other)]
        for canvas, sprite in zip(canvases, (self, other), strict=True):
            canvas.lay(sprite, (0, 0))
        pixels = cv2.addWeighted(canvases[0].pixels, 1 - share, canvases[1].pixels, share, 0) * (1, 1, 1, 255)
        wider = (other.width / other.height * self.height / self.width) ** (share / 2)
        blend = Sprite(cv2.convertScaleAbs(pixels), (32, 32), 32, 32)
        return blend.scaled(self.width * wider / 32, self.height / wider / 32)


class Canvas:
    """A picture of the part of the world in `window`. Its fourth channel is how much has been laid over it."""

    def __init__(self, window: Box, width: int, height: int) -> None:
        self.window = window
        self.pixels: np.ndarray = np.zeros((height, width, 4), np.float32)

    def lay(self, sprite: Sprite, at: tuple[float, float], gain: float = 1.0, opacity: float = 1.0) -> None:
        step_x, step_y = self.window.width / self.pixels.shape[1], self.window.height / self.pixels.shape[0]
        left = (self.window.x + step_x / 2 - at[0]) / sprite.zoom[0]
        top = (self.window.y + step_y / 2 - at[1]) / sprite.zoom[1]
        step_x, step_y = step_x / sprite.zoom[0], step_y / sprite.zoom[1]
        cos, sin = math.cos(sprite.angle), math.sin(sprite.angle)
        to_x = cos * step_x, sin * step_y, cos * left + sin * top + sprite.anchor[0] - 0.5
        to_y = -sin * step_x, cos * step_y, cos * top - sin * left + sprite.anchor[1] - 0.5
        _lay(self.pixels, sprite.pixels, to_x, to_y, sprite.edge.value, gain, opacity)

    def take_alpha(self, box: Box) -> np.ndarray:
        """How much has been laid over each pixel of the box's middle since this was last asked."""
        (height, width), window, box = self.pixels.shape[:2], self.window, box.scaled(0.85, 0.85)
        left, right = (max(round((x - window.x) * width / window.width), 0) for x in (box.x, box.x + box.width))
        top, bottom = (max(round((y - window.y) * height / window.height), 0) for y in (box.y, box.y + box.height))
        alpha = self.pixels[top:bottom, left:right, 3].copy()
        self.pixels[top:bottom, left:right, 3] = 0
        return alpha


@kernel("void(f4[:, :, ::1], u1[:, :, ::1], UniTuple(f4, 3), UniTuple(f4, 3), i8, f4, f4)")
def _lay(
    canvas: np.ndarray,
    pixels: np.ndarray,
    to_x: tuple[float, float, float],
    to_y: tuple[float, float, float],
    edge: int,
    gain: float,
    opacity: float,
) -> None:
    last_x, last_y = np.float32(pixels.shape[1] - 1.001), np.float32(pixels.shape[0] - 1.001)
    zero, one = np.float32(0), np.float32(1)
    for row in range(canvas.shape[0]):
        for column in range(canvas.shape[1]):
            x = to_x[0] * np.float32(column) + to_x[1] * np.float32(row) + to_x[2]
            y = to_y[0] * np.float32(column) + to_y[1] * np.float32(row) + to_y[2]
            if not (0 <= x <= last_x and 0 <= y <= last_y):
                if edge == 0:
                    continue
                if edge == 2:
                    x = abs(x - (last_x + last_x) * np.rint(x / (last_x + last_x)))
                    y = abs(y - (last_y + last_y) * np.rint(y / (last_y + last_y)))
                x, y = min(max(x, zero), last_x), min(max(y, zero), last_y)
            left, top = np.uint32(x), np.uint32(y)
            right, low = np.uint32(left + 1), np.uint32(top + 1)
            across, down = x - np.float32(left), y - np.float32(top)
            a, b = opacity * (one - across) * (one - down), opacity * across * (one - down)
            c, d = opacity * (one - across) * down, opacity * across * down
            alpha = zero
            for channel in (3, 0, 1, 2):
                value = a * np.float32(pixels[top, left, channel]) + b * np.float32(pixels[top, right, channel])
                value += c * np.float32(pixels[low, left, channel]) + d * np.float32(pixels[low, right, channel])
                if channel == 3:
                    alpha = value = value / np.float32(255)
                    if alpha == 0:
                        break
                else:
                    value *= gain
                canvas[row, column, channel] = value + (one - alpha) * canvas[row, column, channel]
