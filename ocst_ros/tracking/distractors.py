"""What was seen at the same time as the target, and so is not it: look-alikes and scenery that the SVMs like."""

import math
from collections import deque

import numpy as np

from ocst_ros.box import Box
from ocst_ros.camera.alignment import Similarity
from ocst_ros.features.region import Region
from ocst_ros.features.sampling import Picture
from ocst_ros.kernel import kernel
from ocst_ros.learning.one_class import squared_distances
from ocst_ros.matcher.matching import Opinion
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.proposal import check_drift
from ocst_ros.tracking.sweep import COLOUR_TILE, search_by_colour, search_by_shape, tile_around

SURVEY_INTERVAL = 0.45  # seconds; a survey costs as much as a frame, but a longer wait misses a twin who walks up
PEAKS, SURVEYS = 3, 8  # kept from each survey, and surveys kept: older ones have moved on
STANDING, ALIKE = 0.25, 0.4  # one that stays within this share of a box, and has this strength, is a look-alike at rest
APART = 0.1  # a box that overlaps the target by more may be part of it


@kernel("f8(f8[::1], c16[::1], f8[::1], c16, f8)")
def _most_near(values: np.ndarray, centres: np.ndarray, strengths: np.ndarray, place: complex, area: float) -> float:
    """The largest of the distractors' values, each weighed by its nearness to a box."""
    most = 0.0
    for index in range(len(values)):
        if strengths[index] > 0:
            offset = centres[index] - place
            most = max(most, values[index] * np.exp(-2 * (offset * offset.conjugate()).real / area))
    return most


class Distractors:
    def __init__(self, model: Appearance) -> None:
        self._shapes = np.zeros((SURVEYS, PEAKS, model.confidence.svms[0].samples.shape[1]), np.float32)
        self._centres = np.zeros((SURVEYS, PEAKS), complex)
        self._strengths = np.zeros((SURVEYS, PEAKS))
        self._opinions: deque[Opinion] = deque(maxlen=SURVEYS * 2)
        self.surveys, self._wait = 0, 0.0
        self.likest = Opinion()  # the most that the matcher has lately said for any of them
        self.strongest = 0.0

    def follow(self, camera: Similarity) -> None:
        self._centres = camera.turn * self._centres + camera.shift

    def move(self, source: Box, destination: Box) -> None:
        """Whoever was seen at the one place has gone to the other."""
        is_there = abs(self._centres - complex(*source.centre)) < math.sqrt(source.area)
        self._centres[is_there] = complex(*destination.centre)

    def stands_in(self, box: Box) -> bool:
        """Whether a look-alike was in the middle of this box in more than one survey."""
        offsets = self._centres - complex(*box.centre)
        is_there = np.hypot(offsets.real / box.width, offsets.imag / box.height) < STANDING
        return bool((is_there & (self._strengths > ALIKE)).any(1).sum() > 1)

    def survey_if_due(self, memory: Memory, picture: Picture, target: Box, seconds: float) -> None:
        """Look where the sweep would look first if the target were lost now: nearby, and at blobs of its colours."""
        self._wait -= seconds
        if self._wait > 0:
            return
        model = memory.live
        self._wait, self.surveys, slot = SURVEY_INTERVAL, self.surveys + 1, self.surveys % SURVEYS
        wide = target.scaled(COLOUR_TILE, COLOUR_TILE).clipped(picture.width, picture.height)
        peaks = search_by_colour(model, picture, wide, target) if self.surveys % 3 == 0 else []
        peaks = peaks or search_by_shape(model, picture, tile_around(model, target), target, PEAKS + 1)
        peaks = [peak for peak in peaks if peak.box.overlap(target) < APART][:PEAKS]
        self._strengths[slot] = 0
        if peaks:
            region = Region(picture, model.confidence.grid, [peak.box for peak in peaks])
            self._shapes[slot, : len(peaks)] = model.confidence.describe(region)[0]
            self._centres[slot, : len(peaks)] = [complex(*peak.box.centre) for peak in peaks]
            self._strengths[slot, : len(peaks)] = [model.strength(peak.prominence) for peak in peaks]
        if peaks and model.settings.use_matcher:
            found = check_drift(memory.trusted, picture, peaks[0].box)
            if found.box.overlap(target) < APART:
                self._opinions.append(found.opinion)
                self.likest = Opinion(*map(max, zip(Opinion(), *self._opinions, strict=True)))
        self.strongest = float(self._strengths.max())

    def resemblance(self, hog: np.ndarray, box: Box) -> tuple[float, float]:
        """The cosine of one HOG vector to the likest distractor's; and, from 0 to 1, to one that was in that box."""
        cosines = 1 - squared_distances(hog, self._shapes.reshape(SURVEYS * PEAKS, -1))[0] / 2
        return max(cosines.tolist()), self._most_in(box, cosines * np.abs(cosines))

    def nearness(self, box: Box) -> float:
        """From 0 to 1: whether the box is where a distractor was, and how like the target that was."""
        return self._most_in(box, np.sqrt(self._strengths).ravel())

    def _most_in(self, box: Box, values: np.ndarray) -> float:
        return _most_near(values, self._centres.ravel(), self._strengths.ravel(), complex(*box.centre), box.area)
