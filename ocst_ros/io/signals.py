"""The signals on which a program finishes in good order."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, SIGTERM, and the hang-up of a terminal or an ssh session, unless `nohup` has asked to outlive that."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers


@contextlib.contextmanager
def _on_stop_signals(handler: Callable[..., object]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in stop_signals()}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Inside, the stop signals raise KeyboardInterrupt, so that drafts are deleted and children are stopped."""
    report = sys.unraisablehook

    def try_again(lost: Any) -> None:
        """Python drops what is raised in a callback from C, and Numba makes many as it loads."""
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()
        else:
            report(lost)

    sys.unraisablehook = try_again
    try:
        with _on_stop_signals(signal.default_int_handler):
            yield
    finally:
        sys.unraisablehook = report


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Inside, the stop signals only set the event, so that work stops between frames and no file is left torn."""
    stop = threading.Event()
    with _on_stop_signals(lambda *_: stop.set()):
        yield stop
