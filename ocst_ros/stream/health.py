"""What the node says about itself: diagnostics, and a log that bad input cannot flood."""

from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

from ocst_ros.stream.active_track import Report
from ocst_ros.stream.position import NO_RANGE_SOURCE, Range

ACTIVE = "active"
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
        self._targets_refused, self._last_target_refusal, self._has_refused_target = 0, "", False

    def count_frame(self, seconds: float) -> None:
        self.frames += 1
        self.is_refusing = False
        self._durations.append(seconds)

    def count_refusal(self, cause: str) -> None:
        self.refused += 1
        self.is_refusing = True
        self.last_refusal = cause

    def note_refused_targets(self, count: int, last_cause: str) -> None:
        self._has_refused_target = count > self._targets_refused
        self._targets_refused, self._last_target_refusal = count, last_cause

    def status(self, report: Report, range_: Range, silence: str, now: float, lifecycle: str = ACTIVE) -> Status:
        """`silence` says why no image comes, and is empty while they do."""
        durations, elapsed, has_refused = self._durations, now - self._since, self.refused > self._refused_before
        self._durations, self._since, self._refused_before = [], now, self.refused
        state = "no images" if silence else "no target" if report.box is None else "lost" if report.lost else "tracking"
        reasons = (
            lifecycle != ACTIVE and "the node takes no images unless it is active",
            silence,
            self._has_refused_target and f"a target was refused: {self._last_target_refusal}",
            report.reason,
            has_refused and f"frames are being refused: {self.last_refusal}",
            range_.reason not in ("", NO_RANGE_SOURCE) and f"no range: {range_.reason}",
        )
        state, reason = state if lifecycle == ACTIVE else lifecycle, next((each for each in reasons if each), "")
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
            "targets_refused": str(self._targets_refused),
            "last_target_refusal": self._last_target_refusal,
            "range_m": "" if range_.metres is None else f"{range_.metres:.2f}",
            "range_source": range_.source,
            "no_range_reason": range_.reason,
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
