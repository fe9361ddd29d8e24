"""Publishes a recording to a running tracker node, on whichever topics that node listens to.

Images keep their encoding and header, unless the node takes the other transport. Videos and folders are stamped from
0, in the frame "camera". If the node has use_sim_time and nothing else publishes /clock, the player does. It stops if
something else publishes on the image topic.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PolygonStamped
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import NodeNameNonExistentError
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Bool, Float32

from ocst_ros.io.recorded_image import RecordedImage
from ocst_ros.io.recordings import Recording
from ocst_ros.io.ros_messages import IMAGE_TYPES
from ocst_ros.io.serialising import serialised, serialised_image
from ocst_ros.ros.outputs import LATCHED, message_types
from ocst_ros.stream.side_topics import SIDE_OPTIONS, side_topics

# A node that says nothing for this long in mid-replay has gone.
ANSWER_SECONDS = 20.0
# Out of step, the last frame's answer may be among those that the node dropped.
LAST_ANSWER_SECONDS = 3.0
POLL_SECONDS = 0.02

_log = logging.getLogger(__name__)
Found = TypeVar("Found")


class Answer(NamedTuple):
    """What the node published for a frame on target/bbox, target/confidence and target/lost."""

    frame: int
    stamp: int
    bbox: RegionOfInterest
    confidence: float
    lost: bool


class Player:
    """Use it in a `with`: `connect`, then `play` or `step`."""

    def __init__(self, namespace: str = "") -> None:
        self.sent = self.answered = self.skipped = 0
        self.image_topic = ""
        self._tracker_name = ""
        self._inputs: dict[str, str] = {}
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self._node = rclpy.create_node(
            "ocst_replay", namespace=namespace, context=self._context, start_parameter_services=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._polygons: deque[PolygonStamped] = deque(maxlen=100)
        self._confidences: deque[Float32] = deque(maxlen=100)
        self._boxes: deque[RegionOfInterest] = deque(maxlen=100)
        self._flags: deque[Bool] = deque(maxlen=100)
        self._node.create_subscription(PolygonStamped, "target/polygon", self._on_polygon, 100)
        self._node.create_subscription(Float32, "target/confidence", lambda one: self._confidences.append(one), 100)
        self._node.create_subscription(RegionOfInterest, "target/bbox", lambda one: self._boxes.append(one), 100)
        # Last, as subscriptions are announced in order: the latched flag shows that the node knows of them all.
        self._node.create_subscription(Bool, "target/lost", lambda one: self._flags.append(one), LATCHED)

    def __enter__(self) -> "Player":
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self._node.destroy_node()
        rclpy.shutdown(context=self._context)

    def connect(self, seconds: float) -> None:
        """Wait until the node is ready, which it shows by subscribing to images."""
        problem = f"no tracker node is ready in the namespace {self._node.get_namespace()}"
        name, namespace, topics = self._await(lambda: self._flags and self._find_node(), problem, seconds)
        self._tracker_name = f"{namespace.rstrip('/')}/{name}"
        self.image_topic = self._ask_for_camera(name, namespace)
        self._image_type = topics[self.image_topic]
        self._inputs = {kind: topic for topic, kind in topics.items()} | {self._image_type: self.image_topic}
        self._await_discovery()
        self._refuse_other_cameras(own_publishers=0)

    def _ask_for_camera(self, name: str, namespace: str) -> str:
        """Its depth topic has the same type, and either may be remapped. Only its diagnostics tell them apart."""
        cameras: list[str] = []

        def note(report: DiagnosticArray) -> None:
            cameras.extend(each.hardware_id for each in report.status if f"/{each.name}" == own_name)

        own_name = f"{self._tracker_name}: tracking"
        published = self._node.get_publisher_names_and_types_by_node(name, namespace)
        topic = next((topic for topic, kinds in published if kinds[0].endswith("/DiagnosticArray")), "/diagnostics")
        listener = self._node.create_subscription(DiagnosticArray, topic, note, 100)
        camera = self._await(lambda: cameras, "the node publishes no diagnostics")[0]
        self._node.destroy_subscription(listener)
        return camera

    def _refuse_other_cameras(self, own_publishers: int) -> None:
        """Checked at every frame too, since DDS may discover a camera late."""
        if self._node.count_publishers(self.image_topic) > own_publishers:
            raise ValueError(f"another node already publishes {self.image_topic}; stop it before a replay")

    def play(self, recording: Recording, rate: float = 1.0, chosen: Mapping[str, str | None] = {}) -> None:
        """At `rate` times the recorded pace, whether or not the node keeps up. `chosen` is for `side_topics`."""
        events = self._events(recording, chosen, checks_frames=False)
        origin: tuple[float, int] | None = None
        try:
            for event, publish in events:
                started, first = origin = origin or (time.monotonic(), event.recorded)
                due = started + (event.recorded - first) / 1e9 / rate
                while (early := due - time.monotonic()) > 0:
                    self._publish_clock(max(event.recorded - round(early * rate * 1e9), first))
                    self._executor.spin_once(min(early, POLL_SECONDS))
                publish()
                self._executor.spin_once(0)
                if not self._images.get_subscription_count():
                    raise ConnectionError(f"the node has gone, after {self.sent} frames")
        except ValueError:  # A damaged recording: what came before the damage is still delivered.
            self._await_last_answers()
            raise
        self._await_last_answers()

    def step(self, recording: Recording, chosen: Mapping[str, str | None] = {}) -> Iterator[Answer]:
        """Each message only after the node has dealt with the one before, so that none is dropped."""
        for event, publish in self._events(recording, chosen, checks_frames=True):
            for received in (self._polygons, self._confidences, self._boxes, self._flags):
                received.clear()
            publish()
            if isinstance(event, RecordedImage):
                yield self._answer(event)
            else:
                # The node reads its topics before its services, so a reply shows that it has taken the message.
                self._read_node_parameters()

    def _events(
        self, recording: Recording, chosen: Mapping[str, str | None], checks_frames: bool
    ) -> Iterator[tuple[Any, Callable[[], None]]]:
        """Each event of the recording, with the call that publishes it."""
        has_box, uses_sim_time = self._read_node_parameters()
        topics = side_topics(recording, chosen, has_box, self._inputs.values())
        sides = {topic: self._publisher(kind) for kind, topic in topics.items()}
        self._images = self._publisher(self._image_type)
        needs_clock = uses_sim_time and not self._node.count_publishers("/clock")
        self._clock = self._node.create_publisher(Clock, "/clock", 1) if needs_clock else None
        self._await_discovery()
        for event in recording.events(sides):
            if not isinstance(event, RecordedImage):
                yield event, self._sender(sides[event.topic], serialised(event.message, event.type), event.recorded)
                continue
            self._refuse_other_cameras(own_publishers=1)
            try:
                if checks_frames:  # The node does not answer a frame that it refuses.
                    event.frame()
                data = serialised_image(event, self._image_type)
            except ValueError as error:
                self.skipped += event.length
                _log.warning("%s skipped: %s", event.name, error)
            else:
                yield event, self._sender(self._images, data, event.recorded)

    def _sender(self, publisher: Any, data: bytes, recorded: int) -> Callable[[], None]:
        def publish() -> None:
            self._publish_clock(recorded)
            publisher.publish(data)
            self.sent += publisher is self._images

        return publish

    def _publish_clock(self, nanoseconds: int) -> None:
        if self._clock:
            self._clock.publish(Clock(clock=Time(nanoseconds=nanoseconds).to_msg()))

    def _answer(self, record: RecordedImage) -> Answer:
        problem = f"the node does not answer frame {record.number}"
        self._await(lambda: self._polygons and self._confidences, problem)
        # Between frames the node repeats lost and the empty box. Only the polygon tells those from an answer.
        is_held = bool(self._polygons[0].polygon.points)
        bbox = self._await(lambda: next((box for box in self._boxes if box.width or not is_held), None), problem)
        flag = self._await(lambda: next((flag for flag in self._flags if not (flag.data and is_held)), None), problem)
        return Answer(record.number, record.stamp, bbox, self._confidences[0].data, flag.data)

    def _on_polygon(self, polygon: PolygonStamped) -> None:
        self._polygons.append(polygon)
        self.answered += 1

    def _await_last_answers(self) -> None:
        deadline = time.monotonic() + LAST_ANSWER_SECONDS
        while self.answered < self.sent and time.monotonic() < deadline:
            self._executor.spin_once(POLL_SECONDS)

    def _find_node(self) -> tuple[str, str, dict[str, str]] | None:
        """The name and namespace of the node that publishes our target/polygon, and the types of its input topics."""
        for tracker in self._node.get_publishers_info_by_topic(self._node.resolve_topic_name("target/polygon")):
            if not tracker.node_namespace.startswith("/"):  # A publisher is discovered before its node is.
                continue
            try:
                topics = self._node.get_subscriber_names_and_types_by_node(tracker.node_name, tracker.node_namespace)
            except NodeNameNonExistentError:  # It has just gone.
                continue
            inputs = {topic: kinds[0] for topic, kinds in topics}
            if set(inputs.values()) & set(IMAGE_TYPES):
                return tracker.node_name, tracker.node_namespace, inputs
        return None

    def _publisher(self, kind: str) -> Any:
        types = message_types()
        if kind not in types or kind not in self._inputs:
            raise ValueError(
                f"cannot replay {kind}: install it here and for the node, or give {SIDE_OPTIONS[kind]} none"
            )
        topic = self._inputs[kind]
        publisher = self._node.create_publisher(types[kind], topic, 10)
        # Another subscriber, such as a viewer, may be matched before the node is.
        self._await(
            lambda: publisher.get_subscription_count() >= max(self._plain_subscribers(topic, kind), 1),
            f"the node does not subscribe to {topic}",
        )
        return publisher

    def _plain_subscribers(self, topic: str, kind: str) -> int:
        """How many subscriptions a publisher with default settings can serve."""
        return sum(
            found.topic_type == kind and found.qos_profile.durability != LATCHED.durability
            for found in self._node.get_subscriptions_info_by_topic(topic)
        )

    def _await_discovery(self) -> None:
        """Endpoints are announced in order, so a reply to a new client shows that the node knows our publishers."""
        self._parameters: Any = self._node.create_client(GetParameters, f"{self._tracker_name}/get_parameters")
        self._await(self._parameters.service_is_ready, "the node's parameters cannot be read")
        self._read_node_parameters()

    def _read_node_parameters(self) -> tuple[bool, bool]:
        """Whether it has an initial_box, and whether it uses simulated time."""
        reply = self._parameters.call_async(GetParameters.Request(names=["initial_box", "use_sim_time"]))
        box, sim_time = self._await(reply.result, "the node does not answer").values
        return bool(box.string_value or box.double_array_value or box.integer_array_value), sim_time.bool_value

    def _await(self, find: Callable[[], Found | None], problem: str, seconds: float = ANSWER_SECONDS) -> Found:
        deadline = time.monotonic() + seconds
        while not (found := find()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{problem} after {seconds:g} s")
            self._executor.spin_once(POLL_SECONDS)
        return found
