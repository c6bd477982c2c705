"""Teach numba the functions of `_simd` that work on `Lanes`, and prefetching."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from compose._simd import (
    LANES,
    add_up,
    as_floats,
    copysign,
    exponent,
    if_greater,
    load,
    load_part,
    maximum,
    minimum,
    multiply_add,
    narrow,
    power_of_two,
    prefetch,
    prefetch_far,
    spread,
    sqrt,
    store,
    store_part,
    widen,
)

_INTS, _LONGS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (32, 64))
_FRACTION_BITS, _BIAS = 52, 1023  # the layout of a float64


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES)
        super().__init__(manager, kind, vector)  # type: ignore[no-untyped-call]


def compiles(function: Any, typer: Callable[..., Any], *takes: Any) -> Callable[[Any], Any]:
    """Register how to generate `function`. Given the arguments' types, `typer` gives its own."""
    cast(Any, type_callable)(function)(lambda _: typer)
    return cast(Callable[[Any], Any], cast(Any, lower_builtin)(function, *takes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, n_lanes: int) -> Any:
    """Point at ``array[index]``. Where bounds are checked, check the first `n_lanes` lanes."""
    # Code that is vectorised by hand gains little from unrolling, and compiles faster without.
    builder.function.attributes.add("optsize")
    kind, (array, index) = signature.args[0], _place(context, builder, signature, arguments)
    point = partial(cgutils.get_item_pointer, context, builder, kind, array)
    for lane in (0, n_lanes - 1) if n_lanes and context.enable_boundscheck else ():
        point([*index[:-1], builder.add(index[-1], index[-1].type(lane))], boundscheck=True)
    return builder.bitcast(
        point(index), context.get_value_type(_LanesType(kind.dtype)).as_pointer()
    )


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, list[Any]]:
    kind, index_kind = signature.args[:2]
    return context.make_array(kind)(context, builder, arguments[0]), [
        context.cast(builder, builder.extract_value(arguments[1], axis), part, types.intp)
        for axis, part in enumerate(index_kind)
    ]


def _branches(
    context: Any, builder: Any, signature: Any, arguments: Any
) -> Iterator[tuple[Any, Any]]:
    """Yield an address in each of two branches: for whole lanes, and with a mask for a part.

    Many processors have no masks, and mimic them lane by lane.
    """
    array, index = _place(context, builder, signature, arguments)
    left = builder.sub(builder.extract_value(array.shape, len(index) - 1), index[-1])
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES)), True) as (whole, part):
        with whole:
            yield _address(context, builder, signature, arguments, LANES), None
        with part:
            lefts = _repeat(builder, builder.trunc(left, cgutils.int32_t))
            mask = builder.icmp_signed(">", lefts, _INTS(list(range(LANES))))
            yield _address(context, builder, signature, arguments, 0), mask


def _loaded(array: Any, index: Any) -> Any:
    return _LanesType(array.dtype) if array.layout == "C" and array.ndim == len(index) else None


def _stored(array: Any, index: Any, lanes: Any) -> Any:
    return types.none if _loaded(array, index) == lanes else None


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), order)
    return builder.shuffle_vector(lanes, lanes, mask)


def _repeat(builder: Any, number: Any) -> Any:
    zeros = ir.VectorType(number.type, LANES)(None)
    return _shuffle(builder, builder.insert_element(zeros, number, cgutils.int32_t(0)), [0] * LANES)


def _intrinsic(builder: Any, name: str, lanes: Any, result: Any, *arguments: Any) -> Any:
    """Call the form of one of LLVM's own functions that suits a type of `lanes`."""
    name = f"llvm.{name}".format(f"v{LANES}{lanes.element.intrinsic_name}")
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)  # type: ignore[no-untyped-call]


@compiles(load, _loaded, types.Array, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments, LANES), align=1)


@compiles(store, _stored, types.Array, types.BaseTuple, _LanesType)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments, LANES), align=1)
    return context.get_dummy_value()


