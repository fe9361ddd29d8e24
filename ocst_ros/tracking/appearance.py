"""All that has been learned of how the target looks, and how the SVMs score a frame by it."""

import copy
import math

from ocst_ros.algorithms.confidence import Confidence, Verdict, block_grid
from ocst_ros.algorithms.corsvm import Corsvm, ranking_grid
from ocst_ros.algorithms.ocst import Ocst
from ocst_ros.algorithms.protocol import Algorithm, resized_boxes
from ocst_ros.box import Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.peaks import vertex
from ocst_ros.features.region import Margin, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import window_means
from ocst_ros.learning.ranking import FIRST_FRAMES
from ocst_ros.matcher.matching import Template
from ocst_ros.settings import Settings
from ocst_ros.tracking.history import LATELY, Average, Scores
from ocst_ros.tracking.response import Response

NEAR = 6, 6  # the margin of an ordinary search, in cells: most of the target's size, and the matcher sees farther
MOST_MARGIN = 64  # which bounds the cost of a large `search_radius`
SIZE_STEP = 1.13  # between the boxes that are scored for size: half a cell at each edge
ASPECT_SHARE = 0.4  # of such a step: shape changes more slowly than scale
LONG_RUN = 4.0  # seconds, over which what is usual is also averaged, to show a slow change
MOST_STRENGTH = 1.2  # so that one splendid cue cannot hide a bad one


class Appearance:
    def __init__(self, settings: Settings, picture: Picture, box: Box) -> None:
        self.settings = settings
        self.grid = block_grid(box) if settings.algorithm == "ocst" else ranking_grid(box)
        region = Region(picture, self.grid, [box], self._margin(box))
        self.confidence = Confidence(settings, picture, box)
        self.colour = ColourModel(region, box) if settings.use_colour else None
        self.algorithm: Algorithm = (
            Ocst(settings, self.confidence)
            if settings.algorithm == "ocst"
            else Corsvm(settings, self.colour, picture, region)
        )
        self.first_template = self.template = Template(picture, box)
        self.baselines: tuple[Average, ...] = ()
        self.shrinkage = 0.0  # the logarithm of the area that its box has lately lost
        self.first_confidence = float(self.appraise(picture, box)[1].scores[0])
        self._first_prominence = self._respond(region).nearest().prominence
        self.snapshot, self._last_frame = region.snapshot(box), 0

    def copy(self) -> "Appearance":
        unchanging = self.settings, self.snapshot, self.first_template, self.template, self.baselines
        return copy.deepcopy(self, {id(shared): shared for shared in unchanging})

    def configure(self, settings: Settings) -> None:
        self.settings = self.algorithm.settings = settings

    def search(self, picture: Picture, box: Box, margin: Margin) -> Response:
        return self._respond(Region(picture, self.grid, [box], margin))

    def _respond(self, region: Region) -> Response:
        scores = self.algorithm.score_windows(region)
        if self.colour:
            scores += window_means(self.colour.cell_likelihood(region), *self.grid[:2])[0]
        return Response(region, scores)

    def search_near(self, picture: Picture, box: Box) -> Response:
        """The windows within the search radius."""
        response = self.search(picture, box, self._margin(box))
        if self.settings.search_radius:
            response.exclude_beyond(self.settings.search_radius)
        return response

    def _margin(self, box: Box) -> Margin:
        if not (radius := self.settings.search_radius):
            return NEAR
        width, height = self.grid.cell_size(box)
        return min(math.ceil(radius / height), MOST_MARGIN), min(math.ceil(radius / width), MOST_MARGIN)

    def fitted(self, picture: Picture, box: Box) -> Box:
        """The box at the size and shape that score best, within a step of its own."""
        same, larger, smaller, wider, taller = self.algorithm.score_sizes(
            picture, resized_boxes(box, SIZE_STEP)
        ).tolist()
        scale, aspect = (
            SIZE_STEP ** vertex(smaller, same, larger),
            SIZE_STEP ** (ASPECT_SHARE * vertex(taller, same, wider)),
        )
        return box.scaled(scale * aspect, scale / aspect)

    def appraise(self, picture: Picture, box: Box) -> tuple[Region, Verdict]:
        """Eq. (6) at one box."""
        region = Region(picture, self.confidence.grid, [box])
        return region, self.confidence.judge(self.confidence.describe(region))

    def strength(self, prominence: float) -> float:
        """A peak's prominence as a share of the target's usual one."""
        usual = self.baselines[0].scores.prominence if self.baselines else self._first_prominence
        return min(prominence / max(usual, 1e-2), MOST_STRENGTH)

    def note(self, scores: Scores, growth: float, seconds: float) -> None:
        """`growth` is the box's area as a multiple of the expected one."""
        self.shrinkage = self.shrinkage * math.exp(-seconds / LATELY) - math.log(growth)
        means = zip(self.baselines or [Average(scores)] * 2, (LATELY, LONG_RUN), strict=True)
        self.baselines = tuple([mean.including(scores, seconds, memory) for mean, memory in means])

    def learn(self, picture: Picture, region: Region, box: Box, frame: int, is_urgent: bool) -> None:
        if is_urgent or frame < FIRST_FRAMES or frame - self._last_frame >= self.settings.learn_interval:
            self.snapshot, self._last_frame = region.snapshot(box), frame
            self.template = Template(picture, box)
            self.algorithm.learn(picture, region, box, frame)
            if self.colour:
                self.colour.learn(region, box)
