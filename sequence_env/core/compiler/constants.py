"""Bytes that are compiled into a kernel, so that all it reads from them is known beforehand."""

import hashlib
from typing import Any

from numba import types
from numba.extending import NativeValue, models, register_model, unbox

_CONTENTS: dict[str, bytes] = {}  # apart from their types, which the cache stores


class ConstantType(types.Opaque):
    def address(self, context: Any, builder: Any) -> Any:
        """Of the bytes, in the code that is being built."""
        start = context.insert_const_bytes(builder.module, _CONTENTS[self.name], self.name)
        for variable in builder.module.global_values:
            if self.name in variable.name and hasattr(variable, "align"):
                variable.align = 64
        return start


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
