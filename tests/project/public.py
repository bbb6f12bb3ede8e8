"""The public names and flags: those that docs/reference lists, and the commands'.

Run as a module, this adds them to the snapshot.
"""

import argparse
import functools
import inspect
import json
import re
from importlib import import_module
from pkgutil import resolve_name

from project.sources import ROOT, SOURCES

from sequence_agents import cli

SNAPSHOT = ROOT / "tests" / "data" / "public-names.json"
LISTED = [
    name
    for page in sorted((ROOT / "docs" / "reference").glob("*.md"))
    for name in re.findall(r"^::: (\S+)", page.read_text("utf-8"), re.MULTILINE)
]


def is_ours(thing):
    return getattr(thing, "__module__", None) in SOURCES


def public_names(listed):
    """Pairs of a name, as `module:Class.member`, and what it names."""
    if listed in SOURCES:
        home, names = listed, import_module(listed).__all__
    else:
        home, _, name = listed.rpartition(".")
        names = [name]
    for name in names:
        thing = getattr(import_module(home), name)
        yield f"{home}:{name}", thing
        if inspect.isclass(thing):
            members = {key for base in filter(is_ours, thing.__mro__) for key in vars(base)}
            for member in sorted(key for key in members if not key.startswith("_")):
                yield f"{home}:{name}.{member}", member_of(thing, member)


def member_of(owner, name):
    member = inspect.getattr_static(owner, name)
    return getattr(owner, name) if isinstance(member, classmethod | staticmethod) else member


def find(name):
    """What a name names. An attribute that only instances have gives None."""
    owner, _, member = name.rpartition(".") if "." in name.partition(":")[2] else (name, "", "")
    thing = resolve_name(owner)
    if not member or hasattr(thing, member):
        return member_of(thing, member) if member else thing
    sources = "".join(inspect.getsource(base) for base in filter(is_ours, thing.__mro__))
    assert re.search(rf"self\.{member}\b|^    {member}:", sources, re.MULTILINE), f"{name} is gone"
    return None


def is_property(thing):
    return isinstance(thing, property | functools.cached_property)


def parameters(thing):
    """Of a function, or of a class whose constructor is ours."""
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return []
    if not callable(thing) or getattr(thing, "_is_protocol", False):
        return []
    return list(inspect.signature(thing).parameters.values())


def arguments(thing):
    """Their names in order, with = after those that are keywords only."""
    return [
        each.name + "=" * (each.kind == each.KEYWORD_ONLY)
        for each in parameters(thing)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def flags(command):
    parser = argparse.ArgumentParser()
    import_module(f"{cli.__name__}.{command}").add_arguments(parser)
    return sorted(f for action in parser._actions for f in action.option_strings if f != "-h")


if __name__ == "__main__":
    old = json.loads(SNAPSHOT.read_text("utf-8"))
    now = {
        "flags": {command: flags(command) for command in cli.COMMANDS},
        "names": {name: arguments(it) for each in LISTED for name, it in public_names(each)},
    }
    sections = (
        f'"{kind}": {{\n'
        + ",\n".join(
            f'"{key}": {json.dumps(value)}' for key, value in sorted((old[kind] | new).items())
        )
        + "\n}"
        for kind, new in now.items()
    )
    SNAPSHOT.write_text("{" + ",\n".join(sections) + "}\n", "utf-8", newline="\n")
