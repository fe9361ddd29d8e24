from pathlib import Path

import numpy as np
import pytest

from ocst_ros.matcher.convolution import convolve
from ocst_ros.matcher.crops import CLOSE_SIDE, SEARCH_SIDE
from ocst_ros.matcher.network import WEIGHTS, shipped_network


@pytest.mark.parametrize("side", [CLOSE_SIDE, SEARCH_SIDE])
def test_the_outputs_are_pytorchs(side):
    stored, network = np.load(Path(__file__).with_name("pytorch_outputs.npz")), shipped_network()
    outputs = network.search(stored[f"search_{side}"], network.view(stored["first"]), network.view(stored["recent"]))
    expected = stored[f"outputs_{side}"]
    assert np.ptp(expected[:, 0]) > 5  # the crops hold a match, so the outputs are not all alike
    np.testing.assert_allclose(outputs[..., :8].reshape(expected.shape), expected, atol=0.02)


def test_the_weights_are_small_and_plain_numbers():
    assert WEIGHTS.stat().st_size < 1_000_000
    assert {array.dtype for array in np.load(WEIGHTS, allow_pickle=False).values()} == {np.dtype(np.float32)}


@pytest.mark.parametrize(("reach", "stride", "floor"), [(1, 1, -np.inf), (3, 1, 0), (3, 2, 0), (4, 2, -1)])
def test_convolution_is_the_literal_sum(reach, stride, floor):
    random = np.random.default_rng(reach + stride)
    image, weights, bias = (
        random.standard_normal(shape, np.float32) for shape in ((12, 12, 5), (reach, reach, 5, 32), 32)
    )
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)]) if reach > 1 else image
    starts = range(0, 12, stride)
    literal = [[np.tensordot(padded[y : y + reach, x : x + reach], weights, 3) + bias for x in starts] for y in starts]
    np.testing.assert_allclose(convolve(image, weights, bias, stride, floor), np.maximum(literal, floor), atol=1e-4)
