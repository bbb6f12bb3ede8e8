"""The files that a bot needs, found by reading its code and never by running it."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from sequence_agents.bots.loading.registry import Recipe
from sequence_env.support.files import user_path

_CLASS_IN_FILE = re.compile(r"(.+\.py)(:\w[\w.]*)", re.IGNORECASE)
_CLASS_IN_MODULE = re.compile(r"(\w[\w.]+):\w[\w.]*")
_NEVER_LOGS = (".py", ".safetensors", ".pt", ".pth", ".ckpt", ".onnx")
_BY_PRODUCTS = (".log", ".pyc")
_LOG_NAME = re.compile(r"(?<![a-z])log(s|file)?(?![a-z])", re.IGNORECASE)
_SUFFIX = re.compile(r"[\w-]*\.\w+")
# Functions, by their last name: those that give back a path, and those that use one.
_PASSES_ON = re.compile(
    r"\w*Path|str|fspath|join(path)?|with_\w+|(abs|real)path|expanduser|resolve"
)
_APPENDS = re.compile(r"\w*FileHandler|basicConfig|SummaryWriter")
_WRITES = re.compile(r"write_\w+|save\w*|dump|to_[a-z]+|touch")
_READS = re.compile(
    r"\w*(read|load|glob|_from_|Session)\w*|from_?\w+|(iter|list|scan)dir|walk|make_bot"
)


class Files(NamedTuple):
    """A bot's files, as sorted absolute paths."""

    to_send: list[Path]  # what a machine with another disk lacks
    deciding: list[Path]  # its code, weights and data, but no log


def needed_files(recipe: Recipe) -> Files:
    """A bot's code, the modules that it imports from its folder, and the files that these name."""
    texts = {key: split_class(value)[0] for key, value in recipe.settings.items()}
    named = [absolute(text) for text in texts.values() if _is_file(text)]
    mains = [Path(recipe.place)] if recipe.origin == "file" else []
    trees = _sources([*mains, *filter(_is_code, named)])
    modules = [found[1] for found in map(_CLASS_IN_MODULE.fullmatch, texts.values()) if found]
    installed = _installed_sources([*modules, *([] if mains else [recipe.place])])
    data = named_files(trees | installed, texts)
    packaged = {path for path in data.to_send if {p.parent for p in installed} & {*path.parents}}
    to_send = {*named, *trees, *(set(data.to_send) - packaged)}
    return Files(sorted(to_send), sorted({*trees, *installed, *data.deciding}))


def named_files(trees: Mapping[Path, ast.AST], variables: Mapping[str, str]) -> Files:
    """The files that some code names.

    Args:
        trees: The code, by the file that it is in. The trees are changed.
        variables: Text that the code is given from outside, by the name that it has there.
    """
    uses = _Uses(trees.values(), variables)
    homes = {Path.cwd(), *(path.parent for path in trees)}
    stems = uses.texts | {path.stem for path in trees}
    relative = {text.lstrip("/\\") for text in uses.texts if not user_path(text).is_absolute()}
    folders = set(homes)
    for _ in range(2):  # as in HERE / "data" / "small"
        folders |= set(filter(_is_folder, (absolute(f / t) for f in folders for t in relative)))

    def is_apart(folder: Path) -> bool:
        return _is_folder(folder) and not any(home.is_relative_to(folder) for home in homes)

    inner = set(filter(is_apart, folders))

    def files(text: str) -> Iterator[Path]:
        for folder in homes | inner:
            yield from (folder / user_path(text), folder / text.lstrip("/\\"))
            if text in uses.read and _SUFFIX.fullmatch(text) and text[0] in "._-":
                beside = folder.glob(f"*{text}")
                yield from (p for p in beside if folder in inner or p.name[: -len(text)] in stems)
            elif text in uses.read and "*" in text and re.fullmatch(r"\w*[\w*/-]+\.\w+", text):
                yield from folder.glob(re.sub(r"\*+", "*", text.lstrip("/")))
        is_loaded = text in uses.read and text.strip("./\\")
        places = {absolute(f / user_path(text)) for f in folders} if is_loaded else ()
        for place in filter(is_apart, places):
            yield from (path for path in place.rglob("[!.]*") if path.suffix not in _BY_PRODUCTS)

    found = {text: {absolute(p) for p in files(text) if _is_file(p)} for text in uses.texts}
    logs = {path for text in filter(uses.is_log, found) for path in found[text]}
    every = {path for paths in found.values() for path in paths}
    # A path written out in full would name the same place on another machine.
    spelt = uses.texts - {*variables.values()}
    fixed = {path for text in spelt for path in found[text] if path.is_relative_to(user_path(text))}
    deciding = (p for p in every if (p not in logs or p.suffix in _NEVER_LOGS) and p.stat().st_size)
    return Files(sorted(every - fixed), sorted(deciding))


