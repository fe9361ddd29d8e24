"""The long-term memory: frozen models of the target, which drift cannot overwrite and which audit the live one."""

from collections.abc import Callable, Sequence

from ocst_ros.box import Box
from ocst_ros.features.sampling import Picture
from ocst_ros.tracking.appearance import Appearance, Candidate
from ocst_ros.tracking.sweep import WIDE, Sweep

TRUST, TRUST_AGE = 0.75, 18
SUSPECT = 0.72
JUMP, JUMP_BY = 0.8, 0.2
BOLD = 2.0
AUDIT_WORTH = 0.55


class Memory:
    """`first` is the model of the first frame. `trusted` is a later one, vouched for by each trusted one before it.

    A copy waits a while before it is trusted, so a drift that was just starting when it was made cannot get in.
    """

    def __init__(self, live: Appearance) -> None:
        self.first = self.trusted = self._waiting = live.copy()
        self._waiting_since = self.suspicions = 0
        self._sweep: Sweep | None = None

    def replace(self, change: Callable[[Appearance], Appearance]) -> None:
        self.first = change(self.first)
        self.restart_from(change(self.trusted), self._waiting_since)

    def restart_from(self, model: Appearance, frame: int) -> None:
        self.trusted = self._waiting = model
        self._waiting_since = frame
        self.forget_suspicion()

    def forget_suspicion(self) -> None:
        self.suspicions, self._sweep = 0, None

    def opinion(self, picture: Picture, target: Candidate, frame: int) -> float:
        opinion = self._opinion(self.trusted, picture, target.box)
        if opinion > TRUST:
            self.forget_suspicion()
            if frame - self._waiting_since >= TRUST_AGE:
                self.trusted, self._waiting, self._waiting_since = self._waiting, target.model.copy(), frame
        return opinion

    def audit(self, picture: Picture, target: Candidate, opinion: float, avoid: Sequence[Box]) -> Candidate | None:
        if opinion > SUSPECT or not (other := self._look_elsewhere(picture, target.box, avoid)):
            return None
        if other.model is not self.trusted:
            opinion = max(opinion, self._opinion(other.model, picture, target.box))
        return other if other.match > opinion + JUMP_BY else None

    def _opinion(self, model: Appearance, picture: Picture, box: Box) -> float:
        return model.judge(picture, model.search(picture, box, (5, 5)).nearest(), box).match

    def _look_elsewhere(self, picture: Picture, box: Box, avoid: Sequence[Box]) -> Candidate | None:
        """In turn: around the box with the trusted model, the same with the first, and a step of a sweep."""
        turn, self.suspicions = self.suspicions % 3, self.suspicions + 1
        if turn < 2:
            model = (self.trusted, self.first)[turn]
            peak = model.search(picture, model.box_around(box.centre, picture), (WIDE, WIDE), avoid).sharpest()
        else:
            self._sweep = self._sweep or Sweep([(self.trusted, 1), (self.first, 1)], picture, box.centre)
            model, peak = self._sweep.step(picture, avoid)
        if model.strength(peak) < AUDIT_WORTH:
            return None
        other = model.examine(picture, model.search_near(picture, peak.box, avoid), BOLD)
        return other if other.match >= JUMP and other.is_possible else None
