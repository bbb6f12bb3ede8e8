"""A user's TOML file, of a variant or of settings: reading it, and finding where a key stands."""

import re
import tomllib
from pathlib import Path
from typing import Any

from sequence_env.errors import RulesError, brief
from sequence_env.support.files import decode_text

MAX_BYTES = 1_000_000
MAX_KEY_PARTS = 8  # of `a.b.c`; tomllib's time and memory grow with their square

# A string that never closes runs to the end, or each later quote would search that far again.
_TOKEN = re.compile(
    r"""\"{3}(?:[^\\]|\\.?)*?(?:"{3,5}|\Z)|'{3}.*?(?:'{3,5}|\Z)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#[^\n]*+"""
    r"""|(?P<word>[^\s"'#=,.{}\[\]]++)(?P<assigned>[^\S\n]*+=)?|(?P<space>[^\S\n\t ])""",
    re.DOTALL,
)
_FENCE = re.compile(r"\A *```\w*(?=\n)|^```\s*\Z", re.MULTILINE)  # around a copy from a chat
_PASTED = re.compile(r"(?im)^ *+(?:[\[{|].*[,|]|board *= *[\[{])")


class Source:
    """The keys of one file, in small letters."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = re.sub("\r+\n?", "\n", _decode(path)).lstrip("\ufeff").rstrip("\x1a")
        self._text = _FENCE.sub("", self._text)
        self.values: dict[str, Any] = {}
        for written, value in self._parse().items():
            key = re.sub("[ -]", "_", written.lower())
            if key in self.values:
                raise RulesError(f"{self.place(key)}: the key {brief(key)} is given twice")
            self.values[key] = value

    def place(self, key: str, row: int | None = None) -> str:
        """The file and the line of a key, or of one line of its text."""
        name = "[ _-]".join(map(re.escape, key[:100].split("_")))
        pattern = rf"""^[^\S\n]*+\[? *+["']?{name}["']?[^\S\n]*+[=.\]][^\S\n]*+(["']{{3}}\n)?"""
        found = re.search(pattern, self._text, re.IGNORECASE | re.MULTILINE)
        if not found:
            return str(self.path)
        line = self._text.count("\n", 0, found.start()) + 1
        if row is not None and isinstance(self.values.get(key), str):
            line = min(line + row + bool(found[1]), self._text.count("\n") + 1)
        return f"{self.path}, line {line}"

    def _parse(self) -> dict[str, Any]:
        try:
            return parse_toml(self._text)
        except ValueError as error:
            cause = str(error)
        if re.search("[“”\u2018\u2019]", self._text):
            cause += "; TOML needs straight quotes, not curly ones"
        elif "end of document" in cause and self._text.count('"""') % 2:
            cause += '; a closing """ is missing'
        elif not re.search("\"{3}|'{3}", self._text) and _PASTED.search(self._text):
            cause += "; paste a program's board between board = ''' and '''"
        elif "Invalid value" in cause:
            cause += '; text needs "quotes"'
        raise RulesError(f"{self.path} is not valid TOML: {cause[:300]}")


def parse_toml(text: str) -> dict[str, Any]:
    """Any user's TOML, in a time that grows only with its length. Raises `ValueError`."""
    outline = _TOKEN.sub(_as_outline, text)
    if dots := re.search(rf"(?:\.[ \t]*+){{{MAX_KEY_PARTS}}}", outline):
        line = outline.count("\n", 0, dots.start()) + 1
        raise ValueError(f"a key has more than {MAX_KEY_PARTS} parts between dots (at line {line})")
    try:
        return tomllib.loads(_TOKEN.sub(_as_strict_toml, text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _as_outline(token: re.Match[str]) -> str:
    """Only the punctuation and the lines are left."""
    return "=" if token["assigned"] else "\n" * token[0].count("\n")


def _as_strict_toml(token: re.Match[str]) -> str:
    """Outside strings, TOML refuses `True`, bare keys with accents and no-break spaces."""
    word = token["word"]
    if token["space"]:
        return " "
    if word and token["assigned"]:
        return f"{word} =" if word.isascii() or "\\" in word else f'"{word}" ='
    return word.lower() if word and word.lower() in ("true", "false") else token[0]


def _decode(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RulesError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise RulesError(f"{path} is too large: a TOML file holds at most 1 MB")
    return decode_text(content, path, RulesError)
