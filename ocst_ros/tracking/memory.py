"""The models of one target: a live one, and frozen copies that a drift cannot reach."""

from collections.abc import Sequence

from ocst_ros.features.snapshot import Snapshot
from ocst_ros.learning.ranking import FIRST_FRAMES
from ocst_ros.settings import Settings
from ocst_ros.tracking.appearance import Appearance
from ocst_ros.tracking.history import FRAME_TIME
from ocst_ros.tracking.proposal import propose, reframed

QUARANTINE = 0.7  # seconds that a copy waits before it is trusted, in case a drift was just starting


class Memory:
    """`first` is the model of the first frames, for good. `trusted` is a recent one."""

    def __init__(self, live: Appearance) -> None:
        self.live = live
        self.first = self.trusted = self._waiting = live.copy()
        self._waited = 0.0

    @classmethod
    def learned_from(cls, snapshots: Sequence[Snapshot], settings: Settings) -> "Memory":
        memory = cls(live := Appearance(settings, snapshots[0].as_picture(), snapshots[0].box))
        for snapshot in [*snapshots[1:]] * 2:  # what is usual lies between a new view's scores and a known one's
            picture, box = snapshot.as_picture(), snapshot.box
            proposal = reframed(propose(live, picture, box), picture, box)
            live.confidence.learn(proposal.verdict)
            live.note(proposal.scores, 1, FRAME_TIME)
            live.learn(picture, proposal.response.region, box, 0, is_urgent=True)
        memory.trusted = memory._waiting = live.copy()
        return memory

    @property
    def models(self) -> tuple[Appearance, ...]:
        return self.live, self.trusted, self.first

    def vouch_for_live(self, frame: int, seconds: float) -> None:
        self._waited += seconds
        if frame == FIRST_FRAMES:
            self.first = self.trusted = self._waiting = self.live.copy()
        elif self._waited >= QUARANTINE:
            self.trusted, self._waiting, self._waited = self._waiting, self.live.copy(), 0.0

    def go_on_from(self, model: Appearance) -> None:
        """The target was found by this model. If that is a frozen one, what was learned since is dropped."""
        if model is not self.live:
            self.live, self.trusted, self._waiting, self._waited = model.copy(), model, model, 0.0

    def configure(self, settings: Settings) -> None:
        for model in (*self.models, self._waiting):
            model.configure(settings)
