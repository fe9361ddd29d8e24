"""The labelled clips that the accuracy benchmarks share, in two halves.

Constants are tuned and the judge is fitted on the clips in tuning_clips.txt. All others confirm the result.
Parts of one recording are in the same half. The footage and the labels are the work of each set's authors:

    OTB-100   Basketball, Bird2, BlurCar2, Coke, Couple, Crossing, David, David3, Deer, Dog, FaceOcc1, Freeman1, Girl,
              Jogging-1, Jogging-2, Lemming, Singer1, Skiing, Soccer, Surfer, Tiger2, Toy, Woman
    UAV123    at 10 frames a second: bike1, boat5, building4, car14, car16_1, car16_2, group1_1, group3_2, person12_1,
              person12_2, person9, truck2, truck4_1, wakeboard10, wakeboard4, wakeboard7
    DTB70     Animal3, BMX3, Gull1, Gull2
    UAVDT     S0310, S0601, S1301
    TLD       TLD_car, TLD_pedestrian2, with corners converted to sizes
    DLUT      Caviar1
    VOT2014   vot14_ball, cut to its 602 labels

All but Crossing and Girl were re-encoded as H.264, so the originals score a little differently. Tiger2 is MILTrack's
grey 320x240 original, with OTB's labels halved. The crowds are ETH-Sunnyday, TUD-Campus and TUD-Stadtmitte of MOT15,
each a folder with video.mp4 and MOTChallenge's gt.txt.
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
