import signal

import pytest

from ocst_ros.io.signals import stop_signals


@pytest.mark.parametrize(("handler", "is_heeded"), [(signal.SIG_DFL, True), (signal.SIG_IGN, False)])
def test_a_hang_up_stops_a_program_except_under_nohup(handler, is_heeded):
    before = signal.signal(signal.SIGHUP, handler)
    try:
        assert (signal.SIGHUP in stop_signals()) == is_heeded
    finally:
        signal.signal(signal.SIGHUP, before)
