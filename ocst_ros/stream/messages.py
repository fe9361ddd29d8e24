"""The node's output messages. The classes come from rclpy's packages or from a rosbags type store."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ocst_ros.box import Box
from ocst_ros.stream.active_track import Report

# The topics that answer every frame, in the order of publication.
TOPICS = {
    "target/bbox": "sensor_msgs/msg/RegionOfInterest",
    "target/lost": "std_msgs/msg/Bool",
    "target/confidence": "std_msgs/msg/Float32",
    "target/presence": "std_msgs/msg/Float32",
    "target/polygon": "geometry_msgs/msg/PolygonStamped",
    "target/detection": "vision_msgs/msg/Detection2D",
}


class Messages:
    """Builds messages from `types`, which maps names such as "std_msgs/msg/Bool" to classes."""

    def __init__(self, types: Mapping[str, Any]) -> None:
        self._types = types

    def for_frame(self, report: Report, header: Any, width: int, height: int) -> Iterator[tuple[str, Any]]:
        """Each of TOPICS with its message, built as it is asked for; no detection if `types` lacks vision_msgs."""
        box = None if report.lost else report.box
        yield "target/bbox", self._roi(box.clipped(width, height) if box else None)
        yield "target/lost", self._new("std_msgs/msg/Bool", data=bool(report.lost))
        yield "target/confidence", self._new("std_msgs/msg/Float32", data=float(report.confidence))
        yield "target/presence", self._new("std_msgs/msg/Float32", data=float(report.presence))
        yield "target/polygon", self._polygon(box, header)
        if TOPICS["target/detection"] in self._types:
            yield "target/detection", self._detection(box or Box(0.0, 0.0, 0.0, 0.0), report, header)

    def for_no_frame(self) -> Iterator[tuple[str, Any]]:
        yield "target/bbox", self._roi(None)
        yield "target/lost", self._new("std_msgs/msg/Bool", data=True)

    def _new(self, type_name: str, **fields: Any) -> Any:
        return self._types[type_name](**fields)

    def _roi(self, box: Box | None) -> Any:
        (x, width), (y, height) = (_pixels(box.x, box.width), _pixels(box.y, box.height)) if box else ((0, 0), (0, 0))
        return self._new(TOPICS["target/bbox"], x_offset=x, y_offset=y, height=height, width=width, do_rectify=False)

    def _polygon(self, box: Box | None, header: Any) -> Any:
        corners = []
        if box:
            left, top, right, bottom = map(float, (box.x, box.y, box.x + box.width, box.y + box.height))
            corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        points = [self._new("geometry_msgs/msg/Point32", x=x, y=y, z=0.0) for x, y in corners]
        polygon = self._new("geometry_msgs/msg/Polygon", points=points)
        return self._new(TOPICS["target/polygon"], header=header, polygon=polygon)

    def _detection(self, box: Box, report: Report, header: Any) -> Any:
        new = self._new
        x, y = map(float, box.centre)
        centre = new("vision_msgs/msg/Pose2D", position=new("vision_msgs/msg/Point2D", x=x, y=y), theta=0.0)
        bbox = new("vision_msgs/msg/BoundingBox2D", center=centre, size_x=float(box.width), size_y=float(box.height))
        pose = new(
            "geometry_msgs/msg/Pose",
            position=new("geometry_msgs/msg/Point", x=0.0, y=0.0, z=0.0),
            orientation=new("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=0.0, w=1.0),
        )
        score = min(float(report.confidence), 1.0)
        result = new(
            "vision_msgs/msg/ObjectHypothesisWithPose",
            hypothesis=new("vision_msgs/msg/ObjectHypothesis", class_id=report.class_id, score=score),
            pose=new("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=np.zeros(36)),
        )
        return new(
            TOPICS["target/detection"], header=header, results=[result], bbox=bbox, id=str(report.track_id or "")
        )


def _pixels(start: float, length: float) -> tuple[int, int]:
    """The nearest whole pixels; at least one, because a width of 0 means lost."""
    first, last = round(start), round(start + length)
    return (first, last - first) if last > first else (math.floor(start), 1)
