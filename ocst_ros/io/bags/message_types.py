"""The message types that are read and written. They are built in, as Humble's bags carry no definitions."""

import functools
from types import SimpleNamespace
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ocst_ros.io.type_names import CAMERA_INFO_TYPE, DETECTIONS_TYPE

_DETECTION = "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox2D bbox"
_VISION_MSGS = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
    "Detection2D": f"{_DETECTION}; string id",
    "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
}
# Noetic's centre and hypothesis are flat, but have the same bytes as these nested ones.
_ROS1_VISION_MSGS = {
    **_VISION_MSGS,
    "ObjectHypothesis": "int64 class_id; float64 score",
    "Detection2D": f"{_DETECTION}; sensor_msgs/Image source_img",
}


@functools.cache
def typestore(ros1: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    types = {}
    for name, fields in (_ROS1_VISION_MSGS if ros1 else _VISION_MSGS).items():
        types.update(get_types_from_msg(fields.replace("; ", "\n"), f"vision_msgs/msg/{name}"))
    store.register(types)
    return store


def deserialise(data: bytes | memoryview, type_name: str, ros1: bool) -> Any:
    """The message, with the fields that it has in ROS 2. Its arrays are views of `data`."""
    if not ros1:
        return typestore().deserialize_cdr(data, type_name)
    message: Any = typestore(ros1=True).deserialize_ros1(data, type_name)
    if type_name == DETECTIONS_TYPE:
        for detection in message.detections:
            detection.id = ""
            for result in detection.results:
                result.hypothesis.class_id = str(result.hypothesis.class_id)
    elif type_name == CAMERA_INFO_TYPE:
        return SimpleNamespace(**{name.lower(): value for name, value in vars(message).items()})
    return message
