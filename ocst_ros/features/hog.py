"""Histograms of oriented gradients, as maps [channel, patch, row, column] on a grid of cells."""

from typing import Any

import numpy as np

from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import (
    WIDTH,
    counting,
    empty,
    load,
    maximum,
    minimum,
    repeated,
    sqrt,
    store,
    to_floats,
    to_words,
    unzipped,
    variables,
    where,
)

CELL = 4
BINS = 9
SIGNED_BINS = 2 * BINS
RANKING_CHANNELS = 3 * BINS + 1
BLOCK_CHANNELS = 4 * BINS
RANKING_CLIP, BLOCK_CLIP = 0.2, 0.3
NOISE = 160.0  # a block with less gradient than this is not normalised to full length


@inlined
def _orientation(across: Any, down: Any) -> Any:
    """Of a gradient, in bins. The arctangent is a polynomial, right to 0.1 degree."""
    slope = minimum(abs(across), abs(down)) / (maximum(abs(across), abs(down)) + 1e-12)
    angle = slope * (2.25 + (1 - slope) * (0.701 + 0.19 * slope))
    angle = where(abs(down) > abs(across), BINS / 2 - angle, angle)
    angle = where(across < 0, BINS - angle, angle)
    return where(down < 0, SIGNED_BINS - angle, angle)


