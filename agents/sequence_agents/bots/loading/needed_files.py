"""The files that a bot needs, found without running it."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from sequence_agents.bots.loading.registry import Recipe

# Any other file that a bot names may well be its log, which grows as it plays.
DECISIVE_SUFFIXES = (".py", ".safetensors", ".npy", ".npz", ".pt", ".pth", ".ckpt", ".onnx")


def needed_files(recipe: Recipe) -> list[Path]:
    """The bot's file, the modules it imports from its folder, and the files that these name."""
    found = [absolute(value) for value in recipe.settings.values() if _is_file(value)]
    if recipe.origin == "file":
        folder, waiting = Path(recipe.place).parent, [Path(recipe.place)]
        while waiting:
            path = waiting.pop()
            if path not in found:
                found.append(path)
                waiting.extend(_mentioned(path, folder) if path.suffix.lower() == ".py" else [])
    return sorted(set(found))


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not followed, so a file keeps the name by which the bot knows it."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (this one never raises, whatever the text)


def _mentioned(source: Path, folder: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):  # Importing it will say what is wrong.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(folder, alias.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(source.parents):
            home = source.parents[node.level - 1] if node.level else folder
            for alias in node.names:
                yield from _module_files(home, f"{node.module or ''}.{alias.name}")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            places = [source.parent / node.value, Path(node.value)]
            if not places[1].is_absolute():
                yield from (absolute(place) for place in places if _is_file(place))


def _module_files(folder: Path, dotted: str) -> Iterator[Path]:
    for part in filter(None, dotted.split(".")):
        yield from filter(_is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
