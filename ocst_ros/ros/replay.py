"""A recording through a tracker node of its own, over real DDS: for the demo and for users' regression tests."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from ocst_ros.io.dds import private_domain, profile_environment
from ocst_ros.io.parameter_file import read_parameters
from ocst_ros.io.recordings import Recording, open_recording
from ocst_ros.ros.player import Answer, Player
from ocst_ros.stream.settings import split_parameters

# Room for a first compilation on a slow machine; a node that exits is noticed at once.
START_SECONDS = 600.0
# Stepping has no pace, so a pause between frames is not a dead camera.
STEPPING = {"image_timeout": 3600.0}


def replay(
    recording: Recording | Path | str, params_file: Path | str | None = None, **parameters: Any
) -> Generator[Answer, None, None]:
    """Start a node with these parameters, step through the recording, and yield the node's answer to each frame.

    The node runs in an unused domain on this machine, so nothing else hears it. Keywords override `params_file`.
    """
    if not isinstance(recording, Recording):
        recording = open_recording(recording)
    for_tracker, for_node = split_parameters((read_parameters(params_file) if params_file else {}) | parameters)
    with contextlib.ExitStack() as stack:
        with private_domain():
            os.environ.update(profile_environment())
            node = stack.enter_context(_running_node(for_tracker | for_node | STEPPING))
            player = stack.enter_context(Player(check=lambda: _check_running(node)))
        player.connect(START_SECONDS)
        yield from player.step(recording)


@contextlib.contextmanager
def _running_node(parameters: dict[str, Any]) -> Iterator[subprocess.Popen]:
    options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
    with subprocess.Popen([sys.executable, "-m", "ocst_ros.ros.main", "--ros-args", *options]) as node:
        try:
            yield node
        finally:
            node.terminate()


def _check_running(node: subprocess.Popen) -> None:
    if node.poll() is not None:
        raise ChildProcessError(f"the tracker node exited with status {node.returncode}")
