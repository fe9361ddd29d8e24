"""Looking for a lost target, and verifying that what is found is it."""

from collections import deque
from collections.abc import Sequence
from statistics import fmean

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance, Candidate
from ocst_ros.tracking.memory import Memory
from ocst_ros.tracking.motion import separation
from ocst_ros.tracking.response import Peak
from ocst_ros.tracking.sweep import Sweep

# The match that verifies a candidate at the expected place, and far from it, where there is more to mistake for it.
AT_SIGHT_NEAR, AT_SIGHT_FAR = 0.68, 0.8
TRAIL_NEAR, TRAIL_FAR = 0.4, 0.63
FAR, FAR_GROWTH = 2.0, 0.05  # in sizes of the target, and more for each frame that it has been lost
TRAIL_LENGTH = 6  # frames
CLUTTER_LEAD = 0.1
FADING = 0.96  # each frame, of the best clutter and of the caution that the target had earned
HASTY_FRAMES = 45  # most losses end this soon; a longer one sweeps on every other frame
LEAST_IN_VIEW = 0.5

PROMISING_STRENGTH, PROMISING_MATCH = 0.2, 0.32
HOME_BONUS, TRAIL_BONUS = 1.15, 1.1


def match_needed(candidate: Candidate, expected: Box, frames_lost: int = 0) -> float:
    """What convinces at first sight."""
    return _by_distance(AT_SIGHT_NEAR + candidate.model.caution, AT_SIGHT_FAR, candidate.box, expected, frames_lost)


def _by_distance(near: float, far: float, box: Box, expected: Box, frames_lost: int) -> float:
    return near + (far - near) * min(separation(expected, box) / (FAR + FAR_GROWTH * frames_lost), 1)


class Search:
    """One spell of being lost. It changes no model."""

    def __init__(self, live: Appearance, memory: Memory) -> None:
        self._live = live
        self._plan = [(live, 1.0), (memory.trusted, 1), (live, 0.75), (live, 1.33)]
        self._plan += [(live, 1), (memory.first, 1), (live, 0.55), (live, 1.8)]
        self._sweep: Sweep | None = None
        self._trail: deque[Candidate] = deque(maxlen=TRAIL_LENGTH)  # the best candidate, while it is the same thing
        self._clutter = 0.0  # the best match of the trails that were given up
        self._frames = 0

    def step(self, picture: Picture, expected: Box, avoid: Sequence[Box]) -> tuple[Candidate, bool]:
        """The best guess in this frame, and whether it is verified."""
        self._frames += 1
        at_home = self._live.search_near(picture, expected, avoid)
        if best := self._best_candidate(picture, at_home, expected, avoid):
            self._extend_trail(best)
            if best.in_view >= LEAST_IN_VIEW and (verified := self._verified(picture, expected)):
                return verified, True
        else:
            self._trail.clear()
        self._clutter *= FADING
        # The best of thousands of windows always looks a little like the target, so it makes a poor guess.
        return self._live.judge(picture, at_home, expected.confined(picture.width, picture.height)), False

    def _verified(self, picture: Picture, expected: Box) -> Candidate | None:
        best = self._trail[-1]
        if best.is_possible and best.match >= match_needed(best, expected, self._frames):
            return best
        return (
            known if self._trail_convinces(expected) and (known := self._knowing_trail(picture)).is_possible else None
        )

    def _best_candidate(self, picture: Picture, at_home: Peak, expected: Box, avoid: Sequence[Box]) -> Candidate | None:
        """The strongest of the peaks at the expected place, at the trail's end and in the sweep's next step."""
        leads = [(HOME_BONUS * self._live.strength(at_home), self._live, at_home)]
        if last := self._trail_beyond(at_home):
            followed = last.model.search_near(picture, last.box, avoid)
            leads.append((TRAIL_BONUS * last.model.strength(followed), last.model, followed))
        strength, model, peak = max(leads, key=lambda lead: lead[0])
        if self._frames <= HASTY_FRAMES or self._frames % 2:
            self._sweep = self._sweep or Sweep(self._plan, picture, expected.centre)
            far_model, far = self._sweep.step(picture, avoid)
            if far_model.strength(far) > max(strength, PROMISING_STRENGTH):
                model, peak = far_model, far_model.search_near(picture, far.box, avoid)
        return model.examine(picture, peak, after_gap=True) if model.strength(peak) >= PROMISING_STRENGTH else None

    def _trail_beyond(self, at_home: Peak) -> Candidate | None:
        """The trail's end, if it is worth following and the search at the expected place has not just done so."""
        if not self._trail or (last := self._trail[-1]).match < PROMISING_MATCH:
            return None
        return None if last.model is self._live and last.box.overlap(at_home.box) > 0.5 else last

    def _extend_trail(self, best: Candidate) -> None:
        if self._trail and (last := self._trail[-1]).box.overlap(best.box) < 0.1:
            if separation(last.box, best.box) > 1:
                self._clutter = max(self._clutter, fmean(each.match for each in self._trail))
            self._trail.clear()
        self._trail.append(best)

    def _trail_convinces(self, expected: Box) -> bool:
        """A target that changed while hidden matches poorly, but steadily, and better than anything else did."""
        best, mean = self._trail[-1], fmean(each.match for each in self._trail)
        # Given long enough, some piece of scenery makes a fair trail, so the allowance near home runs out.
        near = TRAIL_NEAR + best.model.caution * FADING**self._frames if self._frames <= HASTY_FRAMES else TRAIL_FAR
        needed = max(_by_distance(near, TRAIL_FAR, best.box, expected, self._frames), self._clutter + CLUTTER_LEAD)
        needed = min(needed, match_needed(best, expected, self._frames))
        return len(self._trail) == TRAIL_LENGTH and mean >= needed and best.match >= mean - 0.05

    def _knowing_trail(self, picture: Picture) -> Candidate:
        """The newest candidate, judged by a copy of its model whose pool holds the trail's earlier, verified views."""
        *earlier, best = self._trail
        model = best.model.copy()
        for candidate in earlier:
            model.confidence.learn(model.confidence.judge(candidate.verdict.vectors))
        return model.judge(picture, best.peak, best.box)
