"""A generated clip with known answers: a flower drifts over a landscape, grows, passes behind a wall and returns.

It is made of the two photographs that scikit-learn ships, by danielbuechele and vultilion (CC BY 2.0).
"""

import functools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.datasets import load_sample_image

from ocst_ros.box import Box
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.recordings import Recording

WIDTH, HEIGHT = 640, 420
FRAME_COUNT = 180
FRAME_RATE = 30.0
WALL = Box(320, 0, 140, HEIGHT)


class DemoFrame(NamedTuple):
    """A BGR image, the target's true box (also while it is hidden), and the share of that box in view."""

    image: np.ndarray
    box: Box
    visible: float


class DemoRecording(Recording):
    def __init__(self) -> None:
        super().__init__(Path("demo"))
        self.frame_count = FRAME_COUNT

    @property
    def frame_rate(self) -> float:
        return FRAME_RATE

    def __iter__(self) -> Iterator[RecordedImage]:
        for number, frame in enumerate(demo_clip()):
            stamp = round(number * 1e9 / FRAME_RATE)
            yield RecordedImage(number, stamp, stamp, frame.image)


def demo_clip() -> Iterator[DemoFrame]:
    return map(demo_frame, range(FRAME_COUNT))


def demo_frame(index: int) -> DemoFrame:
    box = true_box(index)
    image = draw_target(box)
    image[:, int(WALL.x) : int(WALL.x + WALL.width)] = _wall()
    covered = Box(box.x - WALL.x, box.y, box.width, box.height).clipped(WALL.width, WALL.height)
    return DemoFrame(image, box, round(1 - covered.area / box.area, 6))


def true_box(index: int) -> Box:
    progress = index / (FRAME_COUNT - 1)
    side = 56 + 28 * min(progress / 0.4, 1)
    return Box.around(68 + 520 * progress, 230 - 70 * math.sin(2 * math.pi * progress), side, side)


def draw_target(box: Box | None) -> np.ndarray:
    """The landscape, with the flower filling `box` to sub-pixel accuracy, or with no flower."""
    landscape = _photograph("china.jpg")[:HEIGHT, :WIDTH]
    if box is None:
        return landscape.copy()
    flower = _flower()
    scale_x, scale_y = box.width / flower.shape[1], box.height / flower.shape[0]
    # warpAffine maps pixel centres, and a box is measured from pixel corners.
    placement = np.array([[scale_x, 0, box.x + (scale_x - 1) / 2], [0, scale_y, box.y + (scale_y - 1) / 2]])
    layer = cv2.warpAffine(flower, placement, (WIDTH, HEIGHT))
    opacity = layer[:, :, 3].astype(np.float32) / 255
    return cv2.blendLinear(np.ascontiguousarray(layer[:, :, :3]), landscape, opacity, 1 - opacity)


@functools.cache
def _photograph(name: str) -> np.ndarray:
    return cv2.cvtColor(load_sample_image(name), cv2.COLOR_RGB2BGR)


@functools.cache
def _flower() -> np.ndarray:
    """The flower as BGRA, cut out by its colour: it is red, and the leaves around it are not."""
    crop = _photograph("flower.jpg")[84:362, 170:444]
    petals = np.where(crop[:, :, 2] > crop[:, :, 1], 255, 0).astype(np.uint8)
    return cv2.resize(np.dstack([crop, petals]), (96, 96), interpolation=cv2.INTER_AREA)


@functools.cache
def _wall() -> np.ndarray:
    """Grey bricks, mottled with the landscape's trees so that they have texture of their own."""
    trees = cv2.cvtColor(_photograph("china.jpg")[300:420, 400:640], cv2.COLOR_BGR2GRAY)
    shade = 110 + 0.4 * cv2.resize(trees.T, (int(WALL.width), HEIGHT))
    rows, columns = np.indices(shade.shape)
    shade[(rows % 20 < 2) | ((columns + rows // 20 * 23) % 46 < 2)] = 70
    return (shade[:, :, None] * (0.9, 0.97, 1.0)).astype(np.uint8)
