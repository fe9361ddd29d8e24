"""What each extension is worth, as a Markdown table: python benchmarks/extensions.py SCORECARD SEQUENCES

Each row turns one thing off, by a setting or by overriding a constant, and scores CoRSVM with the scorecard's own
code: plain and with the target hidden, each from two start frames.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import argparse
import contextlib
import math
import runpy
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from ocst_ros.evaluation.tables import table

STARTS = (0, 60)
MOST_FRAMES = 400
# A name with a dot is a constant under ocst_ros.tracking; any other is a setting.
WITHOUT: dict[str, dict[str, object]] = {
    "nothing: the defaults": {},
    "size and shape": {"follow_size": False},
    "the colour outline": {"outline.LEAST_DISTINCTNESS": 1},
    "colour altogether": {"use_colour": False},
    "motion prediction": {"predict_motion": False},
    "keeping the most useful pairs": {"recent_frames": 5, "learn_interval": 1},
    "pinned first samples": {"pin_first_frame": False},
    "smoothed HOG": {"smooth_hog": False},
    "the wider look after a jerk": {"track.JERK_LEAD": math.inf},
    "caution with steady targets": {"cues.CAUTION_GAIN": 0},
    "the scenery check": {"surroundings.SCENERY_VIEWS": 0},
    "look-alikes": {"surroundings.MOST_LOOKALIKES": 0},
    "the audit's look elsewhere": {"audit.PROMISING_STRENGTH": math.inf},
    "verifying by a trail": {"search.TRAIL_LENGTH": 10_000},
    "the sweep by colour": {"sweep.BLOBS": 0},
    "all of `redetect`": {"redetect": False},
}
COLUMNS = {
    "auc": "AUC",
    "wrong": "wrong box",
    "absent": "absent flagged",
    "hidden": "hidden flagged",
    "back": "found again",
}


def score(
    scorecard: dict, changes: dict[str, object], frames: list[np.ndarray], labels: np.ndarray, hide: bool
) -> dict:
    options = argparse.Namespace(
        hide=hide, settings={name: value for name, value in changes.items() if "." not in name}
    )
    with contextlib.ExitStack() as overrides:
        for name in changes.keys() - options.settings.keys():
            overrides.enter_context(mock.patch(f"ocst_ros.tracking.{name}", changes[name]))
        return scorecard["score"]("corsvm", frames, labels, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorecard")
    parser.add_argument("sequences", type=Path)
    arguments = parser.parse_args()
    scorecard, results = runpy.run_path(arguments.scorecard), defaultdict(list)
    for folder in sorted(path.parent for path in arguments.sequences.glob("*/groundtruth_rect.txt")):
        all_frames, all_labels = list(scorecard["read_frames"](folder)), scorecard["read_labels"](folder)
        for start in STARTS:
            for hide, count in ((False, MOST_FRAMES), (True, scorecard["HIDE_LENGTH"])):
                frames, labels = all_frames[start : start + count], all_labels[start : start + count]
                if len(labels) < scorecard["HIDE_LENGTH"] or np.isnan(labels if hide else labels[0]).any():
                    continue
                if hide:
                    scorecard["hide"](frames, labels, jump=False)
                for name, changes in WITHOUT.items():
                    results[name, hide].append(score(scorecard, changes, frames, labels, hide))
    rows = []
    for name in WITHOUT:
        summary = scorecard["summarise"](results[name, False]) | scorecard["summarise"](results[name, True])
        rows.append([name, *(f"{summary[key]:.3f}" for key in COLUMNS)])
    print(table(["without", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main()
