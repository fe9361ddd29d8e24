"""`ocst replay`: publish a recording to a running node."""

import argparse
import os
import re
import sys
import time
from pathlib import Path

from ocst_ros.cli.errors import require_ros
from ocst_ros.cli.options import add_topic_options, chosen_topics
from ocst_ros.io.ros_messages import IMAGE_TYPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a bag, a video or a folder of images")
    pace = parser.add_mutually_exclusive_group()
    pace.add_argument(
        "--step",
        action="store_true",
        help="wait for the node's answer to each frame, so none is dropped; raise its image_timeout on a busy machine",
    )
    pace.add_argument("--rate", type=float, default=1.0, help="speed, as a multiple of the recorded one (default: 1)")
    add("--namespace", default="", help="the node's namespace")
    add("--wait", type=float, default=120.0, metavar="SECONDS", help="how long to wait for the node (default: 120)")
    add("--delay", type=float, default=0.0, metavar="SECONDS", help="time for other subscribers to connect; 3 is safe")
    add("--fps", type=float, help="the frame rate of a folder of images (default: 30)")
    add_topic_options(parser)


def run(options: argparse.Namespace) -> int:
    if not 0.001 <= options.rate <= 1000:
        raise ValueError(f"--rate is {options.rate:g}, but must be from 0.001 to 1000")
    if not options.wait > 0:
        raise ValueError(f"--wait is {options.wait:g}, but must be above 0")
    if not 0 <= options.delay <= 3600:
        raise ValueError(f"--delay is {options.delay:g}, but must be from 0 to 3600")
    if not re.fullmatch(r"(/[A-Za-z_]\w*)*/?", "/" + options.namespace.lstrip("/"), re.ASCII):
        raise ValueError(f"--namespace is {options.namespace!r}, which is not a ROS name")
    require_ros()
    from ocst_ros.io.dds import profile_environment
    from ocst_ros.io.recordings import open_recording
    from ocst_ros.ros.player import Player

    chosen = chosen_topics(options)
    cameras = [] if options.topic else _image_topics(options.input)
    # Among several cameras the node's own is the one; any other problem is reported without waiting for it.
    recording = None if len(cameras) > 1 else open_recording(options.input, options.topic, options.fps)
    os.environ.update(profile_environment())
    with Player(options.namespace.strip("/")) as player:
        print("waiting for the tracker node", file=sys.stderr)
        player.connect(options.wait)
        own_camera = player.image_topic if player.image_topic in cameras else None
        recording = recording or open_recording(options.input, own_camera, options.fps)
        time.sleep(options.delay)
        print(f"replaying {options.input} on {player.image_topic}", file=sys.stderr)
        try:
            if options.step:
                for _ in player.step(recording, chosen):
                    pass
            else:
                player.play(recording, options.rate, chosen)
        finally:
            skipped = f"; {player.skipped} unusable frames skipped" if player.skipped else ""
            print(f"sent {player.sent} frames, of which the node answered {player.answered}{skipped}")
    if not player.answered:
        raise ValueError(f"the node answered no frame of {options.input}")
    return 0


def _image_topics(path: Path) -> list[str]:
    from ocst_ros.io.bags.reader import Bag, is_bag

    topics = Bag(path).topics.values() if path.exists() and is_bag(path) else ()
    return [topic.name for topic in topics if topic.type in IMAGE_TYPES]