@inlined
def _column_histograms(brightness: np.ndarray) -> np.ndarray:
    """[bin, patch, row of cells, column of pixels]. A band is the lines between the middles of two rows of cells."""
    count, height, width = brightness.shape
    histograms = empty((SIGNED_BINS, count, height // CELL, width), np.float32)
    angles, magnitudes, from_above = variables(), variables(), variables()
    for patch in range(count):
        for x in range(0, width, WIDTH):
            is_inner = (counting(x) > 0) & (counting(x) < width - 1)
            for band in range(height // CELL + 1):
                for line in range(CELL):
                    y = CELL * band - CELL // 2 + line
                    angles[line] = magnitudes[line] = repeated(0)
                    if 0 < y < height - 1:
                        at = y * width + x
                        across = load(brightness, (patch, at + 1)) - load(brightness, (patch, at - 1))
                        down = load(brightness, (patch, at + width)) - load(brightness, (patch, at - width))
                        angles[line] = _orientation(across, down)
                        magnitudes[line] = where(is_inner, sqrt(across * across + down * down), 0)
                for orientation in range(SIGNED_BINS):
                    upper, lower = from_above[orientation], repeated(0)
                    for line in range(CELL):
                        distance = abs(angles[line] - orientation)
                        if orientation == 0:
                            distance = minimum(distance, SIGNED_BINS - distance)
                        vote = maximum(magnitudes[line] - magnitudes[line] * distance, 0)
                        upper += vote * (1 - (line + 0.5) / CELL)
                        lower += vote * ((line + 0.5) / CELL)
                    from_above[orientation] = lower
                    if band > 0:
                        store(histograms, (orientation, patch, band - 1, x), upper)
    return histograms


@inlined
def _pooled_across(histograms: np.ndarray) -> np.ndarray:
    """Each cell sums its own four columns of pixels and two on each side, with the weights of a triangle."""
    channels, count, rows, width = histograms.shape
    columns, pixels = width // CELL, variables()
    pooled = empty((channels, count, rows, columns), np.float32)
    for cell in range(0, count * rows * columns, WIDTH):
        column = counting(cell) - to_floats(to_words((counting(cell) + 0.5) / columns)) * columns
        for channel in range(channels):
            for half in range(2):
                at = CELL * (cell + half) - CELL // 2
                even, odd = unzipped(load(histograms, (channel, at)), load(histograms, (channel, at + WIDTH)))
                at += 2 * WIDTH
                next_even, next_odd = unzipped(load(histograms, (channel, at)), load(histograms, (channel, at + WIDTH)))
                pixels[CELL * half], pixels[CELL * half + 2] = unzipped(even, next_even)
                pixels[CELL * half + 1], pixels[CELL * half + 3] = unzipped(odd, next_odd)
            # At the end of a row, the nearer neighbour is the edge of another row, which has no votes.
            far = where(column > 0, pixels[0], 0) + where(column < columns - 1, pixels[7], 0)
            near = 3 * (pixels[1] + pixels[6]) + 5 * (pixels[2] + pixels[5]) + 7 * (pixels[3] + pixels[4])
            store(pooled, (channel, cell), (far + near) / 8)
    return pooled


@kernel("f4[:, :, :, ::1](f4[:, :, ::1])")
def cell_histograms(brightness: np.ndarray) -> np.ndarray:
    """18 signed bins a cell; each inner pixel votes into its four nearest cells and two nearest bins."""
    return _pooled_across(_column_histograms(brightness))


@inlined
def _block_gains(histograms: np.ndarray) -> np.ndarray:
    """One over the length of the unsigned histograms of the 2x2 cells whose top left cell is at each index."""
    _, count, rows, columns = histograms.shape
    values = empty(count * rows * columns, np.float32)
    for cell in range(0, len(values), WIDTH):
        energy = repeated(0)
        for orientation in range(BINS):
            unsigned = load(histograms, (orientation, cell)) + load(histograms, (orientation + BINS, cell))
            energy += unsigned * unsigned
        store(values, cell, energy)
    for cell in range(0, len(values), WIDTH):
        below = cell + columns
        energy = load(values, cell) + load(values, cell + 1) + load(values, below) + load(values, below + 1)
        store(values, cell, 1 / sqrt(energy + NOISE * NOISE))
    return values


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def ranking_hog(histograms: np.ndarray) -> np.ndarray:
    """18 signed and 9 unsigned bins and their sum, each averaged over the cell's four normalisations.

    The outermost cells of a patch are not valid.
    """
    _, count, rows, columns = histograms.shape
    gains, around = _block_gains(histograms), variables()
    features = empty((RANKING_CHANNELS, count, rows, columns), np.float32)
    for cell in range(0, len(gains), WIDTH):
        for block in range(4):
            around[block] = load(gains, cell - block // 2 * columns - block % 2)
        unsigned_sum = repeated(0)
        for channel in range(3 * BINS):
            vote, feature = load(histograms, (channel % SIGNED_BINS, cell)), repeated(0)
            if channel >= SIGNED_BINS:
                vote += load(histograms, (channel - BINS, cell))
            for block in range(4):
                feature += minimum(vote * around[block], RANKING_CLIP) / 2
            store(features, (channel, cell), feature)
            unsigned_sum += where(channel >= SIGNED_BINS, feature, 0)
        store(features, (3 * BINS, cell), unsigned_sum / 4)
    return features


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def hog_blocks(histograms: np.ndarray) -> np.ndarray:
    """OCST's 36 values for the block of 2x2 cells at each top left cell: normalised, clipped, less their mean.

    The last row and column of a patch are not valid.
    """
    _, count, rows, columns = histograms.shape
    gains, values = _block_gains(histograms), empty((BLOCK_CHANNELS, WIDTH), np.float32)
    blocks = empty((BLOCK_CHANNELS, count, rows, columns), np.float32)
    for block in range(0, len(gains), WIDTH):
        gain, mean = load(gains, block), repeated(0)
        for corner in range(4):
            cell = block + corner // 2 * columns + corner % 2
            for orientation in range(BINS):
                unsigned = load(histograms, (orientation, cell)) + load(histograms, (orientation + BINS, cell))
                value = minimum(unsigned * gain, BLOCK_CLIP)
                store(values, (corner * BINS + orientation, 0), value)
                mean += value / BLOCK_CHANNELS
        for channel in range(BLOCK_CHANNELS):
            store(blocks, (channel, block), load(values, (channel, 0)) - mean)
    return blocks


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def smoothed(histograms: np.ndarray) -> np.ndarray:
    """Each cell blended with its eight neighbours, which forgives a target that bends. The border is not valid."""
    for step in (1, histograms.shape[3]):
        blended = empty(histograms.shape, np.float32)
        for cell in range(0, histograms.size, WIDTH):
            sides = load(histograms, cell - step) + load(histograms, cell + step)
            store(blended, cell, load(histograms, cell) / 2 + sides / 4)
        histograms = blended
    return histograms
