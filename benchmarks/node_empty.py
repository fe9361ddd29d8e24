"""The baseline of node_latency.py: a node that only answers each image with an empty box."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image, RegionOfInterest

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("empty")
    boxes = node.create_publisher(RegionOfInterest, "target/bbox", 10)
    node.create_subscription(Image, "image", lambda _: boxes.publish(RegionOfInterest()), 2)
    node.get_logger().info("ready: answering with empty boxes")
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
