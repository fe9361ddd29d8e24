"""What has been seen beside the target, and so is not it: look-alikes, which are followed, and scenery."""

from collections import deque

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import CLOSE, WIDE, Appearance
from ocst_ros.tracking.scenery import Scenery

SURVEY_INTERVAL = 18  # frames
SCENERY_VIEWS = 4
MOST_LOOKALIKES = 3
LOOKALIKE_MATCH = 0.6
FADED_STRENGTH = 0.4
MERGED_OVERLAP = 0.25


class Surroundings:
    def __init__(self) -> None:
        self.lookalikes: list[Box] = []
        self._scenery: deque[Scenery] = deque(maxlen=SCENERY_VIEWS)
        self._next_survey = 0

    def survey_if_due(self, model: Appearance, picture: Picture, target: Box, frame: int) -> None:
        if frame < self._next_survey:
            return
        self._next_survey = frame + SURVEY_INTERVAL
        response = model.search(picture, target, WIDE, avoid=[target])
        self._scenery.append(Scenery(response.region))
        self.lookalikes = []
        while len(self.lookalikes) < MOST_LOOKALIKES and model.strength(peak := response.sharpest()) > LOOKALIKE_MATCH:
            if model.judge(picture, peak, peak.box).match < LOOKALIKE_MATCH:
                break
            self.lookalikes.append(peak.box)
            response.exclude(peak.box)

    def follow_lookalikes(self, model: Appearance, picture: Picture, target: Box) -> None:
        """One that fades, or that merges with the target and cannot be told from it, is dropped."""
        peaks = (model.search(picture, box, CLOSE).nearest() for box in self.lookalikes)
        self.lookalikes = [
            peak.box
            for peak in peaks
            if model.strength(peak) > FADED_STRENGTH and peak.box.overlap(target) < MERGED_OVERLAP
        ]

    def is_scenery(self, picture: Picture, box: Box, least_claim: float) -> bool:
        return any(view.claim(picture, box) > least_claim for view in self._scenery)
