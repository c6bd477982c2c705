"""Teach numba the functions of `_simd` that work on bytes and bits, and `heed_interrupt`."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from compose._jit._lanes import compiles
from compose._simd import bytes_within, heed_interrupt, load_chunk, lowest_bit, store_chunk

_BYTE, _CHUNK = ir.IntType(8), ir.IntType(64)
_BLOCK = ir.VectorType(_BYTE, 64)
_PLACE = types.Array, types.Integer


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """Point at a `kind` of value among bytes. Where bounds are checked, check both ends."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    first = context.cast(builder, arguments[1], signature.args[1], types.intp)
    for at in (builder.add(first, first.type(context.get_abi_sizeof(kind) - 1)), first):
        address = cgutils.get_item_pointer(  # type: ignore[no-untyped-call]
            context, builder, signature.args[0], array, [at], boundscheck=context.enable_boundscheck
        )
    return builder.bitcast(address, kind.as_pointer())


@compiles(load_chunk, lambda data, at: types.int64, *_PLACE)
def _load_chunk(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments, _CHUNK), align=1)


@compiles(store_chunk, lambda data, at, chunk: types.none, *_PLACE, types.int64)
def _store_chunk(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments, _CHUNK), align=1)
    return context.get_dummy_value()


@compiles(bytes_within, lambda data, at, first, last: types.int64, *_PLACE, *[types.Integer] * 2)
def _bytes_within(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    block = builder.load(_address(context, builder, signature, arguments, _BLOCK), align=1)
    first, last = (builder.trunc(each, _BYTE) for each in arguments[2:])

    def spread(byte: Any) -> Any:
        one = builder.insert_element(_BLOCK(None), byte, cgutils.int32_t(0))
        return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, 64)(None))

    above, span = builder.sub(block, spread(first)), spread(builder.sub(last, first))
    return builder.bitcast(builder.icmp_unsigned("<=", above, span), _CHUNK)


@compiles(lowest_bit, lambda bits: types.int64, types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.false_bit)


@compiles(heed_interrupt, lambda n_done: types.none, types.int64)
def _heed_interrupt(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rest = builder.and_(builder.sub(arguments[0], _CHUNK(1)), _CHUNK(0xFFFF - (1 << 63)))
    with builder.if_then(builder.icmp_signed("==", rest, _CHUNK(0xFFFF)), likely=False):
        python = context.get_python_api(builder)
        kind = ir.FunctionType(cgutils.int32_t, [])
        check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")  # type: ignore[no-untyped-call]
        gil = python.gil_ensure()
        has_raised = cgutils.is_true(builder, builder.call(check, []))  # type: ignore[no-untyped-call]
        python.gil_release(gil)
        with builder.if_then(has_raised):
            context.call_conv.return_exc(builder)
    return context.get_dummy_value()
