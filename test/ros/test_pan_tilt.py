"""The example controller steers a simulated pan-tilt camera by the real node's output."""

import math
import signal

import cv2
import pytest
from geometry_msgs.msg import Twist
from harness import image_message

from ocst_ros.box import Box
from ocst_ros.io.demo_clip import draw_target

VIEW = (240, 180)
FOCAL_LENGTH = 600.0
FRAME_SECONDS = 1 / 30
SIDE = 50.0
GAIN = 1.5
STOP = Twist()


class Rig:
    """A narrow view of the demo's landscape. Simulated time advances by one frame for each command."""

    def __init__(self, probe):
        self.probe = probe
        self.camera = probe.camera()
        self.commands = probe.collect(Twist, "cmd_vel")
        self.aim = [200.0, 200.0]
        self.target = [230.0, 180.0]

    @property
    def error(self):
        return math.dist(self.aim, self.target)

    def view(self, is_hidden=False):
        world = draw_target(None if is_hidden else Box.around(*self.target, SIDE, SIDE))
        return image_message(cv2.getRectSubPix(world, VIEW, (self.aim[0] - 0.5, self.aim[1] - 0.5)))

    def step(self, is_hidden=False):
        answer = self.camera.step(self.view(is_hidden))
        self.probe.wait_until(lambda: self.is_obeyed(answer.box), "the command for this box")
        self.aim[0] -= self.commands[-1].angular.z * FRAME_SECONDS * FOCAL_LENGTH
        self.aim[1] += self.commands[-1].angular.y * FRAME_SECONDS * FOCAL_LENGTH
        return answer

    def is_obeyed(self, box):
        """Whether the last command is for this box, to within the rounding of target/bbox."""
        if box is None:
            return self.commands[-1] == STOP
        turn = self.commands[-1].angular
        aimed_at = VIEW[0] / 2 * (1 - turn.z / GAIN), VIEW[1] / 2 * (1 + turn.y / GAIN)
        return aimed_at == pytest.approx(box.clipped(*VIEW).centre, abs=0.51)

    def next_commands(self, count):
        start = len(self.commands)
        self.probe.wait_until(lambda: len(self.commands) >= start + count, "commands")
        return self.commands[start:]

    def chase(self, frames):
        errors = []
        for _ in range(frames):
            self.target[0] += 2.0
            self.target[1] += 0.5
            assert not self.step().lost
            errors.append(self.error)
        return errors

    def wait_for_motion(self):
        """The camera holds still meanwhile, with the target off its centre."""
        self.probe.wait_until(
            lambda: self.camera.step(self.view()) and self.commands and self.commands[-1] != STOP, "a command"
        )

    def assert_stops(self):
        self.probe.wait_until(lambda: self.commands[-1] == STOP, "the command to be zero")
        assert all(command == STOP for command in self.next_commands(10))


@pytest.fixture
def start_rig(probe, start_node, start_example):
    def start(controller_timeout):
        node = start_node(initial_box=list(Box.around(VIEW[0] / 2 + 30, VIEW[1] / 2 - 20, SIDE, SIDE)))
        options = {"image_width": VIEW[0], "image_height": VIEW[1], "timeout": controller_timeout}
        controller, rig = start_example("pan_tilt_controller.py", **options), Rig(probe)
        rig.wait_for_motion()
        return rig, node, controller

    return start


def test_the_target_stays_centred_and_the_camera_rests_while_it_is_hidden(start_rig):
    rig, _, _ = start_rig(controller_timeout=3600.0)
    errors = rig.chase(80)
    # The target has moved 165 px, out of the first view. A proportional controller trails it by 8 px.
    assert max(errors[20:]) < 16

    assert rig.step(is_hidden=True).lost
    rig.assert_stops()
    start = len(rig.commands)
    assert all(rig.step(is_hidden=True).lost for _ in range(10))
    assert all(command == STOP for command in rig.commands[start:])

    rig.target[0] += 15
    assert not all(rig.step().lost for _ in range(30))
    assert max(rig.chase(20)[10:]) < 16


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_controllers_last_command_is_zero(start_rig, number):
    rig, _, controller = start_rig(controller_timeout=3600.0)
    assert controller.stop(number) == 0
    rig.probe.wait_until(lambda: rig.commands[-1] == STOP, "the controller's last command")


def test_the_command_is_zero_after_the_camera_stops(start_rig):
    rig, _, _ = start_rig(controller_timeout=3600.0)
    assert rig.probe.set_parameters(image_timeout=0.5).successful
    rig.assert_stops()


def test_the_command_is_zero_after_the_camera_hangs(start_rig):
    rig, _, _ = start_rig(controller_timeout=3600.0)
    assert rig.probe.set_parameters(frozen_timeout=1.0).successful
    hung = rig.view()
    rig.probe.wait_until(lambda: rig.camera.step(hung).lost, "lost")
    rig.assert_stops()


def test_the_command_is_zero_after_the_tracker_is_killed(start_rig):
    rig, node, _ = start_rig(controller_timeout=0.3)
    node.stop(signal.SIGKILL)
    rig.assert_stops()
