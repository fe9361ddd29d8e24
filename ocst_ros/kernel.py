"""How inner loops are compiled.

Numba checks no index, so callers pass only shapes that they made themselves. Its cache watches one source
file, so a kernel calls only kernels of its own file.
"""

import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(*signatures: Any) -> Callable[[Function], Function]:
    """Compile now, for these signatures only, so that no input can set off a compilation in mid-flight."""

    def compiled(function: Function) -> Function:
        options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy"}
        try:
            return cast(Function, numba.njit(list(signatures), cache=True, **options)(function))
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            return cast(Function, numba.njit(list(signatures), **options)(function))

    return compiled


def cache_folder(source: Path) -> Path | None:
    """Where Numba keeps the kernels of this source file, if it has somewhere to write."""
    probe = types.FunctionType(compile("pass", str(source), "exec"), {})
    try:
        return Path(FunctionCache(probe).cache_path)
    except RuntimeError:
        return None
