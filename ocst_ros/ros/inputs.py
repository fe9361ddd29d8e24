"""The node's subscriptions, which exist while it is active."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from geometry_msgs.msg import Point, PolygonStamped
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest

from ocst_ros.io.ros_messages import DETECTIONS_TYPE, IMAGE_TYPES
from ocst_ros.ros.parameters import ConfiguredNode
from ocst_ros.ros.subscription import MatchingSubscription, numbered
from ocst_ros.stream.camera import TRANSPORTS, sibling_camera_info, silence_cause, transport_topic


class Callbacks(NamedTuple):
    image: Callable[[Any, int | None], None]
    depth: Callable[[Any], None]
    camera_info: Callable[[Any], None]
    click: Callable[[Any], None]
    roi: Callable[[Any], None]
    selection: Callable[[Any], None]
    detections: Callable[[Any], None]


class Inputs:
    """A subscription goes by the name of its callback."""

    def __init__(self, node: ConfiguredNode, types: Mapping[str, Any], is_camera_info_remapped: bool) -> None:
        self._node, self._types = node, types
        self._subscriptions: dict[str, MatchingSubscription] = {}
        resolve = node.resolve_topic_name
        self._info_topic = resolve("camera_info")
        if not is_camera_info_remapped and self._info_topic == resolve("camera_info", only_expand=True):
            self._info_topic = sibling_camera_info(resolve("image"))

    def image_topic(self, transport: str) -> str:
        return transport_topic(self._node.resolve_topic_name("image"), transport)

    def open(self, transport: str, on: Callbacks) -> None:
        """Of messages that come together, the earlier subscription's is handled first. Depth must not delay a box."""
        self.close()
        subscribe = partial(MatchingSubscription, self._node)
        made = self._subscriptions
        made["click"] = subscribe(Point, "target/debug_image_mouse_left", on.click, depth=10)
        made["roi"] = subscribe(RegionOfInterest, "target/init_roi", on.roi)
        made["selection"] = subscribe(PolygonStamped, "target/select", on.selection)
        made["camera_info"] = subscribe(CameraInfo, self._info_topic, on.camera_info, takes_latched=True)
        if DETECTIONS_TYPE in self._types:
            made["detections"] = subscribe(self._types[DETECTIONS_TYPE], "detections", on.detections)
        made["image"] = subscribe(self._types[TRANSPORTS[transport]], self.image_topic(transport), numbered(on.image))
        made["depth"] = subscribe(Image, "depth", on.depth)

    def close(self) -> None:
        while self._subscriptions:
            self._subscriptions.popitem()[1].close()

    def refresh(self) -> None:
        for subscription in self._subscriptions.values():
            subscription.refresh()

    def count_publishers(self, name: str) -> int:
        return self._node.count_publishers(self._subscriptions[name].topic) if name in self._subscriptions else 0

    def had_publisher(self, name: str) -> bool:
        """At the last `refresh`, which costs nothing."""
        return name in self._subscriptions and bool(self._subscriptions[name].publishers)

    def why_no_image(self, transport: str) -> str:
        images = self._subscriptions["image"]
        published = {
            name: [publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(name)]
            for name, types in self._node.get_topic_names_and_types()
            if (name == images.topic or set(types) & set(IMAGE_TYPES)) and "/debug_image" not in name
        }
        published = {name: types for name, types in published.items() if types}
        return silence_cause(images.topic, transport, published, images.is_reliable)
