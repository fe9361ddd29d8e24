"""Both papers' experiments as Markdown tables: python benchmarks/papers.py SEQUENCES

SEQUENCES is a folder in the OTB layout; the papers' clips that it lacks are left out. Each method runs with its
paper's settings and with the defaults, by the code of `ocst evaluate`.
"""

# ruff: noqa: E402
from ocst_ros.warm_up import use_one_thread, warm_up

use_one_thread()

import argparse
import os
from pathlib import Path

import numpy as np

from ocst_ros.evaluation.adapters import adapter_for
from ocst_ros.evaluation.metrics import Run, score
from ocst_ros.evaluation.sequences import LabelledSequence, label_files, load_sequences, run
from ocst_ros.evaluation.tables import SCORE_HEADINGS, score_cells, table
from ocst_ros.io.parameter_file import read_parameters
from ocst_ros.stream.settings import split_parameters

CONFIG = Path(__file__).resolve().parent.parent / "config"
# Table 1 of the OCST paper has every frame correctly tracked, on cuts of these lengths.
OCST_FRAMES = {"Girl": 448, "Surfer": 367}
# The CoRSVM paper calls David3 "Davidoutdoor" and Deer "Animal".
CORSVM_CLIPS = ("David3", "Girl", "Caviar1", "Lemming", "Tiger2", "Shaking", "Deer")
OUTLIER_SHARES = [step / 10 for step in range(1, 10)]


def both_settings(algorithm: str) -> dict[str, dict]:
    paper, _ = split_parameters(read_parameters(CONFIG / f"paper_{algorithm}.yaml"))
    return {"paper's": paper, "defaults": {}}


def comparison(algorithm: str, sequences: list[LabelledSequence]) -> str:
    runs = {
        label: [run(adapter_for(algorithm, settings), sequence) for sequence in sequences]
        for label, settings in both_settings(algorithm).items()
    }
    rows = [
        [sequence.name, label, *score_cells(score([runs[label][index]]))]
        for index, sequence in enumerate(sequences)
        for label in runs
    ]
    rows += [["all", label, *score_cells(score(each))] for label, each in runs.items()]
    return table(["sequence", "settings", *SCORE_HEADINGS], rows, text_columns=2)


def distance_between(runs: list[Run], references: list[Run]) -> str:
    """The mean distance between two sets of trajectories, over the frames in which both have a box."""
    pairs = zip(runs, references, strict=True)
    distances = [Run(one.boxes, other.boxes, one.seconds).centre_errors for one, other in pairs]
    return f"{np.nanmean(np.concatenate(distances)):.1f}"


def sweep(sequences: list[LabelledSequence]) -> str:
    rows = []
    for label, settings in both_settings("ocst").items():
        runs = {
            share: [run(adapter_for("ocst", settings | {"outlier_share": share}), sequence) for sequence in sequences]
            for share in OUTLIER_SHARES
        }
        for share, each in runs.items():
            rows.append([label, f"{share:g}", *score_cells(score(each)), distance_between(each, runs[0.5])])
    return table(["settings", "nu", *SCORE_HEADINGS, "px from nu = 0.5"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, nargs="?", default=os.environ.get("OCST_SEQUENCES") or None)
    root = parser.parse_args().sequences
    if root is None:
        print("Nothing measured: give a folder of sequences, or set OCST_SEQUENCES.")
        return
    try:
        present = label_files(root).keys() & {*OCST_FRAMES, *CORSVM_CLIPS}
        if not present:
            raise ValueError(f"{root} has none of the papers' clips")
        clips = {sequence.name: sequence for sequence in load_sequences(root, present)}
    except (ValueError, OSError) as error:
        raise SystemExit(error) from None
    warm_up()

    if of_ocst := [clips[name] for name in OCST_FRAMES if name in clips]:
        printed = " and ".join(f"{frames}/{frames} on {name}" for name, frames in OCST_FRAMES.items())
        print(f"### OCST: correctly tracked frames\n\nThe paper's Table 1 has {printed}.\n")
        print(comparison("ocst", of_ocst), end="\n\n", flush=True)
        print(f"### OCST: the sweep of nu (`outlier_share`) on {' and '.join(clip.name for clip in of_ocst)}\n")
        print("The paper's Fig. 10 has trajectories that nearly coincide, on two other clips.\n")
        print(sweep(of_ocst), end="\n\n", flush=True)
    if of_corsvm := [clips[name] for name in CORSVM_CLIPS if name in clips]:
        print("### CoRSVM: centre error\n\nThe paper's Fig. 4 draws the error; it prints no figures.\n")
        print(comparison("corsvm", of_corsvm))


if __name__ == "__main__":
    main()
