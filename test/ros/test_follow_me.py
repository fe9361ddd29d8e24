"""The example controller drives a simulated robot by the real node's pose. Time passes only from frame to frame."""

import cmath
import itertools
import signal

import pytest
from geometry_msgs.msg import Twist
from harness import FIRST_STAMP_NS, LATCHED, header, image_message, pinhole
from sensor_msgs.msg import CameraInfo, Image
from world import FOCAL_LENGTH, HEIGHT, WIDTH, Robot, person, pillar

PERIOD = 1 / 15
DISTANCE, WALKING_SPEED = 2.5, 0.7
STOP = Twist()
PILLAR = pillar(6.3 + 1.7j)


class Run:
    def __init__(self, probe, start_node, start_example, environment, looks=1, timeout=3600):
        from vision_msgs.msg import Detection2D

        self.probe, self.robot, self.owner = probe, Robot(), person(looks, 3.0 + 0j)
        probe.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(pinhole(WIDTH, HEIGHT, FOCAL_LENGTH))
        self.node = start_node(environment=environment, initial_box=list(self.robot.box(self.owner)))
        self.controller = start_example("follow_me.py", distance=DISTANCE, max_speed=1.2, timeout=timeout)
        self.commands = probe.collect(Twist, "cmd_vel")
        self.detections = probe.collect(Detection2D, "target/detection")
        self.depth, self.camera = probe.publisher(Image, "depth"), probe.camera()
        self.stamps = itertools.count(FIRST_STAMP_NS, round(PERIOD * 1e9))
        self.probe.wait_until(lambda: self.show() and self.commands and self.commands[-1] != STOP, "a command")

    def show(self, *others):
        """The node's last word on the next frame."""
        picture, millimetres = self.robot.look([self.owner, *others])
        depth = image_message(millimetres, "16UC1")
        depth.header = header(stamp := next(self.stamps))
        self.depth.publish(depth)
        self.camera.step(image_message(picture), stamp)
        self.probe.wait_until(lambda: self.detections and self.detections[-1].header == depth.header)
        return self.detections[-1]

    def step(self, *others):
        """Show a frame and obey the controller. Returns the published position's error, or None if there was none."""
        self.commands[:] = self.commands[-1:]
        detection, truth = self.show(*others), self.robot.where(self.owner)
        position = detection.results[0].pose.pose.position
        if not detection.bbox.size_x:
            self.wait_for_stop()
        if not position.z:  # The robot stands, as it would by the controller's timeout, which has a test of its own.
            return None
        self.probe.wait_until(lambda: len(self.commands) > 1, "the command for this pose")
        self.robot.drive(self.commands[-1].linear.x, self.commands[-1].angular.z, PERIOD)
        return position.x - truth[0], position.z - truth[1]

    def walk(self, turn=0.0):
        heading = self.owner.heading + turn * PERIOD
        self.owner = self.owner._replace(
            place=self.owner.place + cmath.rect(WALKING_SPEED * PERIOD, heading), heading=heading
        )

    def wait_for_stop(self):
        self.probe.wait_until(lambda: self.commands[-1] == STOP, "the robot to stop")


@pytest.fixture
def start_run(probe, start_node, start_example, vision_environment):
    return lambda **options: Run(probe, start_node, start_example, vision_environment, **options)


def crossing(looks, index):
    """A stranger who hides the owner at about frame 35."""
    return person(looks, complex(3.7, 0.07 * (35 - index)))


def are_the_owners(errors):
    return all(abs(error[0]) < 0.4 and abs(error[1]) < 0.05 for error in errors if error)


def test_the_robot_follows_through_a_crossing_a_turn_and_behind_a_pillar(start_run):
    run, errors, distances = start_run(), [], []
    for index in range(240):
        run.walk(turn=0.8 if 70 <= index < 100 else 0)
        errors.append(run.step(crossing(11, index), PILLAR))
        distances.append(abs(run.owner.place - run.robot.place))
    assert are_the_owners(errors)
    assert None in errors[30:45] and None in errors[120:160] and errors.count(None) < len(errors) / 3
    assert min(distances) > DISTANCE and distances[-1] < DISTANCE + 0.5


def test_a_stranger_in_the_same_clothes_does_not_lead_the_robot_away(start_run):
    run, errors = start_run(looks=3), []
    for index in range(60):
        run.walk()
        errors.append(run.step(crossing(3, index)))
    assert any(errors[-10:]) and are_the_owners(errors)


def test_the_robot_stops_when_the_poses_cease(start_run):
    run = start_run(timeout=0.3)
    run.node.stop(signal.SIGKILL)
    run.wait_for_stop()


def test_the_controllers_last_command_is_zero(start_run):
    run = start_run()
    assert run.controller.stop(signal.SIGHUP) == 0
    run.wait_for_stop()
