"""What each part is worth, as a Markdown table: python benchmarks/extensions.py SCORECARD SEQUENCES [ALGORITHM]

Each row turns one thing off, by a setting or by overriding a name, and scores the tracker with the scorecard's own
code: plain, and with the target hidden while the scene jumps. The judge is not fitted again.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import argparse
import contextlib
import itertools
import re
import runpy
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from ocst_ros.evaluation.tables import table

MOST_FRAMES = 200
HALVES = "tuning", "confirming"
# A name with a dot is one under ocst_ros; any other is a setting.
WITHOUT: dict[str, dict[str, object]] = {
    "nothing: the defaults": {},
    "the matcher": {"use_matcher": False},
    "the SVMs' say in place and size": {"tracking.proposal.SVM_PLACE": 0, "tracking.proposal.SVM_SIZE": 0},
    "colour": {"use_colour": False},
    "the camera's and the target's motion": {"predict_motion": False},
    "distractors": {"tracking.distractors.APART": 0},
    "the sweep": {"tracking.sweep.Sweep.step": lambda *_: (None, [])},
    "the backdrop": {"tracking.history.stillness": lambda *_: 0.5},
    "undoing a squeeze": {"tracking.search.unsqueezed": lambda proposal, *_: proposal},
    "all of `redetect`": {"redetect": False},
}
COLUMNS = {"auc": "AUC", "wrong": "wrong box", "hidden": "hidden flagged", "back": "found again"}


def halves(folders: list[Path]) -> list[str]:
    """Clips go to the two halves in turn, by name, and parts of one recording go together."""
    recordings = [re.sub(r"[-_]\d+$", "", folder.name) for folder in folders]
    in_order = sorted(set(recordings), key=str.lower)
    return [HALVES[in_order.index(recording) % 2] for recording in recordings]


def score(
    scorecard: dict, algorithm: str, changes: dict, frames: list[np.ndarray], labels: np.ndarray, hide: bool
) -> dict:
    settings = {name: value for name, value in changes.items() if "." not in name}
    with contextlib.ExitStack() as overrides:
        for name in changes.keys() - settings.keys():
            overrides.enter_context(mock.patch(f"ocst_ros.{name}", changes[name]))
        return scorecard["score"](algorithm, frames, labels, argparse.Namespace(hide=hide, settings=settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorecard")
    parser.add_argument("sequences", type=Path)
    parser.add_argument("algorithm", nargs="?", default="corsvm")
    arguments = parser.parse_args()
    scorecard, results = runpy.run_path(arguments.scorecard), defaultdict(list)
    folders = sorted(path.parent for path in arguments.sequences.glob("*/groundtruth_rect.txt"))
    for folder, half in zip(folders, halves(folders), strict=True):
        frames = list(itertools.islice(scorecard["read_frames"](folder), MOST_FRAMES))
        labels = scorecard["read_labels"](folder)[:MOST_FRAMES]
        for hide in (False, True):
            if hide:
                frames, labels = frames[: scorecard["HIDE_LENGTH"]], labels[: scorecard["HIDE_LENGTH"]]
                if len(labels) < scorecard["HIDE_LENGTH"] or np.isnan(labels).any():
                    continue
                scorecard["hide"](frames, labels, jump=True)
            for name, changes in WITHOUT.items():
                results[name, half, hide].append(score(scorecard, arguments.algorithm, changes, frames, labels, hide))
    rows = []
    for name in WITHOUT:
        summaries = [
            scorecard["summarise"](results[name, half, False]) | scorecard["summarise"](results[name, half, True])
            for half in HALVES
        ]
        rows.append([name, *(", ".join(f"{summary[key]:.3f}" for summary in summaries) for key in COLUMNS)])
    print(table(["without", *COLUMNS.values()], rows))


if __name__ == "__main__":
    main()
