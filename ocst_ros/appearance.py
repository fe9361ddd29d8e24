"""All that is known of how the target looks: the algorithm's model, the confidence and the colours."""

import math
from typing import NamedTuple

import numpy as np

from ocst_ros.algorithms.confidence import Confidence, Vectors, block_grid
from ocst_ros.algorithms.corsvm import Corsvm, ranking_grid, resized_boxes
from ocst_ros.algorithms.ocst import Ocst
from ocst_ros.algorithms.protocol import Algorithm
from ocst_ros.box import MIN_SIDE, Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.region import Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import find_peak, vertex, window_means
from ocst_ros.settings import Settings

MARGIN = 10
MOST_MARGIN = 64
COLOUR_WEIGHT = 1.5
DISTANCE_COST = 0.1
SIZE_STEP = 1.13
SCALE_GAIN = 0.5
ASPECT_GAIN = 0.15
REFIT = 3


class Peak(NamedTuple):
    """The best window of a search."""

    box: Box
    score: float
    colour: float
    region: Region
    scores: np.ndarray
    colours: np.ndarray


class Appearance:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self.settings = settings
        self.confidence = Confidence(settings, picture, box)
        self.grid = block_grid(box) if settings.algorithm == "ocst" else ranking_grid(box)
        region = Region(picture, self.grid, [box], self.margin(box))
        self.colour = ColourModel(region, box) if settings.use_colour else None
        self.algorithm: Algorithm = (
            Ocst(self.confidence) if settings.algorithm == "ocst" else Corsvm(settings, self.colour, picture, region)
        )
        self._lessons = 0

    def margin(self, box: Box) -> tuple[int, int]:
        if not (radius := self.settings.search_radius):
            return MARGIN, MARGIN
        width, height = self.grid.cell_size(box)
        return min(math.ceil(radius / height), MOST_MARGIN), min(math.ceil(radius / width), MOST_MARGIN)

    def search(self, picture: Picture, box: Box, margin: tuple[int, int], cost: float) -> Peak:
        region = Region(picture, self.grid, [box], margin)
        scores = self.algorithm.score_windows(region)[0]
        if self.colour:
            colours = window_means(self.colour.cell_likelihood(region), *self.grid[:2])[0]
        else:
            colours = np.zeros_like(scores)
        scores = scores + COLOUR_WEIGHT * colours
        cost = cost / (self.grid.rows * self.grid.columns)
        row, column, score = find_peak(scores, cost, cost, math.inf)
        return Peak(
            region.box_at(0, row, column), score, float(colours[round(row), round(column)]), region, scores, colours
        )

    def resized(self, picture: Picture, box: Box, boldness: float = 1.0) -> Box:
        if not self.settings.follow_size:
            return box
        same, larger, smaller, wider, taller = self.algorithm.score_sizes(
            picture, resized_boxes(box, SIZE_STEP)
        ).tolist()
        scale = SIZE_STEP ** (boldness * SCALE_GAIN * vertex(smaller, same, larger))
        aspect = SIZE_STEP ** (ASPECT_GAIN * vertex(taller, same, wider))
        width = min(max(box.width * scale * aspect, MIN_SIDE), picture.width)
        height = min(max(box.height * scale / aspect, MIN_SIDE), picture.height)
        return Box.around(*box.centre, width, height)

    def learn(self, picture: Picture, region: Region, box: Box, vectors: Vectors, frame: int) -> None:
        self.algorithm.learn(picture, region, box, frame)
        if self.colour:
            self.colour.learn(region, box)
        self.confidence.add(vectors)
        self._lessons += 1
        if self._lessons % REFIT == 0 or self._lessons < 5:
            self.confidence.fit()
