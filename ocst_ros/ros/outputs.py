"""The node's publishers."""

import array
import copy
import importlib
import importlib.util
from collections.abc import Iterable
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3, Vector3Stamped
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from ocst_ros.io.drawing import annotate
from ocst_ros.io.images import read_bgr
from ocst_ros.ros.parameters import ConfiguredNode
from ocst_ros.stream.health import Status
from ocst_ros.stream.messages import TOPICS, Messages
from ocst_ros.stream.track_manager import Report

# Only the last value: a late subscriber must not be told "not lost" first.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CLICK_COLOUR = (0, 255, 255)


def message_types() -> dict[str, Any]:
    """The classes of the installed message packages by full name. The PyPI builds of ROS lack vision_msgs."""
    packages = ["std_msgs", "geometry_msgs", "sensor_msgs"]
    if importlib.util.find_spec("vision_msgs"):
        packages.append("vision_msgs")
    return {
        f"{package}/msg/{name}": value
        for package in packages
        for name, value in vars(importlib.import_module(f"{package}.msg")).items()
    }


class Outputs:
    def __init__(self, node: ConfiguredNode) -> None:
        self.types = message_types()
        self._node = node
        self._messages = Messages(self.types)
        self._publishers = {
            topic: self._advertise(self.types[name], topic, LATCHED if topic == "target/lost" else 10)
            for topic, name in TOPICS.items()
            if name in self.types
        }
        self._bearing = self._advertise(Vector3Stamped, "target/bearing", 10)
        self._debug_image = self._advertise(Image, "target/debug_image", 1)
        self._diagnostics = self._advertise(DiagnosticArray, "/diagnostics", 10)

    def publish_frame(self, report: Report, header: Any, width: int, height: int) -> None:
        self._publish(self._messages.for_frame(report, header, width, height))

    def publish_lost(self) -> None:
        self._publish(self._messages.for_no_frame())

    def publish_last_words(self) -> None:
        """Publish lost, and give subscribers a moment to confirm it before the process goes."""
        self.publish_lost()
        for topic, _ in self._messages.for_no_frame():
            self._publishers[topic].wait_for_all_acked(Duration(seconds=0.2))

    def publish_bearing(self, ray: tuple[float, float, float], header: Any) -> None:
        self._bearing.publish(Vector3Stamped(header=header, vector=Vector3(x=ray[0], y=ray[1], z=ray[2])))

    def publish_debug_image(self, source: Any, report: Report, click: tuple[float, float] | None) -> None:
        if not self._debug_image.get_subscription_count():
            return
        picture = annotate(read_bgr(source), report.box, report.confidence, report.lost)
        height, width = picture.shape[:2]
        if click and 0 <= click[0] <= width and 0 <= click[1] <= height:
            cv2.drawMarker(picture, (round(click[0]), round(click[1])), CLICK_COLOUR)
        # rclpy checks any other kind of sequence byte by byte.
        data = array.array("B", picture.tobytes())
        self._debug_image.publish(
            Image(header=source.header, height=height, width=width, encoding="bgr8", step=3 * width, data=data)
        )

    def publish_status(self, status: Status, camera: str) -> None:
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=getattr(DiagnosticStatus, status.level),
                name=f"{self._node.get_fully_qualified_name().lstrip('/')}: tracking",
                message=status.summary,
                hardware_id=camera,
                values=[KeyValue(key=key, value=value) for key, value in status.values.items()],
            )
        ]
        self._diagnostics.publish(message)

    def _advertise(self, message_type: Any, topic: str, qos: QoSProfile | int) -> Any:
        options = self._node.qos_options(topic, "publisher")
        # rclpy writes the overrides into the profile that it is given.
        return self._node.create_publisher(message_type, topic, copy.copy(qos), qos_overriding_options=options)

    def _publish(self, messages: Iterable[tuple[str, Any]]) -> None:
        for topic, message in messages:
            self._publishers[topic].publish(message)
