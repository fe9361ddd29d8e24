"""Follow one target through a camera stream with OCST or CoRSVM."""

from typing import TYPE_CHECKING, Any

from ocst_ros.box import Box

if TYPE_CHECKING:
    from ocst_ros.tracker import Observation, Tracker

__all__ = ["Box", "Observation", "Tracker"]


def __getattr__(name: str) -> Any:
    # Loading the kernels takes most of a second, which `ocst --help` must not pay.
    if name in __all__:
        from ocst_ros import tracker

        return getattr(tracker, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
