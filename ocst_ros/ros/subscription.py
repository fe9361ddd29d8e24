"""A subscription that suits its quality of service to the publishers that it finds."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from ocst_ros.ros.parameters import ConfiguredNode

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks  # type: ignore[no-redef]

# Older messages are dropped, which bounds the delay when they come faster than they are handled.
QUEUE_DEPTH = 2


def numbered(callback: Callable[[Any, int | None], None]) -> Callable[..., None]:
    """A callback that also gets the publisher's count of its messages; None on Humble and with some middleware."""
    if not hasattr(Subscription, "CallbackType"):
        return lambda message: callback(message, None)
    return lambda message, info: callback(message, info["publication_sequence_number"])


class Gate(MutuallyExclusiveCallbackGroup):
    """While it is closed the executor does not wait on its members, which saves their cost on every wake."""

    is_open = False

    def can_execute(self, entity: Any) -> bool:
        return self.is_open and super().can_execute(entity)


class MatchingSubscription:
    """Reliable unless a publisher is best effort: best effort loses most large images, but hears everyone.

    It starts reliable, so that a player that waits for a subscriber does not lose its first frame to the change.
    With `takes_latched` it also gets what was published before it existed, if every publisher keeps that.
    """

    def __init__(
        self,
        node: ConfiguredNode,
        message_type: Any,
        topic: str,
        callback: Callable[..., None],
        takes_latched: bool = False,
        depth: int = QUEUE_DEPTH,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        self.is_reliable = True
        self._node = node
        self._message_type = message_type
        self._callback = callback
        self._takes_latched = takes_latched
        self._depth = depth
        self._is_latched = False
        self._subscription: Any = None
        self.refresh()

    def refresh(self) -> None:
        """Look at the publishers, and subscribe anew if they call for it."""
        self.publishers = self._node.get_publishers_info_by_topic(self.topic)
        offers = [publisher.qos_profile for publisher in self.publishers]
        is_reliable = all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers)
        is_latched = self._takes_latched and {offer.durability for offer in offers} == {
            DurabilityPolicy.TRANSIENT_LOCAL
        }
        if self._subscription and (is_reliable, is_latched) == (self.is_reliable, self._is_latched):
            return
        self.close()
        self.is_reliable, self._is_latched = is_reliable, is_latched
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if is_latched else DurabilityPolicy.VOLATILE,
        )
        # rclpy would warn of a mismatch that the next refresh mends.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        options = self._node.qos_options(self.topic, "subscription")
        self._subscription = self._node.create_subscription(
            self._message_type, self.topic, self._callback, qos, event_callbacks=quiet, qos_overriding_options=options
        )

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
