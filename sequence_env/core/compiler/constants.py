"""Bytes that are compiled into a kernel, so that all it reads from them is known beforehand."""

import hashlib
from typing import Any

from numba import types
from numba.extending import NativeValue, models, register_model, unbox

from sequence_env.core.compiler.internals import cgutils

_CONTENTS: dict[str, bytes] = {}  # apart from their types, which the cache stores


class ConstantType(types.Opaque):
    def address(self, context: Any, builder: Any) -> Any:
        """Of the bytes, in the code that is being built."""
        content = cgutils.make_bytearray(_CONTENTS[self.name])
        variable = context.insert_unique_const(builder.module, self.name, content)
        variable.align = 64
        return builder.bitcast(variable, cgutils.voidptr_t)


register_model(ConstantType)(models.OpaqueModel)
unbox(ConstantType)(lambda kind, value, unboxing: NativeValue(unboxing.context.get_dummy_value()))


class Constant:
    """Pass one to an entry in place of a row of bytes, and the entry is compiled for that row."""

    def __init__(self, content: bytes) -> None:
        self._content, name = content, f"constant_{hashlib.sha256(content).hexdigest()[:20]}"
        _CONTENTS[name] = content
        self._numba_type_ = ConstantType(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self._content,)
