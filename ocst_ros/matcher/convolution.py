"""The network's one heavy loop, on vectors that stay in the processor's registers.

NumPy's matmul is as fast only on a good BLAS held to one thread, and Ubuntu's NumPy may come with neither.
"""

import numpy as np

import ocst_ros.lanes as lanes
from ocst_ros.kernel import kernel
from ocst_ros.lanes import WIDTH, item, load, load_whole, store

LANES = 16  # output channels come in multiples of this
_PIXELS = 9  # share each load of weights. Fewer sums would wait on each other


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
    line, run = len(image) * inputs, reach * inputs
    starts = lanes.zeros(side * side + _PIXELS, np.int64)
    for row in range(side):
        for column in range(side):
            starts[row * side + column] = stride * (row * line + column * inputs)
    result, sums = lanes.empty((side, side, outputs), np.float32), lanes.variables()
    for output in range(0, outputs, WIDTH):
        for first in range(0, side * side, _PIXELS):
            for pixel in range(_PIXELS):
                sums[pixel] = load_whole(bias, output)
            for step in range(reach):
                for index in range(run):
                    taps = load_whole(weights, (step, index * outputs + output))
                    for pixel in range(_PIXELS):
                        sums[pixel] += taps * item(image, item(starts, first + pixel) + step * line + index)
            for pixel in range(_PIXELS):
                store(result, (first + pixel) * outputs + output, lanes.maximum(sums[pixel], floor))
    return result
