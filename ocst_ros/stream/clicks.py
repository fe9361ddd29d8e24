"""Two clicks on the debug image as a box."""

from ocst_ros.box import Box

# A stray click must not become the corner of a target that is chosen much later.
PATIENCE_SECONDS = 10.0


class Clicks:
    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._first_time = 0.0

    def first_corner(self, now: float) -> tuple[float, float] | None:
        """The click that is waiting for its opposite."""
        return self._first if now - self._first_time <= PATIENCE_SECONDS else None

    def add(self, x: float, y: float, now: float) -> Box | None:
        """The box, if this click completes one."""
        first = self.first_corner(now)
        self._first, self._first_time = None if first else (x, y), now
        return Box(min(first[0], x), min(first[1], y), abs(x - first[0]), abs(y - first[1])) if first else None
