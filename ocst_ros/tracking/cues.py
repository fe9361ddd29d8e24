"""The evidence that a box holds the target, measured against what is usual for this target."""

from typing import NamedTuple

W_PROMINENCE, W_RESEMBLANCE, W_COLOUR, W_CONTRAST = 0.38, 0.33, 0.17, 0.12
RATE = 0.055
CAP = 1.1
DOWN = 1.0
SPREAD0, LENIENT, STRICT, SPREAD_RATE = 0.11, 0.9, 1.5, 0.02
FIRST_PROMINENCE, FIRST_RESEMBLANCE, FIRST_COLOUR = 0.72, 0.62, 0.85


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
        self.spread = SPREAD0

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
        mean = sum(weight * min(max(ratio, 0), CAP) for weight, ratio in zip(weights, ratios, strict=True))
        return mean

    @property
    def caution(self):
        return 0.44 - 0.44 / min(max(SPREAD0 / self.spread, LENIENT), STRICT)

    def add(self, cues: Cues) -> None:
        self._count += 1
        self.spread += SPREAD_RATE * (
            min(
                (abs(self.strength(cues.prominence) - 1) + abs(cues.resemblance / max(self.cues.resemblance, 0.1) - 1))
                / 2,
                0.3,
            )
            - self.spread
        )
        rate = max(RATE, 1 / self._count)
        self.cues = Cues(
            *[
                usual + (rate * DOWN if cue < 0.85 * usual and self._count > 15 else rate) * (cue - usual)
                for cue, usual in zip(cues, self.cues, strict=True)
            ]
        )
