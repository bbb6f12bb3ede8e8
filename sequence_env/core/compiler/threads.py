"""Sharing a loop over games between threads, without going through Python.

A step takes less time than waking a thread does, so helpers spin for a moment between jobs. The
leader takes every part that no helper has claimed, and so never waits for one that is asleep.
OpenMP, behind Numba's `parallel=True`, would kill a forked child.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sequence_env.core.compiler.bitboard import I64
from sequence_env.core.compiler.decorators import entry, kernel
from sequence_env.core.compiler.records import Bytes, accessor

MAX_PARTS = 64
_SPINS = 300_000  # before a helper sleeps: about 0.3 ms
_ARGUMENT_BYTES = 1008
_LINE = 8  # a counter has a cache line to itself, and is the first of its words
_PART = np.dtype([("claimed", "<i8", _LINE), ("finished", "<i8", _LINE - 1), ("result", "<i8")])
MAILBOX = np.dtype(
    [
        ("parts", "<i8"),
        ("size", "<i8"),
        ("posted", "<i8", _LINE - 2),  # how many jobs there have been
        ("job", "u1", 16 + _ARGUMENT_BYTES),  # a function's address, then its arguments
        ("part", _PART, MAX_PARTS),  # the last job that each was claimed and finished for
    ]
)
mailbox_at = accessor("Mailbox", MAILBOX)

_WORD = I64.as_pointer()
_JOB_TYPES = (types.voidptr, types.int64, types.int64)


@intrinsic
def _read(typing: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load_atomic(builder.bitcast(args[0], _WORD), "acquire", 8)

    return types.int64(counter), build


@intrinsic
def _raise_to(typing: Any, counter: Any, job: Any) -> Any:
    """Move a counter from `job - 1` to `job`, and say whether this thread was the one that did."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        before = builder.sub(args[1], I64(1))
        swap = builder.cmpxchg(
            builder.bitcast(args[0], _WORD), before, args[1], "seq_cst", "seq_cst"
        )
        return builder.extract_value(swap, 1)

    return types.boolean(counter, types.int64), build


@intrinsic
def _call(typing: Any, job: Any, start: Any, stop: Any) -> Any:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        calls = context.call_conv
        pointer = calls.get_function_type(types.int64, _JOB_TYPES).as_pointer()
        function = builder.load(builder.bitcast(args[0], pointer.as_pointer()))
        status, result = calls.call_function(builder, function, types.int64, _JOB_TYPES, args)
        with builder.if_then(status.is_error):
            calls.return_status_propagate(builder, status)
        return result

    return types.int64(job, types.int64, types.int64), build


@kernel
def _try_part(mailbox: Any, job: int, index: int) -> bool:
    part = mailbox.part[index]
    if _read(part.claimed) != job - 1 or not _raise_to(part.claimed, job):
        return False
    size, parts = mailbox.size, mailbox.parts
    part.result = _call(mailbox.job, size * index // parts, size * (index + 1) // parts)
    return _raise_to(part.finished, job)


@kernel
def lead(mailbox: Any, size: int) -> int:
    """Run the posted loop over `range(size)`, and return the least of its parts' results."""
    if mailbox.parts == 1:
        return _call(mailbox.job, 0, size)
    mailbox.size, job, least = size, _read(mailbox.posted) + 1, size
    _raise_to(mailbox.posted, job)
    for index in range(mailbox.parts):
        _try_part(mailbox, job, index)
    for index in range(mailbox.parts):
        while _read(mailbox.part[index].finished) != job:
            pass
        least = min(least, mailbox.part[index].result)
    return least


@entry
def assist(mailboxes: Bytes, index: int) -> None:
    """Do one part of every job, until none has come for a while."""
    mailbox, idle = mailbox_at(mailboxes, 0), 0
    while idle < _SPINS:
        idle = 0 if _try_part(mailbox, _read(mailbox.posted), index) else idle + 1


def shareable(loop: Callable[..., int]) -> Any:
    """Turn `loop(start, stop, *arguments)` into `post(mailbox, arguments)`; then call `lead`."""
    compiled: Any = kernel(loop)

    @intrinsic
    def post(typing: Any, mailbox: Any, arguments: Any) -> Any:
        loop_type = typing.resolve_value_type(compiled)
        loop_signature = loop_type.get_call_type(typing, (types.int64, types.int64, *arguments), {})

        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            calls, packed = context.call_conv, args[1].type
            assert context.get_abi_sizeof(packed) <= _ARGUMENT_BYTES

            def place(builder: Any, job: Any) -> Any:
                return builder.bitcast(builder.gep(job, [I64(16)]), packed.as_pointer())

            kind = calls.get_function_type(types.int64, _JOB_TYPES)
            starter = ir.Function(builder.module, kind, builder.module.get_unique_name("job"))
            starter.linkage = "internal"
            inside = ir.IRBuilder(starter.append_basic_block())
            job, *bounds = calls.get_arguments(starter)
            values = inside.load(place(inside, job))
            unpacked = [inside.extract_value(values, k) for k in range(len(arguments))]
            run = context.get_function(loop_type, loop_signature)
            calls.return_value(inside, run(inside, [*bounds, *unpacked]))

            job = builder.gep(args[0], [I64(mailbox.layout.fields["job"][1])])
            builder.store(starter, builder.bitcast(job, starter.type.as_pointer()))
            builder.store(args[1], place(builder, job))
            return context.get_dummy_value()

        return types.none(mailbox, arguments), build

    return post
