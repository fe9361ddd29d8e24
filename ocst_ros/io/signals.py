"""The signals on which a program finishes in good order."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, SIGTERM, and the hang-up of a terminal or an ssh session, unless `nohup` has asked to outlive that."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers


@contextlib.contextmanager
def on_stop_signals(handler: Callable[..., object]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in stop_signals()}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Inside, the stop signals only set the event, so that work stops between frames and no file is left torn."""
    stop = threading.Event()
    with on_stop_signals(lambda *_: stop.set()):
        yield stop
