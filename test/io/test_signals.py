import ctypes
import signal
import time

import pytest

from ocst_ros.io.signals import interruptible, stop_signals


@pytest.mark.parametrize(("handler", "is_heeded"), [(signal.SIG_DFL, True), (signal.SIG_IGN, False)])
def test_a_hang_up_stops_a_program_except_under_nohup(handler, is_heeded):
    before = signal.signal(signal.SIGHUP, handler)
    try:
        assert (signal.SIGHUP in stop_signals()) == is_heeded
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_signal_in_a_callback_from_c_is_not_lost():
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(KeyboardInterrupt), interruptible():
        callback()
        for _ in range(3000):
            time.sleep(0.01)
