"""`ocst demo`: the real node on the generated clip, over real DDS."""

import argparse
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ocst_ros.box import Box
from ocst_ros.cli.errors import require_ros
from ocst_ros.settings import SETTINGS

FRAMES_PER_LINE = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    algorithm = SETTINGS["algorithm"]
    parser.add_argument("--algorithm", type=str.lower, choices=algorithm.choices, default=algorithm.default)
    parser.add_argument("--video", type=Path, default=Path("demo.webm"), metavar="FILE", help=".webm or .mp4")
    parser.add_argument("--overwrite", action="store_true", help="replace the video if it exists")


def run(options: argparse.Namespace) -> int:
    require_ros()
    from ocst_ros.cli.outputs import Outputs
    from ocst_ros.io.demo_clip import FRAME_RATE
    from ocst_ros.io.video_writer import VideoWriter

    with Outputs([], options.overwrite) as outputs:
        with VideoWriter(outputs.draft(options.video), FRAME_RATE) as video:
            _show_track(options.algorithm, video.write)
        outputs.keep()
    print(f"The annotated video is {options.video}")
    return 0


def _show_track(algorithm: str, write: Callable[[Any], None]) -> None:
    from ocst_ros.io.demo_clip import DemoRecording, demo_frame, true_box
    from ocst_ros.io.drawing import annotate
    from ocst_ros.ros.replay import replay

    on_target, flagged = [], []
    was_lost = False
    with contextlib.closing(replay(DemoRecording(), algorithm=algorithm, initial_box=true_box(0))) as answers:
        for frame, _, roi, confidence, lost in answers:
            truth, box = demo_frame(frame), Box(roi.x_offset, roi.y_offset, roi.width, roi.height)
            write(annotate(truth.image, box, confidence, lost))
            if truth.visible == 1:
                on_target.append(box.overlap(truth.box) > 0.5)
            elif truth.visible == 0:
                flagged.append(lost)
            if frame == 0:
                print("frame  target/bbox (x, y, w, h)  target/confidence  target/lost  in view")
            if frame % FRAMES_PER_LINE == 0 or lost != was_lost:
                numbers = "{:5d} {:5d} {:5d} {:5d}".format(*box)
                print(f"{frame:5d}  {numbers:>24}  {confidence:17.2f}  {lost!s:>11}  {truth.visible:7.0%}", flush=True)
            was_lost = lost
    print(f"The box was on the target in {sum(on_target)} of the {len(on_target)} frames where all of it is in view.")
    print(f"Lost was set in {sum(flagged)} of the {len(flagged)} frames where it is hidden.")
