"""One end of a link: `send` publishes best-effort images one at a time, and `receive` confirms each.

python dds_peer.py send|receive BYTES SECONDS; the sender prints how many of its FRAMES were confirmed.
"""

import array
import contextlib
import sys
import time

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import UInt32

FRAMES = 20


def spin_until(node, condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.02)
    return condition()


def receive(node, size, seconds):
    confirmations = node.create_publisher(UInt32, "confirmed", 10)
    node.create_subscription(
        Image, "image", lambda image: confirmations.publish(UInt32(data=len(image.data))), qos_profile_sensor_data
    )
    print("ready", flush=True)
    spin_until(node, lambda: False, seconds)


def send(node, size, seconds):
    sizes = []
    node.create_subscription(UInt32, "confirmed", lambda message: sizes.append(message.data), 10)
    images = node.create_publisher(Image, "image", qos_profile_sensor_data)
    greeter = node.create_timer(0.1, lambda: images.publish(Image()))
    if spin_until(node, lambda: sizes, seconds):
        greeter.cancel()
        for sent in range(1, FRAMES + 1):
            images.publish(Image(data=array.array("B", bytes(size))))
            if not spin_until(node, lambda sent=sent: sizes.count(size) == sent, seconds):
                break
    print(sizes.count(size))


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(ExternalShutdownException):
        {"send": send, "receive": receive}[sys.argv[1]](rclpy.create_node("peer"), int(sys.argv[2]), float(sys.argv[3]))
    rclpy.try_shutdown()
