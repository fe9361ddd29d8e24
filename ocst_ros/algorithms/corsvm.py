"""CoRSVM (Dai, Liu, Xie and Li): two ranking SVMs, on HOG and on Haar-like features, that train each other."""

import math
from collections.abc import Sequence

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.algorithms.protocol import resized_boxes
from ocst_ros.box import Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.haar import HAAR_CHANNELS, haar_like
from ocst_ros.features.hog import RANKING_CHANNELS, ranking_hog
from ocst_ros.features.region import Grid, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import correlate, cut_windows
from ocst_ros.kernel import kernel
from ocst_ros.learning.ranking import RankingSvm
from ocst_ros.learning.weights import fusion_weights
from ocst_ros.settings import Settings

CELLS = 56  # in a window
PAIRS = 70
NEW_PAIRS = 3  # from each view, in a lesson
PENALTY = 0.02  # C
MOST_OVERLAP = 0.6  # of a lower-ranked box with the target, unless alpha is set
FIRST_ROUNDS = 5
ERROR_RATE = 0.1
SMALL_ERROR = 0.02  # epsilon of Eq. (9)

SIZE_PAIRS = 60
SIZE_PENALTY = 1.0
WRONG_SIZE = 1.24
SIZE_MARGINS = np.full(4, 0.25, np.float32)


def ranking_grid(box: Box) -> Grid:
    """About CELLS cells, as square as an aspect ratio of at most 4 allows."""
    aspect = min(max(box.width / box.height, 1 / 4), 4)
    return Grid(round(math.sqrt(CELLS / aspect)), round(math.sqrt(CELLS * aspect)))


@kernel("f4[:, ::1](UniTuple(i8, 2), UniTuple(f8, 2), UniTuple(i8, 2), UniTuple(f8, 2), f8, f8, f8)")
def lower_ranked(
    shape: tuple[int, int],
    target: tuple[float, float],
    grid: tuple[int, int],
    cell_size: tuple[float, float],
    nearest: float,
    farthest: float,
    most_overlap: float,
) -> np.ndarray:
    """The set X^l: for each place, the margin (1 - overlap) by which the target must outrank it, or 0 if need not."""
    margins = lanes.zeros(shape, np.float32)
    for row in range(shape[0]):
        for column in range(shape[1]):
            down, across = abs(row - target[0]), abs(column - target[1])
            shared = max(0.0, grid[0] - down) * max(0.0, grid[1] - across)
            overlap = shared / (2 * grid[0] * grid[1] - shared)
            x, y = across * cell_size[0], down * cell_size[1]
            if overlap <= most_overlap and nearest * nearest <= x * x + y * y <= farthest * farthest:
                margins[row, column] = 1 - overlap
    return margins


@kernel("Tuple((i8[:, ::1], f8))(f4[:, ::1], f4[:, ::1], f8, i8)")
def mistakes(scores: np.ndarray, margins: np.ndarray, target_score: float, count: int) -> tuple[np.ndarray, float]:
    """The lower-ranked places that score too high, worst first, and Eq. (8): the share that outrank the target."""
    height, width = scores.shape
    excess = lanes.zeros((height, width), np.float32)
    pairs = wrong = 0
    for row in range(height):
        for column in range(width):
            if margins[row, column] > 0:
                excess[row, column] = scores[row, column] + margins[row, column] - target_score
                pairs += 1
                wrong += scores[row, column] >= target_score
    places, found = lanes.zeros((count, 3), np.int64), 0
    while found < count:
        most, top, left = np.float32(0), 0, 0
        for row in range(height):
            for column in range(width):
                if excess[row, column] > most:
                    most, top, left = excess[row, column], row, column
        if most == 0:
            break
        places[found, 1], places[found, 2] = top, left
        found += 1
        for row in range(top - 1, top + 2):  # neighbours would teach the same thing
            for column in range(left - 1, left + 2):
                if 0 <= row < height and 0 <= column < width:
                    excess[row, column] = 0
    return places[:found], wrong / max(pairs, 1)


