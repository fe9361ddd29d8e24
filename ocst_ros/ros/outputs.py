"""The node's publishers."""

import array
import copy
import importlib
import importlib.util
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped, Vector3, Vector3Stamped
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from ocst_ros.io.drawing import annotate
from ocst_ros.io.images import read_bgr
from ocst_ros.ros.parameters import ConfiguredNode
from ocst_ros.ros.subscription import Gate
from ocst_ros.stream.active_track import Report
from ocst_ros.stream.health import Status
from ocst_ros.stream.messages import MARKER_TYPE, TF_TYPE, TOPICS, Builders, Messages
from ocst_ros.stream.position import Position

# Only the last value: a late subscriber must not be told "not lost" first.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
CLICK_COLOUR = (0, 255, 255)
JPEG_QUALITY = 70
# The PyPI builds of ROS lack the first two. The node runs without them, and without these topics.
OPTIONAL_PACKAGES = {
    "vision_msgs": "detections and target/detection",
    "tf2_msgs": "/tf",
    "visualization_msgs": "target/marker",
}


def missing_packages() -> list[str]:
    return [package for package in OPTIONAL_PACKAGES if not importlib.util.find_spec(package)]


def message_types() -> dict[str, Any]:
    """The classes of the installed message packages by full name."""
    packages = {"std_msgs", "geometry_msgs", "sensor_msgs", *OPTIONAL_PACKAGES}.difference(missing_packages())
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
        self.events = Gate()  # rclpy's warnings of a subscriber that does not fit
        self._last_header = Header()
        self._publishers = {
            topic: self._advertise(self.types[name], topic, LATCHED if topic == "target/lost" else 10)
            for topic, name in TOPICS.items()
            if name in self.types
        }
        self._publishers["target/pose"] = self._advertise(PoseStamped, "target/pose", 10)
        self._tf, self._marker = (
            self._advertise(self.types[name], topic, depth) if name in self.types else None
            for name, topic, depth in ((TF_TYPE, "/tf", 100), (MARKER_TYPE, "target/marker", 10))
        )
        self._bearing = self._advertise(Vector3Stamped, "target/bearing", 10)
        self._debug_image = self._advertise(Image, "target/debug_image", 1)
        self._debug_jpeg = self._advertise(CompressedImage, "target/debug_image/compressed", 1)
        self._diagnostics = self._advertise(DiagnosticArray, "/diagnostics", 10)

    def publish_box(self, report: Report, header: Any, width: int, height: int) -> None:
        self._publish(self._messages.for_box(report, header, width, height))
        self._last_header = header
        self._publish_marker(report)

    def publish_position(self, report: Report, header: Any, position: Position | None) -> None:
        self._publish(self._messages.for_position(report, header, position))

    def publish_transform(self, header: Any, position: Position, child: str) -> None:
        """Raises ValueError if TF would not take it."""
        if self._tf is None:
            raise ValueError("tf2_msgs is not installed")
        if header.frame_id.lstrip("/") in ("", child.lstrip("/")):
            raise ValueError(f"the image's frame_id is {header.frame_id[:40]!r}, but must be set and differ from it")
        self._tf.publish(self._messages.transform(header, position, child))

    def publish_lost(self) -> None:
        self._publish(self._messages.for_no_frame())
        self._publish_marker(Report())

    def publish_final_lost(self) -> None:
        """Publish lost, and give subscribers a moment to confirm it before the process goes."""
        self.publish_lost()
        for topic in self._messages.for_no_frame():
            self._publishers[topic].wait_for_all_acked(Duration(seconds=0.2))

    def publish_bearing(self, ray: tuple[float, float, float], header: Any) -> None:
        self._bearing.publish(Vector3Stamped(header=header, vector=Vector3(x=ray[0], y=ray[1], z=ray[2])))

    def publish_debug_image(self, source: Any, report: Report, click: tuple[float, float] | None) -> None:
        wants_raw, wants_jpeg = self._debug_image.get_subscription_count(), self._debug_jpeg.get_subscription_count()
        if not (wants_raw or wants_jpeg):
            return
        picture = annotate(read_bgr(source), report.box, report.confidence, report.lost)
        height, width = picture.shape[:2]
        if click and 0 <= click[0] <= width and 0 <= click[1] <= height:
            cv2.drawMarker(picture, (round(click[0]), round(click[1])), CLICK_COLOUR)
        if wants_jpeg:
            jpeg = _as_bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1])
            self._debug_jpeg.publish(
                CompressedImage(header=source.header, format="bgr8; jpeg compressed bgr8", data=jpeg)
            )
        if wants_raw:
            layout = {"height": height, "width": width, "encoding": "bgr8", "step": 3 * width}
            self._debug_image.publish(Image(header=source.header, data=_as_bytes(picture), **layout))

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
        return self._node.create_publisher(
            message_type, topic, copy.copy(qos), callback_group=self.events, qos_overriding_options=options
        )

    def _publish_marker(self, report: Report) -> None:
        if self._marker and self._marker.get_subscription_count():
            self._marker.publish(self._messages.marker(report, self._last_header))

    def _publish(self, builders: Builders) -> None:
        for topic, build in builders.items():
            publisher = self._publishers[topic]
            if publisher.get_subscription_count() or publisher.qos_profile.durability != DurabilityPolicy.VOLATILE:
                publisher.publish(build())


def _as_bytes(pixels: np.ndarray) -> array.array:
    """rclpy checks any other kind of sequence byte by byte."""
    return array.array("B", pixels.tobytes())
