"""The tracker node: it carries messages between ROS and the modules that decide."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Point
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from std_srvs.srv import Trigger

from ocst_ros.frame import Frame
from ocst_ros.io.images import read_image
from ocst_ros.io.stamps import SECOND, stamp_of
from ocst_ros.io.type_names import DETECTIONS_TYPE, IMAGE_TYPES
from ocst_ros.ros.clock import SimulatedClock
from ocst_ros.ros.outputs import Outputs
from ocst_ros.ros.parameters import ConfiguredNode
from ocst_ros.ros.subscription import MatchingSubscription, numbered
from ocst_ros.stream.bearing import bearing
from ocst_ros.stream.camera import TRANSPORTS, Watchdog, sibling_camera_info, silence_cause, transport_topic
from ocst_ros.stream.clicks import Clicks
from ocst_ros.stream.health import Health, LimitedLog
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.sources import CameraLock, Source
from ocst_ros.stream.timeline import Arrival
from ocst_ros.stream.track_manager import Report, TrackManager

if TYPE_CHECKING:
    from ocst_ros.tracker import Tracker

TICK_SECONDS = 0.1
TICKS_PER_STATUS = 10
# Discovery takes a moment, during which a working camera looks absent.
TICKS_OF_GRACE = 20


class TrackerNode:
    def __init__(
        self,
        node: ConfiguredNode,
        outputs: Outputs,
        tracker: "Tracker",
        settings: NodeSettings,
        is_camera_info_remapped: bool,
    ) -> None:
        self._node = node
        self._outputs = outputs
        self._warn = LimitedLog(lambda line: node.get_logger().warning(line), time.monotonic)
        self._manager = TrackManager(tracker, settings, self._warn)
        self._health = Health(time.monotonic())
        self._watchdog = Watchdog()
        self._clock = SimulatedClock(node)
        self._camera_lock = CameraLock()
        self._clicks = Clicks()
        self._camera_info: CameraInfo | None = None
        self._logged = Report()
        self._is_silent = True
        self._ticks = 0
        self._detections_topic = node.resolve_topic_name("detections")

        node.watch_parameters(self._configure)
        node.create_service(Trigger, "~/reset", self._on_reset)
        # On the steady clock, so that lost is repeated even while simulated time stands still.
        node.create_timer(TICK_SECONDS, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._inputs = self._subscribe_to_inputs(is_camera_info_remapped)
        self._images = self._subscribe_to_images()
        for name in node.unused_parameters():
            node.get_logger().error(f"{name} has no effect: the node has no such topic, policy or feature")
        node.get_logger().info(f"ready: {tracker.settings.algorithm} on {self._images.topic}")

    def _subscribe_to_inputs(self, is_camera_info_remapped: bool) -> list[MatchingSubscription]:
        node, resolve = self._node, self._node.resolve_topic_name
        info_topic = resolve("camera_info")
        if not is_camera_info_remapped and info_topic == resolve("camera_info", only_expand=True):
            info_topic = sibling_camera_info(resolve("image"))
        clicks = "target/debug_image_mouse_left"
        node.create_subscription(
            Point, clicks, self._on_click, 10, qos_overriding_options=node.qos_options(clicks, "subscription")
        )
        inputs = [
            MatchingSubscription(node, RegionOfInterest, "target/init_roi", self._manager.take_roi),
            MatchingSubscription(node, CameraInfo, info_topic, self._on_camera_info, takes_latched=True),
        ]
        if detections := self._outputs.types.get(DETECTIONS_TYPE):
            inputs.append(MatchingSubscription(node, detections, "detections", self._manager.take_detections))
        else:
            node.get_logger().info("vision_msgs is not installed: running without detections and target/detection")
        return inputs

    def _subscribe_to_images(self) -> MatchingSubscription:
        transport = self._manager.settings.image_transport
        topic = transport_topic(self._node.resolve_topic_name("image"), transport)
        return MatchingSubscription(
            self._node, self._outputs.types[TRANSPORTS[transport]], topic, numbered(self._on_image)
        )

    def _on_image(self, message: Any, number: int | None) -> None:
        started = time.monotonic()
        try:
            frame = read_image(message)
            self._check_source(message.header.frame_id, number, started)
        except ValueError as error:
            self._health.count_refusal(str(error))
            self._warn(f"frame refused: {error}")
            return
        report = self._track(frame, stamp_of(message))
        self._outputs.publish_frame(report, message.header, frame.width, frame.height)
        self._publish_bearing(report, frame, message.header)
        self._manager.learn()
        self._outputs.publish_debug_image(message, report, self._clicks.first_corner(started))
        self._is_silent = False
        self._watchdog.feed(*self._times())
        self._health.count_frame(time.monotonic() - started)

    def _check_source(self, frame_id: str, number: int | None, now: float) -> None:
        """Raise ValueError unless the frame is known to be of the camera to follow."""
        topic = self._images.topic
        source = self._camera_lock.source(frame_id, number, self._node.count_publishers(topic), now)
        if source in (Source.SUCCESSOR, Source.UNKNOWN):
            self._manager.lose_camera()
            self._outputs.publish_lost()
        if source in (Source.OTHER, Source.UNKNOWN):
            which = (
                f"with the frame_id {frame_id[:40]!r}" if source is Source.OTHER else "so it is unknown which to follow"
            )
            raise ValueError(f"a second camera publishes on {topic}, {which}; give each publisher its own topic")

    def _track(self, frame: Frame, stamp: int) -> Report:
        manager, began = self._manager, time.monotonic_ns()
        arrival = Arrival(self._simulated_time() or began, self._clock.is_wanted)
        has_detector = manager.wants_detections and self._node.count_publishers(self._detections_topic) > 0
        manager.see(frame, stamp, has_detector, arrival)
        if time.monotonic_ns() - began > manager.settings.image_timeout * SECOND:  # The process was held up meanwhile.
            manager.lose_camera()
        return manager.report

    def _publish_bearing(self, report: Report, frame: Frame, header: Any) -> None:
        if report.lost or report.box is None or self._camera_info is None:
            return
        try:
            ray = bearing(self._camera_info, report.box.centre, frame[:2], self._manager.settings.rectified)
        except ValueError as error:
            self._warn(f"no bearing from camera_info: {error}")
        else:
            self._outputs.publish_bearing(ray, header)

    def _on_camera_info(self, message: CameraInfo) -> None:
        self._camera_info = message

    def _on_click(self, message: Point) -> None:
        if box := self._clicks.add(message.x, message.y, time.monotonic()):
            self._manager.start(box)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._manager.reset()
        self._clicks = Clicks()
        self._outputs.publish_lost()
        response.success, response.message = True, "the target is forgotten"
        return response

    def _configure(self, changes: Mapping[str, Any]) -> None:
        transport = self._manager.settings.image_transport
        self._manager.configure(changes)
        if self._manager.settings.image_transport != transport:
            self._images.close()
            self._images = self._subscribe_to_images()

    def _on_tick(self) -> None:
        self._ticks += 1
        self._clock.refresh()
        for subscription in (self._images, *self._inputs):
            subscription.refresh()
        if self._watchdog.has_expired(*self._times(), self._manager.settings.image_timeout):
            self._outputs.publish_lost()
            if not self._is_silent:
                self._is_silent = True
                self._manager.lose_camera()
                self._warn(self._silence())
        if self._ticks % TICKS_PER_STATUS == 0:
            self._publish_status()

    def _publish_status(self) -> None:
        report, silence = self._manager.report, self._silence() if self._is_silent else ""
        status = self._health.status(report, silence, time.monotonic())
        self._outputs.publish_status(status, self._images.topic)
        if silence and self._ticks >= TICKS_OF_GRACE:
            self._warn(silence)
        elif not silence and (report.lost, report.track_id) != (self._logged.lost, self._logged.track_id):
            self._node.get_logger().info(status.summary + (f" (track {report.track_id})" if report.box else ""))
        self._logged = report

    def _times(self) -> tuple[float, float]:
        """Steady and simulated seconds."""
        return time.monotonic(), self._simulated_time() / SECOND

    def _simulated_time(self) -> int:
        """In nanoseconds, or 0 if there is none to go by."""
        # A player that has ended stops the clock too, but unlike a paused one it takes its image publisher with it.
        return self._clock.now() if self._images.publishers else 0

    def _silence(self) -> str:
        images, transport = self._images, self._manager.settings.image_transport
        if self._health.is_refusing and images.publishers:
            return f"no usable image on {images.topic}: {self._health.last_refusal}"
        published = {
            name: [publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(name)]
            for name, types in self._node.get_topic_names_and_types()
            if (name == images.topic or set(types) & set(IMAGE_TYPES)) and not name.endswith("/debug_image")
        }
        published = {name: types for name, types in published.items() if types}
        return f"no image on {images.topic}: {silence_cause(images.topic, transport, published, images.is_reliable)}"
