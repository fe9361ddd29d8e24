"""The node's output messages. The classes come from rclpy's packages or from a rosbags type store."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ocst_ros.box import Box
from ocst_ros.io.drawing import TRACKING_COLOUR
from ocst_ros.stream.active_track import Report
from ocst_ros.stream.position import Position, facing_away

# The topics that answer every frame, in the order of publication.
TOPICS = {
    "target/bbox": "sensor_msgs/msg/RegionOfInterest",
    "target/lost": "std_msgs/msg/Bool",
    "target/confidence": "std_msgs/msg/Float32",
    "target/presence": "std_msgs/msg/Float32",
    "target/polygon": "geometry_msgs/msg/PolygonStamped",
    "target/detection": "vision_msgs/msg/Detection2D",
}
POSE_TYPE = "geometry_msgs/msg/PoseStamped"
TF_TYPE = "tf2_msgs/msg/TFMessage"
MARKER_TYPE = "visualization_msgs/msg/ImageMarker"
MARKER_WIDTH = 3.0  # pixels

# By topic, what builds its message. Building costs more than publishing, so the node builds only what is heard.
Builders = dict[str, Callable[[], Any]]


class Messages:
    """Builds messages from `types`, which maps names such as "std_msgs/msg/Bool" to classes."""

    def __init__(self, types: Mapping[str, Any]) -> None:
        self._types = types

    def for_frame(self, report: Report, header: Any, width: int, height: int) -> Iterator[tuple[str, Any]]:
        """Each of TOPICS with its message."""
        builders = self.for_box(report, header, width, height) | self.for_position(report, header, None)
        return ((topic, build()) for topic, build in builders.items())

    def for_box(self, report: Report, header: Any, width: int, height: int) -> Builders:
        """The messages that need not wait for depth."""
        box = _held_box(report)
        return {
            "target/bbox": lambda: self._roi(box.clipped(width, height) if box else None),
            "target/lost": lambda: self._new("std_msgs/msg/Bool", data=bool(report.lost)),
            "target/confidence": lambda: self._new("std_msgs/msg/Float32", data=float(report.confidence)),
            "target/presence": lambda: self._new("std_msgs/msg/Float32", data=float(report.presence)),
            "target/polygon": lambda: self._polygon(box, header),
        }

    def for_position(self, report: Report, header: Any, position: Position | None) -> Builders:
        """The rest: a pose if there is a position, and a detection unless `types` lacks vision_msgs."""
        builders: Builders = {}
        if position:
            builders["target/pose"] = lambda: self._new(POSE_TYPE, header=header, pose=self._pose(position))
        if TOPICS["target/detection"] in self._types:
            builders["target/detection"] = lambda: self._detection(report, header, self._pose(position))
        return builders

    def transform(self, header: Any, position: Position, child: str) -> Any:
        new, (x, y, z) = self._new, position
        translation, rotation = new("geometry_msgs/msg/Vector3", x=x, y=y, z=z), self._pose(position).orientation
        transform = new("geometry_msgs/msg/Transform", translation=translation, rotation=rotation)
        stamped = new("geometry_msgs/msg/TransformStamped", header=header, child_frame_id=child, transform=transform)
        return new(TF_TYPE, transforms=[stamped])

    def marker(self, report: Report, header: Any) -> Any:
        """While lost it has no points, since Foxglove ignores the action."""
        marker = self._new(MARKER_TYPE, header=header, ns="target", scale=MARKER_WIDTH)
        marker.type, marker.action = marker.POLYGON, marker.REMOVE if report.lost else marker.ADD
        marker.points = [self._new("geometry_msgs/msg/Point", x=x, y=y) for x, y in _corners(_held_box(report))]
        blue, green, red = (value / 255 for value in TRACKING_COLOUR)
        marker.outline_color = self._new("std_msgs/msg/ColorRGBA", r=red, g=green, b=blue, a=1.0)
        return marker

    def for_no_frame(self) -> Builders:
        return {
            "target/bbox": lambda: self._roi(None),
            "target/lost": lambda: self._new("std_msgs/msg/Bool", data=True),
        }

    def _new(self, type_name: str, **fields: Any) -> Any:
        return self._types[type_name](**fields)

    def _roi(self, box: Box | None) -> Any:
        (x, width), (y, height) = (_pixels(box.x, box.width), _pixels(box.y, box.height)) if box else ((0, 0), (0, 0))
        return self._new(TOPICS["target/bbox"], x_offset=x, y_offset=y, height=height, width=width, do_rectify=False)

    def _polygon(self, box: Box | None, header: Any) -> Any:
        points = [self._new("geometry_msgs/msg/Point32", x=x, y=y, z=0.0) for x, y in _corners(box)]
        polygon = self._new("geometry_msgs/msg/Polygon", points=points)
        return self._new(TOPICS["target/polygon"], header=header, polygon=polygon)

    def _pose(self, position: Position | None) -> Any:
        x, y, z = position or (0.0, 0.0, 0.0)
        point = self._new("geometry_msgs/msg/Point", x=x, y=y, z=z)
        x, y, z, w = facing_away(position) if position else (0.0, 0.0, 0.0, 1.0)
        turn = self._new("geometry_msgs/msg/Quaternion", x=x, y=y, z=z, w=w)
        return self._new("geometry_msgs/msg/Pose", position=point, orientation=turn)

    def _detection(self, report: Report, header: Any, pose: Any) -> Any:
        new, box = self._new, _held_box(report) or Box(0.0, 0.0, 0.0, 0.0)
        x, y = map(float, box.centre)
        centre = new("vision_msgs/msg/Pose2D", position=new("vision_msgs/msg/Point2D", x=x, y=y), theta=0.0)
        bbox = new("vision_msgs/msg/BoundingBox2D", center=centre, size_x=float(box.width), size_y=float(box.height))
        score = min(float(report.confidence), 1.0)
        result = new(
            "vision_msgs/msg/ObjectHypothesisWithPose",
            hypothesis=new("vision_msgs/msg/ObjectHypothesis", class_id=report.class_id, score=score),
            pose=new("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36)),
        )
        return new(
            TOPICS["target/detection"], header=header, results=[result], bbox=bbox, id=str(report.track_id or "")
        )


def _held_box(report: Report) -> Box | None:
    return None if report.lost else report.box


def _corners(box: Box | None) -> list[tuple[float, float]]:
    if box is None:
        return []
    left, top, right, bottom = map(float, (box.x, box.y, box.x + box.width, box.y + box.height))
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _pixels(start: float, length: float) -> tuple[int, int]:
    """The nearest whole pixels; at least one, because a width of 0 means lost."""
    first, last = round(start), round(start + length)
    return (first, last - first) if last > first else (math.floor(start), 1)
