"""The message types that are read and written. They are built in, as Humble's bags carry no definitions."""

import functools
from types import SimpleNamespace
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ocst_ros.io.ros_messages import CAMERA_INFO_TYPE, DETECTIONS_TYPE, FFMPEG_PACKET_TYPE, FOXGLOVE_VIDEO_TYPE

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
_PACKET = "int32 width; int32 height; string encoding; uint64 pts; uint8 flags"
_VIDEO_MSGS = {
    FFMPEG_PACKET_TYPE: f"std_msgs/Header header; {_PACKET}; bool is_bigendian; uint8[] data",
    FOXGLOVE_VIDEO_TYPE: "builtin_interfaces/Time timestamp; string frame_id; uint8[] data; string format",
}
_ROS1_VIDEO_MSGS = {**_VIDEO_MSGS, FFMPEG_PACKET_TYPE: f"std_msgs/Header header; uint8[] data; {_PACKET}"}


@functools.cache
def typestore(ros1: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    vision, video = (_ROS1_VISION_MSGS, _ROS1_VIDEO_MSGS) if ros1 else (_VISION_MSGS, _VIDEO_MSGS)
    types = {}
    for name, fields in ({f"vision_msgs/msg/{name}": fields for name, fields in vision.items()} | video).items():
        types.update(get_types_from_msg(fields.replace("; ", "\n"), name))
    store.register(types)
    return store


def deserialise(data: bytes | memoryview, type_name: str, ros1: bool) -> Any:
    """The message, with the fields that it has in ROS 2. Its arrays are views of `data`.

    A video packet of either type has `header`, `format` and `data`.
    """
    read = typestore(ros1=True).deserialize_ros1 if ros1 else typestore().deserialize_cdr
    message: Any = read(data, type_name)
    if type_name == FFMPEG_PACKET_TYPE:
        return SimpleNamespace(header=message.header, format=message.encoding.split(";")[0], data=message.data)
    if type_name == FOXGLOVE_VIDEO_TYPE:
        header = typestore().types["std_msgs/msg/Header"](message.timestamp, message.frame_id)
        return SimpleNamespace(header=header, format=message.format, data=message.data)
    if ros1 and type_name == DETECTIONS_TYPE:
        for detection in message.detections:
            detection.id = ""
            for result in detection.results:
                result.hypothesis.class_id = str(result.hypothesis.class_id)
    elif ros1 and type_name == CAMERA_INFO_TYPE:
        return SimpleNamespace(**{name.lower(): value for name, value in vars(message).items()})
    return message
