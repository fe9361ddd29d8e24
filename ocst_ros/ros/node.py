"""The tracker node: it carries messages between ROS and the modules that decide."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Point, PolygonStamped
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from ocst_ros.frame import Frame
from ocst_ros.io.images import read_image
from ocst_ros.io.ros_messages import SECOND, stamp_of
from ocst_ros.ros.clock import SimulatedClock
from ocst_ros.ros.inputs import Callbacks, Inputs
from ocst_ros.ros.lifecycle import Lifecycle
from ocst_ros.ros.outputs import OPTIONAL_PACKAGES, Outputs, missing_packages
from ocst_ros.ros.parameters import ConfiguredNode
from ocst_ros.stream.camera import Watchdog
from ocst_ros.stream.health import ACTIVE, Health, LimitedLog
from ocst_ros.stream.position import PoseEstimator, Ray, TrackedFrame
from ocst_ros.stream.selection import Clicks
from ocst_ros.stream.settings import NodeSettings
from ocst_ros.stream.sources import CameraLock, Source
from ocst_ros.stream.target_file import save_target
from ocst_ros.stream.timeline import Arrival
from ocst_ros.stream.track_manager import Report, TrackManager

if TYPE_CHECKING:
    from ocst_ros.tracker import Tracker

TICK_SECONDS = 0.1
TICKS_PER_STATUS = 10
# Discovery takes a moment, during which a working camera looks absent.
TICKS_OF_GRACE = 20


class TrackerNode:
    """It publishes in every state of its lifecycle, so that lost is always said. It subscribes only while active."""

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
        self._inputs = Inputs(node, outputs.types, is_camera_info_remapped)
        self._clock = SimulatedClock(node)
        self._begin(tracker, settings)
        self._lifecycle = Lifecycle(node, self._load_target, self._activate, self._deactivate, self._clean_up)
        self._logged = Report()
        self._stamp = 0  # of the newest image since the activation
        self._is_silent = True
        self._ticks = self._activation_tick = 0

        node.watch_parameters(self._change_settings)
        node.create_service(Trigger, "~/reset", self._on_reset)
        node.create_service(Trigger, "~/save_target", self._on_save_target)
        # On the steady clock, so that lost is repeated even while simulated time stands still.
        node.create_timer(TICK_SECONDS, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        for package in missing_packages():
            node.get_logger().info(f"{package} is not installed: running without {OPTIONAL_PACKAGES[package]}")
        if settings.autostart:
            node.trigger_configure()
            node.trigger_activate()
        node.get_logger().info(f"ready: {tracker.settings.algorithm} on {self._image_topic}, {self._lifecycle.state}")

    def _begin(self, tracker: "Tracker", settings: NodeSettings) -> None:
        """Make all that a clean-up forgets."""
        self._manager = TrackManager(tracker, settings, self._warn)
        self._poses, self._camera_lock, self._clicks = PoseEstimator(), CameraLock(), Clicks()
        self._health, self._watchdog = Health(time.monotonic()), Watchdog()

    def _load_target(self) -> None:
        if self._manager.load_target():
            self._node.get_logger().info(f"looking for the target saved in {self._manager.settings.target_file}")

    def _activate(self) -> None:
        manager, self._activation_tick = self._manager, self._ticks
        callbacks = Callbacks(
            self._on_image,
            self._on_depth,
            self._on_camera_info,
            self._on_click,
            manager.take_roi,
            self._on_selection,
            manager.take_detections,
        )
        self._inputs.open(manager.settings.image_transport, callbacks)
        for name in self._node.unused_parameters():
            self._node.get_logger().error(f"{name} has no effect: the node has no such topic, policy or feature")

    def _deactivate(self) -> None:
        self._inputs.close()
        self._watchdog, self._is_silent, self._stamp = Watchdog(), True, 0
        self._manager.lose_camera()
        self._publish_lost()

    def _clean_up(self) -> None:
        self._manager.reset()
        self._begin(self._manager.tracker, self._manager.settings)

    @property
    def _image_topic(self) -> str:
        return self._inputs.image_topic(self._manager.settings.image_transport)

    def _on_image(self, message: Any, number: int | None) -> None:
        started = time.monotonic()
        try:
            frame = read_image(message)
            self._check_source(message.header.frame_id, number, started)
        except ValueError as error:
            self._health.count_refusal(str(error))
            self._warn(f"frame refused: {error}")
            return
        self._stamp, simulated = stamp_of(message), self._simulated_time()
        report = self._track(frame, self._stamp, simulated)
        self._outputs.publish_box(report, message.header, frame.width, frame.height)
        if ray := self._bearing(report, frame):
            self._outputs.publish_bearing(ray, message.header)
        self._poses.add_frame(TrackedFrame(report, message.header, frame[:2], self._stamp, started, ray))
        self._publish_positions()
        self._manager.has_operator = self._inputs.count_publishers("selection") > 0
        self._manager.learn()
        self._outputs.publish_debug_image(message, report, self._clicks.first_corner(started))
        self._is_silent = False
        self._watchdog.feed(time.monotonic(), simulated / SECOND)
        self._health.count_frame(time.monotonic() - started)

    def _check_source(self, frame_id: str, number: int | None, now: float) -> None:
        """Raise ValueError unless the frame is known to be of the camera to follow."""
        source = self._camera_lock.source(frame_id, number, self._inputs.count_publishers("image"), now)
        if source in (Source.SUCCESSOR, Source.UNKNOWN):
            self._manager.lose_camera()
            self._publish_lost()
        if source in (Source.OTHER, Source.UNKNOWN):
            which = (
                f"with the frame_id {frame_id[:40]!r}" if source is Source.OTHER else "so it is unknown which to follow"
            )
            raise ValueError(
                f"a second camera publishes on {self._image_topic}, {which}; give each publisher its own topic"
            )

    def _track(self, frame: Frame, stamp: int, simulated: int) -> Report:
        manager, began = self._manager, time.monotonic_ns()
        arrival = Arrival(simulated or began, self._clock.is_wanted)
        has_detector = manager.wants_detections and self._inputs.count_publishers("detections") > 0
        manager.see(frame, stamp, has_detector, arrival)
        if time.monotonic_ns() - began > manager.settings.image_timeout * SECOND:  # The process was held up meanwhile.
            manager.lose_camera()
        return manager.report

    def _bearing(self, report: Report, frame: Frame) -> Ray | None:
        if report.box and not report.lost and self._poses.camera_info is not None:
            try:
                return self._poses.ray_to(report.box.centre, frame[:2], self._manager.settings)
            except ValueError as error:
                self._warn(str(error))
        return None

    def _publish_positions(self) -> None:
        settings = self._manager.settings
        for seen, position in self._poses.settle(settings, self._manager.report.lost, time.monotonic()):
            if position and settings.target_frame:
                try:
                    self._outputs.publish_transform(seen.header, position, settings.target_frame)
                except ValueError as error:
                    self._warn(f"target_frame is not published: {error}")
            self._outputs.publish_position(seen.report, seen.header, position)

    def _publish_lost(self) -> None:
        self._outputs.publish_lost()
        self._publish_positions()

    def _on_depth(self, message: Image) -> None:
        try:
            self._poses.add_depth(message, time.monotonic())
        except ValueError as error:
            self._warn(f"depth refused: {error}")
        self._publish_positions()

    def _on_camera_info(self, message: CameraInfo) -> None:
        self._poses.camera_info = message

    def _on_selection(self, message: PolygonStamped) -> None:
        # In a silence the operator still sees the last image, and the target may be elsewhere in the next.
        stamp = stamp_of(message) or self._stamp
        self._manager.select([(point.x, point.y) for point in message.polygon.points], stamp)

    def _on_click(self, message: Point) -> None:
        if box := self._clicks.add(message.x, message.y, time.monotonic()):
            self._manager.start(box)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._manager.reset()
        self._clicks = Clicks()
        self._publish_lost()
        response.success, response.message = True, "the target is forgotten"
        return response

    def _on_save_target(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            path = save_target(self._manager.tracker, self._manager.settings.target_file)
        except ValueError as error:
            response.success, response.message = False, str(error)
        else:
            response.success, response.message = True, f"the target is saved in {path}"
        return response

    def _change_settings(self, changes: Mapping[str, Any]) -> None:
        transport = self._manager.settings.image_transport
        self._manager.configure(changes)
        if self._lifecycle.state == ACTIVE and self._manager.settings.image_transport != transport:
            self._activate()

    def _on_tick(self) -> None:
        self._ticks += 1
        self._clock.refresh()
        self._inputs.refresh()
        self._poses.has_depth = self._inputs.had_publisher("depth")
        simulated = self._simulated_time() / SECOND
        if self._watchdog.has_expired(time.monotonic(), simulated, self._manager.settings.image_timeout):
            self._outputs.publish_lost()
            if not self._is_silent:
                self._is_silent = True
                self._manager.lose_camera()
                self._warn(self._silence())
        self._publish_positions()
        self._outputs.events.is_open = is_due = self._ticks % TICKS_PER_STATUS == 0
        if is_due:
            self._publish_status()

    def _publish_status(self) -> None:
        manager, state = self._manager, self._lifecycle.state
        report, silence = manager.report, self._silence() if self._is_silent and state == ACTIVE else ""
        self._health.note_refused_targets(manager.refusals, manager.last_refusal)
        status = self._health.status(report, self._poses.range, silence, time.monotonic(), state)
        self._outputs.publish_status(status, self._image_topic)
        if silence and self._ticks - self._activation_tick >= TICKS_OF_GRACE:
            self._warn(silence)
        elif not silence and (report.lost, report.track_id) != (self._logged.lost, self._logged.track_id):
            self._node.get_logger().info(status.summary + (f" (track {report.track_id})" if report.box else ""))
        self._logged = report

    def _simulated_time(self) -> int:
        """In nanoseconds, or 0 if there is none to go by."""
        # A player that has ended stops the clock too, but unlike a paused one it takes its image publisher with it.
        return self._clock.now() if self._inputs.had_publisher("image") else 0

    def _silence(self) -> str:
        if self._health.is_refusing and self._inputs.had_publisher("image"):
            return f"no usable image on {self._image_topic}: {self._health.last_refusal}"
        return f"no image on {self._image_topic}: {self._inputs.why_no_image(self._manager.settings.image_transport)}"
