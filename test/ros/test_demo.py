import re
import signal
import subprocess
import sys

import pytest

from ocst_ros.cli.main import main
from ocst_ros.io.demo_clip import FRAME_COUNT
from ocst_ros.io.recordings import open_recording

DEMO = [sys.executable, "-m", "ocst_ros.cli.main", "demo"]


@pytest.mark.ros
def test_the_demo_follows_loses_and_finds_the_target(tmp_path):
    output = subprocess.check_output(DEMO, cwd=tmp_path, text=True, timeout=300)
    (held, in_view), (flagged, hidden) = (map(int, pair) for pair in re.findall(r"in (\d+) of the (\d+)", output))
    assert held >= 0.9 * in_view > 0
    assert flagged == hidden > 0
    last_row = re.findall(r"^ *\d+ .*%$", output, re.MULTILINE)[-1]
    assert last_row.split()[-2:] == ["False", "100%"]
    assert sum(1 for _ in open_recording(tmp_path / "demo.webm")) == FRAME_COUNT


@pytest.mark.ros
def test_a_stopped_demo_leaves_no_node_and_no_file(tmp_path):
    with subprocess.Popen(DEMO, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout.readline().startswith("frame")
        demo.send_signal(signal.SIGTERM)
        demo.communicate(timeout=60)  # The pipe stays open for as long as the node lives.
    assert demo.returncode == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.ros
def test_an_existing_video_is_kept(tmp_path):
    (tmp_path / "demo.webm").write_text("mine")
    result = subprocess.run(DEMO, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "--overwrite" in result.stderr
    assert (tmp_path / "demo.webm").read_text() == "mine"


@pytest.mark.parametrize("arguments", [["demo"], ["replay", "bag"]])
def test_without_ros_the_commands_say_how_to_get_it(monkeypatch, capsys, arguments):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert main(arguments) == 1
    assert "'ros' extra" in capsys.readouterr().err
