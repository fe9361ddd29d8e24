"""The evidence that a box holds the target, measured against what is usual for this target."""

from typing import NamedTuple

W_PROMINENCE, W_RESEMBLANCE, W_COLOUR, W_CONTRAST = 0.4, 0.3, 0.2, 0.1
RATE = 0.05
CAP = 1.1
POWER = 0.5
FIRST_PROMINENCE, FIRST_RESEMBLANCE, FIRST_COLOUR = 0.65, 0.7, 0.85


class Cues(NamedTuple):
    prominence: float  # of the algorithm's peak above the scores around it
    resemblance: float  # the cosine to the nearest HOG sample in the one-class pool
    colour: float  # agreement with the target's colours
    contrast: float  # of brightness within the box


class Usual:
    """A running mean of the cues of the frames on which the target was held."""

    def __init__(self, first: Cues) -> None:
        # The first frame is judged by a model made from that very frame; no later one will do as well.
        self.cues = Cues(first[0] * FIRST_PROMINENCE, first[1] * FIRST_RESEMBLANCE, first[2] * FIRST_COLOUR, first[3])
        self._count = 2

    def strength(self, prominence: float) -> float:
        return prominence / max(self.cues.prominence, 0.02)

    def match(self, cues: Cues) -> float:
        """About 1 for the target and 0.3 for scenery. Averaging square roots lets one bad cue count for much."""
        usual = self.cues
        ratios = (
            self.strength(cues.prominence),
            cues.resemblance / max(usual.resemblance, 0.1),
            cues.colour / max(usual.colour, 0.1),
            min(cues.contrast / usual.contrast, usual.contrast / cues.contrast),
        )
        weights = W_PROMINENCE, W_RESEMBLANCE, W_COLOUR, W_CONTRAST
        return (
            sum(weight * min(max(ratio, 0), CAP) ** POWER for weight, ratio in zip(weights, ratios, strict=True))
            / sum(weights)
        ) ** (1 / POWER)

    def add(self, cues: Cues) -> None:
        self._count += 1
        rate = max(RATE, 1 / self._count)
        self.cues = Cues(*[usual + rate * (cue - usual) for cue, usual in zip(cues, self.cues, strict=True)])
