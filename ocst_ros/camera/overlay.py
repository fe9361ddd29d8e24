"""Lines that the camera draws over the first box, such as a gimbal's reticle, which would be learned as the target.

They stay put while what is on both sides of them changes. Once they are known, they are painted out of every frame.
"""

import functools
import math

import cv2
import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.features.snapshot import Snapshot

WATCHED = 3  # sizes of the first box, which is as much as the models learn from
MOST_SIDE = 96  # pixels of the watched patch; a larger area is shrunk to this
WINDOW = 9  # pixels; a line is less than half as wide
CONTRAST = 24  # grey levels: of a line against what it is drawn on, and of a change beside it
STEADY = 0.4  # of those, by which compression may change the line itself
LEAST_SHARE = 0.04  # of the first box; less does no harm
LEAST_WITNESSED = 0.25  # of the lines' pixels, beside which something must have changed
LEAST_STAYED = 0.75  # of the pixels in the first box that had their colour
FADING = 0.6  # with less than this share of the last frame's lines left, the rest are likely to go too
LOOK_EVERY = 8  # frames, after as many in a row
_SQUARE = np.ones((WINDOW, WINDOW), np.uint8)
_TO_BYTES = np.array([0, 128, 128], np.float32)[:, None, None]


def _differences(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(one - other).max(0)


def _contrasts(patch: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """How far each pixel of this part is from the median around it."""
    top, left = max(rows.start - WINDOW // 2, 0), max(columns.start - WINDOW // 2, 0)
    around = patch[:, top : rows.stop + WINDOW // 2, left : columns.stop + WINDOW // 2]
    as_bytes = (around + _TO_BYTES).clip(0, 255).astype(np.uint8)  # a wide median takes no other type
    contrasts = _differences(around, np.array([cv2.medianBlur(plane, WINDOW) for plane in as_bytes]) - _TO_BYTES)
    return contrasts[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]


def _are_lines(contrasts: np.ndarray, changes: np.ndarray) -> np.ndarray:
    return (contrasts > CONTRAST) & (changes < STEADY * contrasts)


def _painted_out(patch: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Where `kept` is 0, the mean of the kept pixels nearby."""
    *sums, weights = (cv2.GaussianBlur(plane, (WINDOW, WINDOW), 0) for plane in (*patch * kept, kept))
    return np.where(kept, patch, sums / (weights + 1e-9))


class Overlay:
    def __init__(self, picture: Picture, box: Box) -> None:
        area = Box(*map(round, box.scaled(WATCHED, WATCHED).clipped(picture.width, picture.height)))
        step = max(math.sqrt(area.area) / MOST_SIDE, 1)
        pixels = picture.sample(np.array([area], float), math.ceil(area.height / step), math.ceil(area.width / step))
        self._first = Snapshot(pixels[:, 0], area, box, (picture.width, picture.height), picture.is_grey)
        x, y, width, height = (round(value / step) for value in box.moved(-area.x, -area.y))
        self._inside, self._least = np.s_[y : y + height, x : x + width], max(LEAST_SHARE * width * height, WINDOW)
        self._inner_contrasts, self._changes = (
            _contrasts(self._first.pixels, *self._inside),
            np.zeros_like(pixels[0, 0]),
        )
        self._line_pixels = np.count_nonzero(self._inner_contrasts > CONTRAST)  # in the box, that have stayed put
        self._frames, self._is_watching = 0, True
        self._lines: tuple[Box, np.ndarray] | None = None  # their part of the frame, and which of its pixels to keep

    def watch(self, picture: Picture) -> Snapshot | None:
        """Takes each frame. On the one that gives an overlay away, returns the first view without it."""
        self._frames += 1
        if not self._is_watching or (self._frames > LOOK_EVERY and self._frames % LOOK_EVERY):
            return None
        first, area = self._first[:2]
        now = picture.sample(np.array([area], float), *first.shape[1:])[:, 0]
        np.maximum(self._changes, _differences(first, now), out=self._changes)
        before = self._line_pixels
        self._line_pixels = np.count_nonzero(_are_lines(self._inner_contrasts, self._changes[self._inside]))
        self._is_watching = bool(self._line_pixels >= self._least)
        is_fading = self._frames < LOOK_EVERY and self._line_pixels < FADING * before
        if not self._is_watching or is_fading or (is_ink := self._find_ink()) is None:
            return None
        kept, self._is_watching = 1 - cv2.dilate(is_ink.astype(np.float32), _SQUARE[:3, :3]), False
        x, y, width, height = cv2.boundingRect(cv2.dilate(is_ink.astype(np.uint8), _SQUARE))
        part = Box(x, y, width, height).within(Box(0, 0, *kept.shape[::-1]))
        self._lines = area.part(part), kept[y : y + height, x : x + width]
        return self._first._replace(pixels=_painted_out(first, kept))

    def removed_from(self, picture: Picture) -> Picture:
        if not self._lines:
            return picture
        area, kept = self._lines
        pixels = _painted_out(picture.sample(np.array([area]), *kept.shape)[:, 0], kept)
        return picture.patched(area, self._first._replace(pixels=pixels, area=area, is_grey=False).as_picture())

    def forget(self) -> None:
        self._is_watching, self._lines = False, None

    @functools.cached_property
    def _all_contrasts(self) -> np.ndarray:
        """These take longer than a frame, and most tracks never need them."""
        return _contrasts(self._first.pixels, *(slice(0, side) for side in self._changes.shape))

    def _find_ink(self) -> np.ndarray | None:
        """The pixels of the lines: all that have stayed put, in the colour of those beside which something changed."""
        first, changes, inside = self._first.pixels, self._changes, self._inside
        beside = cv2.morphologyEx(changes, cv2.MORPH_CLOSE, _SQUARE)
        is_witnessed = _are_lines(self._all_contrasts, changes) & (beside > CONTRAST) & (changes < STEADY**2 * beside)
        if is_witnessed.sum() < WINDOW:
            return None
        tolerance = STEADY * np.median(self._all_contrasts[is_witnessed])
        has_colour = _differences(first, np.median(first[:, is_witnessed], axis=1)[:, None, None]) < tolerance
        is_ink = has_colour & (changes < tolerance / 2)
        # A part of the target that happens to stay put leaves others of its colour that do not.
        is_enough = is_ink[inside].sum() >= max(self._least, LEAST_STAYED * has_colour[inside].sum())
        return is_ink if is_enough and (is_ink & is_witnessed).sum() >= LEAST_WITNESSED * is_ink.sum() else None
