"""The commands' speed and memory, as a Markdown table: python benchmarks/commands.py

`ocst track` is timed in this process, from its arguments to its closed CSV, against OpenCV or rosbags decoding the
same recording alone plus the Python API tracking the same frames alone. Starting Python is reported apart.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread, warm_up

use_one_thread()

import argparse
import contextlib
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer

from ocst_ros import Tracker
from ocst_ros.cli.main import main as ocst
from ocst_ros.evaluation.tables import table
from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.demo_clip import demo_frame, true_box

BOX = ("--box", ",".join(map(repr, true_box(0))))
COMMAND = (sys.executable, "-m", "ocst_ros.cli.main")
# Linux starts a child's ru_maxrss at its parent's, so the command reports its own peak.
PEAK_PROGRAM = (
    "import pathlib, sys; from ocst_ros.cli.main import main; status = main(); "
    "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]); sys.exit(status)"
)


def clip(count: int) -> Iterator[np.ndarray]:
    """To and fro over the part of the demo clip in which the target is in view."""
    frames = [demo_frame(index).image for index in range(60)]
    cycle = frames + frames[-2:0:-1]
    return (cycle[index % len(cycle)] for index in range(count))


def write_bag(path: Path, count: int, storage: StoragePlugin) -> None:
    store = typestore()
    types: dict[str, Any] = store.types
    with Writer(path, version=8, storage_plugin=storage) as bag:
        topic = bag.add_connection("/camera/image_raw", "sensor_msgs/msg/Image", typestore=store)
        for index, frame in enumerate(clip(count)):
            stamp, (height, width) = 10**9 + index * 33_333_333, frame.shape[:2]
            header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9)), "camera")
            image = types[topic.msgtype](header, height, width, "bgr8", 0, 3 * width, frame.ravel())
            bag.write(topic, stamp, store.serialize_cdr(image, topic.msgtype))


def read_bag(path: Path) -> Iterator[np.ndarray]:
    with AnyReader([path]) as bag:
        for topic, _, data in bag.messages():
            image: Any = bag.deserialize(data, topic.msgtype)
            yield image.data.reshape(image.height, image.width, 3)


def write_video(path: Path, count: int) -> None:
    video = cv2.VideoWriter(str(path), int.from_bytes(b"mp4v", "little"), 30, next(clip(1)).shape[1::-1])
    for frame in clip(count):
        video.write(frame)
    video.release()


def read_video(path: Path) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def write_folder(path: Path, count: int) -> None:
    path.mkdir()
    for index, frame in enumerate(clip(count)):
        cv2.imwrite(str(path / f"{index:06}.jpg"), frame)


def read_folder(path: Path) -> Iterator[np.ndarray]:
    return (cv2.imread(str(file)) for file in sorted(path.iterdir()))


KINDS = {
    "MCAP bag": ("mcap", lambda path, count: write_bag(path, count, StoragePlugin.MCAP), read_bag),
    "SQLite bag": ("sqlite", lambda path, count: write_bag(path, count, StoragePlugin.SQLITE3), read_bag),
    "video": ("clip.mp4", write_video, read_video),
    "folder": ("frames", write_folder, read_folder),
}


def seconds_for(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_program(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def speed_row(kind: str, path: Path, read: Callable[[Path], Iterator[np.ndarray]], repeats: int) -> list[str]:
    frames = list(read(path))

    def track_alone() -> None:
        tracker = Tracker()
        tracker.init(frames[0], true_box(0))
        for frame in frames[1:]:
            tracker.update(frame)

    def command() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            if ocst(["track", str(path), *BOX, "--csv", str(path.parent / "track.csv"), "--overwrite"]):
                raise SystemExit(f"ocst track failed on the {kind}")

    jobs = (command, lambda: sum(1 for _ in read(path)), track_alone)
    rounds = [[seconds_for(job) for job in jobs] for _ in range(repeats)]
    whole, decoding, tracking = 1e3 * np.min(rounds, axis=0) / len(frames)
    measured = f"{whole / (decoding + tracking):.2f} times ({whole:.2f} ms against {decoding:.2f} + {tracking:.2f})"
    return [f"`ocst track`, {kind}, against decoding plus tracking", "at most 1.2 times", measured]


def peak_megabytes(path: Path) -> float:
    outputs = ("--csv", f"{path}.csv", "--plot", f"{path}.png", "--bag", f"{path}.out")
    return int(run_program(sys.executable, "-c", PEAK_PROGRAM, "track", path, *BOX, *outputs).split()[-1]) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1000, help="the length of the recordings")
    parser.add_argument("--repeats", type=int, default=5, help="each time is the best of this many")
    options = parser.parse_args()
    warm_up()

    def best_run(*words: object) -> str:
        return f"{min(seconds_for(lambda: run_program(*COMMAND, *words)) for _ in range(options.repeats)):.2f} s"

    speed_rows, memory_rows = [], []
    for kind, (name, write, read) in KINDS.items():
        with tempfile.TemporaryDirectory() as scratch:
            short, long = Path(scratch, f"short_{name}"), Path(scratch, name)
            write(short, options.frames // 10)
            write(long, options.frames)
            speed_rows.append(speed_row(kind, long, read, options.repeats))
            peaks = f"{peak_megabytes(short):.0f} MB, then {peak_megabytes(long):.0f} MB"
            memory_rows.append(
                [f"peak memory, {kind} of {options.frames // 10} frames, then ten times that", "the same", peaks]
            )
    with tempfile.TemporaryDirectory() as scratch:
        write_folder(Path(scratch, "one"), 1)
        start_rows = [
            [
                "`ocst track` on one frame, with Python's start",
                "under 2 s",
                best_run("track", Path(scratch, "one"), *BOX),
            ],
            ["`ocst --help`", "under 0.3 s", best_run("--help")],
            ["`ocst track --help`", "under 0.3 s", best_run("track", "--help")],
        ]
    print(table(["what", "target", "measured"], speed_rows + memory_rows + start_rows, text_columns=3))


if __name__ == "__main__":
    main()
