"""Bilinear resampling of a frame's planes, whatever their type and strides."""

import sys
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types

from ocst_ros.kernel import kernel

Taps = tuple[np.ndarray, np.ndarray]
"""Along one axis: the two source indices [patch, low or high, output pixel], and the high one's share."""

_TAPS = types.Tuple((types.u4[:, :, ::1], types.f4[:, ::1]))
_PIXELS_IN_A_CACHE_LINE = 20
_KERNEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


@kernel(_TAPS(types.f8[:, ::1], types.i8, types.f8, types.f8, types.i8, types.i8))
def place_taps(areas: np.ndarray, axis: int, origin: float, step: float, size: int, count: int) -> Taps:
    """For `count` output pixels across (axis 0) or down (axis 1) each area, from a plane of `size` pixels.

    The two taps are neighbours when enlarging; when shrinking they spread out, against aliasing.
    """
    indices, shares = np.empty((len(areas), 2, count), np.uint32), np.empty((len(areas), count), np.float32)
    for patch in range(len(areas)):
        start, stride = (areas[patch, axis] - 0.5 - origin) / step, areas[patch, axis + 2] / count / step
        spread = max(0.0, (stride - 2) / 4)
        for pixel in range(count):
            centre = start + (pixel + 0.5) * stride
            low, high = np.floor(centre - spread), np.floor(centre + spread) + 1
            indices[patch, 0, pixel] = min(low, size - 1) if low > 0 else 0
            indices[patch, 1, pixel] = min(high, size - 1) if high > 0 else 0
            shares[patch, pixel] = (centre - low) / (high - low)
    return indices, shares


@kernel("f4(f4, f4, f4, f4, f4, f4)")
def _blend(top_left: Any, top_right: Any, low_left: Any, low_right: Any, across: float, down: float) -> float:
    above, below = top_left + across * (top_right - top_left), low_left + across * (low_right - low_left)
    return above + down * (below - above)


def _any_strides(pixel: types.Type) -> types.Array:
    return types.Array(pixel, 2, "A", readonly=True)


@kernel(
    *(types.void(_any_strides(pixel), _TAPS, _TAPS, types.f4[:, :, ::1]) for pixel in (types.u1, types.u2, types.f4))
)
def _resample(pixels: np.ndarray, row_taps: Taps, column_taps: Taps, patches: np.ndarray) -> None:
    count, rows, columns = patches.shape
    corners = np.empty((4, columns), pixels.dtype)
    for patch in range(count):
        left, right, across = column_taps[0][patch, 0], column_taps[0][patch, 1], column_taps[1][patch]
        for row in range(rows):
            top, low, down = row_taps[0][patch, 0, row], row_taps[0][patch, 1, row], row_taps[1][patch, row]
            # Gathering is scalar and blending vectorises, so they are two loops.
            for x in range(columns):
                corners[0, x], corners[1, x] = pixels[top, left[x]], pixels[top, right[x]]
                corners[2, x], corners[3, x] = pixels[low, left[x]], pixels[low, right[x]]
            for x in range(columns):
                patches[patch, row, x] = _blend(
                    corners[0, x], corners[1, x], corners[2, x], corners[3, x], across[x], down
                )


@kernel(types.b1(_any_strides(types.i4), types.f8[:, ::1], types.f4[:, :, :, ::1]))
def resample_words(words: np.ndarray, areas: np.ndarray, patches: np.ndarray) -> bool:
    """`resample` for the three low bytes of each word at once, which is 2.5 times as fast.

    Does nothing, and says so, if the frame's last pixel may be needed: its word ends one byte past the frame.
    """
    (height, width), (_, count, rows, columns) = words.shape, patches.shape
    row_taps, column_taps = place_taps(areas, 1, 0, 1, height, rows), place_taps(areas, 0, 0, 1, width, columns)
    for patch in range(count):
        if row_taps[0][patch, 1, -1] == height - 1 and column_taps[0][patch, 1, -1] == width - 1:
            return False
    corners = np.empty((4, columns), np.int32)
    # A new frame is not in the cache. Touching it first, in a tight loop, lets the processor fetch many lines at once.
    touched = np.int32(0)
    some_columns = column_taps[0][0, 0, :: max(1, int(_PIXELS_IN_A_CACHE_LINE * columns / areas[0, 2]))]
    for row in range(rows):
        for column in some_columns:
            touched ^= words[row_taps[0][0, 0, row], column] ^ words[row_taps[0][0, 1, row], column]
    corners[0, 0] = touched
    for patch in range(count):
        left, right, across = column_taps[0][patch, 0], column_taps[0][patch, 1], column_taps[1][patch]
        for row in range(rows):
            top, low, down = row_taps[0][patch, 0, row], row_taps[0][patch, 1, row], row_taps[1][patch, row]
            for x in range(columns):
                corners[0, x], corners[1, x] = words[top, left[x]], words[top, right[x]]
                corners[2, x], corners[3, x] = words[low, left[x]], words[low, right[x]]
            for x in range(columns):
                for byte in range(3):
                    top_left, top_right = np.uint8(corners[0, x] >> 8 * byte), np.uint8(corners[1, x] >> 8 * byte)
                    low_left, low_right = np.uint8(corners[2, x] >> 8 * byte), np.uint8(corners[3, x] >> 8 * byte)
                    patches[byte, patch, row, x] = _blend(top_left, top_right, low_left, low_right, across[x], down)
    return True


@kernel(types.i8(_any_strides(types.u1)))
def _address(pixels: np.ndarray) -> int:
    return pixels.ctypes.data


def resample(pixels: np.ndarray, row_taps: Taps, column_taps: Taps, patches: np.ndarray) -> None:
    """Fill `patches` [patch, row, column] from one plane."""
    if pixels.dtype in _KERNEL_TYPES and pixels.flags.aligned:
        _resample(pixels, row_taps, column_taps, patches)
        return
    for patch in range(len(patches)):  # no kernel for this type: NumPy converts just the pixels that are tapped
        rows, columns = row_taps[0][patch], column_taps[0][patch]
        with np.errstate(over="ignore", invalid="ignore"):
            tapped = pixels[rows.reshape(-1, 1), columns.ravel()].astype(np.float32)
        rows_in_order, columns_in_order = (
            (np.arange(indices[0].size, dtype=np.uint32).reshape(1, 2, -1), shares[patch : patch + 1])
            for indices, shares in (row_taps, column_taps)
        )
        _resample(tapped, rows_in_order, columns_in_order, patches[patch : patch + 1])


def as_words(planes: Sequence[np.ndarray]) -> tuple[np.ndarray, bool] | None:
    """If three 8-bit planes lie side by side, as in BGR and RGB: the pixels as words, and if they are reversed."""
    first = planes[0]
    if first.itemsize != 1 or min(first.strides) < 1 or sys.byteorder != "little":
        return None
    if [(plane.dtype, plane.shape, plane.strides) for plane in planes] != [(np.uint8, first.shape, first.strides)] * 3:
        return None
    start, middle, end = map(_address, planes)
    if (middle - start, end - middle) not in ((1, 1), (-1, -1)):
        return None
    view = {
        "version": 3,
        "typestr": "<i4",
        "shape": first.shape,
        "strides": first.strides,
        "data": (min(start, end), True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=view, owner=first)), end < start
