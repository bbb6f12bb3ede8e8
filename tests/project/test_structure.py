"""The rules of the layout that import-linter's contracts cannot state."""

import ast
import re
from functools import cache
from importlib.util import resolve_name

from project.sources import SOURCES

PACKAGES = {name for name, path in SOURCES.items() if path.name == "__init__.py"}
# These only observe the compiler, and are documented for its users.
NUMBA_FOR_USERS = {"numba.core.event", "numba.__version__", "llvmlite.binding.get_host_cpu_name"}
# Of named tuples and argparse, whichever of our classes has a name that is spelt the same.
STANDARD_NAMES = {"_make", "_replace", "_fields", "_asdict", "_actions"}


def package_of(module):
    return module if module in PACKAGES else module.rpartition(".")[0]


@cache
def tree_of(module):
    return ast.parse(SOURCES[module].read_text("utf-8"))


def imports(module, nodes):
    """Pairs of a local name and the dotted name that it is bound to."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), package_of(module))
            yield from ((a.asname or a.name, f"{home}.{a.name}") for a in node.names)


def module_of(name):
    while name and name not in SOURCES:
        name = name.rpartition(".")[0]
    return name


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def names_defined_in(module):
    names = set()
    for node in ast.walk(tree_of(module)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names.add(getattr(node, "id", None) or getattr(node, "attr", ""))
    return names


def test_no_package_uses_anothers_private_names():
    owners = {}
    for module in SOURCES:
        for name in filter(is_private, names_defined_in(module) - STANDARD_NAMES):
            owners.setdefault(name, set()).add(package_of(module))
    breaches = []
    for module in SOURCES:
        package, nodes = package_of(module), list(ast.walk(tree_of(module)))
        for _, name in imports(module, nodes):
            home = module_of(name)
            if home and package_of(home) != package and any(map(is_private, name.split("."))):
                breaches.append(f"{module} imports {name}")
        breaches += [
            f"{module}:{node.lineno} uses {ast.unparse(node)}"
            for node in nodes
            if isinstance(node, ast.Attribute)
            and package not in owners.get(node.attr, {package})
            and ast.unparse(node.value) not in ("self", "cls", "super()")  # what it inherits
        ]
    assert not breaches, "\n".join(breaches)


def test_only_the_compilers_package_extends_numba():
    breaches = [
        f"{module} imports {name}"
        for module in SOURCES
        if package_of(module) != "sequence_env.core.compiler"
        for _, name in imports(module, ast.walk(tree_of(module)))
        if re.match(r"(numba|llvmlite)\b", name) and name not in NUMBA_FOR_USERS
    ]
    assert not breaches, "\n".join(breaches)
