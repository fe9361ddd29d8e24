"""`--pick` in a real window, on a screen of its own, with a real mouse."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import ImageGrab
from recorded import csv_numbers, images, write_folder

from ocst_ros.cli.main import main

HAS_SCREEN = shutil.which("Xvfb") and shutil.which("xdotool") and importlib.util.find_spec("_tkinter")
needs_screen = pytest.mark.skipif(not HAS_SCREEN, reason="needs Xvfb, xdotool and Tk")


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "500x400x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def pick(display, tmp_path):
    """Starts the command on these frames, and gives it with a function that acts in its window."""
    environment, started = os.environ | {"DISPLAY": display}, []

    def xdotool(*words):
        return subprocess.check_output(["xdotool", *map(str, words)], env=environment, text=True, timeout=120)

    def start(frames, *options):
        folder = write_folder(tmp_path / "frames", frames)
        program = [sys.executable, "-m", "ocst_ros.cli.main", "track", folder, "--pick", "--csv", tmp_path / "out.csv"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*program, *options], env=environment, **pipes))
        window = xdotool("search", "--sync", "--onlyvisible", "--name", "drag a box").strip()
        return started[0], lambda x, y, *action: xdotool("mousemove", "--window", window, x, y, *action)

    yield start
    for command in started:
        command.kill()
        command.communicate()


@needs_screen
def test_the_dragged_box_is_tracked_and_printed(pick, display, tmp_path):
    command, at = pick(images(6), "--start", "2")
    at(200, 30, "click", 1)
    at(56, 126, "mousedown", 1)
    expected = cv2.cvtColor(images(3)[2], cv2.COLOR_BGR2RGB)
    assert any(
        np.array_equal(np.array(ImageGrab.grab(xdisplay=display))[:100, :150], expected[:100, :150]) for _ in range(999)
    )
    at(26, 96, "mouseup", 1)
    out, _ = command.communicate()
    assert command.returncode == 0 and out.startswith("picked --box 26,96,30,30\n")
    rows = csv_numbers(tmp_path / "out.csv")
    assert len(rows) == 4 and rows[0, :4].tolist() == [26, 96, 30, 30]


@needs_screen
def test_a_frame_larger_than_the_screen_is_shrunk_and_a_drag_may_leave_it(pick):
    command, at = pick([cv2.resize(images(1)[0], (900, 600))])
    at(400, 250, "mousedown", 1)
    at(480, 280, "mouseup", 1)
    assert command.communicate()[0].startswith("picked --box 800,500,100,60\n")


@needs_screen
@pytest.mark.parametrize(
    ("way", "status", "cause"), [("Escape", 1, "no box was picked"), ("signal", 130, "interrupted")]
)
def test_giving_up_writes_nothing(pick, tmp_path, way, status, cause):
    command, at = pick(images(1))
    at(10, 10, "key", "Escape") if way == "Escape" else command.send_signal(signal.SIGTERM)
    assert (command.communicate(), command.returncode) == (("", f"ocst track: {cause}\n"), status)
    assert [path.name for path in tmp_path.iterdir()] == ["frames"]


def test_with_no_screen_it_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    assert main(["track", str(write_folder(tmp_path / "frames", images(1))), "--pick"]) == 1
    assert "give --box or --point" in capsys.readouterr().err
