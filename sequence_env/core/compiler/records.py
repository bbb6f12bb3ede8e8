"""Access from kernels to NumPy records held in rows of bytes.

Numba's own records cannot hold a bitboard, and they hand out small unsigned integers, whose mix
with signed ones turns into floats. Here every integer field but `uint64` reads as `int64`.
Indices do not wrap around, and `NUMBA_BOUNDSCHECK=1` checks them.
"""

import hashlib
import operator
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numpy.typing import NDArray

from sequence_env.core.compiler.bitboard import BITBOARD, I64, bitboard
from sequence_env.core.compiler.constants import ConstantType
from sequence_env.core.compiler.internals import (
    AbstractTemplate,
    AttributeTemplate,
    cgutils,
    infer_global,
)

Bytes: TypeAlias = NDArray[np.uint8]
Field: TypeAlias = tuple[np.dtype, str]  # a record's layout, and a name in it


class Reference(types.Type):
    """A pointer to a record, or to an array inside one, which is then within `field`."""

    def __init__(
        self, name: str, layout: np.dtype, is_constant: bool = False, field: Field | None = None
    ) -> None:
        self.layout, self.is_constant, self.field = layout, is_constant, field
        super().__init__(name=name)

    @property
    def element(self) -> np.dtype:
        rest = self.layout.shape[1:]
        return np.dtype((self.layout.base, rest)) if rest else self.layout.base

    def type_of(self, part: str, layout: np.dtype) -> Any:
        if layout == BITBOARD:
            return bitboard
        if layout.kind == "V":
            field = (self.layout, part) if self.layout.fields else self.field
            return Reference(f"{self.name}.{part}", layout, self.is_constant, field)
        return types.int64 if layout.kind in "iu" and layout != np.uint64 else from_dtype(layout)


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.IntType(8).as_pointer())


def _stored_type(layout: np.dtype) -> Any:
    return bitboard if layout == BITBOARD else from_dtype(layout)


@cache
def _name_of(layout: np.dtype) -> str:
    return hashlib.sha256(repr(layout).encode()).hexdigest()[:16]


def _mark_field(builder: Any, access: Any, field: Field | None) -> None:
    """Tell LLVM that a write to one field leaves a record's other fields as they were."""
    if field:
        describe = builder.module.add_metadata
        record = describe([_name_of(field[0])])
        kind = describe([field[1], record, I64(0)])
        access.set_metadata("tbaa", describe([kind, kind, I64(0)]))


def _load(context: Any, builder: Any, sig: Any, address: Any, layout: Any, field: Any) -> Any:
    if isinstance(sig.return_type, Reference):
        return address
    stored = _stored_type(layout)
    pointer = builder.bitcast(address, context.get_value_type(stored).as_pointer())
    value = builder.load(pointer, align=1)
    if sig.args[0].is_constant:  # Or every byte that a kernel writes might have changed it.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    else:
        _mark_field(builder, value, field)
    return context.cast(builder, value, stored, sig.return_type)


def _store(
    context: Any, builder: Any, sig: Any, address: Any, layout: Any, field: Any, value: Any
) -> None:
    value = context.cast(builder, value, sig.args[-1], _stored_type(layout))
    pointer = builder.bitcast(address, value.type.as_pointer())
    _mark_field(builder, builder.store(value, pointer, align=1), field)


def check_index(context: Any, builder: Any, index: Any, length: Any) -> None:
    """Under `NUMBA_BOUNDSCHECK=1`, raise unless `0 <= index < length`."""
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, length)


def _element_address(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    array = sig.args[0]
    check_index(context, builder, args[1], I64(array.layout.shape[0]))
    return builder.gep(args[0], [builder.mul(args[1], I64(array.element.itemsize))], inbounds=True)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, record: Reference, name: str) -> Any:
        fields: Any = record.layout.fields or {}
        return record.type_of(name, fields[name][0]) if name in fields else None


