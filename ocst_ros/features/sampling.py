"""Resample parts of a frame to small patches of brightness and chroma, at a cost that depends on the patches alone."""

import copy
from typing import NamedTuple

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.features.resample import as_sources
from ocst_ros.frame import Frame
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, load, store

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


@kernel("void(f4[:, ::1], f4, f4, f4[:, :, :, ::1])")
def _mix(matrix: np.ndarray, black: float, gain: float, planes: np.ndarray) -> None:
    limit = 1e6  # keeps squares and their sums finite
    for pixel in range(0, planes.size // 3, WIDTH):
        first, second, third = load(planes, (0, pixel)), load(planes, (1, pixel)), load(planes, (2, pixel))
        for row in range(3):
            mixed = matrix[row, 0] * first + matrix[row, 1] * second + matrix[row, 2] * third + matrix[row, 3]
            mixed = (mixed - black if row == 0 else mixed) * gain
            store(planes, (row, pixel), lanes.minimum(lanes.maximum(mixed, -limit), limit))


def _mixing_matrix(to_bgr: np.ndarray) -> np.ndarray:
    return (BGR_TO_BRIGHTNESS_CHROMA @ to_bgr).astype(np.float32)


_FROM_BGR = _mixing_matrix(np.eye(3, 4))
_FROM_RGB = _mixing_matrix(np.eye(3, 4)[::-1])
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
        self._levels, self.is_grey, self.roll = levels, False, 0.0
        self._has_gaps = frame.pixel_type == "float"
        self._patch: tuple[Box, Picture] | None = None
        self._sources, is_reversed = as_sources(frame.planes)
        self._channels = len(frame.planes)
        if frame.to_bgr is not None:
            self._matrix = _mixing_matrix(frame.to_bgr[:, [2, 1, 0, 3]] if is_reversed else frame.to_bgr)
        else:
            self._matrix = _FROM_GREY if self._channels == 1 else _FROM_RGB if is_reversed else _FROM_BGR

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
        for channel, source in enumerate(self._sources):
            source.resample(areas, patches, channel)
            if self._has_gaps:
                _fill_gaps(patches[channel].ravel())
        if self._channels == 1:
            patches[1:] = 0
        _mix(self._matrix, *self._levels, patches)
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
