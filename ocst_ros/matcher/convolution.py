"""The network's one heavy loop, on vectors that stay in the processor's registers.

NumPy's matmul is as fast only on a good BLAS held to one thread, and Ubuntu's NumPy may come with neither.
"""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import inlined, kernel
from ocst_ros.lanes import WIDTH, item, load, load_whole, store

LANES = 16  # output channels come in multiples of this
_SUMS = 12  # are kept in registers. Fewer would wait on each other


@inlined
def _accumulate(
    image: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    floor: float,
    result: np.ndarray,
    output: int,
    vectors: int,
) -> None:
    """Fill so many vectors of channels, from `output` on. `starts` says where the window of each pixel begins."""
    (reach, _, inputs, outputs), line = weights.shape, image.shape[1] * image.shape[2]
    sums, pixels = lanes.variables(), _SUMS // vectors
    for first in range(0, result.shape[0] * result.shape[1], pixels):
        for vector in range(vectors):
            for pixel in range(pixels):
                sums[vector * pixels + pixel] = load_whole(bias, output + vector * WIDTH)
        for step in range(reach):
            for index in range(reach * inputs):
                for pixel in range(pixels):
                    value = item(image, item(starts, first + pixel) + step * line + index)
                    for vector in range(vectors):
                        taps = load_whole(weights, (step, index * outputs + output + vector * WIDTH))
                        sums[vector * pixels + pixel] += value * taps
        for vector in range(vectors):
            for pixel in range(pixels):
                place = (first + pixel) * outputs + output + vector * WIDTH
                store(result, place, lanes.maximum(sums[vector * pixels + pixel], floor))


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, :, ::1], f4[::1], i8, f4)")
def convolve(image: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: int, floor: float) -> np.ndarray:
    """A square image [row, column, input] with weights [row, column, input, output], and no result under `floor`.

    Weights wider than a pixel see a border of one zero. The result's channels fill whole LANES.
    """
    reach, _, inputs, outputs = weights.shape
    side = len(image) // stride
    if reach > 1:
        padded = lanes.empty((len(image) + 2, len(image) + 2, inputs), np.float32)
        for row in range(len(padded)):
            for index in range(0, len(padded) * inputs, WIDTH):
                is_inside = 0 < row <= len(image)
                store(padded, (row, index), load(image, (row - 1, index - inputs)) if is_inside else lanes.repeated(0))
        image = padded
    starts = lanes.zeros(side * side + _SUMS, np.int64)
    for row in range(side):
        for column in range(side):
            starts[row * side + column] = stride * (row * len(image) + column) * inputs
    result = lanes.empty((side, side, outputs), np.float32)
    for output in range(0, outputs, 2 * WIDTH):
        if output + WIDTH < outputs:  # two vectors share the load of each pixel
            _accumulate(image, starts, weights, bias, floor, result, output, 2)
        else:
            _accumulate(image, starts, weights, bias, floor, result, output, 1)
    return result
