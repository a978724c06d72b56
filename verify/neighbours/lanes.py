"""A vector of 32 numbers for numba kernels.

LLVM maps it to whatever the CPU has (AVX-512, AVX2, NEON or plain registers), so one kernel runs
everywhere. Arithmetic and comparisons act lane by lane, and a scalar operand goes to every lane.
Nothing is fused or reordered, so the results are those of scalar code.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 32


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))  # type: ignore[no-untyped-call]


def _convert(context: Any, builder: Any, value: Any, source: Any, target: _Lanes) -> Any:
    """Turn a scalar, or lanes of unsigned integers, into lanes of the target type."""
    vector = context.get_value_type(target)
    if source == target:
        return value
    if not isinstance(source, _Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    if isinstance(target.dtype, types.Float):
        return builder.uitofp(value, vector)
    widens = value.type.element.width < vector.element.width
    return builder.zext(value, vector) if widens else builder.trunc(value, vector)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    start = context.cast(builder, args[1], signature.args[1], types.intp)
    vector = context.get_value_type(_Lanes(array.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@_primitive
def load(_: Any, array: Any, start: Any) -> Any:
    """array.flat[start : start + LANES] of a C-contiguous array, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return _Lanes(array.dtype)(array, start), emit


@_primitive
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """array.flat[start : start + LANES] = values, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _convert(context, builder, args[2], values, _Lanes(array.dtype))
        builder.store(vector, _address(context, builder, signature, args), align=1)

    return types.void(array, start, values), emit


@_primitive
def lanes(_: Any, values: Any, dtype: Any) -> Any:
    """Lanes of `dtype`, from a scalar, a mask or lanes of unsigned integers."""
    result = _Lanes(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[0], values, result)

    return result(values, dtype), emit


@_primitive
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where the mask holds, and `no` in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], _convert(context, builder, args[1], yes, no), args[2])

    return no(mask, yes, no), emit


@_primitive
def bits(_: Any, mask: Any) -> Any:
    """The mask as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), emit


@_primitive
def first_bit(_: Any, number: Any) -> Any:
    """The position of the lowest set bit."""
    return number(number), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


@_primitive
def count_bits(_: Any, number: Any) -> Any:
    """The number of set bits."""
    return number(number), lambda _, builder, __, args: builder.ctpop(args[0])


def _define(function: Any, on_floats: str, on_integers: str) -> None:
    """Give lanes a binary operator, from the names of its LLVM instructions or comparisons."""
    compares = not on_integers.isidentifier()

    @_primitive
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a, b = args[0], _convert(context, builder, args[1], right, left)
            floats = isinstance(left.dtype, types.Float)
            if compares:
                return (builder.fcmp_ordered if floats else builder.icmp_unsigned)(on_floats, a, b)
            return getattr(builder, on_floats if floats else on_integers)(a, b)

        return (_Lanes(types.boolean) if compares else left)(left, right), emit

    @overload(function, inline="always")
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, _Lanes) else None


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "udiv")
_define(operator.and_, "and_", "and_")
_define(operator.or_, "or_", "or_")
_define(operator.lt, "<", "<")
_define(operator.le, "<=", "<=")
_define(operator.gt, ">", ">")
_define(operator.eq, "==", "==")
