"""What a long command says on stderr as it runs."""

import contextlib
import sys

from tqdm import tqdm

MOST_WARNINGS = 5


class Progress:
    """A bar of frames, on a terminal only, and the first few warnings. Use it in a `with`."""

    def __init__(self, command: str, total: int | None) -> None:
        self._command, self._warnings = command, 0
        self._bar = tqdm(total=total, unit="frame", leave=False, disable=None)

    def advance(self, frames: int = 1) -> None:
        self._bar.update(frames)

    def name(self, what: str) -> None:
        self._bar.set_description(what, refresh=False)

    def warn(self, text: str) -> None:
        self._warnings += 1
        if self._warnings <= MOST_WARNINGS:
            ending = "; further warnings are not shown" if self._warnings == MOST_WARNINGS else ""
            with contextlib.suppress(OSError):  # A terminal that has closed must not cost the user the outputs.
                tqdm.write(f"ocst {self._command}: {text}{ending}", sys.stderr)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()


def prepare_kernels(for_timing: bool = False) -> None:
    """Compiled kernels load as they are first used, which would count towards that frame's time."""
    from ocst_ros.warm_up import is_compiled, warm_up

    if must_compile := not is_compiled():
        print("compiling the tracker's kernels; this happens once", file=sys.stderr)
    if must_compile or for_timing:
        warm_up()
