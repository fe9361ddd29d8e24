"""How inner loops are compiled.

Numba checks no index, so callers pass only shapes that they made themselves. Its cache watches one source
file, so a kernel calls only `lanes` and kernels of its own file.
"""

import contextlib
import functools
import gc
import importlib
import os
import subprocess
import sys
import types
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_SHARED_SOURCES = Path(__file__), Path(__file__).with_name("lanes.py")
_PYTHON = "py{}{}".format(*sys.version_info)
_MOST_WORKERS = 3  # each takes about 250 MB
_is_worker = False


def kernel(*signatures: Any) -> Callable[[Function], Function]:
    """Compile now, for these signatures only, so that no input can set off a compilation in mid-flight."""

    @_without_collections()
    def compiled(function: Function) -> Function:
        source = Path(function.__code__.co_filename)
        if _is_worker and not _claim(source):
            return function
        jit = functools.partial(numba.njit, list(signatures), **_OPTIONS)
        try:
            cache = _sound_cache(source)
            dispatcher = jit(cache=True)(function)
            if dispatcher.stats.cache_misses:
                cache.seal()
        except OSError:  # There is nowhere to write, or the disk is full.
            dispatcher = jit()(function)
        return cast(Function, dispatcher)

    return compiled


def inlined(function: Function) -> Function:
    """A part of a kernel, which is compiled only where it is used. Python must not call it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """The compiler makes so many objects that Python's collector would take an eighth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def is_cached(source: Path) -> bool:
    """Whether the kernels of this source file will load without being compiled."""
    try:
        return _Cache(source).is_sound()
    except OSError:
        return False


def fill_cache(module: str) -> None:
    """Compile the kernels that importing this module needs, on several cores. The import compiles any that are left."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _work; _work({module!r})"
    command = [sys.executable, "-c", program, *map(str, sys.path)]
    with contextlib.suppress(OSError), contextlib.ExitStack() as workers:
        _Cache(Path(__file__))  # which raises if the workers would have nowhere to write
        for _ in range(min(cores, _MOST_WORKERS) if cores > 1 else 0):
            workers.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def _work(module: str) -> None:
    global _is_worker
    _is_worker = True
    gc.disable()
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would load it for nothing
    importlib.import_module(module)
    os._exit(0)  # sooner than Python would free it all


@functools.cache
def _claim(source: Path) -> bool:
    """Whether this worker is the first to reach the file. It keeps the lock until it ends."""
    import fcntl  # which Windows lacks: its workers fail, and leave the work to the import

    try:
        fcntl.flock(os.open(source, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


class _Cache:
    """Numba's files for one source file, and a checksum of them: Numba runs whatever a power cut has left there."""

    def __init__(self, source: Path) -> None:
        probe = types.FunctionType(compile("pass", str(source), "exec"), {})
        try:
            self._folder = Path(str(numba.njit(cache=True)(probe).stats.cache_path))
        except (RuntimeError, AttributeError) as error:  # No folder is writable, or NUMBA_DISABLE_JIT is set.
            raise OSError(f"Numba keeps no cache for {source}") from error
        self._source = source
        self._checksum_file = self._folder / f"{source.stem}.{_PYTHON}.crc"

    def is_sound(self) -> bool:
        return self._checksum_file.exists() and self._checksum_file.read_bytes() == self._checksum()

    def seal(self) -> None:
        self._checksum_file.write_bytes(self._checksum())

    def clear(self) -> None:
        for file in self._files():
            file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._source.stem}.*.{_PYTHON}*.nb[ic]"))

    def _checksum(self) -> bytes:
        checksum = zlib.crc32(numba.__version__.encode())
        for file in (self._source, *_SHARED_SOURCES, *self._files()):
            checksum = zlib.crc32(file.read_bytes(), checksum)
        return b"%08x" % checksum


@functools.cache
def _sound_cache(source: Path) -> _Cache:
    cache = _Cache(source)
    if not cache.is_sound():
        cache.clear()
    return cache
