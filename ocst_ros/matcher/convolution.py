"""The network's one heavy loop, on vectors that stay in the processor's registers.

NumPy's matmul is as fast only on a good BLAS held to one thread, and Ubuntu's NumPy may come with neither.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic, models, register_model

from ocst_ros.kernel import kernel

LANES = 16  # output channels come in multiples of this
# Eight sums are kept, since fewer would wait on each other. Each is one register wide, or two on Arm.
_WIDTH = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_VECTOR = ir.VectorType(ir.FloatType(), _WIDTH)


class _Lanes(types.Type):
    """Numba's name for such a vector."""


_intrinsic: Any = intrinsic  # Numba supplies the first argument, which its annotations do not say
_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _WIDTH)(None))


@_intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + _WIDTH]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4)

    return _LANES(array, types.intp), generate


@_intrinsic
def _store(_: Any, array: Any, index: Any, lanes: Any, floor: Any) -> Any:
    """array.flat[index : index + _WIDTH] = maximum(lanes, floor)"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        least = _repeated(builder, values[3])
        raised = builder.select(builder.fcmp_ordered(">", values[2], least), values[2], least)
        builder.store(raised, _pointer(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LANES, types.float32), generate


@_intrinsic
def _add_products(_: Any, totals: Any, numbers: Any, lanes: Any) -> Any:
    """[total + number * lanes for total, number in zip(totals, numbers)]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = []
        for index in range(len(totals)):
            total, number = (builder.extract_value(each, index) for each in values[:2])
            product = builder.fmul(_repeated(builder, number), values[2], flags=["contract"])
            sums.append(builder.fadd(total, product, flags=["contract"]))
        return context.make_tuple(builder, totals, sums)

    return totals(totals, numbers, _LANES), generate


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, :, ::1], f4[::1], i8, f4)")
def convolve(image: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: int, floor: float) -> np.ndarray:
    """A square image [row, column, input] with weights [row, column, input, output], and no result under `floor`.

    Weights wider than a pixel see a border of one zero. The result's side is even, and its channels fill whole LANES.
    """
    reach, _, inputs, outputs = weights.shape
    side, source, line = len(image) // stride, image.ravel(), len(image) * inputs
    if reach > 1:
        padded = np.zeros((len(image) + 2, line + 2 * inputs), np.float32)
        for row in range(len(image)):
            for index in range(np.uint64(line)):
                padded[row + 1, index + np.uint64(inputs)] = source[np.uint64(row * line) + index]
        source, line = padded.ravel(), line + 2 * inputs
    result = np.empty((side, side, outputs), np.float32)
    right, below, run = np.uint64(stride * inputs), np.uint64(stride * line), reach * inputs
    for low in range(0, outputs, 2 * _WIDTH):
        high = min(low + _WIDTH, outputs - _WIDTH)  # an odd one out is computed twice, in no more time
        low_bias, high_bias = _load(bias, low), _load(bias, high)
        for row in range(0, side, 2):
            for column in range(0, side, 2):  # four pixels share each load of weights
                lows, highs = (low_bias, low_bias, low_bias, low_bias), (high_bias, high_bias, high_bias, high_bias)
                for step in range(reach):
                    start = (row * stride + step) * line + column * stride * inputs
                    for index in range(run):
                        at, tap = np.uint64(start + index), (step * run + index) * outputs
                        pixels = source[at], source[at + right], source[at + below], source[at + below + right]
                        lows = _add_products(lows, pixels, _load(weights, tap + low))
                        highs = _add_products(highs, pixels, _load(weights, tap + high))
                for corner in range(4):
                    place = ((row + corner // 2) * side + column + corner % 2) * outputs
                    _store(result, place + low, lows[corner], floor)
                    _store(result, place + high, highs[corner], floor)
    return result
