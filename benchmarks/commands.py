"""The commands' speed and memory, as a Markdown table: python benchmarks/commands.py

`ocst track` is timed in this process, from its arguments to its closed CSV, against OpenCV, rosbags or PyAV decoding
the same recording alone plus the Python API tracking the same frames alone. These are CPU times, so that a decoder's
threads count. Starting Python is reported apart.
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
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ocst_ros import Tracker
from ocst_ros.cli.main import main as ocst
from ocst_ros.evaluation.tables import table
from ocst_ros.io.bags.message_types import typestore
from ocst_ros.io.demo_clip import demo_frame, true_box
from ocst_ros.io.ros_messages import FOXGLOVE_VIDEO_TYPE, RAW_TYPE
from ocst_ros.io.video_writer import VideoWriter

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


def header(index: int) -> Any:
    types: dict[str, Any] = typestore().types
    time = types["builtin_interfaces/msg/Time"](*divmod(10**9 + index * 33_333_333, 10**9))
    return types["std_msgs/msg/Header"](time, "camera")


def raw_images(count: int) -> Iterator[Any]:
    for index, frame in enumerate(clip(count)):
        yield typestore().types[RAW_TYPE](header(index), *frame.shape[:2], "bgr8", 0, frame[0].nbytes, frame.ravel())


def h264_packets(count: int) -> Iterator[Any]:
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = next(clip(1)).shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 30)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency"}
    for index, frame in enumerate(clip(count)):
        (packet,) = encoder.encode(av.VideoFrame.from_ndarray(frame, "bgr24"))
        data = np.frombuffer(bytes(packet), np.uint8)
        yield typestore().types[FOXGLOVE_VIDEO_TYPE](header(index).stamp, "camera", data, "h264")


def write_bag(
    path: Path,
    count: int,
    storage: StoragePlugin = StoragePlugin.MCAP,
    camera: Callable[[int], Iterator[Any]] = raw_images,
    has_earlier_clock: bool = False,
    is_compressed: bool = False,
) -> None:
    store, bag = typestore(), Writer(path, version=8, storage_plugin=storage)
    if is_compressed:
        bag.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with bag:
        images = bag.add_connection("/camera/image_raw", next(camera(1)).__msgtype__, typestore=store)
        other = bag.add_connection("/other", "std_msgs/msg/Header", typestore=store)
        for index, image in enumerate(camera(count)):
            bag.write(images, 10**9 + index * 33_333_333, store.serialize_cdr(image, images.msgtype))
            if has_earlier_clock:
                bag.write(other, index, store.serialize_cdr(header(index), other.msgtype))


def camera_messages(path: Path) -> Iterator[Any]:
    with AnyReader([path]) as bag:
        for topic, _, data in bag.messages(bag.topics["/camera/image_raw"].connections):
            yield bag.deserialize(data, topic.msgtype)


def read_bag(path: Path) -> Iterator[np.ndarray]:
    return (image.data.reshape(image.height, image.width, 3) for image in camera_messages(path))


def read_h264_bag(path: Path) -> Iterator[np.ndarray]:
    decoder, reformatter = av.CodecContext.create("h264", "r"), av.video.reformatter.VideoReformatter()
    decoder.thread_count = 1
    for message in camera_messages(path):
        for frame in decoder.decode(av.Packet(message.data.tobytes())):
            yield reformatter.reformat(frame, format="bgr24", threads=1).to_ndarray()


def write_video(path: Path, count: int) -> None:
    with VideoWriter(path, 30) as video:
        for frame in clip(count):
            video.write(frame)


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
    "MCAP bag": ("mcap", write_bag, read_bag),
    "MCAP bag, zstd": ("zstd", partial(write_bag, is_compressed=True), read_bag),
    "MCAP bag with an earlier clock": ("clock", partial(write_bag, has_earlier_clock=True), read_bag),
    "MCAP bag of H.264": ("h264", partial(write_bag, camera=h264_packets), read_h264_bag),
    "SQLite bag": ("sqlite", partial(write_bag, storage=StoragePlugin.SQLITE3), read_bag),
    "video": ("clip.mp4", write_video, read_video),
    "folder": ("frames", write_folder, read_folder),
}


def seconds_for(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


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
    rounds = [[seconds_for(job, time.process_time) for job in jobs] for _ in range(repeats)]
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
