"""Which of a recording's topics a replay publishes, and their messages as bytes. Imports no ROS."""

from collections.abc import Collection, Mapping
from typing import Any

import cv2
import numpy as np

from ocst_ros.io.bags.message_types import CAMERA_INFO_TYPE, DETECTIONS_TYPE, IMAGE_TYPES, ROI_TYPE, typestore
from ocst_ros.io.recordings import Recording, Shot
from ocst_ros.ros.camera import sibling_camera_info

RAW_TYPE, COMPRESSED_TYPE = IMAGE_TYPES
SIDE_OPTIONS = {ROI_TYPE: "--roi-topic", DETECTIONS_TYPE: "--detections-topic", CAMERA_INFO_TYPE: "--camera-info-topic"}
_ENCODINGS = {"uint8": ("mono8", "bgr8"), "uint16": ("mono16", "bgr16"), "float32": ("32FC1", "32FC3")}


def side_topics(
    recording: Recording, chosen: Mapping[str, str | None], has_box: bool, preferred: Collection[str] = ()
) -> dict[str, str]:
    """The recording's ROI, detections and camera info topics, by type.

    `chosen` holds the user's choices by type; "none" leaves a type out. The bag's own targets are not used unasked
    when the user has given a box or named a topic of targets. Among several, one in `preferred` is taken.
    """
    has_target = has_box or any(chosen.get(kind) and not _is_none(chosen[kind]) for kind in (ROI_TYPE, DETECTIONS_TYPE))
    topics = {}
    for kind, option in SIDE_OPTIONS.items():
        choice = chosen.get(kind)
        if kind == CAMERA_INFO_TYPE:  # Another camera's calibration would give a wrong bearing.
            sibling = sibling_camera_info(recording.topic or "")
            offered = [name for name in recording.topics_of(kind) if name == sibling]
        else:  # A recorded target/bbox is an earlier run's answer.
            offered = [name for name in recording.topics_of(kind) if not (has_target or name.endswith("target/bbox"))]
        if _is_none(choice) or not (choice or offered):
            continue
        offered = [name for name in offered if name in preferred] or offered
        topics[kind] = recording.choose_topic((kind,), choice or (offered[0] if len(offered) == 1 else None), option)
    return topics


def _is_none(choice: str | None) -> bool:
    return choice is not None and choice.strip().lower() == "none"


def serialised(message: Any, kind: str) -> bytes:
    return bytes(typestore().serialize_cdr(message, kind))


def serialised_shot(shot: Shot, kind: str) -> bytes:
    """As an Image or a CompressedImage. A bag's message of that type is unchanged; PNG keeps the rest lossless."""
    if shot.message is not None and hasattr(shot.message, "encoding") == (kind == RAW_TYPE):
        return serialised(shot.message, kind)
    types = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(shot.stamp, 10**9))
    header = types["std_msgs/msg/Header"](stamp, "camera") if shot.message is None else shot.message.header
    pixels = np.atleast_3d(shot.array())[:, :, :3]
    if pixels.dtype.name not in _ENCODINGS or (kind == COMPRESSED_TYPE and pixels.dtype.kind == "f"):
        pixels = shot.bgr()
    if kind == COMPRESSED_TYPE:
        return serialised(types[kind](header, "png", cv2.imencode(".png", pixels)[1].ravel()), kind)
    height, width, channels = pixels.shape
    data = np.ascontiguousarray(pixels).view(np.uint8).ravel()
    encoding = _ENCODINGS[pixels.dtype.name][channels == 3]
    return serialised(types[kind](header, height, width, encoding, 0, data.size // height, data), kind)
