"""Bilinear resampling of a frame's planes, whatever their type, byte order and strides."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import types

import ocst_ros.lanes as lanes
from ocst_ros.frame import Plane
from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import CACHE_LINE, WIDTH, gather, item, load, put, store

Layout = tuple[int, int, int, int, int, int, int]
"""In bytes: where the first row starts, and each later one; the same for the pixels of a row; a row's length; and a
sample's, which is negative if it is big-endian. Last, how many samples lie side by side in a pixel."""

WORD = 4  # bytes, which are read at once
ROWS_AHEAD = 4  # a new frame is not in the cache, so its rows are asked for this early
_ACROSS, _DOWN = range(2)
_LOW, _HIGH, _SHARE = range(3)
_WORD_TYPES = {np.dtype(order + code) for order in "<>" for code in ("u1", "u2", "f4")}
_BYTE = np.dtype(np.uint8)
_MOST_BYTES = 2**31  # offsets are int32


@kernel("f4[:, :, :, ::1](f8[:, ::1], UniTuple(i8, 2), UniTuple(i8, 2), UniTuple(f8, 2), UniTuple(f8, 2))")
def _place_taps(
    areas: np.ndarray,
    counts: tuple[int, int],
    sizes: tuple[int, int],
    steps: tuple[float, float],
    origins: tuple[float, float],
) -> np.ndarray:
    """[area, axis, the low and the high source pixel and the latter's share, output pixel]. Pairs are across, down.

    The two taps are neighbours when enlarging; when shrinking they spread out, against aliasing.
    """
    taps = lanes.zeros((len(areas), 2, 3, max(counts[_ACROSS], counts[_DOWN])), np.float32)
    for area in range(len(areas)):
        for axis in range(2):
            start = (areas[area, axis] - 0.5 - origins[axis]) / steps[axis]
            stride, last = areas[area, axis + 2] / counts[axis] / steps[axis], sizes[axis] - 1.0
            spread = (stride - 2) / 4 if stride > 2 else 0.0
            for pixel in range(counts[axis]):
                centre = start + (pixel + 0.5) * stride
                low, high = np.floor(centre - spread), np.floor(centre + spread) + 1
                taps[area, axis, _LOW, pixel] = (low if low < last else last) if low > 0 else 0
                taps[area, axis, _HIGH, pixel] = (high if high < last else last) if high > 0 else 0
                taps[area, axis, _SHARE, pixel] = (centre - low) / (high - low)
    return taps


@inlined
def _blend(left: Any, right: Any, mask: int, share: Any) -> Any:
    """Between two samples, which are the masked bits of these words. Only a float takes the whole word."""
    if mask == 2**32 - 1:
        low, high = lanes.viewed_as_floats(left), lanes.viewed_as_floats(right)
    else:
        low, high = lanes.to_floats(left & mask), lanes.to_floats(right & mask)
    return low + share * (high - low)


@inlined
def _locate_words(taps: np.ndarray, patch: int, layout: Layout, offsets: np.ndarray, shifts: np.ndarray) -> None:
    """For each tap across: where in a row its word starts, and by how many bits its sample must be shifted.

    At the end of a row the word starts early, so that no byte outside the frame is read.
    """
    _, _, first_column, column_stride, row_bytes, sample_bytes, _ = layout
    for column in range(shifts.shape[1]):
        for side in range(2):
            offset = first_column + np.int64(item(taps, (patch, _ACROSS, side, column))) * column_stride
            early = offset + WORD - row_bytes if offset + WORD > row_bytes else 0
            put(offsets, (side, column), offset - early)
            put(shifts, (side, column), 8 * (WORD + sample_bytes - early if sample_bytes < 0 else early))


