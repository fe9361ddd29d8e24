"""Whether `presence` is a probability: python benchmarks/presence.py SCORECARD SEQUENCES PLOT.png

Each frame's box, published or not, is right if it overlaps a target in view as much as the judge's training asks. The
frames are the first of each clip, plain and with the target hidden for a while.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import argparse
import itertools
import runpy
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ocst_ros import Box, Tracker

MOST_FRAMES, LEAST_OVERLAP, BINS = 400, 0.2, 10


def judged(frames: list[np.ndarray], labels: np.ndarray) -> Iterator[tuple[float, bool]]:
    tracker = Tracker()
    tracker.init(frames[0], labels[0])
    for frame, label in zip(frames[1:], labels[1:], strict=True):
        seen = tracker.update(frame)
        yield seen.presence, not np.isnan(label[0]) and seen.box.overlap(Box(*label)) > LEAST_OVERLAP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scorecard", "sequences", "plot"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    scorecard, samples = runpy.run_path(str(options.scorecard)), []
    for folder in sorted(path.parent for path in options.sequences.glob("*/groundtruth_rect.txt")):
        frames = list(itertools.islice(scorecard["read_frames"](folder), MOST_FRAMES))
        labels = scorecard["read_labels"](folder)[:MOST_FRAMES]
        samples += judged(frames, labels)
        frames, labels = frames[: scorecard["HIDE_LENGTH"]], labels[: scorecard["HIDE_LENGTH"]]
        if len(labels) == scorecard["HIDE_LENGTH"] and not np.isnan(labels).any():
            scorecard["hide"](frames, labels, jump=False)
            labels[scorecard["HIDE_FROM"] : scorecard["HIDE_TO"]] = np.nan
            samples += judged(frames, labels)
    presence, is_right = np.array(samples).T
    bins = np.minimum(presence * BINS, BINS - 1).astype(int)
    counts = np.bincount(bins)
    said, true = np.bincount(bins, presence) / counts, np.bincount(bins, is_right) / counts
    errors = abs(said - true)
    print(f"off by {errors.mean():.3f} over the bins, and by {np.average(errors, weights=counts):.3f} over the frames")
    figure = Figure(figsize=(4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7")
    axes.plot(said, true, marker="o")
    axes.set(xlabel="presence", ylabel="share of boxes on the target")
    figure.savefig(options.plot)


if __name__ == "__main__":
    main()
