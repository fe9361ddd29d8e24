"""`ocst evaluate`: its options. The work is in evaluate_job.py, whose imports are too slow for `--help`."""

import argparse
import contextlib
from pathlib import Path

from ocst_ros.cli.options import add_setting_options, frame_number
from ocst_ros.evaluation.trial_names import CHOICES, HELP
from ocst_ros.settings import SETTINGS
from ocst_ros.warm_up import use_one_thread


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="one sequence, or a folder of sequences")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="score only these sequences")
    parser.add_argument(
        "--trackers",
        nargs="+",
        type=str.lower,
        metavar="NAME",
        help="corsvm, ocst, and OpenCV's csrt, kcf, mosse, mil, boosting, medianflow, tld, nano and vit, at their "
        "defaults and lost when their update fails "
        "(default: the algorithm that is set, or else corsvm and ocst)",
    )
    parser.add_argument("--models", type=Path, default="models", metavar="DIR", help="the ONNX files of nano and vit")
    parser.add_argument(
        "--origin", type=int, choices=(0, 1), default=1, help="what the labels call the first pixel (default 1, as OTB)"
    )
    parser.add_argument("--start", type=frame_number, default=0, metavar="N", help="begin at frame N, counted from 0")
    parser.add_argument("--frames", type=frame_number, metavar="N", help="use at most N frames of each sequence")
    parser.add_argument(
        "--trial",
        action="append",
        default=[],
        type=str.lower,
        choices=CHOICES,
        metavar="NAME",
        help=f"score what happens after this event; may be repeated: {HELP}",
    )
    parser.add_argument(
        "--fail-under", type=_auc, default=0.0, metavar="AUC", help="exit with status 1 if any tracker's AUC is lower"
    )

    outputs = parser.add_argument_group("outputs")
    outputs.add_argument("--each", action="store_true", help="also print a row for each sequence")
    outputs.add_argument("--json", type=Path, metavar="FILE", help="every figure, in all and for each sequence")
    outputs.add_argument("--plots", type=Path, metavar="DIR", help="success, precision and per-frame error plots")
    outputs.add_argument("--overwrite", action="store_true", help="replace outputs that exist")

    add_setting_options(parser, SETTINGS)


def run(options: argparse.Namespace) -> int:
    if options.trial and options.plots:
        raise ValueError("--plots is for whole sequences, and cannot be used with --trial")
    use_one_thread()
    from ocst_ros.cli.evaluate_job import evaluate

    return evaluate(options)


def _auc(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
