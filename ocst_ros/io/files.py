"""The order of numbered files."""

import re
from collections.abc import Iterable
from pathlib import Path


def natural_key(name: str) -> tuple[list[int | str], str]:
    """Sorts 2.jpg before 10.jpg, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name


def natural_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural_key(path.name))
