"""Compiled kernels give what Python gives, whether we translate them or Numba does."""

import importlib.util
import itertools
import logging

import numba
import numpy as np
import pytest

from sequence_env.core import api as core
from sequence_env.core.compiler.pipeline import EntryCompiler

PRIMES = np.array([2, 3, 5, 7])


def branches(a, b):
    if a < b <= 2 or (a == 3 and not b):
        a, b = b, a
    elif a and b > 0:
        return a or b
    else:
        b = (a and b) + (0 if a > 0 else -1)
    return 10 * a + b + (b > 1) * 0.5


def loops(a, b):
    total = last = 0
    for last in range(a, b + 4, 2):
        for prime in PRIMES:
            if prime == last:
                continue
            if prime > a + 4:
                break
            total += prime
    for index in range(b, a, -1):
        total = scaled(total) + index
    while total > 9:
        total //= 2
        if total == 11:
            return -1
    return 100 * total + last


def tuples_and_slices(a, b):
    pair = a, b / 2
    whole, half, (low, high) = *pair, (min(a, b), max(a, b, 1))
    for index, prime in enumerate(PRIMES[a % 4 :]):
        whole += index * prime
    return whole + half + pair[-1] + (low ^ ~high << 1) + PRIMES[b] + PRIMES.shape[0] ** 2


def a_type_that_changes_in_a_loop(a, b):
    for _ in range(b):
        a = a / 2
    return a


def a_name_that_only_a_loop_gives(a, b):
    for index in range(5 + b):
        found = index * a
    return found


@core.inlined
def scaled(a, times=2):
    return a * times


def a_keyword(a, b):
    return scaled(a, times=b)


TRANSLATED = branches, loops, tuples_and_slices
LEFT_TO_NUMBA = a_type_that_changes_in_a_loop, a_name_that_only_a_loop_gives, a_keyword


def from_python(function):
    callee = core.kernel(function)
    return numba.njit(lambda a, b: callee(a, b=b), pipeline_class=EntryCompiler)


@pytest.mark.parametrize("function", TRANSLATED + LEFT_TO_NUMBA)
def test_a_kernel_gives_what_python_gives(function, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "sequence_env")
    compiled = from_python(function)
    pairs = list(itertools.product(range(-4, 4), repeat=2))
    results = [compiled(*pair) for pair in pairs]
    monkeypatch.setitem(globals(), "scaled", scaled.__wrapped__)
    assert results == [function(*pair) for pair in pairs]
    assert (f"{function.__name__} needs Numba's" in caplog.text) == (function in LEFT_TO_NUMBA)


def test_a_file_edited_since_its_import_is_not_believed(tmp_path):
    (path := tmp_path / "edited.py").write_text("def add(a, b):\n    return a + b\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    path.write_text("def add(a, b):\n    return a - b\n")
    assert from_python(module.add)(5, 2) == 7


def test_an_error_in_a_callee_reaches_python():
    @core.inlined
    def refuse(a):
        if a:
            raise ValueError("refused")

    def caller(a, b):
        refuse(a)
        return b

    compiled = from_python(caller)
    assert compiled(0, 3) == 3
    with pytest.raises(ValueError, match="refused"):
        compiled(1, 3)


def test_an_entry_can_call_an_entry():
    inner = from_python(branches)
    assert inner(1, 2) == from_python(lambda a, b: inner(a, b))(1, 2) == branches(1, 2)


@core.kernel
def endless(a, b):
    return endless(a, b)


def test_mistakes_are_named():
    with pytest.raises(numba.TypingError, match="misspelt"):
        from_python(lambda a, b: a.misspelt)(1, 2)
    with pytest.raises(numba.TypingError, match="endless calls itself"):
        from_python(lambda a, b: endless(a, b))(1, 2)
    with pytest.raises(TypeError, match="only a kernel can call endless"):
        endless(1, 2)
