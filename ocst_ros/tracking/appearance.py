"""All that is known of how the target looks, and the means to find it, size it and judge a box by that."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

from ocst_ros.algorithms.confidence import Confidence, Verdict, block_grid
from ocst_ros.algorithms.corsvm import Corsvm, ranking_grid
from ocst_ros.algorithms.ocst import Ocst
from ocst_ros.algorithms.protocol import Algorithm, resized_boxes
from ocst_ros.box import Box
from ocst_ros.features.colour import ColourModel
from ocst_ros.features.haar import contrast
from ocst_ros.features.peaks import vertex
from ocst_ros.features.region import Margin, Region
from ocst_ros.features.sampling import Picture
from ocst_ros.features.windows import window_means
from ocst_ros.settings import Settings
from ocst_ros.tracking.cues import Cues, Usual
from ocst_ros.tracking.outline import Outline
from ocst_ros.tracking.response import Peak, Response

# Margins of searched regions, in cells; the target is about eight cells across.
CLOSE, NEAR, WIDE = (5, 5), (9, 9), (19, 19)
MOST_MARGIN = 64

COLOUR_WEIGHT = 1.0
SIZE_STEP = 1.13
SHAPE_EVERY = 2
SCALE_GAIN, ASPECT_GAIN = 0.47, 0.3  # the shares of a step that one frame may take
UNCHANGED_RESEMBLANCE, CHANGED_RESEMBLANCE = 0.8, 0.5  # to the first frame
NOISE_CONTRAST = 3.0  # grey levels
LEAST_IN_VIEW = 0.3


class Candidate(NamedTuple):
    """A box as one model of the target judged it."""

    model: "Appearance"
    box: Box
    confidence: float
    match: float
    in_view: float  # the share of the box that lies inside the frame
    cues: Cues
    verdict: Verdict
    peak: Peak

    @property
    def is_possible(self) -> bool:
        return self.confidence >= self.model.settings.lost_threshold and self.in_view > LEAST_IN_VIEW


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
        self._outline = Outline(self.colour, region, box) if self.colour else None
        cues, verdict = self._measure(picture, self._respond(region, ()).nearest(), box)
        self.usual, self.first_confidence = Usual(cues), float(verdict.scores[0])
        self._change = 0.0  # from 0 to 1: how unlike its first frame the target has become
        self._size = box.width / picture.extent, box.height / picture.extent
        self._last_lesson = region, box

    @property
    def caution(self) -> float:
        """How much more match than normal a box needs, to be believed."""
        return max(self.usual.caution, self.algorithm.least_caution)

    def copy(self) -> "Appearance":
        unchanging = self.settings, self._last_lesson, self.grid, self.confidence.grid, self.usual.cues
        return copy.deepcopy(self, {id(shared): shared for shared in unchanging})

    def relearned(self, settings: Settings) -> "Appearance":
        """A model with other settings, made from the last view that this one learned."""
        region, box = self._last_lesson
        return Appearance(settings, region.as_picture(), box)

    def box_around(self, centre: tuple[float, float], picture: Picture, scale: float = 1.0) -> Box:
        """A box of the size that the target had when this model last held it."""
        return Box.around(*centre, *(side * picture.extent * scale for side in self._size)).confined(
            picture.width, picture.height
        )

    def search(self, picture: Picture, box: Box, margin: Margin, avoid: Sequence[Box] = ()) -> Response:
        return self._respond(Region(picture, self.grid, [box], margin), avoid)

    def search_near(self, picture: Picture, box: Box, avoid: Sequence[Box] = ()) -> Peak:
        """The best window within the search radius."""
        response = self.search(picture, box, self._margin(box), avoid)
        if self.settings.search_radius:
            response.exclude_beyond(self.settings.search_radius)
        return response.nearest() if self.settings.predict_motion else response.highest()

    def _margin(self, box: Box) -> Margin:
        if not (radius := self.settings.search_radius):
            return NEAR
        width, height = self.grid.cell_size(box)
        return min(math.ceil(radius / height), MOST_MARGIN), min(math.ceil(radius / width), MOST_MARGIN)

    def _respond(self, region: Region, avoid: Sequence[Box]) -> Response:
        scores = self.algorithm.score_windows(region)
        if self.colour:
            scores += COLOUR_WEIGHT * window_means(self.colour.cell_likelihood(region), *self.grid[:2])[0]
        return Response(region, scores, avoid)

    def strength(self, peak: Peak) -> float:
        """About 1 on the target: a first, cheap opinion on whether a peak is worth examining."""
        return self.usual.strength(peak.prominence)

    def examine(self, picture: Picture, peak: Peak, after_gap: bool = False) -> Candidate:
        """Fit the peak's box to what is there, and judge it. `after_gap` lets the size take a whole step."""
        box = self._fitted(picture, peak, after_gap) if self.settings.follow_size else peak.box
        return self.judge(picture, peak, box.confined(picture.width, picture.height))

    def _fitted(self, picture: Picture, peak: Peak, after_gap: bool) -> Box:
        boxes = resized_boxes(peak.box, SIZE_STEP)
        # Shape changes more slowly than scale, so its two patches are spent only on every other frame.
        count = 5 if after_gap or self.usual.count % SHAPE_EVERY == 0 else 3
        same, larger, smaller, *shapes = self.algorithm.score_sizes(picture, boxes[:count]).tolist()
        scale = SIZE_STEP ** ((1 if after_gap else SCALE_GAIN) * vertex(smaller, same, larger))
        aspect = SIZE_STEP ** (ASPECT_GAIN * vertex(shapes[1], same, shapes[0])) if shapes else 1.0
        box = peak.box.scaled(scale * aspect, scale / aspect)
        # While the target still looks as it first did, the model knows its size better than colour does.
        return self._outline.fitted(peak.region, box, self._change) if self._outline and self._change else box

    def judge(self, picture: Picture, peak: Peak, box: Box) -> Candidate:
        cues, verdict = self._measure(picture, peak, box)
        in_view = box.clipped(picture.width, picture.height).area / box.area
        return Candidate(self, box, float(verdict.scores[0]), self.usual.match(cues), in_view, cues, verdict, peak)

    def _measure(self, picture: Picture, peak: Peak, box: Box) -> tuple[Cues, Verdict]:
        region = Region(picture, self.confidence.grid, [box])
        verdict = self.confidence.judge(self.confidence.describe(region))
        colour = self.colour.agreement(region) if self.colour else 1.0
        spread = contrast(region.half_cell_means[0, 0]) + NOISE_CONTRAST
        return Cues(peak.prominence, verdict.resemblance(), colour, spread), verdict

    def accept(self, picture: Picture, target: Candidate) -> None:
        """Note what is usual, from a frame on which the target was held."""
        self.usual.add(target.cues)
        self._size = target.box.width / picture.extent, target.box.height / picture.extent
        lost_resemblance = UNCHANGED_RESEMBLANCE - target.verdict.resemblance(to_first=True)
        self._change = min(max(lost_resemblance / (UNCHANGED_RESEMBLANCE - CHANGED_RESEMBLANCE), 0), 1)

    def learn(self, picture: Picture, target: Candidate, frame: int) -> None:
        region, box = self._last_lesson = target.peak.region, target.box
        self.algorithm.learn(picture, region, box, frame)
        if self.colour:
            self.colour.learn(region, box)
