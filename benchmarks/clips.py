"""The labelled clips that the accuracy benchmarks share, in two halves.

Constants are tuned and the judge is fitted on the clips in tuning_clips.txt. All others confirm the result.
"""

import argparse
from pathlib import Path

from ocst_ros.evaluation.sequences import LabelledSequence, load_sequences

HALVES = "tuning", "confirming"
TUNING_CLIPS = Path(__file__).with_name("tuning_clips.txt").read_text().split()


def clip_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", type=Path, help="a folder of labelled clips, as `ocst evaluate` takes")
    parser.add_argument("--half", choices=HALVES, help="measure only this half of the clips")
    parser.add_argument("--only", nargs="+", default=(), metavar="NAME", help="measure only these clips")
    return parser


def chosen_halves(options: argparse.Namespace, most_frames: int | None = None) -> dict[str, list[LabelledSequence]]:
    """The chosen clips of each half that has any."""
    try:
        sequences = load_sequences(options.sequences, options.only, most_frames=most_frames)
    except ValueError as error:
        raise SystemExit(str(error)) from None
    halves = {
        half: [each for each in sequences if (each.name in TUNING_CLIPS) == (half == "tuning")]
        for half in ([options.half] if options.half else HALVES)
    }
    if not any(halves.values()):
        raise SystemExit(f"none of these clips is in the {options.half} half")
    return {half: clips for half, clips in halves.items() if clips}
