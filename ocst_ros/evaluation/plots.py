"""Every plot that the commands draw. They need no display."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ocst_ros.evaluation import metrics
from ocst_ros.evaluation.metrics import Run

# More than a plot has pixels across. Longer tracks are drawn as the range within each of this many bins.
_MOST_POINTS = 3000
_LEGEND_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0, "frameon": False}


def plot_confidence(
    path: Path, times: Sequence[float], confidences: Sequence[float], lost: Sequence[int], threshold: float, title: str
) -> None:
    starts = np.arange(0, len(times), -(-len(times) // _MOST_POINTS))
    elapsed = np.asarray(times)[starts] - times[0]
    lowest, highest = (extreme.reduceat(np.asarray(confidences), starts) for extreme in (np.minimum, np.maximum))
    axes = _axes(title, "time since the first frame (s)", "confidence", size=(10, 3.6))
    axes.plot(elapsed.repeat(2), np.column_stack([lowest, highest]).ravel(), linewidth=1.2, label="confidence")
    axes.axhline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold {threshold:g}")
    _shade(axes, elapsed, np.maximum.reduceat(np.asarray(lost), starts) > 0, color="tab:red", label="lost")
    axes.set_ylim(0, 1.05 * max(1, highest.max()))
    axes.legend(**_LEGEND_BESIDE)
    _save(axes, path)


def plot_success(path: Path, results: Mapping[str, Sequence[Run]]) -> None:
    axes = _axes("Success [AUC]", "overlap threshold", "share of visible frames above it")
    for name, runs in results.items():
        curve = metrics.success_curve(runs)
        axes.plot(metrics.OVERLAP_THRESHOLDS, curve, label=f"{name} [{curve.mean():.3f}]")
    _save_shares(axes, path)


def plot_precision(path: Path, results: Mapping[str, Sequence[Run]]) -> None:
    pixels = metrics.PRECISION_PIXELS
    axes = _axes(f"Precision [at {pixels} px]", "centre error threshold (px)", "share of visible frames within it")
    for name, runs in results.items():
        curve = metrics.precision_curve(runs)
        axes.plot(metrics.ERROR_THRESHOLDS, curve, label=f"{name} [{curve[pixels]:.3f}]")
    axes.axvline(pixels, color="black", linestyle="--", linewidth=1)
    _save_shares(axes, path)


def plot_errors(path: Path, sequence: str, runs: Mapping[str, Run]) -> None:
    """A tracker's line breaks where it reports lost, and a bar of its colour marks those frames below the axis."""
    axes = _axes(f"{sequence} (bars below 0: reported lost)", "frame", "centre error (px)", size=(10, 4))
    top = 1.05 * max(metrics.PRECISION_PIXELS, *(np.nanmax(run.centre_errors) for run in runs.values()))
    row_height = top / 30
    for row, (name, run) in enumerate(runs.items(), 1):
        frames = run.first_frame + np.arange(len(run.labels))
        (line,) = axes.plot(frames, run.centre_errors, linewidth=1.2, label=name)
        axes.broken_barh(_spans(frames, run.lost), (-row * row_height, 0.7 * row_height), color=line.get_color())
    if not run.visible.all():
        _shade(axes, frames, ~run.visible, color="grey", label="target absent")
    axes.set_ylim(-(len(runs) + 0.3) * row_height, top)
    axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= top])
    axes.legend(**_LEGEND_BESIDE)
    _save(axes, path)


def _axes(title: str, x_label: str, y_label: str, size: tuple[float, float] = (6, 4.5)) -> Any:
    axes = Figure(figsize=size, dpi=110, constrained_layout=True).subplots()
    title = title.encode(errors="replace").decode()  # A file's name need not be UTF-8, and is not a formula.
    axes.set(title=title.replace("$", r"\$"), xlabel=x_label, ylabel=y_label, xmargin=0)
    axes.grid(alpha=0.3)
    return axes


def _spans(positions: np.ndarray, marked: np.ndarray) -> list[tuple[float, float]]:
    """The start and the length of each stretch of marked frames. A frame lasts until the next one."""
    ends = np.append(positions, 2 * positions[-1] - positions[-2:][0])
    edges = ends[np.flatnonzero(np.diff(marked, prepend=False, append=False))]
    return list(zip(edges[0::2], edges[1::2] - edges[0::2], strict=True))


def _shade(axes: Any, positions: np.ndarray, marked: np.ndarray, **style: Any) -> None:
    full_height = axes.get_xaxis_transform()
    axes.broken_barh(_spans(positions, marked), (0, 1), transform=full_height, alpha=0.2, linewidth=0, **style)


def _save_shares(axes: Any, path: Path) -> None:
    axes.set_ylim(0, 1.02)
    axes.legend()
    _save(axes, path)


def _save(axes: Any, path: Path) -> None:
    with warnings.catch_warnings():  # The title is a file's name, which may be in a script that the font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|.* does not support")
        axes.figure.savefig(path)
