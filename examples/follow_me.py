"""Drives a wheeled robot after its target, and stops it whenever the target's position is not known.

python3 follow_me.py --ros-args -p distance:=1.5 -p max_speed:=0.5

The camera looks straight ahead. Nothing here avoids obstacles.
"""

import math
import signal
import threading
import time

import rclpy
from geometry_msgs.msg import PoseStamped, Twist
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool

WATCH_PERIOD = 0.05


class FollowMe(Node):
    """Gives one command for each pose, and repeats a stop while there are none."""

    def __init__(self) -> None:
        super().__init__("follow_me")
        self.distance = self.number("distance", 1.5)  # metres
        self.max_speed = self.number("max_speed", 0.5)  # m/s
        self.max_turn = self.number("max_turn", 1.0)  # rad/s
        self.gain = self.number("gain", 2.0)  # the share of an error that is mended in a second
        self.timeout = self.number("timeout", 0.3)  # seconds
        self.last_pose, self.is_lost = -math.inf, False
        self.commands = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(Bool, "target/lost", self.on_lost, 1)
        self.create_subscription(PoseStamped, "target/pose", self.on_pose, 1)
        self.create_timer(WATCH_PERIOD, self.watch)

    def number(self, name: str, default: float) -> float:
        """A parameter, for which 2 is as good as 2.0."""
        return float(self.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)).value)

    def on_pose(self, message: PoseStamped) -> None:
        self.last_pose, twist = time.monotonic(), Twist()
        if not self.is_lost:
            right, ahead = message.pose.position.x, message.pose.position.z  # in the camera's optical frame
            # It never backs up, since it cannot see behind itself.
            twist.linear.x = min(max(self.gain * (math.hypot(right, ahead) - self.distance), 0.0), self.max_speed)
            twist.angular.z = min(max(-self.gain * math.atan2(right, ahead), -self.max_turn), self.max_turn)
        self.commands.publish(twist)

    def on_lost(self, message: Bool) -> None:
        self.is_lost = message.data
        if self.is_lost:
            self.stop()

    def watch(self) -> None:
        """The poses also cease when the range is unknown, or the tracker is killed."""
        if time.monotonic() - self.last_pose > self.timeout:
            self.stop()

    def stop(self) -> None:
        self.commands.publish(Twist())


def main() -> None:
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: interrupted.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # so that ROS outlasts the last command
    robot = FollowMe()
    try:
        while not interrupted.is_set():
            rclpy.spin_once(robot)
    finally:
        robot.stop()
        robot.commands.wait_for_all_acked(Duration(seconds=0.2))
        rclpy.shutdown()


if __name__ == "__main__":
    main()
