"""The `tracker_node` program."""

import gc
import signal
import sys

from ocst_ros.io.signals import stop_signals
from ocst_ros.warm_up import use_one_thread

USAGE = """usage: tracker_node --ros-args [-r image:=TOPIC] [-p NAME:=VALUE] [--params-file FILE]

Follows one target through a camera stream. docs/node.md lists the topics and the parameters."""


def main() -> int:
    if {"-h", "--help"} & set(sys.argv):
        print(USAGE)
        return 0
    signals: list[int] = []
    for number in stop_signals():
        signal.signal(number, lambda received, _: signals.append(received))
    gc.disable()  # Until the node is ready: collecting would slow the imports and free next to nothing.
    use_one_thread()
    try:
        from ocst_ros.ros.process import run  # Only now, since NumPy reads its number of threads as it loads.
    except ModuleNotFoundError as error:
        print(f"tracker_node: {error}; source ROS 2, or install this package's 'ros' extra", file=sys.stderr)
        return 1
    return run(sys.argv, should_stop=lambda: bool(signals))


if __name__ == "__main__":
    sys.exit(main())
