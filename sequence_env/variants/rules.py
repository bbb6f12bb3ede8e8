"""One set-up of one variant, with every setting resolved."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.layout import (
    MAX_CELLS,
    MAX_DRAFT,
    MAX_HELD,
    MAX_LINE,
    MAX_PLAYERS,
    MAX_TEAMS,
)
from sequence_env.core.tables import build_table, list_windows
from sequence_env.variants.checks import Allowed, check_whole
from sequence_env.variants.description import describe_goal, describe_rules
from sequence_env.variants.names import BLOCKED, FREE, PLAYING_CARD, list_board_cards, name_cell

_RANKS = "23456789TJQKA"


def _rule(allowed: Allowed = None, *, usual: Any = None, default: Any = dataclasses.MISSING) -> Any:
    """Declare a key that a variant file or a call can set.

    `usual` holds where a variant file is silent. A rule that is newer than the stored formats has
    a `default` instead: what stored rules mean when they lack the key.
    """
    usual = usual if default is dataclasses.MISSING else default
    return dataclasses.field(default=default, metadata={"allowed": allowed, "usual": usual})


@dataclass(frozen=True, repr=False)
class Rules:
    """One variant, set up for one table. Immutable, hashable and checked; `load_rules` makes it.

    Attributes:
        name: The variant's name.
        board: Rows of cards, where `**` is a free space and `(blocked)` a blocked cell.
        wild: The card that puts a chip anywhere.
        remove: The card that takes one off.
        copies: How many of each of `cards` the deck has.
        players: The number of seats.
        teams: Seat `s` plays for team `s % teams`.
        hand_size: The cards in a full hand.
        line: The cells in a sequence.
        sequences_to_win: How many a team needs.
        chip_supply: Each team's chips.
        colours: Each team's colour.
        reshuffle: Whether the discards become a new deck.
        exchanges: How many dead cards may be turned in each turn.
        draw: `"manual"` makes drawing a decision.
        first: The seat that starts, or `"cut"`.
        max_turns: After these, a game is truncated.
        claims: `"choose"` lets a player pick which chips of a longer run lock.
        free_spaces: False blocks the board's free spaces, so that they count for nobody.
        draft: How many cards lie face up, to be taken in place of drawing; 0 for none.
        heart: Cells that win the game for a team that covers them all.
        breakable: Whether a remove card may take a chip out of a sequence.

    Raises:
        RulesError: These values cannot be played.
    """

    name: str
    board: tuple[tuple[str, ...], ...]
    wild: str
    remove: str
    copies: tuple[int, ...]
    players: int = _rule(range(2, MAX_PLAYERS + 1), usual=[2])
    teams: int = _rule(range(2, MAX_TEAMS + 1), usual="players")
    hand_size: int = _rule(range(1, MAX_HELD // 2 + 1))
    line: int = _rule(range(2, MAX_LINE + 1))
    # Counted in one byte, and a last chip can make eight.
    sequences_to_win: int = _rule(range(1, 201), usual=1)
    chip_supply: tuple[int, ...] = _rule(usual=MAX_CELLS)
    colours: tuple[str, ...] = _rule(usual=["blue", "green", "red", "yellow"])
    reshuffle: bool = _rule((True, False), usual=True)
    exchanges: int = _rule(range(256), usual=1)
    draw: Literal["auto", "manual"] = _rule(("auto", "manual"), usual="auto")
    first: int | Literal["cut"] = _rule(usual=0)
    max_turns: int = _rule(range(1, 2**31), usual=1000)
    claims: Literal["auto", "choose"] = _rule(("auto", "choose"), default="auto")
    free_spaces: bool = _rule((True, False), default=True)
    draft: int = _rule(range(MAX_DRAFT + 1), default=0)
    heart: tuple[str, ...] = _rule(default=())
    breakable: bool = _rule((True, False), default=False)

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
        """The board's height."""
        return len(self.board)

    @property
    def columns(self) -> int:
        """The board's width."""
        return len(self.board[0])

    @cached_property
    def cells(self) -> tuple[str, ...]:
        """The cells' names in reading order, from `a1`."""
        return tuple(
            name_cell(row, column) for row in range(self.rows) for column in range(self.columns)
        )

    @cached_property
    def shown(self) -> dict[str, str]:
        """What each cell shows under these rules: a card, `**` or `(blocked)`."""
        written = (card for row in self.board for card in row)
        shown = (BLOCKED if card == FREE and not self.free_spaces else card for card in written)
        return dict(zip(self.cells, shown, strict=True))

    @cached_property
    def free_cells(self) -> tuple[str, ...]:
        """The cells that count for every team."""
        return tuple(cell for cell, card in self.shown.items() if card == FREE)

    @cached_property
    def blocked_cells(self) -> tuple[str, ...]:
        """The cells that count for nobody."""
        return tuple(cell for cell, card in self.shown.items() if card == BLOCKED)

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
        """The face on each cell; `None` where it is free or blocked."""
        faces = {card: face for face, card in enumerate(self.board_cards)}
        return tuple(map(faces.get, self.shown.values()))

    @cached_property
    def windows(self) -> tuple[tuple[int, ...], ...]:
        """The cell numbers of every `line` cells in a row, none of them blocked."""
        return tuple(cells for _, cells in list_windows(self))

    @cached_property
    def ranks(self) -> tuple[int, ...] | None:
        """Each face's rank in the cut for deal; `None` where the dealer is drawn by lot."""
        dealt = [card for card, copies in self.deck.items() if copies]
        if not all(map(PLAYING_CARD.fullmatch, dealt)) or len({card[0] for card in dealt}) < 2:
            return None
        return tuple(_RANKS.find(card[0]) + 2 for card in self.cards)

    @cached_property
    def action_count(self) -> int:
        """How many action numbers there are."""
        by_cell = 4 if self.claims == "choose" else 3
        words = 3 if self.draw == "manual" else 1
        takes = len(self.cards) if self.draft else 0
        return by_cell * len(self.cells) + len(self.board_cards) + words + takes

    @cached_property
    def table(self) -> Bytes:
        """These rules as the kernels read them: read-only bytes."""
        return build_table(self)

    @property
    def goal(self) -> str:
        """How to win, in a sentence or three."""
        return describe_goal(self)

    def describe(self) -> str:
        """The rules of this very variant, for a language model or a person.

        Returns:
            Plain English, with how to write each kind of move.
        """
        return describe_rules(self)

    def team_of(self, seat: int) -> int:
        """The team that a seat plays for.

        Args:
            seat: From 0.

        Returns:
            The team's number, from 0.
        """
        return seat % self.teams


FIELDS = tuple(field.name for field in dataclasses.fields(Rules))
RULES = {field.name: field for field in dataclasses.fields(Rules) if field.metadata}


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
