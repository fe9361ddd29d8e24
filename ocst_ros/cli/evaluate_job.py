"""`ocst evaluate`: every tracker on every sequence, then the table, the JSON and the plots."""

import argparse
import contextlib
import json
import sys
from pathlib import Path
from threading import Event
from typing import Any

from ocst_ros.cli.exit_status import INTERRUPTED
from ocst_ros.cli.options import chosen_settings
from ocst_ros.cli.outputs import Outputs
from ocst_ros.cli.progress import Progress, prepare_kernels, stop_requests
from ocst_ros.evaluation.contenders import OURS, Contender, contender
from ocst_ros.evaluation.metrics import Run, precision_curve, score, success_curve
from ocst_ros.evaluation.sequences import LabelledSequence, load_sequences, run
from ocst_ros.evaluation.tables import SCORE_HEADINGS, score_cells, table
from ocst_ros.settings import Settings

JSON_FORMAT = 1

Results = dict[str, dict[str, Run]]
"""By sequence, then by tracker."""


def evaluate(options: argparse.Namespace) -> int:
    settings, _ = chosen_settings(options)
    names = options.trackers or ([settings["algorithm"]] if "algorithm" in settings else OURS)
    contenders = {name: contender(name, settings, options.models) for name in names}
    sequences = load_sequences(options.folder, options.only, options.origin)
    inputs = [path for sequence in sequences for path in (sequence.label_file, sequence.recording.path)]

    with Outputs([*inputs, options.params_file], options.overwrite) as outputs, contextlib.ExitStack() as signals:
        json_draft = options.json and outputs.draft(options.json)
        plots = ["success", "precision", *(f"error_{sequence.name}" for sequence in sequences)] if options.plots else []
        plot_drafts = {plot: outputs.draft(options.plots / f"{plot}.png") for plot in plots}
        if set(names) & set(OURS):
            prepare_kernels()
        results = _run_all(contenders, sequences, signals.enter_context(stop_requests()))
        if results:
            print(_table(results, options.each))
        if results and json_draft:
            document = _document(results, settings, is_complete=len(results) == len(sequences))
            json_draft.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n")
        if results and plot_drafts:
            _draw(results, plot_drafts)
        outputs.keep()

    if len(results) < len(sequences):
        print(f"ocst evaluate: interrupted after {len(results)} of {len(sequences)} sequences", file=sys.stderr)
        return INTERRUPTED
    return 0


def _run_all(contenders: dict[str, Contender], sequences: list[LabelledSequence], stop: Event) -> Results:
    """If it is stopped, only the sequences that every tracker has finished."""
    results: Results = {}
    done, total = 0, len(contenders) * sum(len(sequence.labels) for sequence in sequences)

    def on_frame(_: int) -> None:
        nonlocal done
        if stop.is_set():
            raise KeyboardInterrupt
        done += 1
        progress.show(f"{sequence.name}: frame", done, total)

    with Progress("evaluate") as progress, contextlib.suppress(KeyboardInterrupt):
        for sequence in sequences:
            results[sequence.name] = {name: run(each, sequence, on_frame) for name, each in contenders.items()}
    return results


def _by_tracker(results: Results) -> dict[str, list[Run]]:
    return {name: [runs[name] for runs in results.values()] for name in next(iter(results.values()))}


def _table(results: Results, each: bool) -> str:
    rows = [
        [sequence, name, *score_cells(score([one]))]
        for sequence, runs in results.items()
        for name, one in runs.items()
        if each and len(results) > 1
    ]
    everything = f"all {len(results)}" if len(results) > 1 else next(iter(results))
    rows += [[everything, name, *score_cells(score(runs))] for name, runs in _by_tracker(results).items()]
    return table(["sequence", "tracker", *SCORE_HEADINGS], rows, text_columns=2)


def _document(results: Results, settings: dict[str, Any], is_complete: bool) -> dict[str, Any]:
    trackers = {
        name: {
            "settings": vars(Settings(**settings).changed(algorithm=name)) if name in OURS else {},
            **score(runs)._asdict(),
            "success_curve": success_curve(runs).tolist(),
            "precision_curve": precision_curve(runs).tolist(),
            "sequences": {sequence: score([each[name]])._asdict() for sequence, each in results.items()},
        }
        for name, runs in _by_tracker(results).items()
    }
    return {"format": JSON_FORMAT, "complete": is_complete, "trackers": trackers}


def _draw(results: Results, drafts: dict[str, Path]) -> None:
    from ocst_ros.evaluation import plots  # Matplotlib is slow to import.

    plots.plot_success(drafts["success"], _by_tracker(results))
    plots.plot_precision(drafts["precision"], _by_tracker(results))
    for sequence, runs in results.items():
        plots.plot_errors(drafts[f"error_{sequence}"], sequence, runs)
