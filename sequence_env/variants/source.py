"""A variant file's text: decoding it, parsing it, and finding where a key stands."""

import re
import tomllib
from pathlib import Path
from typing import Any

from sequence_env.errors import RulesError, brief
from sequence_env.support.files import decode_text

MAX_BYTES = 1_000_000

_TOKEN = re.compile(
    r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|#[^\n]*+'''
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
            return tomllib.loads(_TOKEN.sub(_as_strict_toml, self._text))
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        if re.search("[“”\u2018\u2019]", self._text):
            cause += "; TOML needs straight quotes, not curly ones"
        elif "end of document" in cause and self._text.count('"""') % 2:
            cause += '; a closing """ is missing'
        elif not re.search("\"{3}|'{3}", self._text) and _PASTED.search(self._text):
            cause += "; paste a program's board between board = ''' and '''"
        elif "Invalid value" in cause:
            cause += '; text needs "quotes"'
        raise RulesError(f"{self.path} is not valid TOML: {cause[:300]}")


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
        raise RulesError(f"{path} is too large: a variant file holds at most 1 MB")
    return decode_text(content, path, RulesError)
