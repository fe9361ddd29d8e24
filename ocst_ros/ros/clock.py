"""The node's simulated time, for as long as something keeps it."""

import math
import time

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from ocst_ros.ros.subscription import Gate

# A paused player repeats its time on /clock. One that was killed or has hung says nothing, yet DDS lists it for 20 s.
TIMEOUT_SECONDS = 5.0


class SimulatedClock:
    """Reads rclpy's own subscription to /clock when the time is needed. Call `refresh` several times a second.

    Waking the executor for each message of a 1 kHz clock would take a fifth of a core.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topic = node.resolve_topic_name("/clock")
        self._gate = Gate()
        self._last_heard = -math.inf
        self.refresh()

    @property
    def is_wanted(self) -> bool:
        return bool(self._node.get_parameter("use_sim_time").value)

    def now(self) -> int:
        """In nanoseconds; 0 without use_sim_time, before any /clock, and once its publisher has gone."""
        if not self.is_wanted:
            return 0
        for subscription in self._node.subscriptions:
            if subscription.msg_type is Clock:
                # Fast DDS would also wake the executor through the events, for as long as a message is unread.
                for entity in (subscription, *subscription.event_handlers):
                    entity.callback_group = self._gate  # type: ignore[attr-defined]
                with subscription.handle:
                    taken = subscription.handle.take_message(Clock, False)
                if taken:
                    subscription.callback(taken[0])  # type: ignore[call-arg]
                    self._last_heard = time.monotonic()
        return self._node.get_clock().now().nanoseconds if time.monotonic() - self._last_heard < TIMEOUT_SECONDS else 0

    def refresh(self) -> None:
        if self.now() and not self._node.count_publishers(self._topic):
            self._last_heard = -math.inf