@infer_global(operator.getitem)
class _GetElement(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        array, index = args
        if isinstance(array, Reference) and array.layout.shape and isinstance(index, types.Integer):
            return array.type_of("element", array.element)(array, types.int64)
        return None


@infer_global(operator.setitem)
class _SetElement(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        array, index, _ = args
        if isinstance(array, Reference) and array.layout.shape and isinstance(index, types.Integer):
            return types.none(array, types.int64, array.type_of("element", array.element))
        return None


@lower_getattr_generic(Reference)
def _get_field(context: Any, builder: Any, record: Any, address: Any, name: str) -> Any:
    layout, offset = record.layout.fields[name]
    address = builder.gep(address, [I64(offset)], inbounds=True)
    sig = record.type_of(name, layout)(record)
    return _load(context, builder, sig, address, layout, (record.layout, name))


@lower_setattr_generic(Reference)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    layout, offset = sig.args[0].layout.fields[name]
    address = builder.gep(args[0], [I64(offset)], inbounds=True)
    _store(context, builder, sig, address, layout, (sig.args[0].layout, name), args[1])


@lower_builtin(operator.getitem, Reference, types.Integer)
def _get_element(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = _element_address(context, builder, sig, args)
    return _load(context, builder, sig, address, sig.args[0].element, sig.args[0].field)


@lower_builtin(operator.setitem, Reference, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = _element_address(context, builder, sig, args)
    _store(context, builder, sig, address, sig.args[0].element, sig.args[0].field, args[2])
    return context.get_dummy_value()


def aligned_bytes(rows: int, columns: int) -> Bytes:
    """A matrix of zeros that starts on a cache line."""
    memory = np.zeros(rows * columns + 63, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + rows * columns].reshape(rows, columns)


def accessor(name: str, layout: np.dtype, *, is_constant: bool = False) -> Any:
    """Make `at(rows, index)`, which reads row `index` of a C-ordered byte array as `layout`.

    With `is_constant`, nothing may write to the record while a kernel runs, and a `Constant` may
    stand in for its one row.
    """
    reference = Reference(name, layout, is_constant)

    @intrinsic
    def at(typing: Any, rows: Any, index: Any) -> Any:
        """The record in one row of a byte matrix."""

        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            array = context.make_array(sig.args[0])(context, builder, args[0])
            offset = builder.mul(args[1], I64(layout.itemsize))
            check_index(context, builder, offset, array.nitems)
            return builder.gep(array.data, [offset], inbounds=True)

        if is_constant and isinstance(rows, ConstantType):
            return reference(rows, types.int64), lambda *code: rows.address(*code[:2])
        is_bytes = isinstance(rows, types.Array) and rows.dtype == types.uint8
        return (reference(rows, types.int64), build) if is_bytes and rows.layout == "C" else None

    return at


def scratch(name: str, layout: np.dtype) -> Any:
    """Make `new()`, which gives a record on the calling kernel's stack, with any content."""

    @intrinsic
    def new(typing: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                memory = builder.alloca(ir.IntType(8), layout.itemsize)
            memory.align = 64
            return memory

        return Reference(name, layout)(), build

    return new


@intrinsic
def prefetch(typing: Any, record: Any, offset: Any) -> Any:
    """Start to load a cache line. It is only a hint, so any offset is safe."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [args[0].type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.gep(args[0], [args[1]]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(record, types.int64), build


@intrinsic
def copy_record(typing: Any, target: Any, source: Any) -> Any:
    """Overwrite a record, or an array in one, with another of the same layout."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        cgutils.raw_memmove(builder, args[0], args[1], I64(sig.args[0].layout.itemsize), 1)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target.layout == source.layout else None


@intrinsic
def clear(typing: Any, target: Any) -> Any:
    """Zero a record, or an array in one."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        cgutils.memset(builder, args[0], I64(sig.args[0].layout.itemsize), 0)
        return context.get_dummy_value()

    return types.none(target), build
