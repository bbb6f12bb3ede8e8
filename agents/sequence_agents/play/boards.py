"""Printed boards that their owners entered card by card, kept as variant files."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sequence_agents.play.narration import card_title, listing
from sequence_agents.play.records import save_once
from sequence_env import builtin_variants, load_rules
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically

_AS_WRITTEN = re.compile(r'format = 1\nbase = "(\w+)"\n\nboard = """\n[^"]*"""\n')


def saved_boards(folder: Path) -> list[Path]:
    """The files that `save_board` wrote there."""
    return sorted(folder.glob("my-*.toml"))


def save_board(base: str, cards: Sequence[str], folder: Path) -> Path:
    """Write a built-in variant with `cards` on its cells, in reading order, under a new name."""
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    return save_once(folder, (f"my-{base}{ending}.toml" for ending in endings), _text(base, cards))


def mend_board(path: Path, cards: Sequence[str]) -> None:
    write_atomically(path, _text(_base_of(path), cards))


def remove_board(path: Path) -> None:
    _base_of(path)
    path.unlink()


def _base_of(path: Path) -> str:
    """A file in which its owner has written more than a board is not ours to change."""
    if found := _AS_WRITTEN.fullmatch(path.read_text("utf-8", "replace")):
        return found[1]
    raise InputError(f"{path} has been edited by hand, so change or delete it in the same way")


def _text(base: str, cards: Sequence[str]) -> str:
    if base not in builtin_variants():
        raise InputError(f"a board can be entered for {listing(builtin_variants(), 'or')}")
    rules = load_rules(base)
    missing = Counter(card for row in rules.board for card in row) - Counter(cards)
    if missing:
        raise InputError(f"the board still lacks the {listing(map(card_title, missing), 'and')}")
    if len(cards) != len(rules.cells):
        raise InputError(f"the board has {len(rules.cells)} cells, not {len(cards)}")
    starts = range(0, len(cards), rules.columns)
    grid = "\n".join(" ".join(cards[start : start + rules.columns]) for start in starts)
    return f'format = 1\nbase = "{base}"\n\nboard = """\n{grid}\n"""\n'
