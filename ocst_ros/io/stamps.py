"""Times, which are whole nanoseconds everywhere: a float cannot hold a date that exactly."""

from typing import Any

SECOND = 1_000_000_000


def stamp_of(message: Any) -> int:
    """The stamp in a message's header."""
    return int(message.header.stamp.sec) * SECOND + int(message.header.stamp.nanosec)


def seconds(nanoseconds: int) -> str:
    """With all nine decimals."""
    whole, part = divmod(abs(nanoseconds), SECOND)
    return f"{'-' if nanoseconds < 0 else ''}{whole}.{part:09d}"
