"""`ocst evaluate`: every tracker on every sequence, then the JSON, the plots, the table and the gate."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any

from ocst_ros.cli.errors import FAILED, INTERRUPTED
from ocst_ros.cli.options import chosen_settings
from ocst_ros.cli.outputs import Outputs
from ocst_ros.cli.progress import Progress, prepare_kernels
from ocst_ros.evaluation.adapters import OURS, Adapter, adapter_for
from ocst_ros.evaluation.experiments import Experiment, OnePass, Trials
from ocst_ros.evaluation.sequences import LabelledSequence, label_files, load_sequences
from ocst_ros.evaluation.trial_names import CHOICES
from ocst_ros.io.signals import stop_requests
from ocst_ros.settings import Settings

JSON_FORMAT = 1


def evaluate(options: argparse.Namespace) -> int:
    settings, _ = chosen_settings(options)
    names = options.trackers or ([settings["algorithm"]] if "algorithm" in settings else OURS)
    adapters = {name: adapter_for(name, settings, options.models) for name in names}
    given = load_sequences(options.folder, options.only, options.origin, options.start, options.frames)
    trials = list(dict.fromkeys(trial for choice in options.trial for trial in CHOICES[choice]))
    experiment = Trials(trials, label_files(options.folder)) if trials else OnePass()
    sequences = _usable(given, experiment)
    inputs = [path for sequence in given for path in sequence.files]

    with Outputs([*inputs, options.params_file], options.overwrite) as outputs, contextlib.ExitStack() as signals:
        json_draft = options.json and outputs.draft(options.json)
        plots = ["success", "precision", *(f"error_{sequence.name}" for sequence in sequences)] if options.plots else []
        plot_drafts = {plot: outputs.draft(options.plots / f"{plot}.png") for plot in plots}
        if set(names) & set(OURS):
            prepare_kernels(for_timing=True)
        finished = _run_all(experiment, adapters, sequences, signals.enter_context(stop_requests()))
        if finished and json_draft:
            document = _document(experiment, settings, options, is_complete=finished == len(sequences))
            json_draft.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n")
        if finished and plot_drafts and isinstance(experiment, OnePass):
            _draw(experiment, plot_drafts)
        try:
            outputs.keep()
        finally:  # Neither a closed pipe nor a full disk costs both the files and the table.
            if finished:
                print(experiment.table(options.each))

    if finished < len(sequences):
        _say(f"interrupted after {finished} of {len(sequences)} sequences")
        return INTERRUPTED
    failures = {name: auc for name, auc in experiment.aucs().items() if auc < options.fail_under}
    for name, auc in failures.items():
        _say(f"the AUC of {name} is {auc:.4f}, under {options.fail_under:g}")
    return FAILED if failures else 0


def _say(text: str) -> None:
    print(f"ocst evaluate: {text}", file=sys.stderr)


def _usable(sequences: list[LabelledSequence], experiment: Experiment) -> list[LabelledSequence]:
    left_out = [sequence.name for sequence in sequences if not experiment.can_use(sequence)]
    if len(left_out) == len(sequences):
        raise ValueError(f"no sequence has {experiment.needs}")
    if left_out:
        _say(f"left out, for want of {experiment.needs}: {', '.join(left_out)}")
    return [sequence for sequence in sequences if sequence.name not in left_out]


def _run_all(
    experiment: Experiment, adapters: dict[str, Adapter], sequences: list[LabelledSequence], stop: Event
) -> int:
    """How many sequences every tracker has finished."""
    finished, frames = 0, experiment.frame_count(sequences)
    with Progress("evaluate", frames and frames * len(adapters)) as progress, contextlib.suppress(KeyboardInterrupt):
        for sequence in sequences:
            progress.name(f"{sequence.name} ({finished + 1} of {len(sequences)})")
            experiment.add(sequence, adapters, _frame_counter(progress, stop))
            finished += 1
    return finished


def _frame_counter(progress: Progress, stop: Event) -> Callable[[], None]:
    def on_frame() -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        progress.advance()

    return on_frame


def _document(
    experiment: Experiment, settings: dict[str, Any], options: argparse.Namespace, is_complete: bool
) -> dict[str, Any]:
    """`complete` is false after Ctrl-C. Keys may be added; `format` changes only if one changes its meaning.

    A tracker has `settings`, its `Scores`, and the same for each of its `sequences`. With --trial, these are
    `TrialScores`, under `trials` and the trial's name.
    """
    trackers = {
        name: {"settings": vars(Settings(**settings).changed(algorithm=name)) if name in OURS else {}, **figures}
        for name, figures in experiment.figures().items()
    }
    span = {"start": options.start, "frames": options.frames}
    return {"format": JSON_FORMAT, "complete": is_complete, **span, "trackers": trackers}


def _draw(experiment: OnePass, drafts: dict[str, Path]) -> None:
    from ocst_ros.evaluation import plots  # Matplotlib is slow to import.

    plots.plot_success(drafts["success"], experiment.by_tracker())
    plots.plot_precision(drafts["precision"], experiment.by_tracker())
    for sequence, runs in experiment.results.items():
        plots.plot_errors(drafts[f"error_{sequence}"], sequence, runs)
