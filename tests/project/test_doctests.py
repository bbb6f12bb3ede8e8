"""The examples in the docstrings run, each module's in an empty folder of its own."""

import doctest
from importlib import import_module

import pytest
from project.sources import SOURCES

from sequence_env.support.extras import MissingExtra

WITH_EXAMPLES = [name for name, path in SOURCES.items() if ">>> " in path.read_text("utf-8")]
# Their examples import torch, start workers or search.
SLOW = ("sequence_agents.", "sequence_env.adapters.sb3", "sequence_env.adapters.openspiel")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if name.startswith(SLOW) else [])
        for name in WITH_EXAMPLES
    ],
)
def test_a_modules_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    try:
        module = import_module(name)
    except MissingExtra as missing:
        pytest.skip(str(missing))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.testmod(module, optionflags=flags, verbose=False)
    assert attempted, "doctest found none of this module's examples"
    assert not failed, "see the captured output"
