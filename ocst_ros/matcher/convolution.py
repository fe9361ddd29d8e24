"""The network's one heavy loop, on vectors that stay in the processor's registers.

NumPy's matmul is as fast only on a good BLAS held to one thread, and Ubuntu's NumPy may come with neither.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from ocst_ros.kernel import kernel

LANES = 16  # output channels that are computed at once; LLVM splits them into the registers that the processor has
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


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
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=4)

    return _LANES(array, types.intp), generate


@_intrinsic
def _store(_: Any, array: Any, index: Any, lanes: Any, floor: Any) -> Any:
    """array.flat[index : index + LANES] = maximum(lanes, floor)"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        least = _repeated(builder, values[3])
        raised = builder.select(builder.fcmp_ordered(">", values[2], least), values[2], least)
        builder.store(raised, _pointer(context, builder, signature, values), align=4)

    return types.void(array, types.intp, _LANES, types.float32), generate


@_intrinsic
def _add_product(_: Any, total: Any, number: Any, lanes: Any) -> Any:
    """total + number * lanes"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        product = builder.fmul(_repeated(builder, values[1]), values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return _LANES(_LANES, types.float32, _LANES), generate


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
    for channel in range(0, outputs, LANES):
        for row in range(0, side, 2):
            for column in range(0, side, 2):  # four pixels share each load of weights
                top_left = top_right = low_left = low_right = _load(bias, channel)
                for step in range(reach):
                    start = (row * stride + step) * line + column * stride * inputs
                    for index in range(run):
                        at, lanes = np.uint64(start + index), _load(weights, (step * run + index) * outputs + channel)
                        top_left = _add_product(top_left, source[at], lanes)
                        top_right = _add_product(top_right, source[at + right], lanes)
                        low_left = _add_product(low_left, source[at + below], lanes)
                        low_right = _add_product(low_right, source[at + below + right], lanes)
                place = (row * side + column) * outputs + channel
                _store(result, place, top_left, floor)
                _store(result, place + outputs, top_right, floor)
                _store(result, place + side * outputs, low_left, floor)
                _store(result, place + (side + 1) * outputs, low_right, floor)
    return result
