"""The long-term memory: frozen models of the target, which drift cannot overwrite."""

from collections.abc import Callable

from ocst_ros.tracking.appearance import Appearance

QUARANTINE = 18  # frames


class Memory:
    """`first` is the model of the first frame, for good. `trusted` is a later one that has passed the audits.

    A copy waits before it is trusted, so that a drift which was just starting when it was made cannot get in.
    """

    def __init__(self, live: Appearance) -> None:
        self.first = self.trusted = self._waiting = live.copy()
        self._waiting_since = 0

    def vouch_for(self, live: Appearance, frame: int) -> None:
        if frame - self._waiting_since >= QUARANTINE:
            self.trusted, self._waiting, self._waiting_since = self._waiting, live.copy(), frame

    def restart_from(self, frozen: Appearance, frame: int) -> None:
        self.trusted, self._waiting, self._waiting_since = frozen, frozen, frame

    def replace(self, change: Callable[[Appearance], Appearance]) -> None:
        self.first = change(self.first)
        self.restart_from(change(self.trusted), self._waiting_since)
