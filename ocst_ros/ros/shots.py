"""A recording's shots as messages. Imports no ROS."""

from typing import Any

import cv2
import numpy as np

from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.recordings import Shot
from ocst_ros.io.stamps import SECOND
from ocst_ros.io.type_names import COMPRESSED_TYPE, RAW_TYPE

_ENCODINGS = {"uint8": ("mono8", "bgr8"), "uint16": ("mono16", "bgr16"), "float32": ("32FC1", "32FC3")}


def header_of(shot: Shot) -> Any:
    """A ROS 2 header, also for a ROS 1 bag, a video or a folder."""
    types = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(shot.stamp, SECOND))
    return types["std_msgs/msg/Header"](stamp, "camera" if shot.message is None else shot.message.header.frame_id)


def serialised(message: Any, kind: str) -> bytes:
    return bytes(typestore().serialize_cdr(message, kind))


def serialised_shot(shot: Shot, kind: str) -> bytes:
    """As an Image or a CompressedImage. A bag's message of that type is unchanged; PNG keeps the rest lossless."""
    if shot.message is not None and hasattr(shot.message, "encoding") == (kind == RAW_TYPE):
        return serialised(shot.message, kind)
    types, header = typestore().types, header_of(shot)
    pixels = np.atleast_3d(shot.array())[:, :, :3]
    if pixels.dtype.name not in _ENCODINGS or (kind == COMPRESSED_TYPE and pixels.dtype.kind == "f"):
        pixels = shot.bgr()
    if kind == COMPRESSED_TYPE:
        return serialised(types[kind](header, "png", cv2.imencode(".png", pixels)[1].ravel()), kind)
    height, width, channels = pixels.shape
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    encoding = _ENCODINGS[pixels.dtype.name][channels == 3]
    return serialised(types[kind](header, height, width, encoding, 0, data.size // height, data), kind)
