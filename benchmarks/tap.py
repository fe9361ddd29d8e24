"""A tap against the true first box, as a Markdown table: python benchmarks/tap.py SCORECARD SEQUENCES

Each clip is tracked from its first label, from a tap at that label's centre, and from a tap that misses the centre.
A frame is on target if the published centre is inside the true box. Shares are taken per clip and then averaged;
the last column adds up the frames of all clips instead.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import argparse
import runpy
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from extensions import HALVES, halves

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.tables import table

STARTS = "the true box", "a tap at its centre", "a tap off its centre"
MISS = 0.25  # of the box's width and height
COLUMNS = "half", "from", "first overlap", "on target", "of the true box's", "the same, by frames"


class Score(NamedTuple):
    first_overlap: float
    on_target: int  # frames
    visible: int


def score(scorecard: dict, folder: Path, direction: float) -> list[Score]:
    """One for each of STARTS. The tap that misses lies in this direction from the centre."""
    frames, labels = scorecard["read_frames"](folder), [Box(*label) for label in scorecard["read_labels"](folder)]
    frame, truth, trackers = next(frames), labels[0], [Tracker() for _ in STARTS]
    missed = truth.moved(MISS * truth.width * np.cos(direction), MISS * truth.height * np.sin(direction))
    firsts = [
        trackers[0].init(frame, truth),
        trackers[1].init_at(frame, truth.centre),
        trackers[2].init_at(frame, missed.centre),
    ]
    on_target = np.zeros(len(STARTS), int)
    for frame, label in zip(frames, labels[1:], strict=True):
        observations = [tracker.update(frame) for tracker in trackers]
        on_target += [not seen.lost and label.holds(seen.box.centre) for seen in observations]
    visible = sum(not np.isnan(label.x) for label in labels[1:])
    return [Score(first.box.overlap(truth), count, visible) for first, count in zip(firsts, on_target, strict=True)]


def summarise(scores: list[list[Score]]) -> np.ndarray:
    """[start, figure] from [clip, start]."""
    overlaps, on_target, visible = np.transpose(scores, (2, 0, 1))
    shares, frames = (on_target / visible).mean(0), on_target.sum(0)
    return np.column_stack([overlaps.mean(0), shares, shares / shares[0], frames / frames[0]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorecard")
    parser.add_argument("sequences", type=Path)
    parser.add_argument("--half", choices=HALVES, help="measure only this half of the clips")
    parser.add_argument("--each", action="store_true", help="also print each clip's first overlaps and shares")
    arguments = parser.parse_args()
    scorecard, results = runpy.run_path(arguments.scorecard), defaultdict(list)
    folders = sorted(path.parent for path in arguments.sequences.glob("*/groundtruth_rect.txt"))
    directions = np.random.default_rng(0).uniform(0, 2 * np.pi, len(folders))
    for folder, half, direction in zip(folders, halves(folders), directions, strict=True):
        if arguments.half in (None, half):
            results[half].append(scores := score(scorecard, folder, direction))
            if arguments.each:
                print(f"{folder.name:16}", *(f"{first:6.2f} {count / total:.2f}" for first, count, total in scores))
    if len(results) > 1:
        results["both"] = [scores for half in HALVES for scores in results[half]]
    rows = [
        [half, start, *(f"{figure:.3f}" for figure in figures)]
        for half, scores in results.items()
        for start, figures in zip(STARTS, summarise(scores), strict=True)
    ]
    print(table(list(COLUMNS), rows))


if __name__ == "__main__":
    main()