@compiles(load_part, _loaded, types.Array, types.BaseTuple)
def _load_part(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    result = cgutils.alloca_once(builder, kind)  # type: ignore[no-untyped-call]
    for address, mask in _branches(context, builder, signature, arguments):
        if mask is None:
            builder.store(builder.load(address, align=1), result)
        else:
            given = address, cgutils.int32_t(1), mask, kind(None)
            builder.store(_intrinsic(builder, "masked.load.{}.p0", kind, kind, *given), result)
    return builder.load(result)


@compiles(store_part, _stored, types.Array, types.BaseTuple, _LanesType)
def _store_part(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for address, mask in _branches(context, builder, signature, arguments):
        if mask is None:
            builder.store(arguments[2], address, align=1)
        else:
            given = arguments[2], address, cgutils.int32_t(1), mask
            _intrinsic(builder, "masked.store.{}.p0", arguments[2].type, ir.VoidType(), *given)
    return context.get_dummy_value()


@compiles(spread, lambda number: _LanesType(number), types.Float)
def _spread(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _repeat(builder, arguments[0])


@compiles(widen, lambda _: _LanesType(types.float64), _LanesType)
def _widen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.fpext(arguments[0], context.get_value_type(signature.return_type))


@compiles(narrow, lambda _: _LanesType(types.float32), _LanesType)
def _narrow(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.fptrunc(arguments[0], context.get_value_type(signature.return_type))


@compiles(as_floats, lambda _: _LanesType(types.float32), _LanesType)
def _as_floats(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if signature.args[0] == signature.return_type:
        return arguments[0]
    return builder.sitofp(arguments[0], context.get_value_type(signature.return_type))


@compiles(multiply_add, lambda _a, _b, c: c, _LanesType, _LanesType, _LanesType)
def _multiply_add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, name = arguments[0].type, f"llvm.fmuladd.v{LANES}f{signature.return_type.dtype.bitwidth}"
    fused = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * 3), name)  # type: ignore[no-untyped-call]
    return builder.call(fused, arguments)


@compiles(if_greater, lambda _a, _b, then: then, _LanesType, _LanesType, _LanesType)
def _if_greater(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    a, b, then = arguments
    zeros = context.get_constant_null(signature.return_type)
    return builder.select(builder.fcmp_ordered(">", a, b), then, zeros)


@compiles(minimum, lambda a, _b: a, _LanesType, _LanesType)
def _minimum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)


@compiles(maximum, lambda a, _b: a, _LanesType, _LanesType)
def _maximum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)


@compiles(copysign, lambda size, _sign: size, _LanesType, _LanesType)
def _copysign(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _intrinsic(builder, "copysign.{}", arguments[0].type, arguments[0].type, *arguments)


@compiles(sqrt, lambda lanes: lanes, _LanesType)
def _sqrt(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _intrinsic(builder, "sqrt.{}", arguments[0].type, arguments[0].type, *arguments)


@compiles(exponent, lambda lanes: lanes, _LanesType)
def _exponent(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    field = builder.lshr(builder.bitcast(arguments[0], _LONGS), _LONGS(_FRACTION_BITS))
    return builder.sitofp(builder.sub(builder.trunc(field, _INTS), _INTS(_BIAS)), arguments[0].type)


@compiles(power_of_two, lambda lanes: lanes, _LanesType)
def _power_of_two(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    field = builder.zext(builder.add(builder.fptosi(arguments[0], _INTS), _INTS(_BIAS)), _LONGS)
    return builder.bitcast(builder.shl(field, _LONGS(_FRACTION_BITS)), arguments[0].type)


@compiles(add_up, lambda lanes: lanes.dtype, _LanesType)
def _add_up(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes = arguments[0]
    while half := lanes.type.count // 2:
        low, high = list(range(half)), list(range(half, 2 * half))
        lanes = builder.fadd(_shuffle(builder, lanes, low), _shuffle(builder, lanes, high))
    return builder.extract_element(lanes, cgutils.int32_t(0))


def _arithmetic(instruction: str, *operators: Any) -> None:
    def typer(a: Any, b: Any) -> Any:
        return a if isinstance(a, _LanesType) and a == b else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    for each in operators:
        compiles(each, typer, _LanesType, _LanesType)(generate)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv)


def _prefetching(function: Any, locality: int) -> None:
    @compiles(function, lambda array, at: types.none, types.Array, types.Integer)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
        to_read, to_keep, as_data = map(cgutils.int32_t, (0, locality, 1))
        builder.call(hint, [address, to_read, to_keep, as_data])
        return context.get_dummy_value()


_prefetching(prefetch, 3)
_prefetching(prefetch_far, 2)
