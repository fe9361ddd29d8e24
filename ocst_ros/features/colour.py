"""How likely each colour is to belong to the target rather than to its surroundings."""

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.haar import halved
from ocst_ros.features.region import Region
from ocst_ros.kernel import kernel

BRIGHTNESS_LEVELS, CHROMA_LEVELS = 12, 16
COLOURS = BRIGHTNESS_LEVELS * CHROMA_LEVELS**2
CHROMA_KNEE = np.float32(20)  # half of the chroma bins lie this near to grey
RATE = 0.06
SURROUNDINGS_PRIOR = 5.0  # how much more of the world is not the target


@kernel("u2[:, :, ::1](f4[:, :, :, ::1], b1)")
def _colour_bins(patches: np.ndarray, is_grey: bool) -> np.ndarray:
    """Chroma bins are finest near grey, where most of the world is."""
    _, count, rows, columns = patches.shape
    planes = patches.reshape(3, -1)
    brightness, blue, red = planes[0], planes[1], planes[2]
    bins = np.empty(len(blue), np.uint16)
    middle = np.float32(CHROMA_LEVELS / 2 - 0.5)
    for pixel in range(len(bins)):
        level = np.int32(
            min(max(brightness[pixel], np.float32(0)), np.float32(255)) * np.float32(BRIGHTNESS_LEVELS / 256)
        )
        blueness = np.int32(middle + middle * blue[pixel] / (abs(blue[pixel]) + CHROMA_KNEE))
        redness = np.int32(middle + middle * red[pixel] / (abs(red[pixel]) + CHROMA_KNEE))
        bins[pixel] = COLOURS + level if is_grey else (level * CHROMA_LEVELS + blueness) * CHROMA_LEVELS + redness
    return bins.reshape(count, rows, columns)


@kernel("f4[:, :, ::1](u2[:, :, ::1], f4[::1])")
def _look_up(bins: np.ndarray, table: np.ndarray) -> np.ndarray:
    flat = bins.ravel()
    values = np.empty(len(flat), np.float32)
    for pixel in range(len(flat)):
        values[pixel] = table[flat[pixel]]
    return values.reshape(bins.shape)


@kernel("f4[:, ::1](u2[:, ::1], f8, f8, f8, f8)")
def _histograms(bins: np.ndarray, x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    """Of the box centred on x, y, whose middle counts most, and of its surroundings, whose near part counts most."""
    counts = np.zeros((2, COLOURS), np.float32)
    totals = np.full(2, 1e-6)
    for row in range(bins.shape[0]):
        down = abs(row + 0.5 - y) / half_height
        for column in range(bins.shape[1]):
            across = abs(column + 0.5 - x) / half_width
            distance = max(across, down)
            if distance < 1:
                weight = max(1 - across * across - down * down, 0.02)
                counts[0, bins[row, column]] += weight
                totals[0] += weight
            elif distance > 1.1:
                weight = 1.0 if distance < 2 else 0.2
                counts[1, bins[row, column]] += weight
                totals[1] += weight
    for side in range(2):
        for colour in range(COLOURS):
            counts[side, colour] *= np.float32(1 / totals[side])
    return counts


@kernel("f8(u2[:, ::1], f4[::1])")
def _bhattacharyya(bins: np.ndarray, shares: np.ndarray) -> float:
    """Between `shares` and the histogram of a patch, less its border and the half cell next to that."""
    counts = np.zeros(len(shares), np.float32)
    for row in range(3, bins.shape[0] - 3):
        for column in range(3, bins.shape[1] - 3):
            counts[bins[row, column]] += 1
    shared = np.float32(0)
    for colour in range(len(shares)):
        shared += np.sqrt(counts[colour] * shares[colour])
    return shared / np.sqrt((bins.shape[0] - 6) * (bins.shape[1] - 6))


class ColourModel:
    """Grey pictures have bins of their own, for brightness alone, so that a spell of night mode spoils no colours."""

    def __init__(self, region: Region, box: Box) -> None:
        self._shares = self._count(region, box)
        self._first_shares = self._shares[0].copy()
        self._tabulate()

    def likelihood(self, pixels: np.ndarray, is_grey: bool) -> np.ndarray:
        """From 0 to 1 for each pixel of [brightness and chroma, patch, row, column]."""
        return _look_up(_colour_bins(pixels, is_grey), self._table)

    def cell_likelihood(self, region: Region) -> np.ndarray:
        if "likelihood" not in region.maps:
            region.maps["likelihood"] = halved(self.likelihood(region.half_cell_means, region.is_grey)[None])[0]
        return region.maps["likelihood"]

    def agreement(self, region: Region) -> tuple[float, float]:
        """Bhattacharyya coefficients of a region with no margin: with the target's colours now, and at first."""
        bins = _colour_bins(region.half_cell_means, region.is_grey)[0]
        return _bhattacharyya(bins, self._shares[0]), _bhattacharyya(bins, self._first_shares)

    def learn(self, region: Region, box: Box) -> None:
        shown = np.s_[:, COLOURS if region.is_grey else 0 :]
        # The last term keeps fading shares from becoming denormal numbers, which are slow.
        self._shares[shown] += RATE * (self._count(region, box) - self._shares)[shown] + 1e-12
        self._tabulate()

    def _count(self, region: Region, box: Box) -> np.ndarray:
        bins = _colour_bins(region.half_cell_means, False)[0]
        cells = region.in_cells(box)  # there are two bins to a cell
        colours = _histograms(bins, 2 * cells.centre[0], 2 * cells.centre[1], cells.width, cells.height)
        return np.hstack([colours, colours.reshape(2, BRIGHTNESS_LEVELS, -1).sum(2)])

    def _tabulate(self) -> None:
        target, surroundings = self._shares
        self._table = (target + 1e-4) / (target + SURROUNDINGS_PRIOR * surroundings + 4e-4)
