"""Whether a frame is far older than its stream's frames usually are. Times are in nanoseconds.

The camera's clock need not be ours, so a delay means something only beside the stream's usual one, and only a stream
that has kept pace with our clock has one. A backlog and a replay that was paused both raise the delay at a stroke.
They differ in what follows: a backlog comes faster than it was stamped.
"""

from collections import deque

from ocst_ros.io.ros_messages import SECOND

# A stream keeps pace while its delay changes by no more than this share of the time that passes.
PACE_TOLERANCE = 0.2
STEADY_FRAMES = 6
MOST_JITTER = SECOND // 4
# Late frames are believed once most of this many intervals keep pace. One alone may be a hiccup in a backlog.
INTERVALS = 5


class DelayMonitor:
    def __init__(self) -> None:
        self._baseline: int | None = None
        self._last_arrival = self._last_stamp = 0
        self._is_stale = False
        self._were_on_pace: deque[bool] | None = None  # the last intervals, while the frames are late
        self._run_start = self._run_frames = self._least = self._most = 0

    def is_stale(self, stamp: int, arrival: int, allowance: int) -> bool:
        """Take the next frame, and say whether it is over `allowance` later than usual and may be of a backlog."""
        if stamp in (0, self._last_stamp):  # It says nothing of the frame's age.
            return self._is_stale
        delay = arrival - stamp
        self._learn_baseline(delay, arrival)
        if self._baseline is None or delay - self._baseline <= allowance:
            self._were_on_pace = None
        elif self._were_on_pace is None:
            self._were_on_pace = deque(maxlen=INTERVALS)
        else:
            waited = arrival - self._last_arrival
            self._were_on_pace.append(stamp - self._last_stamp <= (1 + PACE_TOLERANCE) * waited)
        self._last_arrival, self._last_stamp = arrival, stamp
        self._is_stale = self._were_on_pace is not None and sum(self._were_on_pace) <= INTERVALS / 2
        return self._is_stale

    def forget(self) -> None:
        """The recording has started over, so its delay is another."""
        self._baseline, self._is_stale = None, False

    def _learn_baseline(self, delay: int, arrival: int) -> None:
        """The baseline is the least in the latest run of frames that kept pace."""
        self._least, self._most = min(self._least, delay), max(self._most, delay)
        spread = self._most - self._least
        has_kept_pace = self._run_frames >= STEADY_FRAMES and spread <= PACE_TOLERANCE * (arrival - self._run_start)
        if has_kept_pace and spread <= MOST_JITTER:
            self._baseline = self._least
        if has_kept_pace or spread > MOST_JITTER or not self._run_frames:
            self._run_start, self._run_frames, self._least, self._most = arrival, 0, delay, delay
        self._run_frames += 1
