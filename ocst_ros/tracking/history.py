"""Running means of a box's scores: what is usual for the target, and what a candidate has lately shown."""

import math
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.features.backdrop import stillness
from ocst_ros.matcher.matching import Opinion

FRAME_TIME = 0.0333  # seconds, where stamps are not known
TRACKLET_TIME = 0.15  # seconds, over which a candidate's scores are averaged: long enough to see past one bad frame
SECOND_FRAME = 0.6  # its least usual likeness to the first, in shape and in colour
LATELY = 0.55  # seconds, over which what is usual is averaged, and a sudden change is remembered


class Scores(NamedTuple):
    heat: float
    identity: float
    prominence: float  # of the SVMs' scores at the box, above those around it
    shape: float  # the cosine to the nearest HOG sample in the pool
    first_shape: float  # and to the nearest of the first frame
    colour: float  # the Bhattacharyya coefficient with the learned colours
    first_colour: float
    log_contrast: float

    def as_usual(self) -> "Scores":
        """What stands in for the usual scores until there are any: a second frame is seldom less like the first."""
        likenesses = "shape", "first_shape", "colour", "first_colour"
        return self._replace(**{name: max(getattr(self, name), SECOND_FRAME) for name in likenesses})


class Average(NamedTuple):
    """A running mean over `memory` seconds, which is a plain mean while it is younger than that."""

    scores: Scores
    seconds: float = 0.0

    def including(self, scores: Scores, seconds: float, memory: float) -> "Average":
        share = max(1 - math.exp(-seconds / memory), seconds / (self.seconds + seconds))
        means = [mean + share * (value - mean) for mean, value in zip(self.scores, scores, strict=True)]
        return Average(Scores._make(means), self.seconds + seconds)


class Tracklet(NamedTuple):
    """A candidate that has been followed from frame to frame, be it the target or not."""

    box: Box
    history: Average
    drift_check: Opinion  # the latest from frozen views alone
    distractor: float  # from 0 to 1: whether it began where a distractor was
    jolt: float = 0.0  # the largest recent drop in its resemblance to the pool
    backdrop: np.ndarray | None = None  # a running mean
    stillness: float = 1.0  # of that, which is taken for granted until it has been seen to change

    def extended(self, box: Box, scores: Scores, seconds: float) -> "Tracklet":
        jolt = max(self.jolt * math.exp(-seconds / LATELY), self.history.scores.shape - scores.shape)
        return self._replace(box=box, history=self.history.including(scores, seconds, TRACKLET_TIME), jolt=jolt)

    def surrounded_by(self, backdrop: np.ndarray, seconds: float) -> "Tracklet":
        if self.backdrop is None:
            return self._replace(backdrop=backdrop)
        now, kept = stillness(self.backdrop, backdrop), math.exp(-seconds / TRACKLET_TIME)
        backdrop = backdrop + (self.backdrop - backdrop) * math.sqrt(kept)
        return self._replace(backdrop=backdrop, stillness=now + (self.stillness - now) * kept)
