"""The public names, which are those that docs/reference lists, are explained."""

import functools
import inspect
import re
from importlib import import_module

import pytest
from project.sources import ROOT, SOURCES

from sequence_env.core import api

LISTED = [
    name
    for page in sorted((ROOT / "docs" / "reference").glob("*.md"))
    for name in re.findall(r"^::: (\S+)", page.read_text("utf-8"), re.MULTILINE)
]


def is_ours(thing):
    return getattr(thing, "__module__", None) in SOURCES


def public_names(listed):
    """Pairs of a name and what it names, for a listed module or name and its classes' members."""
    if listed in SOURCES:
        home, names = listed, import_module(listed).__all__
    else:
        home, _, name = listed.rpartition(".")
        names = [name]
    for name in names:
        thing = getattr(import_module(home), name)
        yield name, thing
        if inspect.isclass(thing):
            members = {key for base in filter(is_ours, thing.__mro__) for key in vars(base)}
            for member in sorted(key for key in members if not key.startswith("_")):
                yield f"{name}.{member}", member_of(thing, member)


def member_of(owner, name):
    member = inspect.getattr_static(owner, name)
    return getattr(owner, name) if isinstance(member, classmethod | staticmethod) else member


def arguments(thing):
    """Those of a function, or of a class that a user may construct."""
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return []
    if not callable(thing) or getattr(thing, "_is_protocol", False):
        return []
    return [name for name in inspect.signature(thing).parameters if name != "self"]


def unexplained(thing):
    """What a docstring lacks."""
    is_property = isinstance(thing, property | functools.cached_property)
    if not (is_property or (callable(thing) and is_ours(thing))):
        return []
    if not thing.__doc__ or thing.__doc__.startswith(f"{getattr(thing, '__name__', '')}("):
        return ["a docstring"]  # The second is what a dataclass makes up.
    text = inspect.cleandoc(thing.__doc__)
    described = re.findall(r"^    \**(\w+)(?: \(.*\))?:\s+\S", text, re.MULTILINE)
    taken = arguments(thing)
    lacking = [name for name in taken if name not in described]
    if taken and inspect.isroutine(thing):
        gives = inspect.signature(thing).return_annotation not in (None, "None")
        lacking += ["its result"] * (gives and not re.search(r"^(Returns|Yields):", text, re.M))
    return lacking


@pytest.mark.parametrize("listed", LISTED)
def test_every_argument_and_result_is_explained(listed):
    lacks = {name: unexplained(thing) for name, thing in public_names(listed)}
    report = [f"{name} lacks {', '.join(lacking)}" for name, lacking in lacks.items() if lacking]
    assert not report, "\n".join(report)


def test_the_cores_functions_are_explained_and_the_page_on_kernels_names_no_others():
    offered = {name: thing for name, thing in vars(api).items() if not name.startswith("_")}
    functions = {name: inspect.unwrap(thing) for name, thing in offered.items()}
    assert not [name for name, f in functions.items() if inspect.isfunction(f) and not f.__doc__]
    page = (ROOT / "docs" / "kernels.md").read_text("utf-8")
    last_columns = "".join(re.findall(r"^\|.*\| (`.*) \|$", page, re.MULTILINE))
    assert {"deal", "mix"} <= set(re.findall(r"`(\w+)", last_columns)) <= offered.keys()
