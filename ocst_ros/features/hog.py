"""Histograms of oriented gradients, as maps [channel, patch, row, column] on a grid of cells."""

import numpy as np

from ocst_ros.kernel import kernel

CELL = 4
BINS = 9
SIGNED_BINS = 2 * BINS
RANKING_CHANNELS = 3 * BINS + 1
BLOCK_CHANNELS = 4 * BINS
RANKING_CLIP, BLOCK_CLIP = np.float32(0.2), np.float32(0.3)
NOISE = np.float32(160)  # a block with less gradient than this is not normalised to full length


@kernel("void(f4[::1], i8, u4[::1], f4[::1], f4[::1])")
def _orientation_votes(image: np.ndarray, width: int, bins: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    """Split each pixel's gradient between two neighbouring bins. The first and last row are left alone."""
    count = len(image) - 2 * width
    north, west, east, south = image[:count], image[width - 1 :], image[width + 1 :], image[2 * width :]
    bins, lower, upper = bins[width:], lower[width:], upper[width:]
    half_turn = np.float32(BINS)
    for pixel in range(count):
        dx, dy = east[pixel] - west[pixel], south[pixel] - north[pixel]
        slope = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + np.float32(1e-12))
        # A polynomial for the arctangent (in bins), right to 0.1 degree, because the real one does not vectorise.
        angle = slope * (np.float32(2.25) + (np.float32(1) - slope) * (np.float32(0.701) + np.float32(0.19) * slope))
        angle = half_turn * np.float32(0.5) - angle if abs(dy) > abs(dx) else angle
        angle = half_turn - angle if dx < 0 else angle
        angle = half_turn + half_turn - angle if dy < 0 else angle
        first = min(np.int32(angle), np.int32(SIGNED_BINS - 1))
        magnitude = np.sqrt(dx * dx + dy * dy)
        bins[pixel] = first
        upper[pixel] = magnitude * (angle - np.float32(first))
        lower[pixel] = magnitude - upper[pixel]


