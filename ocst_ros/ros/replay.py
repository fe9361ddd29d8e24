"""A recording through a tracker node of its own, over real DDS: for the demo and for users' regression tests."""

import contextlib
import json
import multiprocessing
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ocst_ros.io.dds import our_profile, private_environment
from ocst_ros.io.parameter_file import read_parameters
from ocst_ros.io.recordings import Recording, open_recording
from ocst_ros.io.signals import stop_signals
from ocst_ros.ros.player import POLL_SECONDS, Answer, Player
from ocst_ros.stream.settings import split_parameters

# Room for a first compilation on a slow machine; a node that exits is noticed at once.
START_SECONDS = 600.0
# Stepping has no pace, so a pause between frames is not a dead camera. And nothing else would activate the node.
STEPPING = {"image_timeout": 3600.0, "autostart": True}


def replay(
    recording: Recording | Path | str, params_file: Path | str | None = None, **parameters: Any
) -> Generator[Answer, None, None]:
    """Start a node with these parameters, step through the recording, and yield the node's answer to each frame.

    The node runs in an unused domain on this machine, so nothing else hears it. Keywords override `params_file`.
    It uses ROS's default middleware and none of your settings for it. `image_timeout` is off, and a malformed frame
    gets no answer.
    """
    if not isinstance(recording, Recording):
        recording = open_recording(recording)
    given = (read_parameters(params_file) if params_file else {}) | parameters
    for_tracker, for_node = split_parameters(given)
    values = for_tracker | for_node | STEPPING | {"use_sim_time": given.get("use_sim_time", False)}
    options = [f"{name}:={json.dumps(value)}" for name, value in values.items()]
    node_command = ["ocst_ros.ros.main", "--ros-args", *(word for option in options for word in ("-p", option))]
    # The player too is a new process: Fast DDS reads its settings once, and this one may have the user's already.
    answers, players_end = multiprocessing.Pipe()
    with (
        answers,
        players_end,
        private_environment() as environment,
        _running(node_command, environment) as node,
        _running([__name__, str(players_end.fileno())], environment, pass_fds=[players_end.fileno()]) as player,
    ):
        players_end.close()
        answers.send(recording)
        while isinstance(received := _receive(answers, node, player), Answer):
            yield received
        player.wait()
        if received is not None:
            raise received


@contextlib.contextmanager
def _running(command: list[str], environment: dict[str, str], **options: Any) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, "-m", *command], env=environment | our_profile(), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _receive(answers: Connection, node: subprocess.Popen, player: subprocess.Popen) -> Any:
    while not answers.poll(POLL_SECONDS):
        if node.poll() is not None:
            raise ChildProcessError(f"the tracker node exited with status {node.returncode}")
    try:
        return answers.recv()
    except (EOFError, ConnectionError):
        raise ChildProcessError(f"the player exited with status {player.wait()}") from None


def _play(caller: Connection) -> None:
    """The player's process. It receives the recording, and sends each answer and then None, or the error."""
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError), Player() as player:
        try:
            recording = caller.recv()
            player.connect(START_SECONDS)
            for answer in player.step(recording):
                caller.send(answer)
            caller.send(None)
        except (ValueError, OSError) as error:
            caller.send(error)


if __name__ == "__main__":
    _play(Connection(int(sys.argv[1])))
