"""What a long command says on stderr as it runs, and how it is stopped."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

from ocst_ros.io.signals import stop_signals

MOST_WARNINGS = 5


class Progress:
    """One line that is redrawn on a terminal; in a log, a new line every few seconds."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._is_terminal = sys.stderr.isatty()
        self._interval = 0.2 if self._is_terminal else 5.0
        self._due = time.monotonic() + (0 if self._is_terminal else self._interval)
        self._warnings = 0

    def show(self, what: str, done: int, total: int | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._interval
        count = f"{done} of {total} ({done / total:.0%})" if total and done <= total else str(done)
        self.clear()
        _say(f"{what} {count}", end="" if self._is_terminal else "\n")

    def warn(self, text: str) -> None:
        self._warnings += 1
        if self._warnings <= MOST_WARNINGS:
            self.clear()
            ending = "; further warnings are not shown" if self._warnings == MOST_WARNINGS else ""
            _say(f"ocst {self._command}: {text}{ending}")

    def clear(self) -> None:
        if self._is_terminal:
            _say("\r\x1b[K", end="")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()


def _say(text: str, end: str = "\n") -> None:
    with contextlib.suppress(OSError):  # A terminal that has closed must not cost the user the outputs.
        print(text, end=end, file=sys.stderr, flush=True)


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Inside, the stop signals only set the event, so that work stops between frames and no file is left torn."""
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in stop_signals()}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def prepare_kernels() -> None:
    from ocst_ros.warm_up import is_compiled, warm_up

    if not is_compiled():
        print("compiling the tracker's kernels; this happens once", file=sys.stderr)
    warm_up()
