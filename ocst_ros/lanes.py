"""Vectors for kernels: WIDTH numbers that stay in a register, and take Python's operators as a small array would.

Numba's own vectoriser needs longer loops than ours, and takes far longer to compile. LLVM turns these into AVX or NEON.

An index is a number or a tuple. Its last number runs through all the axes that are left, so `load(maps, (2, cell))` is
`maps[2].flat[cell : cell + WIDTH]`. Lanes beyond either end of that run load as zero, and are not stored.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_CHOSEN_FEATURES = getattr(config, "CPU_FEATURES", None)  # by NUMBA_CPU_FEATURES
_HAS_AVX512 = "+avx512f" in (get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES)
WIDTH = 16 if _HAS_AVX512 else 8  # one register, or two on Arm
CACHE_LINE = 64  # bytes
_MOST_VARIABLES = 32
_WORD = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: types.Type, element: ir.Type) -> None:
        super().__init__(f"lanes({dtype})")
        self.dtype, self.vector = dtype, ir.VectorType(element, WIDTH)


register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.vector))
_FLOATS, _WORDS, _FLAGS = _Lanes(types.f4, ir.FloatType()), _Lanes(types.i4, _WORD), _Lanes(types.b1, ir.IntType(1))
_LANES_OF = {types.f4: _FLOATS, types.i4: _WORDS}
_LANE_NUMBERS = _WORDS.vector(list(range(WIDTH)))


class _Code:
    """Writes the instructions for one call, whose arguments have these types and values."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types, self.values = context, builder, signature.args, values

    def cast(self, argument: int, to: Any) -> Any:
        """A number becomes lanes by being repeated."""
        value, kind = self.values[argument], self.types[argument]
        if isinstance(kind, _Lanes):
            return value
        if isinstance(to, _Lanes):
            return self.repeat(self.cast(argument, to.dtype))
        return self.context.cast(self.builder, value, kind, to)

    def numbers(self, argument: int) -> list[Any]:
        """Of an index or a shape."""
        if not isinstance(self.types[argument], types.BaseTuple):
            return [self.cast(argument, types.intp)]
        values, kinds = cgutils.unpack_tuple(self.builder, self.values[argument]), self.types[argument]
        return [self.context.cast(self.builder, *each, types.intp) for each in zip(values, kinds, strict=True)]

    def repeat(self, number: Any) -> Any:
        first = self.builder.insert_element(ir.VectorType(number.type, WIDTH)(ir.Undefined), number, _WORD(0))
        return self.builder.shuffle_vector(first, first, _WORDS.vector(None))

    def call(self, name: str, result: Any, *values: Any) -> Any:
        declared = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, declared, name), values)

    def locate(self, checked: int = 0, argument: int = 0, index: list[Any] | None = None) -> tuple[Any, Any, Any]:
        """For an array and an index, by default the next argument: the address, its last number and its run's length.

        NUMBA_BOUNDSCHECK checks the other numbers, and `checked` items from the address on.
        """
        context, builder, (*leading, start) = self.context, self.builder, index or self.numbers(argument + 1)
        array = context.make_array(self.types[argument])(context, builder, self.values[argument])
        shape, offset = cgutils.unpack_tuple(builder, array.shape), start.type(0)
        length = functools.reduce(builder.mul, shape[len(leading) :])
        axes = [*zip(leading, shape, strict=False)]
        for number, size in axes:
            offset = builder.add(builder.mul(offset, size), number)
        if context.enable_boundscheck:
            ends = [(start, length), (builder.add(start, start.type(checked - 1)), length)] if checked else []
            for number, size in axes + ends:
                with builder.if_then(builder.icmp_unsigned(">=", number, size)):
                    context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
        return builder.gep(array.data, [builder.add(builder.mul(offset, length), start)]), start, length

    def move(self, lanes: _Lanes, stored: Any = None) -> Any:
        """Load or store the lanes that lie in the run."""
        builder, (address, start, length) = self.builder, self.locate()
        address, name = builder.bitcast(address, lanes.vector.as_pointer()), f"v{WIDTH}{'if'[lanes == _FLOATS]}32"

        def masked() -> Any:
            first, count = (self.repeat(builder.trunc(number, _WORD)) for number in (start, length))
            place = address, _WORD(4), builder.icmp_unsigned("<", builder.add(first, _LANE_NUMBERS), count)
            if stored is None:
                return self.call(f"llvm.masked.load.{name}.p0{name}", lanes.vector, *place, lanes.vector(None))
            self.call(f"llvm.masked.store.{name}.p0{name}", ir.VoidType(), stored, *place)
            return None

        if _HAS_AVX512:  # where a mask costs nothing
            return masked()
        loaded, end = cgutils.alloca_once(builder, lanes.vector), builder.add(start, start.type(WIDTH))
        is_whole = builder.and_(builder.icmp_signed(">=", start, start.type(0)), builder.icmp_signed("<=", end, length))
        with builder.if_else(is_whole, likely=True) as (whole, part):
            with whole:
                if stored is None:
                    builder.store(builder.load(address, align=4), loaded)
                else:
                    builder.store(stored, address, align=4)
            with part:
                if (value := masked()) is not None:
                    builder.store(value, loaded)
        return builder.load(loaded) if stored is None else None


