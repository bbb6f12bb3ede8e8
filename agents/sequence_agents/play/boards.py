"""Printed boards that their owners entered card by card, kept as variant files."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sequence_agents.play.narration import card_title, listing
from sequence_env import builtin_variants, load_rules
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically


def saved_boards(folder: Path) -> list[Path]:
    """The files that `save_board` wrote there."""
    return sorted(folder.glob("my-*.toml"))


def save_board(base: str, cards: Sequence[str], folder: Path) -> Path:
    """Write a built-in variant with its cards in another order, under a name not yet taken.

    Args:
        base: The built-in variant.
        cards: Of every cell, in reading order.
        folder: Made if need be.

    Raises:
        InputError: These are not the cards of that variant's board.
    """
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
    folder.mkdir(parents=True, exist_ok=True)
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"my-{base}{ending}.toml" for ending in endings)
    path = next(path for path in paths if not path.exists())
    write_atomically(path, f'format = 1\nbase = "{base}"\n\nboard = """\n{grid}\n"""\n')
    return path
