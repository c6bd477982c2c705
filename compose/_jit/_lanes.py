"""Teach numba the functions of `_simd` that work on `Lanes`, and prefetching."""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from compose._simd import (
    LANES,
    add_up,
    as_floats,
    if_greater,
    load,
    multiply_add,
    prefetch,
    prefetch_far,
    spread,
    store,
    widen,
)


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


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Point at ``array[index]``. Where bounds are checked, check the last lane's too."""
    # Code that is vectorised by hand gains little from unrolling, and compiles faster without.
    builder.function.attributes.add("optsize")
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [
        context.cast(builder, builder.extract_value(arguments[1], axis), part, types.intp)
        for axis, part in enumerate(index_kind)
    ]
    last = [*index[:-1], builder.add(index[-1], index[-1].type(LANES - 1))]
    point: Any = cgutils.get_item_pointer
    point(context, builder, kind, array, last, boundscheck=context.enable_boundscheck)
    first = point(context, builder, kind, array, index, boundscheck=context.enable_boundscheck)
    return builder.bitcast(first, context.get_value_type(_LanesType(kind.dtype)).as_pointer())


def _is_place(array: Any, index: Any) -> bool:
    return bool(array.layout == "C" and array.ndim == len(index))


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), order)
    return builder.shuffle_vector(lanes, lanes, mask)


@compiles(
    load,
    lambda array, index: _LanesType(array.dtype) if _is_place(array, index) else None,
    types.Array,
    types.BaseTuple,
)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=1)


@compiles(
    store,
    lambda array, index, x: (
        types.none if _is_place(array, index) and x.dtype == array.dtype else None
    ),
    types.Array,
    types.BaseTuple,
    _LanesType,
)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
    return context.get_dummy_value()


@compiles(spread, lambda number: _LanesType(number), types.Float)
def _spread(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    zeros = context.get_constant_null(signature.return_type)
    first = builder.insert_element(zeros, arguments[0], cgutils.int32_t(0))
    return _shuffle(builder, first, [0] * LANES)


@compiles(widen, lambda _: _LanesType(types.float64), _LanesType)
def _widen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.fpext(arguments[0], context.get_value_type(signature.return_type))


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
