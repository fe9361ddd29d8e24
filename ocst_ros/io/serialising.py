"""A recording's images as serialised messages."""

from typing import Any

import cv2
import numpy as np

from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.ros_messages import COMPRESSED_TYPE, RAW_TYPE, SECOND

_ENCODINGS = {"uint8": ("mono8", "bgr8"), "uint16": ("mono16", "bgr16"), "float32": ("32FC1", "32FC3")}


def header_of(record: RecordedImage) -> Any:
    """A ROS 2 header, also for a ROS 1 bag, a video or a folder."""
    types = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(record.stamp, SECOND))
    return types["std_msgs/msg/Header"](stamp, "camera" if record.message is None else record.message.header.frame_id)


def serialised(message: Any, kind: str) -> bytes:
    return bytes(typestore().serialize_cdr(message, kind))


def serialised_image(record: RecordedImage, kind: str) -> bytes:
    """As an Image or a CompressedImage. A bag's message of that type is unchanged; PNG keeps the rest lossless."""
    if record.message is not None and hasattr(record.message, "encoding") == (kind == RAW_TYPE):
        return serialised(record.message, kind)
    types, header = typestore().types, header_of(record)
    pixels = np.atleast_3d(record.array())[:, :, :3]
    if pixels.dtype.name not in _ENCODINGS or (kind == COMPRESSED_TYPE and pixels.dtype.kind == "f"):
        pixels = record.bgr()
    if kind == COMPRESSED_TYPE:
        return serialised(types[kind](header, "png", cv2.imencode(".png", pixels)[1].ravel()), kind)
    height, width, channels = pixels.shape
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    encoding = _ENCODINGS[pixels.dtype.name][channels == 3]
    return serialised(types[kind](header, height, width, encoding, 0, data.size // height, data), kind)
