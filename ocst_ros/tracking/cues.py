"""The evidence that a box holds the target, measured against what is usual for this target."""

from typing import NamedTuple


class Cues(NamedTuple):
    prominence: float  # of the algorithm's peak above the scores around it
    resemblance: float  # the cosine to the nearest HOG sample in the one-class pool
    colour: float  # agreement with the target's colours
    contrast: float  # of brightness within the box


WEIGHTS = Cues(0.38, 0.33, 0.17, 0.12)
MOST_RATIO = 1.1  # so that one splendid cue cannot hide a bad one
WRONG_COLOUR, WRONG_COLOUR_COST = 0.5, 0.5  # two people have much the same shape, but seldom the same clothes
RATE = 0.055
# The first frame is judged by a model made from that very frame; later ones reach about these shares of its cues.
AFTER_FIRST_FRAME = Cues(0.72, 0.62, 0.85, 1.0)

ORDINARY_SWING = 0.115
SWING_RATE = 0.02
CAUTION_GAIN, MOST_CAUTION = 5.0, 0.12


class Usual:
    """Running means over the frames on which the target was held."""

    def __init__(self, first: Cues) -> None:
        self.cues = Cues(*(cue * share for cue, share in zip(first, AFTER_FIRST_FRAME, strict=True)))
        self._swing = ORDINARY_SWING  # how far the cues stray from their means
        self.count = 2

    @property
    def caution(self) -> float:
        """How much more match to ask for. A dip that is normal for a flapping bird is not for a parked car."""
        return min(CAUTION_GAIN * (ORDINARY_SWING - self._swing), MOST_CAUTION)

    def strength(self, prominence: float) -> float:
        return prominence / max(self.cues.prominence, 0.02)

    def match(self, cues: Cues) -> float:
        """About 1 for the target, and 0.3 for scenery."""
        ratios = self._ratios(cues)
        mean = sum([weight * min(max(ratio, 0), MOST_RATIO) for weight, ratio in zip(WEIGHTS, ratios, strict=True)])
        return mean - WRONG_COLOUR_COST * max(WRONG_COLOUR - ratios[2], 0)

    def add(self, cues: Cues) -> None:
        prominence, resemblance, _, _ = self._ratios(cues)
        self._swing += SWING_RATE * (min((abs(prominence - 1) + abs(resemblance - 1)) / 2, 0.3) - self._swing)
        self.count += 1
        rate = max(RATE, 1 / self.count)
        self.cues = Cues(*[usual + rate * (cue - usual) for cue, usual in zip(cues, self.cues, strict=True)])

    def relax(self) -> None:
        """The target is back after a loss, and may not look as steady as it did."""
        self._swing = max(self._swing, ORDINARY_SWING)

    def _ratios(self, cues: Cues) -> tuple[float, float, float, float]:
        usual = self.cues
        return (
            self.strength(cues.prominence),
            cues.resemblance / max(usual.resemblance, 0.1),
            cues.colour / max(usual.colour, 0.1),
            min(cues.contrast / usual.contrast, usual.contrast / cues.contrast),
        )
