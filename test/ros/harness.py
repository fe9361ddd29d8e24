"""Runs the real node as a process, and talks to it over DDS. The fixtures are in conftest.py.

def test_example(probe, start_node):
    start_node(initial_box="10,20,30,40")       # in the probe's namespace; returns once it is ready
    answer = probe.camera().step(image_message(bgr))
    assert not answer.lost
"""

import array
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from typing import NamedTuple

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point32, PolygonStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Header

from ocst_ros.box import Box
from ocst_ros.io.ros_messages import stamp_of

# Only a failing test waits this long; it has room for a first compilation on a busy machine.
PATIENCE = 90.0
FRAME_PERIOD_NS = 33_333_333
FIRST_STAMP_NS = 100 * 10**9
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_names = (f"test_{os.getpid()}_{number}" for number in itertools.count())


def header(stamp, frame_id="camera_optical"):
    made = Header(frame_id=frame_id)
    made.stamp.sec, made.stamp.nanosec = divmod(stamp, 10**9)
    return made


def image_message(pixels, encoding="bgr8"):
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


def selection(points, stamp=0):
    message = PolygonStamped(header=header(stamp))
    message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in points]
    return message


def pinhole(width, height, focal_length):
    k = [focal_length, 0, (width - 1) / 2, 0, focal_length, (height - 1) / 2, 0, 0, 1]
    return CameraInfo(width=width, height=height, k=list(map(float, k)))


class NodeProcess:
    """`tracker_node` with `-p` for each keyword; `arguments` come first, after --ros-args."""

    def __init__(self, namespace, *arguments, environment=None, program=("-m", "ocst_ros.ros.main"), **parameters):
        options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
        self.lines = []
        self.process = subprocess.Popen(
            [sys.executable, *program, "--ros-args", "-r", f"__ns:={namespace}", *map(str, arguments), *options],
            env={**os.environ, **(environment or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as output:
            for line in output:
                self.lines.append(line)

    @property
    def log(self):
        return "".join(self.lines)

    def wait_for_log(self, text):
        """The first line that holds `text`."""
        deadline = time.monotonic() + PATIENCE
        while text not in self.log and self._reader.is_alive() and time.monotonic() < deadline:
            self._reader.join(0.005)
        assert text in self.log, f"the node never said {text!r}:\n{self.log}"
        return next(line for line in self.lines if text in line)

    def wait(self):
        """The exit status."""
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.wait()


class Probe:
    """A node in a namespace of its own. It receives only while it waits, so tests need no locks."""

    def __init__(self):
        self.namespace = "/" + next(_names)
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def spin(self, seconds=0.01):
        """Handle one message, or wait this long for one."""
        self._executor.spin_once(seconds)

    def wait_until(self, condition, what="the condition"):
        """The first true value of `condition()`."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"timed out waiting for {what}"
            self.spin()
        return value

    def collect(self, message_type, topic, qos=1000):
        """A list that fills with the topic's messages. Returns once a publisher is found."""
        received = []
        subscription = self.node.create_subscription(message_type, topic, lambda one: received.append(one), qos)
        self.wait_until(lambda: self.node.count_publishers(subscription.topic_name), f"a publisher of {topic}")
        return received

    def publisher(self, message_type, topic, qos=10):
        """Returns once a subscriber is matched."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait_until(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready, name)
        future = client.call_async(service_type.Request(**fields))
        self._executor.spin_until_future_complete(future, PATIENCE / 2)
        if not future.done():  # Fast DDS drops the answer if the server has not yet discovered the client's reader
            future = client.call_async(service_type.Request(**fields))
        self.wait_until(future.done, f"the answer of {name}")
        self.node.destroy_client(client)
        return future.result()

    def set_parameters(self, node="ocst_tracker", **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", parameters=parameters).result

    def status_where(self, **expected):
        """The node's next diagnostic status with these values."""
        arrays = self.collect(DiagnosticArray, "/diagnostics")

        def matching():
            statuses = [each.status[0] for each in arrays if each.status[0].name.startswith(self.namespace[1:] + "/")]
            return [status for status in statuses if expected.items() <= {(v.key, v.value) for v in status.values}]

        return self.wait_until(matching, f"diagnostics with {expected}")[0]

    def change_state(self, *labels):
        """Whether each of these transitions succeeded."""
        transitions = (Transition(id=getattr(Transition, f"TRANSITION_{label.upper()}")) for label in labels)
        return all(self.call(ChangeState, "ocst_tracker/change_state", transition=each).success for each in transitions)

    def camera(self, topic="image", message_type=Image, qos=10, answers="target/polygon"):
        """Once it returns, the node knows of every subscription that the probe has made so far."""
        polygons, flags = self.collect(PolygonStamped, answers), []
        # Subscriptions are announced in order, so an answer on a later one shows that the earlier are matched.
        last = self.node.create_subscription(
            Bool, answers.replace("polygon", "lost"), lambda one: flags.append(one), LATCHED
        )
        self.wait_until(lambda: flags, "the latched target/lost")
        self.node.destroy_subscription(last)
        return Camera(self, self.publisher(message_type, topic, qos), polygons)


class Answer(NamedTuple):
    """What target/polygon said of a frame."""

    header: Header
    box: Box | None

    @classmethod
    def of(cls, message):
        if not message.polygon.points:
            return cls(message.header, None)
        top_left, _, bottom_right, _ = message.polygon.points
        return cls(
            message.header, Box(top_left.x, top_left.y, bottom_right.x - top_left.x, bottom_right.y - top_left.y)
        )

    @property
    def lost(self):
        return self.box is None


class Camera:
    """Stamps and publishes images, at a nominal 30 Hz from FIRST_STAMP_NS."""

    def __init__(self, probe, publisher, polygons):
        self.publisher = publisher
        self.polygons = polygons
        self.frame_id = "camera_optical"
        self.stamp = FIRST_STAMP_NS - FRAME_PERIOD_NS
        self._probe = probe

    def send(self, message, stamp=None):
        self.stamp = self.stamp + FRAME_PERIOD_NS if stamp is None else stamp
        message.header = header(self.stamp, self.frame_id)
        self.publisher.publish(message)

    def step(self, message, stamp=None):
        """Publish one image and wait for its answer."""
        start = len(self.polygons)
        self.send(message, stamp)
        answers = self._probe.wait_until(
            lambda: [polygon for polygon in self.polygons[start:] if stamp_of(polygon) == self.stamp], "the answer"
        )
        return Answer.of(answers[0])
