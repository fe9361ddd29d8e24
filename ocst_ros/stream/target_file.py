"""The file that the parameter `target_file` names."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ocst_ros.tracker import Tracker


def existing_target_file(name: str) -> Path | None:
    return _path(name) if name and os.path.lexists(_path(name)) else None


def save_target(tracker: "Tracker", name: str) -> Path:
    """Or raise ValueError with the cause. Nothing but a saved target is ever replaced."""
    from ocst_ros.saved_target import read_target  # It loads kernels, which the node's start-up does in a thread.

    if not name:
        raise ValueError("target_file is not set")
    if path := existing_target_file(name):
        if not path.is_file():
            raise ValueError(f"cannot save to {path}: target_file must name a file, and this is not one")
        try:
            read_target(path)
        except (ValueError, OSError) as error:
            raise ValueError(f"{error}; it is left as it is, so remove it or set another target_file") from None
    try:
        tracker.save_target(_path(name))
    except (RuntimeError, OSError) as error:
        cause = getattr(error, "strerror", error) if tracker.has_target else "there is no target"
        raise ValueError(f"cannot save to {_path(name)}: {cause}") from None
    return _path(name)


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111, since Path's raises for an unknown user
