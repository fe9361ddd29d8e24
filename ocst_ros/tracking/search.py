"""Looking for a lost target, and verifying that what is found is it."""

from collections import deque
from collections.abc import Sequence
from statistics import fmean

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance, Candidate
from ocst_ros.tracking.memory import BOLD, Memory
from ocst_ros.tracking.motion import separation
from ocst_ros.tracking.sweep import Sweep

FIND_NEAR, FIND_FAR = 0.67, 0.82
NEARNESS = 2.0
SPREAD = 0.05
WORTH = 0.25
LEAD = 0.38
HOME = 1.15
HOLD = 0.985
DECAY = 0.98
STICK = 1.1
TRAIL = 6
TRAIL_NEAR, TRAIL_FAR, TRAIL_LEAD = 0.46, 0.69, 0.07
FIND_INSIDE = 0.5
PLAN = ((0, 1), (1, 1), (0, 0.75), (0, 1.33), (0, 1), (2, 1), (0, 0.55), (0, 1.8))


def _between(near: float, far: float, candidate: Candidate, expected: Box, frames_lost: int) -> float:
    return near + (far - near) * min(separation(expected, candidate.box) / (NEARNESS + SPREAD * frames_lost), 1)


def match_needed(candidate: Candidate, expected: Box, frames_lost: int = 0) -> float:
    """What convinces at first sight. Far from the expected place there are more things to mistake for the target."""
    return _between(FIND_NEAR + candidate.model.usual.caution, FIND_FAR, candidate, expected, frames_lost)


class Search:
    """One spell of being lost. No model is changed."""

    def __init__(self, live: Appearance, memory: Memory) -> None:
        self._live, self._memory = live, memory
        self._sweep: Sweep | None = None
        self._trail: deque[Candidate] = deque(maxlen=TRAIL)  # the best candidate, while it stays the same thing
        self._clutter = 0.0  # the best match of the trails given up
        self._frames = 0

    def step(self, picture: Picture, expected: Box, avoid: Sequence[Box]) -> tuple[Candidate, bool]:
        """The best guess in this frame, and whether it is verified."""
        self._frames += 1
        self._clutter *= DECAY
        best = self._best_candidate(picture, expected, avoid)
        self._extend_trail(best)
        if best.in_view < FIND_INSIDE:
            return best, False
        if best.is_possible and best.match >= match_needed(best, expected, self._frames):
            return best, True
        if self._trail_convinces(expected) and (known := self._knowing_trail(picture)).is_possible:
            return known, True
        return best, False

    def _best_candidate(self, picture: Picture, expected: Box, avoid: Sequence[Box]) -> Candidate:
        model, peak = self._live, self._live.search_near(picture, expected, avoid)
        at_home, strength = peak, HOME * model.strength(peak)
        if (
            self._trail
            and (lead := self._trail[-1]).match > LEAD
            and (lead.model is not model or lead.box.overlap(peak.box) < 0.5)
        ):
            followed = lead.model.search_near(picture, lead.box, avoid)
            if STICK * lead.model.strength(followed) > strength:
                model, peak, strength = lead.model, followed, STICK * lead.model.strength(followed)
        models = self._live, self._memory.trusted, self._memory.first
        self._sweep = self._sweep or Sweep([(models[which], scale) for which, scale in PLAN], picture, expected.centre)
        far_model, far = self._sweep.step(picture, avoid)
        if far_model.strength(far) > max(strength, WORTH):
            model, peak = far_model, far_model.search_near(picture, far.box, avoid)
        if model.strength(peak) < WORTH:
            return self._live.judge(picture, at_home, at_home.box)
        return model.examine(picture, peak, BOLD)

    def _extend_trail(self, best: Candidate) -> None:
        if self._trail and ((last := self._trail[-1]).box.overlap(best.box) < 0.1):
            if separation(last.box, best.box) > 1:
                self._clutter = max(self._clutter, fmean(each.match for each in self._trail))
            self._trail.clear()
        self._trail.append(best)

    def _trail_convinces(self, expected: Box) -> bool:
        """A target that changed while hidden matches poorly, but steadily, and better than anything else did."""
        best, mean = self._trail[-1], fmean(each.match for each in self._trail)
        least = max(
            _between(
                TRAIL_NEAR + best.model.usual.caution * HOLD**self._frames, TRAIL_FAR, best, expected, self._frames
            ),
            self._clutter + TRAIL_LEAD,
        )
        needed = min(least, match_needed(best, expected, self._frames))
        return len(self._trail) == TRAIL and mean >= needed and best.match >= mean - 0.05

    def _knowing_trail(self, picture: Picture) -> Candidate:
        """The newest candidate, judged by a copy of its model whose pool holds the trail's earlier, verified views."""
        *earlier, best = self._trail
        model = best.model.copy()
        for candidate in earlier:
            model.confidence.learn(model.confidence.judge(candidate.verdict.vectors))
        return model.judge(picture, best.peak, best.box)
