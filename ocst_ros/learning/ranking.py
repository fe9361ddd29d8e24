"""The linear ranking SVM of the CoRSVM paper, solved in its dual, Eq. (6), and kept warm between frames."""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import WIDTH, load, store

FIRST_FRAMES = 5
AGEING = 0.05  # a pair's weight counts half after 1 / AGEING frames

# What is recorded about each pair. A squared length of 0 marks a free slot.
_MARGIN, _SQUARED_LENGTH, _DUAL, _FRAME = range(4)


@kernel("void(f4[:, ::1], f8[:, ::1], f4[::1], f8)")
def _ascend(pairs: np.ndarray, records: np.ndarray, weights: np.ndarray, penalty: float) -> None:
    for pair in range(len(pairs)):
        if records[pair, _SQUARED_LENGTH] == 0:
            continue
        even = odd = lanes.repeated(0)  # two sums, which do not wait on each other
        for index in range(0, len(weights), 2 * WIDTH):
            even += load(weights, index) * load(pairs, (pair, index))
            odd += load(weights, index + WIDTH) * load(pairs, (pair, index + WIDTH))
        score = lanes.total(even + odd)
        dual = records[pair, _DUAL] + (records[pair, _MARGIN] - score) / records[pair, _SQUARED_LENGTH]
        change = np.float32(min(max(dual, 0.0), penalty) - records[pair, _DUAL])
        if change != 0:
            records[pair, _DUAL] += change
            for index in range(0, len(weights), WIDTH):
                store(weights, index, load(weights, index) + change * load(pairs, (pair, index)))


@inlined
def _least_useful(records: np.ndarray, frame: int) -> int:
    """A free slot, or the pair of least dual weight. Weights count less with age, but not the first frames'."""
    slot, least = 0, np.inf
    for pair in range(len(records)):
        if records[pair, _SQUARED_LENGTH] == 0:
            return pair
        age = 0 if records[pair, _FRAME] < FIRST_FRAMES else frame - records[pair, _FRAME]
        worth = records[pair, _DUAL] / (1 + AGEING * age)
        if worth < least:
            slot, least = pair, worth
    return slot


@kernel("void(f4[:, ::1], f8[:, ::1], f4[::1], f8, f4[::1], f4[:, ::1], f4[::1], i8)")
def _insert(
    pairs: np.ndarray,
    records: np.ndarray,
    weights: np.ndarray,
    penalty: float,
    higher: np.ndarray,
    lowers: np.ndarray,
    margins: np.ndarray,
    frame: int,
) -> None:
    for new in range(len(lowers)):
        products = squares = lanes.repeated(0)
        for index in range(0, len(weights), WIDTH):
            difference = load(higher, index) - load(lowers, (new, index))
            products, squares = products + load(weights, index) * difference, squares + difference * difference
        score, squared_length = lanes.total(products), lanes.total(squares)
        if score >= margins[new] or squared_length < 1e-6:
            continue
        slot = _least_useful(records, frame)
        old_dual, dual = (
            records[slot, _DUAL],
            np.float32(min(np.float64(margins[new] - score) / squared_length, penalty)),
        )
        for index in range(0, len(weights), WIDTH):
            difference = load(higher, index) - load(lowers, (new, index))
            store(weights, index, load(weights, index) + dual * difference - old_dual * load(pairs, (slot, index)))
            store(pairs, (slot, index), difference)
        records[slot, _MARGIN], records[slot, _SQUARED_LENGTH] = margins[new], squared_length
        records[slot, _DUAL], records[slot, _FRAME] = dual, frame


class RankingSvm:
    """`weights` is always Eq. (7): the sum of the kept pairs' differences, each times its dual weight."""

    def __init__(self, dimensions: int, capacity: int, penalty: float) -> None:
        self.weights = np.zeros(dimensions, np.float32)
        self.pairs = np.zeros((capacity, dimensions), np.float32)
        self._records = np.zeros((capacity, 4))
        self._penalty = penalty

    @property
    def duals(self) -> np.ndarray:
        """Eq. (6)'s beta, for each row of `pairs`."""
        return self._records[:, _DUAL]

    def add(self, higher: np.ndarray, lowers: np.ndarray, margins: np.ndarray, frame: int) -> None:
        """Eq. (2): pair `higher` with each of `lowers` that it does not outrank by its margin yet."""
        _insert(self.pairs, self._records, self.weights, self._penalty, higher, lowers, margins, frame)

    def forget_before(self, frame: int) -> None:
        """Drop the pairs of earlier frames, except those of the first five."""
        old = (self._records[:, _FRAME] >= FIRST_FRAMES) & (self._records[:, _FRAME] < frame)
        self.weights -= self.duals[old].astype(np.float32) @ self.pairs[old]
        self._records[old] = 0

    def ascend(self) -> None:
        """One pass of coordinate ascent on Eq. (6)."""
        _ascend(self.pairs, self._records, self.weights, self._penalty)
