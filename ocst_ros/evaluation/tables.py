"""Scores as tables that read well in a terminal and are also Markdown."""

from collections.abc import Sequence

from ocst_ros.evaluation.metrics import PRECISION_PIXELS, Scores

SCORE_HEADINGS = (
    "AUC",
    f"within {PRECISION_PIXELS} px",
    "error px",
    "correct frames",
    "rightly lost",
    "falsely lost",
    "wrong box",
    "ms",
)
TRIAL_HEADINGS = ("AUC", "right", "wrong box", "rightly lost", "lost before")


def share_cell(share: float | None) -> str:
    return "-" if share is None else f"{share:.3f}"


def score_cells(scores: Scores) -> list[str]:
    return [
        f"{scores.auc:.3f}",
        f"{scores.precision:.3f}",
        f"{scores.centre_error:.1f}",
        f"{scores.correct_frames}/{scores.visible_frames}",
        share_cell(scores.rightly_lost),
        f"{scores.falsely_lost:.3f}",
        f"{scores.wrong_box:.3f}",
        "-" if scores.ms_per_frame is None else f"{scores.ms_per_frame:.2f}",
    ]


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """The first `text_columns` are set left, and the rest, which are numbers, right."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (width - 1) + ("-" if at < text_columns else ":") for at, width in enumerate(widths)])
    lines = (
        " | ".join(
            cell.ljust(widths[at]) if at < text_columns else cell.rjust(widths[at]) for at, cell in enumerate(row)
        )
        for row in cells
    )
    return "\n".join(f"| {line} |" for line in lines)
