"""The types of the messages that the node takes, as ROS 2 spells them."""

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
