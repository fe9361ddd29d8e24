"""ROS messages without ROS: the names of the types that the node takes, and stamps.

Stamps are whole nanoseconds, since a float cannot hold a date that exactly.
"""

from typing import Any

SECOND = 1_000_000_000

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (RAW_TYPE, COMPRESSED_TYPE)
# Only in bags.
FFMPEG_PACKET_TYPE = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO_TYPE = "foxglove_msgs/msg/CompressedVideo"
VIDEO_TYPES = (FFMPEG_PACKET_TYPE, FOXGLOVE_VIDEO_TYPE)
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
ROI_TYPE = "sensor_msgs/msg/RegionOfInterest"
DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"


def stamp_of(message: Any) -> int:
    """The stamp in a message's header."""
    return int(message.header.stamp.sec) * SECOND + int(message.header.stamp.nanosec)


def seconds(nanoseconds: int) -> str:
    """With all nine decimals."""
    whole, part = divmod(abs(nanoseconds), SECOND)
    return f"{'-' if nanoseconds < 0 else ''}{whole}.{part:09d}"