def split_class(text: str) -> tuple[str, str]:
    """`file.py:Class` as the file and `:Class`. Other text stays whole."""
    found = _CLASS_IN_FILE.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not followed, so a file keeps the name by which the bot knows it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (this one never raises, whatever the text)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (nor does this)


def _is_code(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def _sources(mains: Iterable[Path], package: Path | None = None) -> dict[Path, ast.AST]:
    """Those files and what they import from their own folders, or from one package."""
    trees: dict[Path, ast.AST] = {}
    waiting = [(path, package.parent if package else path.parent) for path in mains]
    for path, folder in waiting:
        if path in trees or (package and trees and not path.is_relative_to(package)):
            continue
        try:
            trees[path] = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):  # Importing it will say what is wrong.
            trees[path] = ast.parse("")
        waiting += [(absolute(found), folder) for found in _imported(trees[path], path, folder)]
    return trees


def _installed_sources(modules: Iterable[str]) -> dict[Path, ast.AST]:
    """Our own code is left out: a built-in bot has a revision instead."""
    trees: dict[Path, ast.AST] = {}
    for module in modules:
        top = module.partition(".")[0]
        if top in ("sequence_env", "sequence_agents"):
            continue
        try:
            spec = PathFinder.find_spec(top) or find_spec(top)  # Neither imports a top-level name.
        except ValueError:
            continue
        for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else []:
            trees |= _sources(_module_files(Path(place).parent, module), Path(place))
    return trees


