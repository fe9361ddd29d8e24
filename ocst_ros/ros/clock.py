"""The node's simulated time, for as long as something keeps it."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

# A paused player repeats its time on /clock. One that was killed or has hung says nothing, yet DDS lists it for 20 s.
PATIENCE_SECONDS = 5.0
STANDSTILL_SECONDS = 1.0


class SimulatedClock:
    """Call `refresh` several times a second."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topic = node.resolve_topic_name("/clock")
        self._is_kept = False
        self._last_time = 0
        self._last_heard = time.monotonic()
        self._listener: Any = None

    @property
    def is_wanted(self) -> bool:
        return bool(self._node.get_parameter("use_sim_time").value)

    def now(self) -> int:
        """In nanoseconds; 0 without use_sim_time, before any /clock, and once its publisher has gone."""
        if not self.is_wanted:
            return 0
        now = self._node.get_clock().now().nanoseconds
        return now if self._is_kept or now != self._last_time else 0

    def refresh(self) -> None:
        now = self._node.get_clock().now().nanoseconds if self.is_wanted else 0
        if now != self._last_time or not now:
            self._last_time, self._last_heard = now, time.monotonic()
            self._stop_listening()
        quiet = time.monotonic() - self._last_heard
        # rclpy does not tell of a repeated time. Listening always would double the cost of a 1 kHz clock.
        if quiet > STANDSTILL_SECONDS and not self._listener:
            qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._listener = self._node.create_subscription(Clock, "/clock", self._on_clock, qos, raw=True)
        self._is_kept = bool(now) and quiet < PATIENCE_SECONDS and self._node.count_publishers(self._topic) > 0

    def _on_clock(self, _: Any) -> None:
        self._last_heard = time.monotonic()

    def _stop_listening(self) -> None:
        if self._listener:
            self._node.destroy_subscription(self._listener)
            self._listener = None
