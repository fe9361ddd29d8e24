"""The types of the messages that the node takes, as ROS 2 spells them."""

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (RAW_TYPE, COMPRESSED_TYPE)
CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
ROI_TYPE = "sensor_msgs/msg/RegionOfInterest"
DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"
