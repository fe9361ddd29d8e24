"""How well a track agrees with its labels. Boxes are rows of x, y, width, height; a row of NaN is no box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
CORRECT_OVERLAP = 0.5
WRONG_OVERLAP = 0.1


@dataclass(frozen=True)
class Run:
    """One tracker on one sequence. `boxes` is NaN while lost, `labels` where the target is absent.

    `seconds` has the time of each update, so none for the first frame, whose number is `first_frame`. It is NaN
    for a frame that could not be read.
    """

    boxes: np.ndarray
    labels: np.ndarray
    seconds: np.ndarray
    first_frame: int = 0

    @property
    def lost(self) -> np.ndarray:
        return np.isnan(self.boxes[:, 0])

    @property
    def visible(self) -> np.ndarray:
        return ~np.isnan(self.labels[:, 0])

    @property
    def overlaps(self) -> np.ndarray:
        """Intersection over union for each frame; 0 if either box is missing."""
        ours, theirs = self.boxes, self.labels
        far_corner = np.minimum(ours[:, :2] + ours[:, 2:], theirs[:, :2] + theirs[:, 2:])
        intersection = np.prod(np.maximum(far_corner - np.maximum(ours[:, :2], theirs[:, :2]), 0), axis=1)
        union = ours[:, 2] * ours[:, 3] + theirs[:, 2] * theirs[:, 3] - intersection
        return np.nan_to_num(intersection / union)

    @property
    def centre_errors(self) -> np.ndarray:
        """In pixels, for each frame; NaN if either box is missing."""
        difference = self.boxes - self.labels
        return np.linalg.norm(difference[:, :2] + difference[:, 2:] / 2, axis=1)


class Scores(NamedTuple):
    """The keys of `ocst evaluate --json`; docs/evaluation.md defines the scores. None means that no frame counts.

    `precision` is the column "within 20 px". The last two are the times of the slowest updates and of the lost ones.
    The JSON also has `success_curve` over OVERLAP_THRESHOLDS, and `precision_curve` over ERROR_THRESHOLDS.
    """

    auc: float
    precision: float
    centre_error: float
    correct_frames: int
    visible_frames: int
    absent_frames: int
    rightly_lost: float | None
    falsely_lost: float
    wrong_box: float
    ms_per_frame: float | None
    ms_99th_percentile: float | None
    ms_while_lost: float | None


def success_curve(runs: Sequence[Run]) -> np.ndarray:
    """The share of visible frames with more overlap than each of OVERLAP_THRESHOLDS."""
    return np.mean([np.mean(run.overlaps[run.visible, None] > OVERLAP_THRESHOLDS, axis=0) for run in runs], axis=0)


def precision_curve(runs: Sequence[Run]) -> np.ndarray:
    """The share of visible frames with a centre error within each of ERROR_THRESHOLDS."""
    return np.mean([np.mean(run.centre_errors[run.visible, None] <= ERROR_THRESHOLDS, axis=0) for run in runs], axis=0)


def score(runs: Sequence[Run]) -> Scores:
    """Each sequence weighs the same, as in OTB; `rightly_lost` and `ms_while_lost` are pooled over frames."""
    lost_when_absent = np.concatenate([run.lost[~run.visible] for run in runs])
    timed = [run for run in runs if np.isfinite(run.seconds).any()]
    return Scores(
        auc=float(success_curve(runs).mean()),
        precision=float(precision_curve(runs)[PRECISION_PIXELS]),
        centre_error=float(np.mean([np.nanmean(run.centre_errors) for run in runs])),
        correct_frames=sum(int(np.sum(run.overlaps > CORRECT_OVERLAP)) for run in runs),
        visible_frames=sum(int(run.visible.sum()) for run in runs),
        absent_frames=lost_when_absent.size,
        rightly_lost=float(lost_when_absent.mean()) if lost_when_absent.size else None,
        falsely_lost=float(np.mean([run.lost[run.visible].mean() for run in runs])),
        wrong_box=float(np.mean([np.mean(~run.lost & (run.overlaps < WRONG_OVERLAP)) for run in runs])),
        ms_per_frame=_mean_ms([np.nanmean(run.seconds) for run in timed]),
        ms_99th_percentile=_mean_ms([np.nanpercentile(run.seconds, 99) for run in timed]),
        ms_while_lost=_mean_ms([time for run in timed for time in run.seconds[run.lost[1:]] if time > 0]),
    )


def _mean_ms(seconds: Sequence[float]) -> float | None:
    return 1e3 * float(np.mean(seconds)) if seconds else None