class Corsvm:
    """Lists of two hold the HOG view first and the Haar-like view second."""

    def __init__(self, settings: Settings, colour: ColourModel | None, picture: Picture, region: Region) -> None:
        self.grid = region.grid
        self.settings, self._colour = settings, colour
        sizes = [channels * self.grid.rows * self.grid.columns for channels in (RANKING_CHANNELS, HAAR_CHANNELS)]
        capacity = PAIRS + 4 * NEW_PAIRS * settings.recent_frames
        self.svms = [RankingSvm(size, capacity, PENALTY) for size in sizes]
        self._size_svm = RankingSvm(sizes[0], SIZE_PAIRS, SIZE_PENALTY)
        self._errors = [0.0, 0.0]
        samples = self._samples(picture, region.box, 0)
        for _ in range(FIRST_ROUNDS):
            self._train(region, self._view_scores(region), region.box, samples, 0)
        self._errors = [0.0, 0.0]  # those were the errors of SVMs that had not been trained yet

    @property
    def weights(self) -> tuple[float, float]:
        """Eq. (9)."""
        return fusion_weights(self._errors[0], self._errors[1], SMALL_ERROR)

    def maps(self, region: Region) -> list[np.ndarray]:
        if "features" not in region.maps:
            means = region.cell_means
            likelihood = self._colour.cell_likelihood(region) if self._colour else np.zeros_like(means[0])
            region.maps["features"] = [ranking_hog(region.histograms), haar_like(means, likelihood)]
        return region.maps["features"]

    def _view_scores(self, region: Region) -> list[np.ndarray]:
        """Eq. (7) of each view, for every window."""
        (hog, haar), (hog_svm, haar_svm), (rows, columns, _, _) = self.maps(region), self.svms, self.grid
        return [correlate(hog, hog_svm.weights, rows, columns)[0], correlate(haar, haar_svm.weights, rows, columns)[0]]

    def score_windows(self, region: Region) -> np.ndarray:
        """Eq. (10)."""
        hog, haar = region.maps["scores"] = self._view_scores(region)
        hog_weight, haar_weight = self.weights
        return hog * hog_weight + haar * haar_weight

    def score_sizes(self, picture: Picture, boxes: Sequence[Box]) -> np.ndarray:
        region = Region(picture, self.grid, boxes)
        hog = ranking_hog(region.histograms)
        return cut_windows(hog, region.own_places, *self.grid[:2]) @ self._size_svm.weights

    def learn(self, picture: Picture, region: Region, box: Box, frame: int) -> None:
        if self.settings.recent_frames:
            for svm in self.svms:
                svm.forget_before(frame + 1 - self.settings.recent_frames)
        self._train(region, region.maps["scores"], box, self._samples(picture, box, frame), frame)

    def _samples(self, picture: Picture, box: Box, frame: int) -> list[np.ndarray]:
        """In each view: the target, four boxes of the wrong size, and the rest of the higher-ranked set X^h."""
        boxes = resized_boxes(box, WRONG_SIZE)
        if radius := self.settings.higher_radius:
            turn = 2.4 * frame  # the golden angle, which spreads the frames' samples evenly
            boxes.append(box.moved(radius * math.cos(turn), radius * math.sin(turn)))
        region = Region(picture, self.grid, boxes)
        return [cut_windows(features, region.own_places, *self.grid[:2]) for features in self.maps(region)]

    def _margins(self, region: Region, box: Box, shape: tuple[int, ...]) -> np.ndarray:
        nearest, farthest = self.settings.lower_radius_min, self.settings.lower_radius_max or math.inf
        geometry = (shape[0], shape[1]), region.place_of(box), self.grid[:2], self.grid.cell_size(box)
        return lower_ranked(*geometry, nearest, farthest, 1.0 if nearest else MOST_OVERLAP)

    def _train(self, region: Region, scores: list[np.ndarray], box: Box, samples: list[np.ndarray], frame: int) -> None:
        """Co-training: each view's mistakes become pairs for both."""
        margins, worst = self._margins(region, box, scores[0].shape), []
        for view, svm in enumerate(self.svms):
            places, error = mistakes(scores[view], margins, samples[view][0] @ svm.weights, NEW_PAIRS)
            self._errors[view] += ERROR_RATE * (error - self._errors[view])
            worst.append(places)
        places = np.concatenate(worst)
        their_margins = margins[places[:, 1], places[:, 2]]
        for features, svm, rows in zip(self.maps(region), self.svms, samples, strict=True):
            lowers = cut_windows(features, places, *self.grid[:2])
            for higher in (rows[0], *rows[5:]):
                svm.add(higher, lowers, their_margins, frame)
            svm.ascend()
        self._size_svm.add(samples[0][0], samples[0][1:5], SIZE_MARGINS, frame)
        self._size_svm.ascend()