def _typed(result: Any, *arguments: Any) -> Callable[[Callable[[_Code], Any]], Any]:
    """What an intrinsic returns: its signature, and the writer of its code."""
    return lambda write: (result(*arguments), lambda *call: write(_Code(*call)))


_intrinsic: Any = intrinsic  # Numba supplies the first argument, which its annotations do not say


def _allocate(shape: Any, dtype: Any, is_zeroed: bool) -> Any:
    kind = types.Array(dtype.instance_type, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C")

    def write(code: _Code) -> Any:
        context, builder, sizes = code.context, code.builder, code.numbers(0)
        strides = [context.get_constant(types.intp, kind.dtype.bitwidth // 8)]
        for size in sizes[::-1]:
            strides.insert(0, builder.mul(strides[0], size))
        memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], CACHE_LINE)
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
        if is_zeroed:
            cgutils.memset(builder, data, strides[0], 0)
        context.populate_array(array, data=data, shape=sizes, strides=strides[1:], itemsize=strides[-1], meminfo=memory)
        return array._getvalue()

    return _typed(kind, shape, dtype)(write)


@_intrinsic
def empty(_: Any, shape: Any, dtype: Any) -> Any:
    """np.empty, but it starts on a cache line, and there is nothing to compile for each shape and type."""
    return _allocate(shape, dtype, is_zeroed=False)


@_intrinsic
def zeros(_: Any, shape: Any, dtype: Any) -> Any:
    return _allocate(shape, dtype, is_zeroed=True)


@_intrinsic
def variables(_: Any) -> Any:
    """A list of 32 unset vectors. They become registers if only short loops of a fixed length index them.

    The LLVM of Numba 0.55 gives up on a loop that divides its counter, and the kernel is then five times as slow.
    """

    def write(code: _Code) -> Any:
        room = cgutils.alloca_once(code.builder, ir.ArrayType(_FLOATS.vector, _MOST_VARIABLES))
        return code.builder.bitcast(room, _FLOATS.vector.as_pointer())

    return _typed(types.CPointer(_FLOATS))(write)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    lanes = _LANES_OF[array.dtype]
    return _typed(lanes, array, index)(lambda code: code.move(lanes))


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    lanes = _LANES_OF[array.dtype]
    return _typed(types.void, array, index, value)(lambda code: code.move(lanes, code.cast(2, lanes)))


@_intrinsic
def load_whole(_: Any, array: Any, index: Any) -> Any:
    """A faster `load` of floats, all of which must lie in the run."""

    def write(code: _Code) -> Any:
        return code.builder.load(code.builder.bitcast(code.locate(WIDTH)[0], _FLOATS.vector.as_pointer()), align=4)

    return _typed(_FLOATS, array, index)(write)


@_intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """One number, which must lie in the run."""
    return _typed(array.dtype, array, index)(lambda code: code.builder.load(code.locate(1)[0]))


@_intrinsic
def put(_: Any, array: Any, index: Any, number: Any) -> Any:
    """Set the `item`."""

    def write(code: _Code) -> None:
        code.builder.store(code.cast(2, array.dtype), code.locate(1)[0])

    return _typed(types.void, array, index, number)(write)


@_intrinsic
def gather(_: Any, memory: Any, start: Any, offsets: Any, index: Any) -> Any:
    """The int32 at `start` plus each of WIDTH offsets, in bytes. All must lie in `memory`; none need be aligned."""

    def write(code: _Code) -> Any:
        builder, first, words = code.builder, code.locate(WIDTH, argument=2)[0], _WORDS.vector(None)
        for lane in map(_WORD, range(WIDTH)):  # which is faster than the processor's own gather
            offset = builder.sext(builder.load(builder.gep(first, [lane])), code.values[1].type)
            address = code.locate(4, index=[builder.add(code.values[1], offset)])[0]
            word = builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)
            words = builder.insert_element(words, word, lane)
        return words

    return _typed(_WORDS, memory, types.intp, offsets, index)(write)


@_intrinsic
def prefetch(_: Any, memory: Any, index: Any) -> Any:
    """Start to bring a byte into the cache, without waiting for it."""

    def write(code: _Code) -> None:
        code.call("llvm.prefetch.p0i8", ir.VoidType(), code.locate(1)[0], *map(_WORD, (0, 3, 1)))  # read, keep, data

    return _typed(types.void, memory, index)(write)


@_intrinsic
def repeated(_: Any, number: Any) -> Any:
    return _typed(_FLOATS, number)(lambda code: code.cast(0, _FLOATS))


