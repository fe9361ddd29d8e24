"""Whether `presence` is a probability: python benchmarks/presence.py SEQUENCES [PLOT.png]

Each frame's box, published or not, is right if it overlaps a target in view as much as the judge's training asks. The
frames are the first of each clip, plain and in the `cover` trial. They are sorted into bins by their presence, and a
bin is off by the difference between its mean presence and its share of right boxes. The judge's bias is set on the
tuning half, so the plot shows the confirming half.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from clips import chosen_halves, clip_parser
from matplotlib.figure import Figure

from ocst_ros import Box, Tracker
from ocst_ros.evaluation.sequences import LabelledSequence
from ocst_ros.evaluation.tables import table
from ocst_ros.evaluation.trial_runs import suits_trials, trial_frames

MOST_FRAMES, LEAST_OVERLAP, BINS = 400, 0.2, 10


def judged(frames: Iterator[tuple[np.ndarray, Box | None]]) -> Iterator[tuple[float, bool]]:
    tracker = Tracker()
    tracker.init(*next(frames))
    for image, label in frames:
        seen = tracker.update(image)
        yield seen.presence, label is not None and seen.box.overlap(label) > LEAST_OVERLAP


def samples(clip: LabelledSequence) -> Iterator[tuple[float, bool]]:
    labels = [None if np.isnan(label[0]) else Box(*label) for label in clip.labels.tolist()]
    yield from judged((image, labels[number]) for number, image in clip.images(as_bgr=True))
    if suits_trials(clip):
        yield from judged((frame.image, frame.box) for frame in trial_frames("cover", clip, {}))


def calibration(clips: list[LabelledSequence]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frames, the mean presence and the share of right boxes, for each bin that is not empty."""
    presence, is_right = np.array([sample for clip in clips for sample in samples(clip)]).T
    _, bins, counts = np.unique(np.minimum(presence * BINS, BINS - 1) // 1, return_inverse=True, return_counts=True)
    return counts, np.bincount(bins, presence) / counts, np.bincount(bins, is_right) / counts


def plot(path: Path, said: np.ndarray, true: np.ndarray) -> None:
    figure = Figure(figsize=(4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7")
    axes.plot(said, true, marker="o")
    axes.set(xlabel="presence", ylabel="share of boxes on the target")
    figure.savefig(path)


def main() -> None:
    parser = clip_parser(__doc__)
    parser.add_argument("plot", type=Path, nargs="?")
    options = parser.parse_intermixed_args()
    halves, rows = chosen_halves(options, MOST_FRAMES), []
    if options.plot and "confirming" not in halves:
        parser.error("the plot shows the confirming half, and none of its clips is chosen")
    for half, clips in halves.items():
        counts, said, true = calibration(clips)
        errors = abs(said - true)
        by_bins, by_frames = errors.mean(), np.average(errors, weights=counts)
        rows.append([half, str(counts.sum()), str(len(counts)), f"{by_bins:.3f}", f"{by_frames:.3f}"])
        if options.plot and half == "confirming":
            plot(options.plot, said, true)
    print(table(["half", "frames", "bins", "off by, over the bins", "over the frames"], rows))


if __name__ == "__main__":
    main()
