"""How a command fails: its exit status, and the line that says why."""

import importlib.util
import traceback

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def cause(error: BaseException) -> str:
    if isinstance(error, (KeyboardInterrupt, MemoryError)):
        return "out of memory" if isinstance(error, MemoryError) else "interrupted"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


def print_tracebacks(error: BaseException) -> None:
    """Also of the errors that were put into plainer words."""
    link: BaseException | None = error
    while link is not None:
        link.__suppress_context__, link = False, link.__context__
    traceback.print_exception(error)


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise ValueError(
            "this needs ROS 2: source it or, on x86-64 Linux, install this package's 'ros' extra; "
            "`ocst track` runs without it"
        )
