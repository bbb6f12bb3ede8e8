"""One set-up of one variant, with every setting resolved."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.tables import build_table, list_windows
from sequence_env.variants.checks import check_whole
from sequence_env.variants.names import FREE, PLAYING_CARD, list_board_cards

_RANKS = "23456789TJQKA"


@dataclass(frozen=True, repr=False)
class Rules:
    """Immutable, hashable and checked. Make one with `load_rules`."""

    name: str
    board: tuple[tuple[str, ...], ...]  # rows of cards; FREE marks a free space
    wild: str
    remove: str
    copies: tuple[int, ...]  # in the deck, of each of `cards`
    players: int
    teams: int
    hand_size: int
    line: int
    sequences_to_win: int
    chip_supply: tuple[int, ...]  # by team
    colours: tuple[str, ...]  # by team
    reshuffle: bool
    exchanges: int
    draw: Literal["auto", "manual"]
    first: int | Literal["cut"]
    max_turns: int

    def __post_init__(self) -> None:
        check_whole(self)

    def __repr__(self) -> str:
        return f"<Rules {self.name!r}: {self.players} players in {self.teams} teams>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the fields: the cached tables are large and are rebuilt on demand.
        return _unpickle, (vars(self).get("_origin"), *(getattr(self, field) for field in FIELDS))

    def __deepcopy__(self, memo: dict[int, Any]) -> Rules:
        return self

    @property
    def rows(self) -> int:
        return len(self.board)

    @property
    def columns(self) -> int:
        return len(self.board[0])

    @cached_property
    def cells(self) -> tuple[str, ...]:
        """The cells' names in reading order, from `a1`."""
        return tuple(
            f"{chr(ord('a') + column)}{row + 1}"
            for row in range(self.rows)
            for column in range(self.columns)
        )

    @cached_property
    def board_cards(self) -> tuple[str, ...]:
        """The cards that the board shows, in order of first appearance."""
        return list_board_cards(self.board)

    @cached_property
    def cards(self) -> tuple[str, ...]:
        """The board's cards, then the wild and the remove card. An index here is a *face*."""
        return (*self.board_cards, self.wild, self.remove)

    @property
    def deck(self) -> dict[str, int]:
        """How many copies of each card there are."""
        return dict(zip(self.cards, self.copies, strict=True))

    @cached_property
    def cell_faces(self) -> tuple[int | None, ...]:
        """The face on each cell; `None` for a free space."""
        shown = (card for row in self.board for card in row)
        return tuple(None if card == FREE else self.cards.index(card) for card in shown)

    @cached_property
    def windows(self) -> tuple[tuple[int, ...], ...]:
        """The cell numbers of every `line` cells in a row."""
        return tuple(cells for _, cells in list_windows(self.rows, self.columns, self.line))

    @cached_property
    def ranks(self) -> tuple[int, ...] | None:
        """Each face's rank in the cut for deal; `None` where the dealer is drawn by lot."""
        dealt = [card for card, copies in self.deck.items() if copies]
        if not all(map(PLAYING_CARD.fullmatch, dealt)) or len({card[0] for card in dealt}) < 2:
            return None
        return tuple(_RANKS.find(card[0]) + 2 for card in self.cards)

    @cached_property
    def action_count(self) -> int:
        return 3 * len(self.cells) + len(self.board_cards) + (3 if self.draw == "manual" else 1)

    @cached_property
    def table(self) -> Bytes:
        """These rules as the kernels read them. Shared: never write to it."""
        return build_table(self)

    def team_of(self, seat: int) -> int:
        return seat % self.teams


FIELDS = tuple(field.name for field in dataclasses.fields(Rules))


def check_rules(rules: Any) -> Rules:
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must come from load_rules(...), not {rules!r:.60}")
    return rules


@lru_cache(maxsize=64)
def _unpickle(origin: str | None, *values: Any) -> Rules:
    """Cached, so that a stream of pickled views is checked, and gets its tables, only once."""
    rules = Rules(*values)
    vars(rules)["_origin"] = origin  # the loader's note of the settings for other tables
    return rules
