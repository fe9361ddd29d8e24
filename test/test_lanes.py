"""Vectors against NumPy's slices."""

import numba
import numpy as np
import pytest

from ocst_ros import lanes
from ocst_ros.lanes import WIDTH

RAMP = np.arange(1, 4 * WIDTH + 1, dtype=np.float32)


@numba.njit
def copy(source, start, destination, place):
    lanes.store(destination, place, lanes.load(source, start))


@pytest.mark.parametrize("length", [1, WIDTH - 1, WIDTH, WIDTH + 3])
def test_lanes_beyond_a_run_load_as_zero_and_are_not_stored(length):
    rows = np.resize(RAMP, (3, length))
    for start in range(-WIDTH, length + 1):
        loaded, stored = np.empty(WIDTH, np.float32), np.zeros_like(rows)
        copy(rows, (1, start), loaded, 0)
        np.testing.assert_array_equal(loaded, np.pad(rows[1], WIDTH)[start + WIDTH :][:WIDTH])
        copy(RAMP, 0, stored, (1, start))
        expected = [RAMP[column - start] if 0 <= column - start < WIDTH else 0 for column in range(length)]
        np.testing.assert_array_equal(stored, [[0] * length, expected, [0] * length])


def test_the_last_number_of_an_index_runs_through_the_axes_that_are_left():
    loaded = np.empty(WIDTH, np.float32)
    copy(RAMP.reshape(2, WIDTH, 2), (1, 3), loaded, 0)
    np.testing.assert_array_equal(loaded, RAMP[2 * WIDTH + 3 :][:WIDTH])


def test_arithmetic_is_numpys():
    @numba.njit
    def compute(values):
        even, odd = lanes.unzipped(lanes.load(values, 0), lanes.load(values, WIDTH))
        result = lanes.zeros((2, WIDTH), np.float32)
        lanes.store(result, (0, 0), lanes.where(even < 6, lanes.sqrt(odd), abs(2 - even * odd) / lanes.counting(1)))
        return result, lanes.total(lanes.maximum(even, 4))

    (result, total), even, odd = compute(RAMP), RAMP[: 2 * WIDTH : 2], RAMP[1 : 2 * WIDTH : 2]
    expected = np.where(even < 6, np.sqrt(odd), abs(2 - even * odd) / np.arange(1, WIDTH + 1))
    np.testing.assert_allclose(result, [expected, 0 * expected], rtol=1e-6)
    assert total == np.maximum(even, 4).sum()
    assert result.ctypes.data % lanes.CACHE_LINE == 0


def test_bounds_checks_cover_what_is_not_clipped():
    read = numba.njit(boundscheck=True)(lambda rows, index: lanes.total(lanes.load_whole(rows, index)))
    assert read(RAMP.reshape(2, -1), (1, WIDTH)) == RAMP[-WIDTH:].sum()
    for index in ((2, 0), (-1, 0), (0, -1), (0, WIDTH + 1)):
        with pytest.raises(IndexError):
            read(RAMP.reshape(2, -1), index)
