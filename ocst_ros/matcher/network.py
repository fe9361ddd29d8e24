"""The matcher's network: each cell of a searched crop attends to two views of the target, and proposes a box.

training/network.py is the same in PyTorch, and makes the weights.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, item, load, put, store
from ocst_ros.matcher.convolution import LANES, convolve
from ocst_ros.matcher.crops import view_values

WEIGHTS = Path(__file__).with_name("weights.npz")
_NO_FLOOR = -np.inf


class View(NamedTuple):
    """A remembered look at the target."""

    keys: np.ndarray  # [1, 1, channel, cell], ready to be a layer's weights
    whole: np.ndarray  # the sum of the keys inside the box


@kernel("void(f4[:, :, ::1])")
def _to_unit_length(keys: np.ndarray) -> None:
    rows, columns, channels = keys.shape
    for first in range(0, rows * columns * channels, channels):
        squares = lanes.repeated(0)
        for index in range(first, first + channels, WIDTH):
            squares += load(keys, index) * load(keys, index)
        gain = np.float32(1) / np.sqrt(lanes.total(squares) + np.float32(1e-6))
        for index in range(first, first + channels, WIDTH):
            store(keys, index, load(keys, index) * gain)


@kernel("void(f4[:, :, ::1])")
def _exponentiate(values: np.ndarray) -> None:
    """For values from -40 to 0, as the 32nd power of a short series, because the real exp does not vectorise."""
    for index in range(0, values.size, WIDTH):
        root = load(values, index) / 32
        power = 1 + root * (1 + root * (1 / 2 + root * (1 / 6 + root / 24)))
        for _ in range(5):
            power *= power
        store(values, index, power)


@kernel("void(f4[:, :, ::1], i8, f4[:, :, ::1], i8, f4[:, :, ::1], f4[::1])")
def _note_matches(
    evidence: np.ndarray, first: int, sums: np.ndarray, count: int, keys: np.ndarray, whole: np.ndarray
) -> None:
    """From channel `first` on: the `count` sums as means, the last as its logarithm, and each key times `whole`."""
    for row in range(evidence.shape[0]):
        for column in range(evidence.shape[1]):
            total = item(sums, (row, column, count - 1)) + np.float32(1e-12)
            store(evidence, (row, column, first), load(sums, (row, column, 0)) / total)  # `count` is at most WIDTH
            put(evidence, (row, column, first + count - 1), np.log(total) / 2)
            for channel in range(0, len(whole), WIDTH):
                products = load(keys, (row, column, channel)) * load(whole, channel)
                store(evidence, (row, column, first + count + channel), products)


@kernel("void(f4[:, :, ::1], f4[:, :, ::1])")
def _add_doubled(fine: np.ndarray, coarse: np.ndarray) -> None:
    for row in range(fine.shape[0]):
        for column in range(fine.shape[1]):
            for channel in range(0, fine.shape[2], WIDTH):
                doubled = load(coarse, (row // 2, column // 2, channel))
                store(fine, (row, column, channel), load(fine, (row, column, channel)) + doubled)


def _in_lanes(array: np.ndarray, axes: int = 1) -> np.ndarray:
    """With zeros added to fill whole lanes along the last axes, and placed so that no load spans two cache lines."""
    padding = [(0, -size % LANES if axis >= array.ndim - axes else 0) for axis, size in enumerate(array.shape)]
    padded = np.pad(array, padding)
    room = np.empty(padded.size + LANES, np.float32)
    aligned = room[-room.ctypes.data // room.itemsize % LANES :][: padded.size].reshape(padded.shape)
    aligned[...] = padded
    return aligned


class Backbone:
    """The layers that the matcher and the tap's network both have, each with weights of its own."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        names = [name.removesuffix(".bias") for name in arrays if name.endswith(".bias")]
        self._layers = {
            name: (_in_lanes(arrays[f"{name}.weights"]), _in_lanes(arrays[f"{name}.bias"])) for name in names
        }

    def _apply(self, name: str, image: np.ndarray, stride: int = 1, floor: float = 0.0) -> np.ndarray:
        return convolve(image, *self._layers[name], stride, floor)

    def encode(self, crop: np.ndarray) -> np.ndarray:
        features = self._apply("reduce", self._apply("stem", crop, 2), 2)
        features += self._apply("refine", features)
        return features

    def decode(self, fine: np.ndarray) -> np.ndarray:
        """[row, column, output]. It overwrites `fine`."""
        coarse = self._apply("down", fine, 2)
        coarse += self._apply("wider_context", self._apply("context", coarse))
        _add_doubled(fine, self._apply("up", coarse))
        return self._apply("head", self._apply("merge", fine), floor=_NO_FLOOR)


class Network(Backbone):
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays)
        self._sharpness, self._values = float(arrays["sharpness"]), view_values()
        self._inside, values = self._values[:, 0].copy(), _in_lanes(self._values, axes=2)
        self._layers["values"] = values[None, None], np.zeros(LANES, np.float32)
        self._best_match = np.full(len(values), -self._sharpness, np.float32)

    def _embed(self, crop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = self.encode(crop)
        keys = self._apply("key", features, floor=_NO_FLOOR)
        _to_unit_length(keys)
        return features, keys

    def view(self, crop: np.ndarray) -> View:
        cells = self._embed(crop)[1].reshape(len(self._values), -1)
        keys = np.zeros((1, 1, cells.shape[1], len(self._best_match)), np.float32)
        keys[0, 0, :, : len(cells)] = cells.T * self._sharpness
        return View(keys, self._inside @ cells)

    def search(self, crop: np.ndarray, first: View, recent: View) -> np.ndarray:
        """[row, column, output]; training/loss.py says what the outputs are."""
        features, keys = self._embed(crop)
        channels, values = features.shape[2], self._values.shape[1]
        evidence = np.empty((*features.shape[:2], 3 * channels + 2 * values), np.float32)
        evidence[:, :, :channels] = features
        for view, at in ((first, channels), (recent, 2 * channels + values)):
            attention = convolve(keys, view.keys, self._best_match, 1, -40)
            _exponentiate(attention)
            _note_matches(evidence, at, self._apply("values", attention, floor=_NO_FLOOR), values, keys, view.whole)
        return self.decode(self._apply("gather", self._apply("mix", evidence)))


@functools.cache
def shipped_network() -> Network:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return Network(arrays)