def _imported(tree: ast.AST, source: Path, folder: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                for alias in node.names:
                    yield from _module_files(folder, alias.name)
            case ast.ImportFrom() if node.level <= len(source.parents):
                home = source.parents[node.level - 1] if node.level else folder
                for alias in node.names:
                    yield from _module_files(home, f"{node.module or ''}.{alias.name}")
            case ast.Call(args=[ast.Constant(str(name)), *_]) if "import" in _name(node.func):
                yield from _module_files(folder, name)
            case ast.Constant(str(text)) if not Path(text).is_absolute():
                file = Path(split_class(text)[0])
                yield from filter(_is_file, (source.parent / file, file) if _is_code(file) else ())


def _module_files(folder: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        yield from filter(_is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part


def _name(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


class _Uses:
    """The text in some code, and which of it ends a path that is read, written or appended to."""

    def __init__(self, trees: Iterable[ast.AST], variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._values: dict[str, list[ast.AST]] = defaultdict(list)  # all that a name may hold
        self._parameters: dict[str, dict[str, str]] = {}  # by function: each one's unique name
        self.read: set[str] = set()
        self._written: set[str] = set()
        self._appended: set[str] = set()
        nodes = [node for tree in trees for node in _as_imported(tree)]
        for node in nodes:
            if isinstance(node, ast.FunctionDef):
                self._note_function(node)
        for node in nodes:
            self._note_values(node)
        for node in nodes:
            if isinstance(node, ast.Call):
                self._note_use(node)
        texts = {*variables.values(), *filter(None, map(_text, nodes))}
        self.texts = {text for text in texts if 0 < len(text) < 1000 and text.isprintable()}

    def is_log(self, text: str) -> bool:
        """Appended to; or else never read, and either written or called a log."""
        names = [Path(text).name, *(key for key, value in self._variables.items() if value == text)]
        is_output = text in self._written or any(map(_LOG_NAME.search, names))
        return text in self._appended or (is_output and text not in self.read)

    def _note_function(self, function: ast.FunctionDef) -> None:
        """Give its local variables names of their own, as `path` is many things in one file."""
        arguments, inside = function.args, list(ast.walk(function))
        positional = [*arguments.posonlyargs, *arguments.args]
        given = [
            a.arg for a in (*positional, *arguments.kwonlyargs) if a.arg not in ("self", "cls")
        ]
        names = [node for node in inside if isinstance(node, ast.Name)]
        local = {*given, *(name.id for name in names if isinstance(name.ctx, ast.Store))}
        local -= {name for node in inside if isinstance(node, ast.Global) for name in node.names}
        unique = {name: f"{name} {id(function)}" for name in local}
        for name in names:
            name.id = unique.get(name.id, name.id)
        self._parameters[function.name] = {name: unique[name] for name in given}
        defaults = zip(
            reversed([*positional, *arguments.kwonlyargs]),
            reversed([*arguments.defaults, *arguments.kw_defaults]),
            strict=False,
        )
        for argument, default in defaults:
            self._values[unique.get(argument.arg, "")] += [default] if default else []
        for setting in self._variables.keys() & given:
            self._values[unique[setting]].append(ast.Constant(self._variables[setting]))
        returns = (node.value for node in inside if isinstance(node, ast.Return) and node.value)
        self._values[function.name] += returns

    def _note_values(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=[ast.Tuple(targets)], value=ast.Tuple(values)):
                for target, value in zip(targets, values, strict=False):
                    self._values[_name(target)].append(value)
            case ast.Assign(targets=[target, *_], value=value):
                self._values[_name(target)].append(value)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._values[_name(target)].append(value)
            case ast.Call() if parameters := self._parameters.get(_name(node.func)):
                passed = dict(zip(parameters, node.args, strict=False))
                passed |= {keyword.arg or "": keyword.value for keyword in node.keywords}
                for name in passed.keys() & parameters.keys():
                    self._values[parameters[name]].append(passed[name])

    def _note_use(self, call: ast.Call) -> None:
        name = _name(call.func)
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute):
            given.append(call.func.value)
        texts = {text for value in given for text in self._endings(value, set())}
        modes = "".join(text for text in texts if re.fullmatch(r"[rwax][bt+]*", text))
        if name in self._parameters:  # one of its own functions, which is looked into
            return
        if _APPENDS.fullmatch(name) or (name == "open" and "a" in modes):
            self._appended |= texts
        elif _WRITES.fullmatch(name) or (name == "open" and modes and "r" not in modes):
            self._written |= texts
        elif name == "open" or _READS.fullmatch(name):
            self.read |= texts

    def _endings(self, node: ast.AST, seen: set[str]) -> Iterator[str]:
        """The text that may end the path which an expression gives."""
        parts: list[ast.AST] = []
        match node:
            case ast.Name() | ast.Attribute() if (name := _name(node)) not in seen:
                seen.add(name)
                parts = self._values.get(name, [])
                yield from [self._variables[name]] if name in self._variables else []
            case ast.BinOp():
                parts = [node.right]
            case ast.JoinedStr():
                parts = [*node.values[-1:]]
            case ast.FormattedValue():
                parts = [node.value]
            case ast.BoolOp():
                parts = [*node.values]
            case ast.IfExp():
                parts = [node.body, node.orelse]
            case ast.Call() if _PASSES_ON.fullmatch(_name(node.func)):
                parts = [node.args[-1] if node.args else getattr(node.func, "value", node.func)]
            case ast.Call() if _name(node.func) in self._parameters:
                parts = [node.func]
        if text := _text(node):
            yield text
        for part in parts:
            yield from self._endings(part, seen)


def _as_imported(tree: ast.AST) -> list[ast.AST]:
    """Every node, outer ones first, but those that only run when the file is a script."""
    nodes = [tree]
    for node in nodes:
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _text(node: ast.AST) -> str | None:
    """A string's text. An f-string gives a pattern, unless it fixes no more than a suffix."""
    if isinstance(node, ast.JoinedStr):
        pattern = "".join(_text(part) or "*" for part in node.values).removeprefix("*/")
        return pattern if re.search(r"\w.*\.", pattern) else None
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