@_intrinsic
def counting(_: Any, first: Any) -> Any:
    """first, first + 1, ... as floats."""
    steps = _FLOATS.vector(list(range(WIDTH)))
    return _typed(_FLOATS, first)(lambda code: code.builder.fadd(code.cast(0, _FLOATS), steps))


@_intrinsic
def where(_: Any, flags: Any, chosen: Any, other: Any) -> Any:
    lanes = _WORDS if _WORDS in (chosen, other) else _FLOATS

    def write(code: _Code) -> Any:
        return code.builder.select(code.values[0], code.cast(1, lanes), code.cast(2, lanes))

    return _typed(lanes, flags, chosen, other)(write)


def _extreme(comparison: str, *arguments: Any) -> Any:
    def write(code: _Code) -> Any:
        one, other = code.cast(0, _FLOATS), code.cast(1, _FLOATS)
        return code.builder.select(code.builder.fcmp_ordered(comparison, one, other), one, other)

    return _typed(_FLOATS, *arguments)(write)


@_intrinsic
def minimum(_: Any, one: Any, other: Any) -> Any:
    """`other` where either is NaN, as in `maximum`."""
    return _extreme("<", one, other)


@_intrinsic
def maximum(_: Any, one: Any, other: Any) -> Any:
    return _extreme(">", one, other)


@_intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return _typed(_FLOATS, lanes)(lambda code: code.call(f"llvm.sqrt.v{WIDTH}f32", _FLOATS.vector, *code.values))


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    def write(code: _Code) -> Any:
        sums = code.values[0]
        for bit in reversed(range(WIDTH.bit_length() - 1)):
            partners = _WORDS.vector([lane ^ (1 << bit) for lane in range(WIDTH)])
            sums = code.builder.fadd(sums, code.builder.shuffle_vector(sums, sums, partners))
        return code.builder.extract_element(sums, _WORD(0))

    return _typed(types.f4, lanes)(write)


@_intrinsic
def unzipped(_: Any, first: Any, second: Any) -> Any:
    """The even lanes of the two, and their odd lanes."""
    pair = types.UniTuple(_FLOATS, 2)

    def write(code: _Code) -> Any:
        picks = (_WORDS.vector(list(range(start, 2 * WIDTH, 2))) for start in (0, 1))
        return cgutils.pack_array(code.builder, [code.builder.shuffle_vector(*code.values, pick) for pick in picks])

    return _typed(pair, first, second)(write)


@_intrinsic
def to_words(_: Any, floats: Any) -> Any:
    """astype(np.int32)"""
    return _typed(_WORDS, floats)(lambda code: code.builder.fptosi(code.values[0], _WORDS.vector))


@_intrinsic
def to_floats(_: Any, words: Any) -> Any:
    """astype(np.float32)"""
    return _typed(_FLOATS, words)(lambda code: code.builder.sitofp(code.values[0], _FLOATS.vector))


@_intrinsic
def viewed_as_floats(_: Any, words: Any) -> Any:
    return _typed(_FLOATS, words)(lambda code: code.builder.bitcast(code.values[0], _FLOATS.vector))


@_intrinsic
def byteswapped(_: Any, words: Any) -> Any:
    return _typed(_WORDS, words)(lambda code: code.call(f"llvm.bswap.v{WIDTH}i32", _WORDS.vector, *code.values))


def _define(function: Any, instructions: dict[_Lanes, Callable[..., Any]], result: _Lanes | None = None) -> None:
    """An operator between lanes, or between lanes and a number."""

    def lanes_among(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)

    def write(*call: Any) -> Any:
        code = _Code(*call)
        lanes = lanes_among(*code.types)
        return instructions[lanes](code.builder, code.cast(0, lanes), code.cast(1, lanes))

    type_callable(function)(lambda _: lambda left, right: (lanes := lanes_among(left, right)) and (result or lanes))
    for operands in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *operands)(write)


_IR = ir.IRBuilder
for _function in (operator.add, operator.iadd):
    _define(_function, {_FLOATS: _IR.fadd, _WORDS: _IR.add})
for _function in (operator.mul, operator.imul):
    _define(_function, {_FLOATS: _IR.fmul, _WORDS: _IR.mul})
_define(operator.sub, {_FLOATS: _IR.fsub})
_define(operator.truediv, {_FLOATS: _IR.fdiv})
_define(operator.rshift, {_WORDS: _IR.lshr})
_define(operator.and_, {_WORDS: _IR.and_, _FLAGS: _IR.and_})
_define(operator.lt, {_FLOATS: lambda builder, *operands: builder.fcmp_ordered("<", *operands)}, _FLAGS)
_define(operator.gt, {_FLOATS: lambda builder, *operands: builder.fcmp_ordered(">", *operands)}, _FLAGS)
type_callable(abs)(lambda _: lambda value: _FLOATS if value == _FLOATS else None)
lower_builtin(abs, _Lanes)(lambda *call: _Code(*call).call(f"llvm.fabs.v{WIDTH}f32", _FLOATS.vector, *call[3]))
