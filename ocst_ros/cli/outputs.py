"""Output files that replace nothing unasked, and that appear only once they are whole."""

import errno
import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from ocst_ros.files import draft_folder, flush_to_disk
from ocst_ros.io.bags.writer import WRITTEN_FILES
from ocst_ros.io.recorded_image import IMAGE_SUFFIXES
from ocst_ros.io.video_writer import ENCODERS

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Outputs:
    """Hands out a draft path for each output. `keep` moves the drafts into place; otherwise they are deleted."""

    def __init__(self, inputs: Iterable[Path | None], overwrite: bool) -> None:
        self._inputs = [_real(path) for path in inputs if path]
        self._overwrite = overwrite
        self._drafts: dict[Path, Path] = {}
        self._scratch = ExitStack()

    def draft(self, path: Path, is_bag: bool = False) -> Path:
        """Where to write what is to become `path`. Raises ValueError if that may not be written."""
        target = _real(path)
        if any(_is_within(target, other) or _is_within(other, target) for other in self._drafts):
            raise ValueError(f"two outputs would both be written to {path}")
        if any(_would_change(target, source) for source in self._inputs):
            raise ValueError(f"writing {path} would change the input; choose another name")
        self._check_replaceable(target, is_bag)
        folder = next(parent for parent in target.parents if parent.exists())
        try:
            scratch = self._scratch.enter_context(draft_folder(folder))
        except OSError as error:
            raise ValueError(f"cannot write {path}: {error.strerror}") from None
        self._drafts[target] = Path(scratch, path.name)
        return self._drafts[target]

    def keep(self) -> list[Path]:
        """The outputs that were written."""
        written = {target: draft for target, draft in self._drafts.items() if draft.exists()}
        for target, draft in written.items():  # Whatever can fail does so before anything is replaced.
            self._check_replaceable(target, draft.is_dir())
            flush_to_disk(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
        for target, draft in written.items():
            if target.is_dir():
                target.rename(draft.with_name("older" if draft.name == "old" else "old"))
            draft.replace(target)
        self._drafts.clear()
        return [target.relative_to(Path.cwd()) if _is_within(target, Path.cwd()) else target for target in written]

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._scratch.close()
        if isinstance(error, OSError) and error.errno in _NO_ROOM and self._drafts:
            names = ", ".join(draft.name for draft in self._drafts.values())
            raise OSError(f"cannot write {names}: {error.strerror}; nothing was replaced") from None

    def _check_replaceable(self, path: Path, is_bag: bool) -> None:
        if not path.exists():
            return
        if is_bag and not (path.is_dir() and {part.name for part in path.iterdir()} <= WRITTEN_FILES):
            raise ValueError(f"{path} exists and is not a bag that this command wrote; choose another name")
        if not is_bag and not path.is_file():
            raise ValueError(f"{path} exists and is not a plain file; choose another name")
        if not self._overwrite:
            raise ValueError(f"{path} exists; choose another name, or add --overwrite")


def _real(path: Path) -> Path:
    """With links followed. A loop of links raises OSError, which `resolve` does not."""
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()
    return Path(os.path.realpath(path))


def _is_within(path: Path, folder: Path) -> bool:
    return path == folder or folder in path.parents


def _would_change(target: Path, source: Path) -> bool:
    """A report may be saved beside the frames, but may not replace a part of the recording or become a frame."""
    if _is_within(source, target):
        return True
    if not _is_within(target, source):
        return False
    is_frame = target.suffix.lower() in IMAGE_SUFFIXES and target.parent in (source, source / "img")
    is_report = target.suffix.lower() in (".csv", ".json", *ENCODERS, ".svg", ".pdf") or target.is_dir()
    return is_frame or (target.exists() and not is_report)