@kernel("f4[:, :, :, ::1](f4[:, :, ::1])")
def cell_histograms(brightness: np.ndarray) -> np.ndarray:
    """18 signed bins a cell; each inner pixel votes into its four nearest cells and two nearest bins."""
    count, height, width = brightness.shape
    rows, columns = height // CELL, width // CELL
    histograms = np.empty((SIGNED_BINS, count, rows, columns), np.float32)
    bins = np.empty(height * width, np.uint32)
    lower, upper = np.empty(height * width, np.float32), np.empty(height * width, np.float32)
    # Two spare cells and one spare bin keep the voting loop free of branches.
    slots = np.uint64(SIGNED_BINS + 1)
    line = np.zeros((columns + 2) * (SIGNED_BINS + 1), np.float32)
    cells = np.empty((rows + 2, len(line)), np.float32)
    share = (((np.arange(width) + CELL // 2) % CELL + 0.5) / CELL).astype(np.float32)
    one = np.uint64(1)
    for patch in range(count):
        _orientation_votes(brightness[patch].ravel(), width, bins, lower, upper)
        cells[:] = 0
        for y in range(1, height - 1):
            for x in range(one, np.uint64(width - 1)):
                pixel = np.uint64(y * width) + x
                slot = (x + np.uint64(CELL // 2)) // np.uint64(CELL) * slots + bins[pixel]
                right_lower, right_upper = lower[pixel] * share[x], upper[pixel] * share[x]
                line[slot] += lower[pixel] - right_lower
                line[slot + one] += upper[pixel] - right_upper
                line[slot + slots] += right_lower
                line[slot + slots + one] += right_upper
            above = np.uint64((y + CELL // 2) // CELL)
            down = np.float32(((y + CELL // 2) % CELL + 0.5) / CELL)
            for slot in range(len(line)):
                cells[above, slot] += line[slot] - down * line[slot]
                cells[above + one, slot] += down * line[slot]
                line[slot] = 0
        for row in range(rows):
            for column in range(columns):
                first = np.uint64(column + 1) * slots
                cells[np.uint64(row + 1), first] += cells[np.uint64(row + 1), first + slots - one]
                for orientation in range(SIGNED_BINS):
                    histograms[orientation, patch, row, column] = cells[
                        np.uint64(row + 1), first + np.uint64(orientation)
                    ]
    return histograms


@kernel("f4[::1](f4[:, ::1], i8)")
def _block_gains(bins: np.ndarray, columns: int) -> np.ndarray:
    """One over the length of the unsigned histograms of the 2x2 cells whose top left cell is at each index."""
    size = bins.shape[1]
    energy = np.zeros(size + columns + 1, np.float32)
    for orientation in range(BINS):
        for cell in range(size):
            unsigned = bins[orientation, cell] + bins[orientation + BINS, cell]
            energy[cell] += unsigned * unsigned
    gains = np.empty(size, np.float32)
    right, below, diagonal = energy[1:], energy[columns:], energy[columns + 1 :]
    for cell in range(size):
        gains[cell] = np.float32(1) / np.sqrt(energy[cell] + right[cell] + below[cell] + diagonal[cell] + NOISE * NOISE)
    return gains


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def ranking_hog(histograms: np.ndarray) -> np.ndarray:
    """18 signed and 9 unsigned bins and their sum, each averaged over the cell's four normalisations.

    The outermost cells of a patch are not valid.
    """
    _, count, rows, columns = histograms.shape
    bins = histograms.reshape(SIGNED_BINS, -1)
    gains = _block_gains(bins, columns)
    first = columns + 1
    above_left, above, left, own = gains, gains[1:], gains[columns:], gains[first:]
    features = np.empty((RANKING_CHANNELS, bins.shape[1]), np.float32)
    features[:, :first] = 0
    features[-1] = 0
    total = features[-1, first:]
    for channel in range(3 * BINS):
        source, opposite = bins[channel % SIGNED_BINS, first:], bins[(channel + BINS) % SIGNED_BINS, first:]
        unsigned = np.float32(channel >= SIGNED_BINS)
        out = features[channel, first:]
        for cell in range(len(out)):
            vote = source[cell] + unsigned * opposite[cell]
            upper_blocks = min(vote * above_left[cell], RANKING_CLIP) + min(vote * above[cell], RANKING_CLIP)
            out[cell] = np.float32(0.5) * (
                upper_blocks + min(vote * left[cell], RANKING_CLIP) + min(vote * own[cell], RANKING_CLIP)
            )
        if unsigned:
            for cell in range(len(out)):
                total[cell] += np.float32(0.25) * out[cell]
    return features.reshape(RANKING_CHANNELS, count, rows, columns)


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def hog_blocks(histograms: np.ndarray) -> np.ndarray:
    """OCST's 36 values for the block of 2x2 cells at each top left cell: normalised, clipped, less their mean.

    The last row and column of a patch are not valid.
    """
    _, count, rows, columns = histograms.shape
    bins = histograms.reshape(SIGNED_BINS, -1)
    gains = _block_gains(bins, columns)
    size = bins.shape[1] - columns - 1
    blocks = np.zeros((BLOCK_CHANNELS, bins.shape[1]), np.float32)
    mean = np.zeros(size, np.float32)
    for channel in range(BLOCK_CHANNELS):
        corner, orientation = divmod(channel, BINS)
        offset = corner // 2 * columns + corner % 2
        source, opposite = bins[orientation, offset:], bins[orientation + BINS, offset:]
        for block in range(size):
            blocks[channel, block] = min((source[block] + opposite[block]) * gains[block], BLOCK_CLIP)
            mean[block] += blocks[channel, block] * np.float32(1 / BLOCK_CHANNELS)
    for channel in range(BLOCK_CHANNELS):
        for block in range(size):
            blocks[channel, block] -= mean[block]
    return blocks.reshape(BLOCK_CHANNELS, count, rows, columns)


@kernel("f4[:, :, :, ::1](f4[:, :, :, ::1])")
def smoothed(histograms: np.ndarray) -> np.ndarray:
    """Each cell blended with its eight neighbours, which forgives a target that bends. The border is not valid."""
    flat, line, one = histograms.ravel(), np.uint64(histograms.shape[3]), np.uint64(1)
    across, both = flat.copy(), flat.copy()
    middle, side = np.float32(0.5), np.float32(0.25)
    for cell in range(one, np.uint64(len(flat)) - one):
        across[cell] = middle * flat[cell] + side * (flat[cell - one] + flat[cell + one])
    for cell in range(line, np.uint64(len(flat)) - line):
        both[cell] = middle * across[cell] + side * (across[cell - line] + across[cell + line])
    return both.reshape(histograms.shape)
