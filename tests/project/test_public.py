"""What is public stays, and is explained."""

import inspect
import json
import re
from pkgutil import resolve_name

import pytest
from project import public
from project.sources import ROOT

from sequence_env.core import api

SNAPSHOTS = [
    json.loads(path.read_text("utf-8"))
    for path in (public.SNAPSHOT.with_name("released-names.json"), public.SNAPSHOT)
]
MODULES = sorted({name.partition(":")[0] for snapshot in SNAPSHOTS for name in snapshot["names"]})


def promised(module):
    for snapshot in SNAPSHOTS:
        yield from (item for item in snapshot["names"].items() if item[0].startswith(f"{module}:"))


def inherits_its_arguments(kind):
    """From another library, whose version then decides them."""
    return not issubclass(kind, tuple) and not public.is_ours(kind.__init__)


@pytest.mark.parametrize("module", MODULES)
def test_every_call_that_worked_still_does(module):
    for name, old in promised(module):
        thing = public.find(name)
        if not old or (inspect.isclass(thing) and inherits_its_arguments(thing)):
            continue
        positional = [each for each in old if not each.endswith("=")]
        assert public.arguments(thing)[: len(positional)] == positional, name
        now = {each.name: each for each in public.parameters(thing)}
        keywords = {each.rstrip("=") for each in old}
        takes_any = any(each.kind == each.VAR_KEYWORD for each in now.values())
        assert takes_any or keywords <= now.keys(), name
        for added in {each.rstrip("=") for each in public.arguments(thing)} - keywords:
            assert now[added].default is not now[added].empty, f"{name} now needs {added}"


def test_every_flag_stays():
    for snapshot in SNAPSHOTS:
        for command, flags in snapshot["flags"].items():
            assert set(flags) <= set(public.flags(command)), command


@pytest.mark.slow
def test_the_reference_has_every_released_name():
    listed = [thing for each in public.LISTED for _, thing in public.public_names(each)]
    for name in SNAPSHOTS[0]["names"]:
        if "." not in name.partition(":")[2]:
            assert any(thing is resolve_name(name) for thing in listed), name


def unexplained(thing):
    """What a docstring lacks."""
    if not (public.is_property(thing) or (callable(thing) and public.is_ours(thing))):
        return []
    if not thing.__doc__ or thing.__doc__.startswith(f"{getattr(thing, '__name__', '')}("):
        return ["a docstring"]  # The second is what a dataclass makes up.
    text = inspect.cleandoc(thing.__doc__)
    described = re.findall(r"^    \**(\w+)(?: \(.*\))?:\s+\S", text, re.MULTILINE)
    taken = [each.name for each in public.parameters(thing) if each.name != "self"]
    lacking = [name for name in taken if name not in described]
    if taken and inspect.isroutine(thing):
        gives = inspect.signature(thing).return_annotation not in (None, "None")
        lacking += ["its result"] * (gives and not re.search(r"^(Returns|Yields):", text, re.M))
    return lacking


@pytest.mark.parametrize("listed", public.LISTED)
def test_every_argument_and_result_is_explained(listed):
    lacks = {name: unexplained(thing) for name, thing in public.public_names(listed)}
    report = [f"{name} lacks {', '.join(lacking)}" for name, lacking in lacks.items() if lacking]
    assert not report, "\n".join(report)


def test_the_page_on_kernels_explains_the_cores_names_and_no_others():
    page = (ROOT / "docs" / "kernels.md").read_text("utf-8")
    first_columns = "".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    explained = set(re.findall(r"`@?(\w+)", first_columns))
    assert explained == {name for name in vars(api) if not name.startswith("_")}
