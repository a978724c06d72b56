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
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
_INT = ir.IntType(32)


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
    """Turn a scalar, or lanes of floats or unsigned integers, into lanes of the target type."""
    vector = context.get_value_type(target)
    if source == target:
        return value
    if not isinstance(source, _Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(None), scalar, _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))
    if isinstance(source.dtype, types.Float):
        widens = source.dtype.bitwidth < target.dtype.bitwidth
        return builder.fpext(value, vector) if widens else builder.fptrunc(value, vector)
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


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    places = (builder.extract_element(args[1], _INT(lane)) for lane in range(LANES))
    return [builder.gep(data, [builder.zext(place, ir.IntType(64))]) for place in places]


@_primitive
def gather(_: Any, array: Any, places: Any) -> Any:
    """array.flat[places], unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)(None)
        for lane, address in enumerate(_addresses(context, builder, signature, args)):
            vector = builder.insert_element(vector, builder.load(address), _INT(lane))
        return vector

    return _Lanes(array.dtype)(array, places), emit


@_primitive
def scatter(_: Any, array: Any, places: Any, values: Any) -> Any:
    """array.flat[places] = values, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _convert(context, builder, args[2], values, _Lanes(array.dtype))
        for lane, address in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_element(vector, _INT(lane)), address)

    return types.void(array, places, values), emit


@_primitive
def numbered(_: Any) -> Any:
    """Each lane's own number, in 32 bits."""
    result = _Lanes(types.int32)
    return result(), lambda context, *_: context.get_value_type(result)(list(range(LANES)))


@_primitive
def lanes(_: Any, values: Any, dtype: Any) -> Any:
    """Lanes of `dtype`, from a scalar, a mask or other lanes. Floats stay floats."""
    result = _Lanes(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[0], values, result)

    return result(values, dtype), emit


@_primitive
def view(_: Any, values: Any, dtype: Any) -> Any:
    """The same bits, read as another type of the same width."""
    result = _Lanes(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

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
def keep_rolled(_: Any) -> Any:
    """Does nothing, but LLVM leaves a loop that holds it as written.

    Unrolling a short loop costs registers, mispredicted branches and time to compile.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        nothing = ir.FunctionType(ir.VoidType(), [])
        builder.asm(nothing, "", "", [], side_effect=True).attributes.add("convergent")

    return types.void(), emit


@_primitive
def first_bit(_: Any, number: Any) -> Any:
    """The position of the lowest set bit."""
    return number(number), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


@_primitive
def count_bits(_: Any, number: Any) -> Any:
    """The number of set bits."""
    return number(number), lambda _, builder, __, args: builder.ctpop(args[0])


def _define(function: Any, on_floats: str, on_integers: str, picks: bool = False) -> None:
    """Give lanes a binary operator, from the names of its LLVM instructions or comparisons.

    One that `picks` returns the left operand where the comparison holds, and else the right.
    """
    compares = not on_integers.isidentifier()

    @type_callable(function)
    def _(_: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            if isinstance(left, _Lanes):
                return _Lanes(types.boolean) if compares and not picks else left
            return None

        return typer

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        a, b = args[0], _convert(context, builder, args[1], right, left)
        floats = isinstance(left.dtype, types.Float)
        if not compares:
            return getattr(builder, on_floats if floats else on_integers)(a, b)
        if floats:
            holds = builder.fcmp_ordered(on_floats, a, b)
        else:
            compare = builder.icmp_signed if left.dtype.signed else builder.icmp_unsigned
            holds = compare(on_integers, a, b)
        return builder.select(holds, a, b) if picks else holds

    lower_builtin(function, _Lanes, types.Any)(emit)


def lesser(one: Any, other: Any) -> Any:
    """The lesser in each lane. Only kernels can call it."""


def greater(one: Any, other: Any) -> Any:
    """The greater in each lane. Only kernels can call it."""


_define(lesser, "<", "<", picks=True)
_define(greater, ">", ">", picks=True)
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
