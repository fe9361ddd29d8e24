"""What each part is worth, as a Markdown table: python benchmarks/extensions.py SEQUENCES [ALGORITHM]

Each row turns one thing off, by a setting or by overriding a name, and scores the tracker as `ocst evaluate` does:
plain, and in the `jump` trial. The judge is not fitted again. A cell has the tuning half, then the confirming half.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread

use_one_thread()

import contextlib
from pathlib import Path
from unittest import mock

from clips import chosen_halves, clip_parser

from ocst_ros.evaluation.adapters import OURS, adapter_for
from ocst_ros.evaluation.metrics import score
from ocst_ros.evaluation.sequences import LabelledSequence, label_files, run
from ocst_ros.evaluation.tables import share_cell, table
from ocst_ros.evaluation.trial_runs import mean_scores, run_trial, suits_trials

MOST_FRAMES = 200
# A name with a dot is one under ocst_ros; any other is a setting.
WITHOUT: dict[str, dict[str, object]] = {
    "nothing: the defaults": {},
    "the matcher": {"use_matcher": False},
    "the SVMs' say in place and size": {"tracking.proposal.SVM_PLACE": 0, "tracking.proposal.SVM_SIZE": 0},
    "colour": {"use_colour": False},
    "the camera's and the target's motion": {"predict_motion": False},
    "distractors": {"tracking.distractors.APART": 0},
    "looking behind a passer-by": {"tracking.crossing.COURSES": 0},
    "the sweep": {"tracking.sweep.Sweep.step": lambda *_: (None, [])},
    "the backdrop": {"tracking.history.stillness": lambda *_: 0.5},
    "undoing a squeeze": {"tracking.search.unsqueezed": lambda proposal, *_: proposal},
    "all of `redetect`": {"redetect": False},
}
TRIAL_COLUMNS = {
    "jump": {"hidden flagged": "rightly_lost", "found again": "right"},
    "wall": {"wall: flagged": "rightly_lost", "wall: found again": "right"},
}


def measure(
    algorithm: str, changes: dict, clips: list[LabelledSequence], trials: list[str], files: dict[str, Path]
) -> dict[str, float | None]:
    """The figures, by their headings."""
    settings = {name: value for name, value in changes.items() if "." not in name}
    tracker = adapter_for(algorithm, settings)
    with contextlib.ExitStack() as overrides:
        for name in changes.keys() - settings.keys():
            overrides.enter_context(mock.patch(f"ocst_ros.{name}", changes[name]))
        plain = score([run(tracker, clip) for clip in clips])
        figures = {"AUC": plain.auc, "wrong box": plain.wrong_box}
        for trial in trials:
            scores = [run_trial(trial, tracker, clip, files, lambda: None) for clip in filter(suits_trials, clips)]
            for heading, field in TRIAL_COLUMNS[trial].items():
                figures[heading] = getattr(mean_scores(scores), field) if scores else None
    return figures


def main() -> None:
    parser = clip_parser(__doc__)
    parser.add_argument("algorithm", nargs="?", default="corsvm", choices=OURS)
    parser.add_argument("--wall", action="store_true", help="also score the `wall` trial")
    parser.add_argument("--rows", nargs="+", default=[""], metavar="TEXT", help="only rows whose names hold one")
    options = parser.parse_intermixed_args()
    if not (names := [name for name in WITHOUT if any(text in name for text in options.rows)]):
        parser.error(f"no such row; they are: {'; '.join(WITHOUT)}")
    halves, files = chosen_halves(options, MOST_FRAMES), label_files(options.sequences)
    trials, rows = ["jump", "wall"] if options.wall else ["jump"], []
    for name in names:
        figures = [measure(options.algorithm, WITHOUT[name], clips, trials, files) for clips in halves.values()]
        rows.append([name, *(", ".join(share_cell(half[heading]) for half in figures) for heading in figures[0])])
    print(table(["without", *figures[0]], rows))


if __name__ == "__main__":
    main()
