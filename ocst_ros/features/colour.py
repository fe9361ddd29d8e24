"""How likely each colour is to belong to the target rather than to its surroundings."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.box import Box
from ocst_ros.features.haar import halved
from ocst_ros.features.region import Region
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, item, load, store

BRIGHTNESS_LEVELS, CHROMA_LEVELS = 12, 16
CHROMAS = CHROMA_LEVELS**2
COLOURS = BRIGHTNESS_LEVELS * CHROMAS
BINS = COLOURS + BRIGHTNESS_LEVELS  # the last are for grey pictures
CHROMA_KNEE = 20.0  # half of the chroma bins lie this near to grey
RATE = 0.06
SURROUNDINGS_PRIOR = 5.0  # how much more of the world is not the target


@kernel("i4[:, :, ::1](f4[:, :, :, ::1], b1)")
def _colour_bins(patches: np.ndarray, is_grey: bool) -> np.ndarray:
    """Chroma bins are finest near grey, where most of the world is."""
    _, count, rows, columns = patches.shape
    bins, middle = lanes.empty((count, rows, columns), np.int32), CHROMA_LEVELS / 2 - 0.5
    for pixel in range(0, bins.size, WIDTH):
        brightness, blue, red = load(patches, (0, pixel)), load(patches, (1, pixel)), load(patches, (2, pixel))
        level = lanes.to_words(lanes.minimum(lanes.maximum(brightness, 0), 255) * (BRIGHTNESS_LEVELS / 256))
        blueness = lanes.to_words(middle + middle * blue / (abs(blue) + CHROMA_KNEE))
        redness = lanes.to_words(middle + middle * red / (abs(red) + CHROMA_KNEE))
        colour = (level * CHROMA_LEVELS + blueness) * CHROMA_LEVELS + redness
        store(bins, pixel, lanes.where(is_grey, level + COLOURS, colour))
    return bins


@kernel("f4[:, :, ::1](i4[:, :, ::1], f4[::1])")
def _look_up(bins: np.ndarray, table: np.ndarray) -> np.ndarray:
    values = lanes.empty(bins.shape, np.float32)
    for pixel in range(bins.size):
        lanes.put(values, pixel, item(table, item(bins, pixel)))
    return values


@kernel("f4[:, ::1](i4[:, :, ::1], f8, f8, f8, f8)")
def _histograms(bins: np.ndarray, x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """Of the box centred on x, y, whose middle counts most, and of its surroundings, whose near part counts most."""
    _, rows, columns = bins.shape
    weights, shares = lanes.empty((2, rows, columns), np.float32), lanes.zeros((2, BINS), np.float32)
    for row in range(rows):
        down = abs(row + 0.5 - y) / half_height
        for column in range(0, columns, WIDTH):
            across = abs(lanes.counting(column + 0.5 - x)) / half_width
            distance, middle = lanes.maximum(across, down), lanes.maximum(1 - across * across - down * down, 0.02)
            store(weights, (0, row, column), lanes.where(distance < 1, middle, 0))
            store(weights, (1, row, column), lanes.where(distance > 1.1, lanes.where(distance < 2, 1, 0.2), 0))
    for side in range(2):
        total = 1e-6
        for pixel in range(rows * columns):
            weight = item(weights, (side, pixel))
            if weight > 0:
                shares[side, item(bins, pixel)] += weight
                total += weight
        for level in range(BRIGHTNESS_LEVELS):
            sums = lanes.repeated(0)
            for colour in range(level * CHROMAS, (level + 1) * CHROMAS, WIDTH):
                share = load(shares, (side, colour)) / total
                store(shares, (side, colour), share)
                sums += share
            shares[side, COLOURS + level] = lanes.total(sums)
    return shares


@kernel("UniTuple(f8, 2)(i4[:, :, ::1], f4[:, ::1], f4[:, ::1])")
def _bhattacharyya(bins: np.ndarray, shares: np.ndarray, other_shares: np.ndarray) -> tuple[float, float]:
    """Between each target's shares and the histogram of a patch, less its border and the half cell next to that."""
    _, rows, columns = bins.shape
    counts = lanes.zeros(BINS, np.float32)
    for row in range(3, rows - 3):
        for column in range(3, columns - 3):
            counts[item(bins, (0, row, column))] += np.float32(1)
    shared = other_shared = lanes.repeated(0)
    for colour in range(0, BINS, WIDTH):
        shared += lanes.sqrt(load(counts, colour) * load(shares, (0, colour)))
        other_shared += lanes.sqrt(load(counts, colour) * load(other_shares, (0, colour)))
    length = np.sqrt((rows - 6.0) * (columns - 6))
    return lanes.total(shared) / length, lanes.total(other_shared) / length


@kernel("void(f4[:, ::1], f4[::1], f4[:, ::1], f8, i8)")
def _blend(shares: np.ndarray, table: np.ndarray, seen: np.ndarray, rate: float, first_bin: int) -> None:
    """Move the shares towards those seen, and tabulate the likelihood of each colour."""
    for colour in range(first_bin, BINS, WIDTH):
        target, surroundings = load(shares, (0, colour)), load(shares, (1, colour))
        # The last term keeps fading shares from becoming denormal numbers, which are slow.
        target += rate * (load(seen, (0, colour)) - target) + 1e-12
        surroundings += rate * (load(seen, (1, colour)) - surroundings) + 1e-12
        store(shares, (0, colour), target)
        store(shares, (1, colour), surroundings)
        store(table, colour, (target + 1e-4) / (target + SURROUNDINGS_PRIOR * surroundings + 4e-4))


class ColourModel:
    """Grey pictures have bins of their own, for brightness alone, so that a spell of night mode spoils no colours."""

    def __init__(self, region: Region, box: Box) -> None:
        self._first_shares = self._count(region, box)
        self._shares, self._table = np.zeros_like(self._first_shares), np.empty(BINS, np.float32)
        _blend(self._shares, self._table, self._first_shares, 1.0, 0)

    def likelihood(self, pixels: np.ndarray, is_grey: bool) -> np.ndarray:
        """From 0 to 1 for each pixel of [brightness and chroma, patch, row, column]."""
        return _look_up(_colour_bins(pixels, is_grey), self._table)

    def cell_likelihood(self, region: Region) -> np.ndarray:
        if "likelihood" not in region.maps:
            region.maps["likelihood"] = halved(self.likelihood(region.half_cell_means, region.is_grey)[None])[0]
        return region.maps["likelihood"]

    def agreement(self, region: Region) -> tuple[float, float]:
        """Bhattacharyya coefficients of a region with no margin: with the target's colours now, and at first."""
        return _bhattacharyya(_colour_bins(region.half_cell_means, region.is_grey), self._shares, self._first_shares)

    def learn(self, region: Region, box: Box) -> None:
        _blend(self._shares, self._table, self._count(region, box), RATE, COLOURS if region.is_grey else 0)

    def _count(self, region: Region, box: Box) -> np.ndarray:
        cells = region.in_cells(box)  # there are two bins to a cell
        x, y = cells.centre
        return _histograms(_colour_bins(region.half_cell_means, False), 2 * x, 2 * y, cells.width, cells.height)
