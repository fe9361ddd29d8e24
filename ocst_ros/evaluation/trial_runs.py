"""A tracker's run through a trial, and its scores."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ocst_ros.box import Box
from ocst_ros.evaluation.adapters import Adapter
from ocst_ros.evaluation.metrics import WRONG_OVERLAP, Run, success_curve
from ocst_ros.evaluation.sequences import LabelledSequence, frames_in, start_on
from ocst_ros.evaluation.trials import EVENT, LENGTH, TRIALS, Clip, TrialFrame

RIGHT_OVERLAP = 0.3
_OTHER_SCENES, _SCENE_LENGTH = 10, 60
_NO_BOX = (np.nan,) * 4


class TrialScores(NamedTuple):
    """docs/evaluation.md defines each. None stands for a figure with no frames to take it from."""

    auc: float | None
    right: float | None
    wrong_box: float | None
    rightly_lost: float | None
    lost_before: float | None


def suits_trials(sequence: LabelledSequence) -> bool:
    labels = sequence.labels[sequence.span][:LENGTH]
    return len(labels) == LENGTH and not np.isnan(labels).any()


def trial_frames(name: str, sequence: LabelledSequence, files: dict[str, Path]) -> Iterator[TrialFrame]:
    """`files` are the label files of the whole set, from which other scenes are taken."""
    boxes = [Box(*label) for label in sequence.labels[sequence.span][:LENGTH].tolist()]
    frames = (image for _, image in itertools.islice(sequence.images(as_bgr=True), LENGTH))
    return TRIALS[name](Clip(frames, boxes, _other_scenes(sequence.name, files)))


def run_trial(
    name: str, adapter: Adapter, sequence: LabelledSequence, files: dict[str, Path], on_frame: Callable[[], None]
) -> TrialScores:
    trial = trial_frames(name, sequence, files)
    step = start_on(adapter, sequence, next(trial).image)
    rows = []
    for image, label, is_scored in trial:
        on_frame()
        rows.append((*(step(image, None) or _NO_BOX), *(label or _NO_BOX), is_scored))
    table = np.array(rows)
    scored = table[table[:, 8] == 1]
    run = Run(scored[:, :4], scored[:, 4:8], np.empty(0))
    return TrialScores(
        auc=float(success_curve([run]).mean()) if run.visible.any() else None,
        right=_mean(run.overlaps[run.visible] > RIGHT_OVERLAP),
        wrong_box=_mean(~run.lost & (run.overlaps < WRONG_OVERLAP)),
        rightly_lost=_mean(run.lost[~run.visible]),
        lost_before=_mean(np.isnan(table[: EVENT - 1, 0])),
    )


def mean_scores(scores: Sequence[TrialScores]) -> TrialScores:
    return TrialScores(
        *(_mean([value for value in column if value is not None]) for column in zip(*scores, strict=True))
    )


def _mean(values: Sequence[float] | np.ndarray) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _other_scenes(name: str, files: dict[str, Path]) -> Iterator[np.ndarray]:
    """The openings of clips spread over the set. Those named alike, as car1 and car2, may show the same target."""
    names, kind = sorted(files), re.sub(r"[\W\d_]+$", "", name)
    place = names.index(name)
    others = [other for other in names[place:] + names[:place] if not other.startswith(kind)]
    for scene in range(_OTHER_SCENES):
        if others:
            recording = frames_in(files[others[int((scene + 0.5) * len(others)) // _OTHER_SCENES]].parent)
        else:
            from ocst_ros.io.demo_clip import DemoRecording  # scikit-learn is slow to import.

            recording = DemoRecording()
        yield from (record.bgr() for record in itertools.islice(recording, _SCENE_LENGTH))
