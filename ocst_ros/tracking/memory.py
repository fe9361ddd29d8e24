"""The models of one target: a live one, and frozen copies that a drift cannot reach."""

from ocst_ros.learning.ranking import FIRST_FRAMES
from ocst_ros.settings import Settings
from ocst_ros.tracking.appearance import Appearance

QUARANTINE = 0.7  # seconds that a copy waits before it is trusted, in case a drift was just starting


class Memory:
    """`first` is the model of the first frames, for good. `trusted` is a recent one."""

    def __init__(self, live: Appearance) -> None:
        self.live = live
        self.first = self.trusted = self._waiting = live.copy()
        self._waited = 0.0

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
        models = [model.configured(settings) for model in (*self.models, self._waiting)]
        self.live, self.trusted, self.first, self._waiting = models
