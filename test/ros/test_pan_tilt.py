"""The example controller steers a simulated pan-tilt camera by the real node's output."""

import math
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from geometry_msgs.msg import Twist
from harness import PATIENCE, image_message

from ocst_ros.box import Box
from ocst_ros.io.demo_clip import draw_target

CONTROLLER = Path(__file__).parents[2] / "examples" / "pan_tilt_controller.py"
VIEW = (240, 180)
FOCAL_LENGTH = 600.0
FRAME_SECONDS = 1 / 30
SIDE = 50.0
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
        command = self.next_commands(2)[-1]
        self.aim[0] -= command.angular.z * FRAME_SECONDS * FOCAL_LENGTH
        self.aim[1] += command.angular.y * FRAME_SECONDS * FOCAL_LENGTH
        return answer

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
        self.probe.wait_until(lambda: self.chase(1) and self.commands[-1] != STOP, "the camera to move")

    def assert_stops(self):
        self.probe.wait_until(lambda: self.commands[-1] == STOP, "the command to be zero")
        assert all(command == STOP for command in self.next_commands(10))


@pytest.fixture
def start_rig(probe, start_node):
    controllers = []

    def start(controller_timeout, **parameters):
        node = start_node(initial_box=list(Box.around(VIEW[0] / 2 + 30, VIEW[1] / 2 - 20, SIDE, SIDE)), **parameters)
        options = [f"image_width:={VIEW[0]}", f"image_height:={VIEW[1]}", f"timeout:={controller_timeout}"]
        arguments = ["--ros-args", "-r", f"__ns:={probe.namespace}", *(w for o in options for w in ("-p", o))]
        controllers.append(subprocess.Popen([sys.executable, CONTROLLER, *arguments]))
        rig = Rig(probe)
        # The camera holds still until the controller hears the node.
        probe.wait_until(lambda: rig.step() and rig.commands[-1] != STOP, "the first command")
        return rig, node, controllers[-1]

    yield start
    for controller in controllers:
        controller.terminate()
        assert controller.wait(PATIENCE) == 0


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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_the_controllers_last_command_is_zero(start_rig, number):
    rig, _, controller = start_rig(controller_timeout=3600.0)
    rig.wait_for_motion()
    controller.send_signal(number)
    assert controller.wait(PATIENCE) == 0
    rig.probe.wait_until(lambda: rig.commands[-1] == STOP, "the controller's last command")


def test_the_command_is_zero_after_the_camera_stops(start_rig):
    rig, _, _ = start_rig(controller_timeout=3600.0)
    rig.wait_for_motion()
    assert rig.probe.set_parameters(image_timeout=0.5).successful
    rig.assert_stops()


def test_the_command_is_zero_after_the_camera_hangs(start_rig):
    rig, _, _ = start_rig(controller_timeout=3600.0)
    rig.wait_for_motion()
    assert rig.probe.set_parameters(frozen_timeout=1.0).successful
    hung = rig.view()
    rig.probe.wait_until(lambda: rig.camera.step(hung).lost, "lost")
    rig.assert_stops()


def test_the_command_is_zero_after_the_tracker_is_killed(start_rig):
    rig, node, _ = start_rig(controller_timeout=0.3)
    rig.wait_for_motion()
    node.stop(signal.SIGKILL)
    rig.assert_stops()
