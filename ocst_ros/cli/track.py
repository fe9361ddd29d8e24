"""`ocst track`: its options. The work is in track_job.py, whose imports are too slow for `--help`."""

import argparse
import math
from pathlib import Path
from typing import Any

from ocst_ros.box import Box
from ocst_ros.cli.options import add_setting_options, add_topic_options, frame_number
from ocst_ros.settings import SETTINGS
from ocst_ros.stream.settings import parse_box
from ocst_ros.warm_up import use_one_thread

DETECTION_SETTINGS = (
    "detection_class",
    "detection_min_score",
    "detection_image_size",
    "detection_letterbox",
    "start_on_detection",
    "retarget_after",
    "history_megabytes",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a ROS 2 or ROS 1 bag, a video or a folder of images")
    parser.add_argument("--fps", type=float, help="the frame rate of a folder of images (default 30)")

    target = parser.add_argument_group(
        "target", "One of these overrides initial_box. With none, the bag's own ROI and detections topics are used."
    )
    one = target.add_mutually_exclusive_group()
    one.add_argument("--box", type=_box, action=_Once, metavar="X,Y,W,H", help="the target in the first frame, in px")
    one.add_argument("--point", type=_point, action=_Once, metavar="X,Y", help="a point on it, as if it were tapped")
    one.add_argument("--pick", action="store_true", help="show the first frame, to drag a box on; needs python3-tk")
    target.add_argument("--start", type=frame_number, default=0, metavar="N", help="begin at frame N, counted from 0")

    add_topic_options(parser)

    outputs = parser.add_argument_group("outputs")
    outputs.add_argument("--csv", type=Path, metavar="FILE", help="a row for each frame")
    outputs.add_argument("--video", type=Path, metavar="FILE", help="the annotated frames, as .webm or .mp4")
    outputs.add_argument("--plot", type=Path, metavar="FILE", help="confidence over time, as .png, .svg or .pdf")
    outputs.add_argument("--bag", type=Path, metavar="DIR", help="a ROS 2 bag of the node's output topics")
    outputs.add_argument("--overwrite", action="store_true", help="replace outputs that exist")

    add_setting_options(parser, [*SETTINGS, *DETECTION_SETTINGS])


def run(options: argparse.Namespace) -> int:
    use_one_thread()
    from ocst_ros.cli.track_job import track

    return track(options)


class _Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any, *_: Any) -> None:  # type: ignore[override]
        if getattr(options, self.dest) is not None:
            raise argparse.ArgumentError(self, "given twice, but there is one target; run the command for each")
        setattr(options, self.dest, value)


def _box(text: str) -> Box:
    try:
        box = parse_box(text)
    except ValueError:
        box = None
    if box is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not four numbers, x,y,width,height, with a positive size")
    return box


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers, x,y")
    return x, y
