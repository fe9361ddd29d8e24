"""A tap against the true first box, as a Markdown table: python benchmarks/tap.py SEQUENCES

Each clip is tracked from its first label, from a tap at that label's centre, and from a tap that misses the centre.
A frame is on target if the published centre is inside the true box. Shares are taken per clip and then averaged;
the last column adds up the frames of all clips instead.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from clips import HALVES, chosen_halves, clip_parser

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.sequences import LabelledSequence, label_files
from ocst_ros.evaluation.tables import table

STARTS = "the true box", "a tap at its centre", "a tap off its centre"
MISS = 0.25  # of the box's width and height
COLUMNS = "half", "from", "first overlap", "on target", "of the true box's", "the same, by frames"


class Score(NamedTuple):
    first_overlap: float
    on_target: int  # frames
    visible: int


def score(clip: LabelledSequence, direction: float) -> list[Score]:
    """One for each of STARTS. The tap that misses lies in this direction from the centre."""
    frames, labels = clip.images(as_bgr=True), [Box(*label) for label in clip.labels.tolist()]
    (start, frame), trackers = next(frames), [Tracker() for _ in STARTS]
    truth = labels[start]
    missed = truth.moved(MISS * truth.width * np.cos(direction), MISS * truth.height * np.sin(direction))
    firsts = [
        trackers[0].init(frame, truth),
        trackers[1].init_at(frame, truth.centre),
        trackers[2].init_at(frame, missed.centre),
    ]
    on_target = np.zeros(len(STARTS), int)
    for number, frame in frames:
        observations = [tracker.update(frame) for tracker in trackers]
        on_target += [not seen.lost and labels[number].holds(seen.box.centre) for seen in observations]
    visible = sum(not np.isnan(label.x) for label in labels[start + 1 :])
    return [Score(first.box.overlap(truth), count, visible) for first, count in zip(firsts, on_target, strict=True)]


def summarise(scores: list[list[Score]]) -> np.ndarray:
    """[start, figure] from [clip, start]."""
    overlaps, on_target, visible = np.transpose(scores, (2, 0, 1))
    shares, frames = (on_target / visible).mean(0), on_target.sum(0)
    return np.column_stack([overlaps.mean(0), shares, shares / shares[0], frames / frames[0]])


def main() -> None:
    parser = clip_parser(__doc__)
    parser.add_argument("--each", action="store_true", help="also print each clip's first overlaps and shares")
    options = parser.parse_args()
    halves, results = chosen_halves(options), defaultdict(list)
    names = sorted(label_files(options.sequences))
    directions = dict(zip(names, np.random.default_rng(0).uniform(0, 2 * np.pi, len(names)), strict=True))
    for half, clips in halves.items():
        for clip in clips:
            results[half].append(scores := score(clip, directions[clip.name]))
            if options.each:
                print(f"{clip.name:16}", *(f"{first:6.2f} {count / total:.2f}" for first, count, total in scores))
    if len(results) > 1:
        results["both"] = [scores for half in HALVES for scores in results[half]]
    rows = [
        [half, start, *(f"{figure:.3f}" for figure in figures)]
        for half, scores in results.items()
        for start, figures in zip(STARTS, summarise(scores), strict=True)
    ]
    print(table(COLUMNS, rows, text_columns=2))


if __name__ == "__main__":
    main()
