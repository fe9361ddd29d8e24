"""Resample parts of a frame to small patches of brightness and chroma, at a cost that depends on the patches alone."""

import copy
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.resample import as_words, place_taps, resample, resample_words
from ocst_ros.frame import Frame
from ocst_ros.kernel import kernel

BGR_TO_BRIGHTNESS_CHROMA = np.array([[0.114, 0.587, 0.299], [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]])
BRIGHTNESS_CHROMA_TO_BGR = np.linalg.inv(BGR_TO_BRIGHTNESS_CHROMA) @ np.eye(3, 4)
_LARGEST_VALUE = 1e15


@kernel("void(f4[::1])")
def _fill_gaps(values: np.ndarray) -> None:
    """Replace NaN and infinity by the last good value, so that a dead pixel draws no edge."""
    good = np.float32(0)
    for value in values:
        if abs(value) < _LARGEST_VALUE:
            good = value
            break
    for index in range(len(values)):
        if abs(values[index]) < _LARGEST_VALUE:
            good = values[index]
        values[index] = good


@kernel("void(f4[:, ::1], b1, f4, f4, f4[:, ::1])")
def _mix(matrix: np.ndarray, is_reversed: bool, black: float, gain: float, planes: np.ndarray) -> None:
    first, second, third = planes[0], planes[1], planes[2]
    (a0, a1, a2, a3), (b0, b1, b2, b3), (c0, c1, c2, c3) = matrix[0], matrix[1], matrix[2]
    limit = np.float32(1e6)  # keeps squares and their sums finite
    for index in range(len(first)):
        one, two, three = first[index], second[index], third[index]
        if is_reversed:
            one, three = three, one
        first[index] = min(max((a0 * one + a1 * two + a2 * three + a3 - black) * gain, -limit), limit)
        second[index] = min(max((b0 * one + b1 * two + b2 * three + b3) * gain, -limit), limit)
        third[index] = min(max((c0 * one + c1 * two + c2 * three + c3) * gain, -limit), limit)


def _mixing_matrix(to_bgr: np.ndarray) -> np.ndarray:
    return (BGR_TO_BRIGHTNESS_CHROMA @ to_bgr).astype(np.float32)


_FROM_BGR = _mixing_matrix(np.eye(3, 4))
_BRIGHTNESS_ONLY = np.array([[1], [0], [0]], np.float32)
_FROM_GREY = np.diag([1, 0, 0, 0])[:3].astype(np.float32)


class Levels(NamedTuple):
    """Takes a frame's values to about 0..255: (value - black) * gain."""

    black: float = 0.0
    gain: float = 1.0


class Picture:
    """A frame that can be sampled."""

    def __init__(self, frame: Frame, levels: Levels) -> None:
        self.width, self.height = frame.width, frame.height
        self.extent = (frame.width * frame.height) ** 0.5
        self._planes, self._levels = frame.planes, levels
        self._words, self.is_grey, self.roll = None, False, 0.0
        self._patch: tuple[Box, Picture] | None = None
        if frame.to_bgr is not None:
            self._matrix = _mixing_matrix(frame.to_bgr)
        elif len(frame.planes) == 1:
            self._matrix = _FROM_GREY
        else:
            self._matrix = _FROM_BGR
            if all(plane[1:] == (1, 1, 0, 0) for plane in frame.planes):
                self._words = as_words([plane.pixels for plane in frame.planes])

    def corrected(self, light: np.ndarray | None, is_grey: bool, zoom: float = 1.0, roll: float = 0.0) -> "Picture":
        """The same frame with the camera's changes noted. `light` is a 4x4 matrix on (brightness, two chroma, 1)."""
        other = Picture.__new__(Picture)
        vars(other).update(vars(self), is_grey=is_grey, extent=self.extent * zoom, roll=roll)
        if light is not None:
            black, gain = self._levels
            matrix = (light[:3, :3] * gain) @ self._matrix
            matrix[:, 3] += light[:3, 3] - light[:3, 0] * (black * gain)
            other._matrix, other._levels = matrix.astype(np.float32), Levels()
        if is_grey:
            other._matrix = other._matrix * _BRIGHTNESS_ONLY
        return other

    def patched(self, area: Box, source: "Picture") -> "Picture":
        """With this area taken from another picture."""
        other = copy.copy(self)
        other._patch = area, source
        return other

    def sample(self, areas: np.ndarray, rows: int, columns: int) -> np.ndarray:
        """[brightness and two chroma, area, row, column] for each x, y, width, height. The frame's edge repeats."""
        patches = np.empty((3, len(areas), rows, columns), np.float32)
        is_reversed = False
        if self._words and resample_words(self._words[0], areas, patches):
            is_reversed = self._words[1]
        else:
            patches[len(self._planes) :] = 0
            for plane, plane_patches in zip(self._planes, patches, strict=False):
                row_taps = place_taps(areas, 1, plane.origin_y, plane.step_y, plane.pixels.shape[0], rows)
                column_taps = place_taps(areas, 0, plane.origin_x, plane.step_x, plane.pixels.shape[1], columns)
                resample(plane.pixels, row_taps, column_taps, plane_patches)
                if plane.pixels.dtype.kind == "f":
                    _fill_gaps(plane_patches.ravel())
        _mix(self._matrix, is_reversed, *self._levels, patches.reshape(3, -1))
        if self._patch:
            for index, area in enumerate(areas.tolist()):
                _paste(*self._patch, patches[:, index], Box(*area))
        return patches


def _paste(area: Box, source: Picture, pixels: np.ndarray, shown: Box) -> None:
    """Sample again those of the pixels that lie in the area. All of them show `shown`."""
    rows, columns = pixels.shape[1:]
    across, down = shown.width / columns, shown.height / rows
    place = Box((area.x - shown.x) / across, (area.y - shown.y) / down, area.width / across, area.height / down)
    x, y, width, height = place.clipped(columns, rows)
    left, top, right, bottom = round(x), round(y), round(x + width), round(y + height)
    if left < right and top < bottom:
        part = shown.x + left * across, shown.y + top * down, (right - left) * across, (bottom - top) * down
        pixels[:, top:bottom, left:right] = source.sample(np.array([part]), bottom - top, right - left)[:, 0]
