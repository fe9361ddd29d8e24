"""Turns a pan-tilt camera towards the target, and stops it whenever the target is not known to be in view.

python3 pan_tilt_controller.py --ros-args -p image_width:=1280 -p image_height:=720
"""

import signal
import threading
import time

import rclpy
from geometry_msgs.msg import Twist
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Bool

PERIOD = 0.02


class PanTiltController(Node):
    def __init__(self) -> None:
        super().__init__("pan_tilt_controller")
        self.width = self.declare_parameter("image_width", 640).value
        self.height = self.declare_parameter("image_height", 480).value
        self.gain = self.declare_parameter("gain", 1.5).value  # rad/s with the target at the image's edge
        self.timeout = self.declare_parameter("timeout", 0.3).value  # seconds
        self.box, self.box_time, self.lost = RegionOfInterest(), 0.0, True
        self.create_subscription(RegionOfInterest, "target/bbox", self.on_box, 1)
        self.create_subscription(Bool, "target/lost", self.on_lost, 1)
        self.commands = self.create_publisher(Twist, "cmd_vel", 1)

    def on_box(self, box: RegionOfInterest) -> None:
        self.box, self.box_time = box, time.monotonic()

    def on_lost(self, lost: Bool) -> None:
        self.lost = lost.data

    def command(self) -> Twist:
        twist, box = Twist(), self.box
        # A tracker that is killed cannot say that it is lost, so an old box counts as none.
        if box.width == 0 or self.lost or time.monotonic() - self.box_time > self.timeout:
            return twist
        # With x forward, y left and z up, a positive z turns left and a positive y tilts down.
        twist.angular.z = -self.gain * ((2 * box.x_offset + box.width) / self.width - 1)
        twist.angular.y = self.gain * ((2 * box.y_offset + box.height) / self.height - 1)
        return twist


def main() -> None:
    # rclpy's own signal handlers would shut ROS down before the last command is out.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # The last comes when an ssh session drops.
        signal.signal(number, lambda *_: stopping.set())
    controller = PanTiltController()
    controller.create_timer(PERIOD, lambda: controller.commands.publish(controller.command()))
    try:
        while not stopping.is_set():
            rclpy.spin_once(controller, timeout_sec=PERIOD)
    finally:
        controller.commands.publish(Twist())
        controller.commands.wait_for_all_acked(Duration(seconds=0.2))
        controller.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
