"""Where the track has recently been, to recognise a late ROI, which has no stamp. Times are in nanoseconds."""

import statistics
from collections import deque

from ocst_ros.box import Box
from ocst_ros.io.ros_messages import SECOND

SAME_TARGET_OVERLAP = 0.5
SPAN = SECOND
# An ROI is late if it fits an earlier place this much better than the last. On a still target, noise would decide.
CLEARLY_BETTER = 0.15
LAGS_KEPT = 15
LEAST_LAGS = 3


class Tracklet:
    def __init__(self) -> None:
        self._boxes: deque[tuple[int, Box]] = deque()
        self._lags: deque[int] = deque(maxlen=LAGS_KEPT)
        self._last_roi = self._last_match = 0

    def add(self, time: int, box: Box) -> None:
        self._boxes.append((time, box))
        while time - self._boxes[0][0] > SPAN:
            self._boxes.popleft()

    def clear(self) -> None:
        self._boxes.clear()

    def recognises(self, roi: Box, now: int) -> bool:
        """Whether the track was there within the last SPAN. How long ago it was goes towards the `lag`."""
        if now - self._last_roi > SPAN:
            self._lags.clear()
        self._last_roi = now
        fits = [(roi.overlap(box), time) for time, box in self._boxes if now - time <= SPAN]
        best, time = max(fits, default=(0, now))
        if best <= SAME_TARGET_OVERLAP:
            return False
        if time > self._last_match:  # ROIs that stay behind while the track moves on are not following it.
            self._last_match, (last_fit, last_held) = time, fits[-1]
            if best - last_fit > CLEARLY_BETTER:
                self._lags.append(now - time)
            elif last_held == now:
                self._lags.append(0)
        return True

    def lag(self, now: int) -> int:
        """How late the ROIs usually are, if a detector sends them steadily; otherwise 0."""
        is_known = len(self._lags) >= LEAST_LAGS and now - self._last_roi <= SPAN
        return statistics.median_low(self._lags) if is_known else 0
