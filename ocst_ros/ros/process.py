"""The node's life: start-up, spinning, and an exit that publishes "lost" as its last message."""

import contextlib
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ocst_ros.ros.node import TICK_SECONDS, TrackerNode
from ocst_ros.ros.outputs import Outputs
from ocst_ros.ros.parameters import ConfiguredNode, remapped_name
from ocst_ros.settings import Settings
from ocst_ros.stream.arguments import Arguments
from ocst_ros.stream.settings import NodeSettings, split_parameters
from ocst_ros.warm_up import is_compiled, warm_up

BAD_ARGUMENTS = 2
# Numba loads these if it finds them, though no kernel needs them.
UNUSED_BY_KERNELS = {"scipy", "coverage"}
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def run(words: Sequence[str], should_stop: Callable[[], bool]) -> int:
    """Run the node until `should_stop`, and return the exit status."""
    arguments = Arguments.parse(words)
    mistakes: list[str] = []
    try:
        # rclpy's own handlers would shut ROS down before the last message is out.
        rclpy.init(args=arguments.for_rclpy, signal_handler_options=SignalHandlerOptions.NO)
        values = arguments.parameters(*remapped_name(), mistakes.append)
        Settings(**split_parameters(values)[0])  # Some values are wrong only together.
        node = ConfiguredNode(values)
        outputs = Outputs(node)
    except (RuntimeError, ValueError, NameValidationException) as error:
        print(f"tracker_node: {' '.join(str(error).split())}", file=sys.stderr)
        return BAD_ARGUMENTS
    for mistake in mistakes:
        node.get_logger().error(mistake)
    try:
        loading = _load_kernels(node, outputs, should_stop)
        if not should_stop():
            loading.result()
            _spin(node, outputs, values, arguments, should_stop)
    finally:
        outputs.publish_final_lost()
        node.destroy_node()
        rclpy.shutdown()
    if not loading.done():
        os._exit(0)  # A compilation cannot be interrupted, and Python would wait for it.
    return 0


def _load_kernels(node: Node, outputs: Outputs, should_stop: Callable[[], bool]) -> Future[None]:
    """In a thread, so that lost is published and a signal is heeded meanwhile."""
    with _hidden(UNUSED_BY_KERNELS):
        if not is_compiled():
            node.get_logger().info("compiling the tracker's kernels; later starts take them from the cache")
            gc.enable()
        pool = ThreadPoolExecutor(1)
        loading = pool.submit(warm_up)
        pool.shutdown(wait=False)
        while not (loading.done() or should_stop()):
            outputs.publish_lost()
            wait([loading], TICK_SECONDS)
    return loading


@contextlib.contextmanager
def _hidden(packages: set[str]) -> Iterator[None]:
    """Meanwhile, importing one of these fails, unless it is loaded already."""
    unloaded = packages - sys.modules.keys()
    sys.modules.update(dict.fromkeys(unloaded))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in unloaded:
            del sys.modules[name]


def _tune_allocator() -> None:
    """glibc would hand each freed image back to Linux, and the next one would wait for its pages to be mapped again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)  # What the start-up has freed is not needed again.
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows, and more than a 4K colour image
        libc.mallopt(M_TRIM_THRESHOLD, 128 << 20)


def _spin(
    node: ConfiguredNode,
    outputs: Outputs,
    values: dict[str, object],
    arguments: Arguments,
    should_stop: Callable[[], bool],
) -> None:
    from ocst_ros.tracker import Tracker  # Slow, unless the warm-up has already imported it.

    for_tracker, for_node = split_parameters(values)
    gc.freeze()  # A full collection would otherwise walk all of Numba's objects, in the middle of a frame.
    gc.enable()
    _tune_allocator()
    TrackerNode(node, outputs, Tracker(**for_tracker), NodeSettings(**for_node), arguments.remaps("camera_info"))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not should_stop():
        executor.spin_once()
