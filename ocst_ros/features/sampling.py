"""Resample parts of a frame to small patches of brightness and chroma, at a cost that depends on the patches alone."""

from typing import NamedTuple

import numpy as np
from numba import types

from ocst_ros.frame import Frame, Plane
from ocst_ros.kernel import kernel

_BGR_TO_BRIGHTNESS_CHROMA = np.array([[0.114, 0.587, 0.299], [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]])
BRIGHTNESS_CHROMA_TO_BGR = np.linalg.inv(_BGR_TO_BRIGHTNESS_CHROMA) @ np.eye(3, 4)
_KERNEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))
_LARGEST_VALUE = 1e15


@kernel("void(f8, f8, i8, u4[::1], u4[::1], f4[::1])")
def _place_taps(start: float, step: float, size: int, low: np.ndarray, high: np.ndarray, share: np.ndarray) -> None:
    """Two source pixels for each output pixel: neighbours when enlarging, spread out against aliasing otherwise."""
    spread = max(0.0, (step - 2) / 4)
    for index in range(len(share)):
        centre = start + (index + 0.5) * step
        first, second = np.floor(centre - spread), np.floor(centre + spread) + 1
        low[index] = min(first, size - 1) if first > 0 else 0
        high[index] = min(second, size - 1) if second > 0 else 0
        share[index] = (centre - first) / (second - first)


@kernel("Tuple((u4[:, :, ::1], f4[:, ::1]))(f8[:], f8[:], f8, f8, i8, i8)")
def _taps(
    starts: np.ndarray, lengths: np.ndarray, origin: float, step: float, size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis of a plane: the indices [patch, low or high, output pixel], and the high one's share."""
    indices, shares = np.empty((len(starts), 2, count), np.uint32), np.empty((len(starts), count), np.float32)
    for patch in range(len(starts)):
        start, stride = (starts[patch] - 0.5 - origin) / step, lengths[patch] / count / step
        _place_taps(start, stride, size, indices[patch, 0], indices[patch, 1], shares[patch])
    return indices, shares


_TAPS = types.Tuple((types.u4[:, :, ::1], types.f4[:, ::1]))
Taps = tuple[np.ndarray, np.ndarray]


@kernel(
    *(
        types.void(types.Array(pixel, 2, "A", readonly=True), _TAPS, _TAPS, types.f4[:, :, ::1])
        for pixel in (types.u1, types.u2, types.f4)
    )
)
def _resample(pixels: np.ndarray, row_taps: Taps, column_taps: Taps, patches: np.ndarray) -> None:
    count, rows, columns = patches.shape
    corners = np.empty((4, columns), pixels.dtype)
    for patch in range(count):
        left, right, across = column_taps[0][patch, 0], column_taps[0][patch, 1], column_taps[1][patch]
        for row in range(rows):
            upper, lower, down = row_taps[0][patch, 0, row], row_taps[0][patch, 1, row], row_taps[1][patch, row]
            # Gathering is scalar and blending vectorises, so they are two loops.
            for column in range(columns):
                corners[0, column], corners[1, column] = pixels[upper, left[column]], pixels[upper, right[column]]
                corners[2, column], corners[3, column] = pixels[lower, left[column]], pixels[lower, right[column]]
            for column in range(columns):
                above, below = np.float32(corners[0, column]), np.float32(corners[2, column])
                above += across[column] * (np.float32(corners[1, column]) - above)
                below += across[column] * (np.float32(corners[3, column]) - below)
                patches[patch, row, column] = above + down * (below - above)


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


@kernel("void(f4[:, ::1], f4, f4, f4[:, ::1])")
def _mix(matrix: np.ndarray, black: float, gain: float, planes: np.ndarray) -> None:
    first, second, third = planes[0], planes[1], planes[2]
    (a0, a1, a2, a3), (b0, b1, b2, b3), (c0, c1, c2, c3) = matrix[0], matrix[1], matrix[2]
    limit = np.float32(1e6)  # keeps squares and their sums finite
    for index in range(len(first)):
        one, two, three = first[index], second[index], third[index]
        first[index] = min(max((a0 * one + a1 * two + a2 * three + a3 - black) * gain, -limit), limit)
        second[index] = min(max((b0 * one + b1 * two + b2 * three + b3) * gain, -limit), limit)
        third[index] = min(max((c0 * one + c1 * two + c2 * three + c3) * gain, -limit), limit)


def _mixing_matrix(to_bgr: np.ndarray) -> np.ndarray:
    return (_BGR_TO_BRIGHTNESS_CHROMA @ to_bgr).astype(np.float32)


_FROM_BGR = _mixing_matrix(np.eye(3, 4))
_FROM_GREY = np.diag(np.float32([1, 0, 0, 0]))[:3]


def _resample_unusual(pixels: np.ndarray, row_taps: Taps, column_taps: Taps, patches: np.ndarray) -> None:
    """For a type or byte order with no kernel: NumPy converts just the pixels that are tapped."""
    for patch in range(len(patches)):
        rows, columns = row_taps[0][patch], column_taps[0][patch]
        with np.errstate(over="ignore", invalid="ignore"):
            tapped = pixels[rows.reshape(-1, 1), columns.ravel()].astype(np.float32)
        in_order = (
            (np.arange(indices[0].size, dtype=np.uint32).reshape(1, 2, -1), shares[patch : patch + 1])
            for indices, shares in (row_taps, column_taps)
        )
        _resample(tapped, *in_order, patches[patch : patch + 1])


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
        if frame.to_bgr is not None:
            self._matrix = _mixing_matrix(frame.to_bgr)
        else:
            self._matrix = _FROM_GREY if len(frame.planes) == 1 else _FROM_BGR

    def sample(self, areas: np.ndarray, rows: int, columns: int) -> np.ndarray:
        """[brightness and two chroma, area, row, column] for each x, y, width, height. The frame's edge repeats."""
        patches = np.empty((3, len(areas), rows, columns), np.float32)
        patches[len(self._planes) :] = 0
        previous: Plane | None = None
        for plane, plane_patches in zip(self._planes, patches, strict=False):
            pixels = plane.pixels
            if previous is None or plane[1:] != previous[1:] or pixels.shape != previous.pixels.shape:
                row_taps = _taps(areas[:, 1], areas[:, 3], plane.origin_y, plane.step_y, pixels.shape[0], rows)
                column_taps = _taps(areas[:, 0], areas[:, 2], plane.origin_x, plane.step_x, pixels.shape[1], columns)
            previous = plane
            has_kernel = pixels.dtype in _KERNEL_TYPES and pixels.flags.aligned
            (_resample if has_kernel else _resample_unusual)(pixels, row_taps, column_taps, plane_patches)
            if pixels.dtype.kind == "f":
                _fill_gaps(plane_patches.ravel())
        _mix(self._matrix, *self._levels, patches.reshape(3, -1))
        return patches