@inlined
def _list_cache_lines(offsets: np.ndarray, columns: int, cache_lines: np.ndarray) -> int:
    """Keep about one of the offsets for each cache line. Return how many."""
    count, last = 0, -CACHE_LINE
    for tap in range(2 * columns):
        offset = item(offsets, (tap % 2, tap // 2))
        if abs(offset - last) >= CACHE_LINE - 2 * WORD:
            cache_lines[count], last, count = offset, offset, count + 1
    return count


_MEMORY = types.Array(types.u1, 1, "C", readonly=True)


@kernel(types.void(_MEMORY, types.UniTuple(types.i8, 7), types.f4[:, :, :, ::1], types.f4[:, :, :, ::1], types.i8))
def _interpolate(memory: np.ndarray, layout: Layout, taps: np.ndarray, patches: np.ndarray, first_channel: int) -> None:
    """Each tap is read as a word, whatever the type of its samples."""
    first_row, row_stride, _, _, _, sample_bytes, channels = layout
    _, count, rows, columns = patches.shape
    is_big_endian, mask = sample_bytes < 0, (1 << 8 * abs(sample_bytes)) - 1
    offsets, shifts = lanes.zeros((2, columns + WIDTH), np.int32), lanes.empty((2, columns), np.int32)
    cache_lines = lanes.empty(2 * columns, np.int32)
    for patch in range(count):
        _locate_words(taps, patch, layout, offsets, shifts)
        lines = _list_cache_lines(offsets, columns, cache_lines)
        for row in range(-ROWS_AHEAD, rows):
            for side in range(2 if row + ROWS_AHEAD < rows else 0):
                start = first_row + np.int64(item(taps, (patch, _DOWN, side, row + ROWS_AHEAD))) * row_stride
                for line in range(lines):
                    lanes.prefetch(memory, start + item(cache_lines, line))
            if row < 0:
                continue
            top = first_row + np.int64(item(taps, (patch, _DOWN, _LOW, row))) * row_stride
            bottom = first_row + np.int64(item(taps, (patch, _DOWN, _HIGH, row))) * row_stride
            down = item(taps, (patch, _DOWN, _SHARE, row))
            for x in range(0, columns, WIDTH):
                left, right, across = (_LOW, x), (_HIGH, x), load(taps, (patch, _ACROSS, _SHARE, x))
                top_left, bottom_left = gather(memory, top, offsets, left), gather(memory, bottom, offsets, left)
                top_right, bottom_right = gather(memory, top, offsets, right), gather(memory, bottom, offsets, right)
                if is_big_endian:
                    top_left, bottom_left = lanes.byteswapped(top_left), lanes.byteswapped(bottom_left)
                    top_right, bottom_right = lanes.byteswapped(top_right), lanes.byteswapped(bottom_right)
                top_left, bottom_left = top_left >> load(shifts, left), bottom_left >> load(shifts, left)
                top_right, bottom_right = top_right >> load(shifts, right), bottom_right >> load(shifts, right)
                for channel in range(3):  # a fixed length, so that it is unrolled
                    above = _blend(top_left >> 8 * channel, top_right >> 8 * channel, mask, across)
                    below = _blend(bottom_left >> 8 * channel, bottom_right >> 8 * channel, mask, across)
                    store(patches, (first_channel + channel, patch, row, x), above + down * (below - above))
                    if channels == 1:
                        break


_BYTES = types.Array(types.u1, 2, "A", readonly=True)


@kernel(types.i8(_BYTES))
def _byte_address(pixels: np.ndarray) -> int:
    """NumPy takes ten times as long to tell."""
    return pixels.ctypes.data


def _as_memory(pixels: np.ndarray, channels: int = 1) -> tuple[np.ndarray, Layout] | None:
    """The bytes from the plane's first in memory to its last, unless it cannot be read in words."""
    (height, width), (row_stride, column_stride), dtype = pixels.shape, pixels.strides, pixels.dtype
    down, across = (height - 1) * row_stride, (width - 1) * column_stride
    first_row, first_column = -down if down < 0 else 0, -across if across < 0 else 0
    row_bytes = abs(across) + channels * dtype.itemsize
    if dtype not in _WORD_TYPES or not WORD <= row_bytes < _MOST_BYTES:
        return None
    data = (_byte_address(pixels) if dtype == _BYTE else pixels.ctypes.data) - first_row - first_column, True
    interface = {"version": 3, "typestr": "|u1", "shape": (abs(down) + row_bytes,), "data": data}
    memory = np.asarray(SimpleNamespace(__array_interface__=interface, owner=pixels))
    sample_bytes = -dtype.itemsize if dtype.byteorder == ">" else dtype.itemsize
    return memory, (first_row, row_stride, first_column, column_stride, row_bytes, sample_bytes, channels)


class Source:
    """A plane to resample, and with `channels` the 8-bit ones whose bytes follow its own."""

    def __init__(self, plane: Plane, channels: int = 1) -> None:
        self._pixels, self.memory = plane.pixels, _as_memory(plane.pixels, channels)
        self._geometry = plane.pixels.shape[::-1], plane[1:3], plane[3:]

    def resample(self, areas: np.ndarray, patches: np.ndarray, channel: int) -> None:
        """Fill `patches` [channel, area, row, column], from this channel on."""
        taps = _place_taps(areas, patches.shape[:1:-1], *self._geometry)
        if self.memory:
            _interpolate(*self.memory, taps, patches, channel)
            return
        for area, (across, down) in enumerate(taps):  # NumPy converts just the pixels that are tapped
            rows, columns = down[:_SHARE, : patches.shape[2]], across[:_SHARE, : patches.shape[3]]
            with np.errstate(over="ignore", invalid="ignore"):
                tapped = self._pixels[rows.astype(int).reshape(-1, 1), columns.astype(int).ravel()]
                tapped = np.ascontiguousarray(tapped, np.float32)
            rows.flat, columns.flat = np.arange(rows.size), np.arange(columns.size)
            layout = 0, tapped.strides[0], 0, WORD, tapped.strides[0], WORD, 1
            _interpolate(tapped.view(np.uint8).ravel(), layout, taps[area][None], patches[channel, area][None, None], 0)


def as_sources(planes: Sequence[Plane]) -> tuple[list[Source], bool]:
    """One source for all three planes if they lie side by side, as in BGR and RGB; and whether they are reversed."""
    kinds = [(plane.pixels.dtype, plane.pixels.shape, plane.pixels.strides, plane[1:]) for plane in planes]
    if kinds == [kinds[0]] * 3 and planes[0].pixels.dtype == _BYTE:
        start, middle, end = [_byte_address(plane.pixels) for plane in planes]
        if middle - start == end - middle in (1, -1):
            source = Source(planes[0] if start < end else planes[2], 3)
            if source.memory:
                return [source], end < start
    return [Source(plane) for plane in planes], False
