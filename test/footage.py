"""Generated frames with known answers, for the tracker's tests."""

import functools

import cv2
import numpy as np
from sklearn.datasets import load_sample_image

from ocst_ros import Box, Tracker
from ocst_ros.features.sampling import Levels, Picture
from ocst_ros.frame import as_frame

ALGORITHMS = ("corsvm", "ocst")
START = Box(100, 90, 48, 40)


@functools.cache
def scenery(width=320, height=240, seed=1):
    """Muted, with detail at two scales."""
    random = np.random.default_rng(seed)
    coarse, fine = (random.normal(size=(height // step + 2, width // step + 2, 1)) for step in (40, 6))
    shade = sum(gain * cv2.resize(layer, (width, height)) for gain, layer in ((18, coarse), (9, fine)))
    return np.clip(shade[:, :, None] + (105, 120, 110), 0, 255).astype(np.uint8)


@functools.cache
def photograph(name="china.jpg"):
    """640x427, from scikit-learn."""
    return load_sample_image(name)[:, :, ::-1].copy()


@functools.cache
def pattern(seed=0):
    tiles = np.random.default_rng(seed).integers(0, 256, (5, 5, 3), np.uint8)
    return cv2.GaussianBlur(cv2.resize(tiles, (60, 60), interpolation=cv2.INTER_NEAREST), (0, 0), 1.5)


def paste(image, box, seed=0, opacity=1.0):
    """Draw a pattern into the box, to sub-pixel accuracy; it may stick out of the image."""
    across, down = box.width / 60, box.height / 60
    placement = np.array([[across, 0, box.x + (across - 1) / 2], [0, down, box.y + (down - 1) / 2]])
    size = image.shape[1::-1]
    layer = cv2.warpAffine(pattern(seed), placement, size, borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpAffine(np.full((60, 60), opacity, np.float32), placement, size)
    return cv2.blendLinear(layer, image, alpha, 1 - alpha)


def frame(target=None, size=(320, 240)):
    return paste(scenery(*size), target) if target else scenery(*size).copy()


def picture(image):
    return Picture(as_frame(image), Levels())


def walk(start, right, down, count):
    return [start.moved(right * step, down * step) for step in range(1, count + 1)]


def settled(algorithm, box=START, size=(320, 240), **settings):
    """A tracker that has followed the target for a second, up to `box`."""
    path = walk(box, -0.5, -0.25, 30)[::-1]
    tracker = Tracker(algorithm=algorithm, **settings)
    tracker.init(frame(path[0], size), path[0])
    for place in [*path[1:], box]:
        assert is_on(tracker.update(frame(place, size)), place)
    return tracker


def is_on(seen, truth, overlap=0.7):
    return not seen.lost and seen.box.overlap(truth) > overlap
