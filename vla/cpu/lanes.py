"""A Numba value of 64 float32 lanes, which LLVM maps to whatever vector registers the CPU has.

Numba's own vectoriser keeps no sums in registers across an inner loop, cannot shuffle and calls
libm for each `exp`. Rows are contiguous; int16 arrays hold the bits of bfloat16 numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from omnijarvis.vla.cpu import WIDTH

_FLOAT = ir.FloatType()

kernel = njit(cache=True, nogil=True, error_model="numpy")
inline = njit(forceinline=True, error_model="numpy")


def _vector(element: Any) -> Any:
    return ir.VectorType(element, WIDTH)


def _constant(element: Any, values: Any) -> Any:
    return ir.Constant(_vector(element), values)


_FLOATS, _INTS, _SHORTS = _vector(_FLOAT), _vector(ir.IntType(32)), _vector(ir.IntType(16))


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _Lanes("Lanes")


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, values, **options)


def _spread(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are, or a number in every lane."""
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_constant(_FLOAT, None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _constant(ir.IntType(32), None))


def _elementwise(build: Callable[..., Any], result: Any = _lanes) -> Callable[..., Any]:
    """The definition of an intrinsic whose arguments are lanes or numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return build(builder, *(_spread(context, builder, *pair) for pair in pairs))

    return lambda *kinds: (result(*kinds), generate)


def _operator(function: Any, instruction: str) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: _lanes if _lanes in (a, b) else None

    _, generate = _elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b))()
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *kinds)(generate)


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")


@intrinsic
def full(_: Any, number: Any) -> Any:
    return _elementwise(lambda builder, lanes: lanes)(number)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _elementwise(lambda builder, *abc: _call(builder, "fmuladd", _FLOATS, *abc))(a, b, c)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """The larger in each lane, or `b` where either is not a number."""
    return _elementwise(lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))(a, b)


@intrinsic
def magnitude(_: Any, a: Any) -> Any:
    return _elementwise(lambda builder, a: _call(builder, "fabs", _FLOATS, a))(a)


@intrinsic
def rounded(_: Any, a: Any) -> Any:
    return _elementwise(lambda builder, a: _call(builder, "rint", _FLOATS, a))(a)


@intrinsic
def total(_: Any, a: Any) -> Any:
    def build(builder: Any, a: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), a, fastmath=("reassoc",))

    return _elementwise(build, types.float32)(a)


@intrinsic
def largest(_: Any, a: Any) -> Any:
    def build(builder: Any, a: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", _FLOAT, a, fastmath=("nnan",))

    return _elementwise(build, types.float32)(a)


@intrinsic
def hadamard(_: Any, a: Any) -> Any:
    """The Walsh-Hadamard transform: a rotation, times 8."""

    def build(builder: Any, a: Any) -> Any:
        for stride in (1, 2, 4, 8, 16, 32):
            partners = _constant(ir.IntType(32), [lane ^ stride for lane in range(WIDTH)])
            signs = _constant(_FLOAT, [-1.0 if lane & stride else 1.0 for lane in range(WIDTH)])
            a = _call(builder, "fmuladd", _FLOATS, a, signs, builder.shuffle_vector(a, a, partners))
        return a

    return _elementwise(build)(a)


@intrinsic
def _power_of_two(_: Any, whole: Any) -> Any:
    def build(builder: Any, whole: Any) -> Any:
        exponent = builder.add(builder.fptosi(whole, _INTS), _INTS(127))
        return builder.bitcast(builder.shl(exponent, _INTS(23)), _FLOATS)

    return _elementwise(build)(whole)


@inline
def exp(x: Any) -> Any:
    """To 4 parts in a million. The clamp keeps products clear of slow subnormal numbers."""
    x = larger(-40.0, 0.0 - larger(-80.0, 0.0 - x))
    whole = rounded(x * np.log2(np.e))
    x = fma(whole, -np.log(2.0), x)
    series = fma(fma(fma(fma(fma(x, 1 / 120, 1 / 24), x, 1 / 6), x, 1 / 2), x, 1.0), x, 1.0)
    return series * _power_of_two(whole)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    indices = [
        context.cast(builder, index, index_kind, types.intp)
        for index, index_kind in zip(
            cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True
        )
    ]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(pointer, _vector(context.get_data_type(kind.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """64 numbers from a float32, int32 or bfloat16 array, from the tuple `index` on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = builder.load(_address(context, builder, signature, values), align=1)
        if array.dtype == types.int16:
            return builder.bitcast(builder.shl(builder.zext(stored, _INTS), _INTS(16)), _FLOATS)
        return builder.sitofp(stored, _FLOATS) if array.dtype == types.int32 else stored

    return _lanes(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write to a float32, int8 or bfloat16 array, rounding to the nearest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = values[2]
        if array.dtype == types.int16:
            bits = builder.add(builder.bitcast(value, _INTS), _INTS(0x8000))
            value = builder.trunc(builder.lshr(bits, _INTS(16)), _SHORTS)
        elif array.dtype == types.int8:
            whole = builder.fptosi(_call(builder, "rint", _FLOATS, value), _INTS)
            value = builder.trunc(whole, _vector(ir.IntType(8)))
        builder.store(value, _address(context, builder, signature, values), align=1)

    return types.void(array, index, lanes), generate
