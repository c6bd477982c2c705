"""Teach numba the functions of `_simd` that work on bytes and bits, or call Python."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from compose._jit._lanes import compiles
from compose._simd import (
    bytes_within,
    copy_string,
    heed_interrupt,
    load_chunk,
    lowest_bit,
    store_chunk,
    string_length,
)

_FLAG, _BYTE, _CHUNK = ir.IntType(1), ir.IntType(8), ir.IntType(64)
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


def _call(builder: Any, returns: Any, name: str, *arguments: Any) -> Any:
    """Call a function of Python's C interface."""
    kind = ir.FunctionType(returns, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)  # type: ignore[no-untyped-call]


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
        gil = python.gil_ensure()
        has_raised = builder.trunc(_call(builder, cgutils.int32_t, "PyErr_CheckSignals"), _FLAG)
        python.gil_release(gil)
        with builder.if_then(has_raised):
            context.call_conv.return_exc(builder)
    return context.get_dummy_value()


@compiles(string_length, lambda strings, at: types.int64, types.int64, types.int64)
def _string_length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (strings, at), python = arguments, context.get_python_api(builder)
    item = python.list_getitem(builder.inttoptr(strings, python.pyobj), at)
    length = _call(builder, _CHUNK, "PyUnicode_GetLength", item)
    with builder.if_then(cgutils.is_neg_int(builder, length), likely=False):  # type: ignore[no-untyped-call]
        python.err_clear()
    return length


@compiles(copy_string, lambda strings, at, data, to: types.int64, types.int64, types.int64, *_PLACE)
def _copy_string(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (strings, at, data, to), python = arguments, context.get_python_api(builder)
    data = context.make_array(signature.args[2])(context, builder, data)
    taken = cgutils.alloca_once_value(builder, _CHUNK(0))  # type: ignore[no-untyped-call]
    item = python.list_getitem(builder.inttoptr(strings, python.pyobj), at)
    # A string would keep for good the copy that PyUnicode_AsUTF8 makes.
    encoded = _call(builder, python.pyobj, "PyUnicode_AsUTF8String", item)
    with builder.if_else(cgutils.is_null(builder, encoded)) as (failed, succeeded):  # type: ignore[no-untyped-call]
        with failed:
            python.err_clear()
        with succeeded:
            size = builder.add(_call(builder, _CHUNK, "PyBytes_Size", encoded), _CHUNK(1))
            with builder.if_then(builder.icmp_signed("<=", builder.add(to, size), data.nitems)):
                start = _call(builder, python.cstring, "PyBytes_AsString", encoded)
                cgutils.raw_memcpy(builder, builder.gep(data.data, [to]), start, size, 1)  # type: ignore[no-untyped-call]
                builder.store(size, taken)
            python.decref(encoded)
    return builder.load(taken)
