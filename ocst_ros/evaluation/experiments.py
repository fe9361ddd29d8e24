"""The two experiments of `ocst evaluate`. Each gathers results a sequence at a time, and reports them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ocst_ros.evaluation.adapters import Adapter
from ocst_ros.evaluation.metrics import Run, precision_curve, score, success_curve
from ocst_ros.evaluation.sequences import LabelledSequence, run
from ocst_ros.evaluation.tables import SCORE_HEADINGS, TRIAL_HEADINGS, score_cells, share_cell, table
from ocst_ros.evaluation.trial_names import CAMERA
from ocst_ros.evaluation.trial_runs import TrialScores, mean_scores, run_trial, suits_trials
from ocst_ros.evaluation.trials import LENGTH


class OnePass:
    """OTB's one-pass evaluation: each sequence as it is."""

    needs = "a labelled frame to start on, and one after it"

    def __init__(self) -> None:
        self.results: dict[str, dict[str, Run]] = {}  # by sequence, then by tracker

    def can_use(self, sequence: LabelledSequence) -> bool:
        return len(sequence.span) > 1

    def frame_count(self, sequences: Sequence[LabelledSequence]) -> int | None:
        return sum(len(sequence.span) - 1 for sequence in sequences)

    def add(self, sequence: LabelledSequence, adapters: Mapping[str, Adapter], on_frame: Callable[[], None]) -> None:
        self.results[sequence.name] = {name: run(each, sequence, on_frame) for name, each in adapters.items()}

    def by_tracker(self) -> dict[str, list[Run]]:
        return {name: [runs[name] for runs in self.results.values()] for name in next(iter(self.results.values()))}

    def aucs(self) -> dict[str, float]:
        return {name: score(runs).auc for name, runs in self.by_tracker().items()}

    def table(self, each: bool) -> str:
        rows = [
            [sequence, name, *score_cells(score([one]))]
            for sequence, runs in _listed(self.results, each).items()
            for name, one in runs.items()
        ]
        rows += [[_together(self.results), name, *score_cells(score(runs))] for name, runs in self.by_tracker().items()]
        return table(["sequence", "tracker", *SCORE_HEADINGS], rows, text_columns=2)

    def figures(self) -> dict[str, dict[str, Any]]:
        return {
            name: {
                **score(runs)._asdict(),
                "success_curve": success_curve(runs).tolist(),
                "precision_curve": precision_curve(runs).tolist(),
                "sequences": {sequence: score([each[name]])._asdict() for sequence, each in self.results.items()},
            }
            for name, runs in self.by_tracker().items()
        }


class Trials:
    """Each sequence through each of these trials. `files` are the label files of the whole set."""

    needs = f"{LENGTH} frames in a row with the target in view"

    def __init__(self, trials: Sequence[str], files: dict[str, Path]) -> None:
        self._trials, self._files = trials, files
        self._results: dict[str, dict[tuple[str, str], TrialScores]] = {}  # by sequence, then by tracker and trial

    def can_use(self, sequence: LabelledSequence) -> bool:
        return suits_trials(sequence)

    def frame_count(self, sequences: Sequence[LabelledSequence]) -> int | None:
        return None

    def add(self, sequence: LabelledSequence, adapters: Mapping[str, Adapter], on_frame: Callable[[], None]) -> None:
        self._results[sequence.name] = {
            (name, trial): run_trial(trial, each, sequence, self._files, on_frame)
            for name, each in adapters.items()
            for trial in self._trials
        }

    def aucs(self) -> dict[str, float]:
        return {f"{name} in {trial}": scores.auc or 0.0 for (name, trial), scores in self._means().items()}

    def table(self, each: bool) -> str:
        blocks = [*_listed(self._results, each).items(), (_together(self._results), self._means())]
        rows = [[title, *key, *map(share_cell, scores)] for title, block in blocks for key, scores in block.items()]
        return table(["sequence", "tracker", "trial", *TRIAL_HEADINGS], rows, text_columns=3)

    def figures(self) -> dict[str, dict[str, Any]]:
        figures: dict[str, dict[str, Any]] = {}
        for key, scores in self._means().items():
            each = {sequence: found[key]._asdict() for sequence, found in self._results.items() if key in found}
            figures.setdefault(key[0], {"trials": {}})["trials"][key[1]] = {**scores._asdict(), "sequences": each}
        return figures

    def _means(self) -> dict[tuple[str, str], TrialScores]:
        results = list(self._results.values())
        means = {key: mean_scores([found[key] for found in results]) for key in results[0]}
        for name in dict.fromkeys(name for name, _ in results[0]) if set(CAMERA) <= set(self._trials) else ():
            means[name, "camera"] = mean_scores([means[name, trial] for trial in CAMERA])
        return means


Experiment = OnePass | Trials


def _listed(results: dict[str, Any], each: bool) -> dict[str, Any]:
    return results if each and len(results) > 1 else {}


def _together(results: dict[str, Any]) -> str:
    return f"all {len(results)}" if len(results) > 1 else next(iter(results))
