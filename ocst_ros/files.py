"""Files on disk: the order of numbered ones, and drafts that replace a file only once they are whole."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts 2.jpg before 10.jpg, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name


def natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural_key(path.name))


def draft_folder(parent: Path) -> "tempfile.TemporaryDirectory[str]":
    """Beside the file to replace, since a rename is atomic only within one file system."""
    return tempfile.TemporaryDirectory(prefix=".ocst_", dir=parent)


def flush_to_disk(draft: Path) -> None:
    """A file, or a folder's files. Otherwise a power cut after the rename could leave them empty."""
    for file in draft.iterdir() if draft.is_dir() else [draft]:
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
