"""What the node says about itself: diagnostics, and a log that bad input cannot flood."""

from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

from ocst_ros.stream.active_track import Report

BURST = 5
WINDOW_SECONDS = 30.0


class Status(NamedTuple):
    level: Literal["OK", "WARN", "ERROR"]
    summary: str
    values: dict[str, str]


class Health:
    """Counts frames. Rates cover the time since the last status; totals, the node's life."""

    def __init__(self, now: float) -> None:
        self.frames = 0
        self.refused = 0
        self.last_refusal = ""
        self.is_refusing = False
        self._since = now
        self._durations: list[float] = []
        self._refused_before = 0

    def count_frame(self, seconds: float) -> None:
        self.frames += 1
        self.is_refusing = False
        self._durations.append(seconds)

    def count_refusal(self, cause: str) -> None:
        self.refused += 1
        self.is_refusing = True
        self.last_refusal = cause

    def status(self, report: Report, silence: str, now: float) -> Status:
        """`silence` says why no image comes, and is empty while they do."""
        durations, elapsed, has_refused = self._durations, now - self._since, self.refused > self._refused_before
        self._durations, self._since, self._refused_before = [], now, self.refused
        state = "no images" if silence else "no target" if report.box is None else "lost" if report.lost else "tracking"
        reason = silence or report.reason or (f"frames are being refused: {self.last_refusal}" if has_refused else "")
        values = {
            "state": state,
            "reason": reason,
            "track_id": str(report.track_id or ""),
            "confidence": f"{report.confidence:.3f}",
            "presence": f"{report.presence:.3f}",
            "frame_rate_hz": f"{len(durations) / elapsed if elapsed > 0 else 0:.1f}",
            "mean_ms_per_frame": f"{1000 * sum(durations) / max(len(durations), 1):.2f}",
            "longest_ms_per_frame": f"{1000 * max(durations, default=0):.2f}",
            "frames": str(self.frames),
            "frames_refused": str(self.refused),
            "last_refusal": self.last_refusal,
        }
        if not reason:
            return Status("OK", state, values)
        return Status("ERROR" if silence else "WARN", f"{state}: {reason}", values)


class LimitedLog:
    """Within any WINDOW_SECONDS, passes a line once, and at most BURST lines of one kind: the text before a colon."""

    def __init__(self, write: Callable[[str], object], clock: Callable[[], float]) -> None:
        self._write = write
        self._clock = clock
        self._recent: deque[tuple[float, str]] = deque()

    def __call__(self, line: str) -> None:
        now = self._clock()
        while self._recent and now - self._recent[0][0] >= WINDOW_SECONDS:
            self._recent.popleft()
        kind = line.partition(":")[0]
        alike = [earlier for _, earlier in self._recent if earlier.partition(":")[0] == kind]
        if line not in alike and len(alike) < BURST:
            self._recent.append((now, line))
            self._write(line)
