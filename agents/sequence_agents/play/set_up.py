"""A position at a real table as its player describes it, and what is assumed to fill the gaps."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from sequence_agents.play.narration import card_title
from sequence_env import Rules, View
from sequence_env.errors import PositionError, UnreadableMove
from sequence_env.moves import notation
from sequence_env.position.editing import Editor

ASKER = 0  # the seat, and so the team, of whoever asks
_MOST_WORDS = 4  # in the name of a card

Lines = list[tuple[int, list[str]]]  # windows, each with the team that has filled it


@dataclass(frozen=True)
class SetUp:
    """Cards and cells are text as people type it, several to a string if need be.

    Attributes:
        hand: The asker's cards.
        chips: The cells of each team, the asker's first and then in the order of play.
        locked: Sequences, each by its two ends. Complete lines left out are locked by the rules.
        discards: All cards in the discard piles. By default they are guessed from the chips.
        to_move: Counted in the order of play, from the asker at 0.
        others_hold: How many cards each other player has. By default, a full hand.
        draft: The face-up cards. Those left out are the first entries.
        known: The cards that each player took and still holds, the asker's first.
    """

    hand: Sequence[str] = ()
    chips: Sequence[str] = ()
    locked: Sequence[str] = ()
    discards: Sequence[str] | None = None
    to_move: int = 0
    others_hold: Sequence[int] = ()
    draft: Sequence[str] = ()
    known: Sequence[str] = ()


def read_cards(rules: Rules, *texts: str) -> list[str]:
    """The cards in lists such as `7h, 10♠ JD` or `queen of spades; sea lion`."""
    titles = {card_title(card).casefold(): card for card in rules.cards}
    cards = []
    for part in (part for text in texts for part in re.split("[,;\n]", text)):
        words = part.split()
        while words:
            for size in range(min(_MOST_WORDS, len(words)), 0, -1):
                name = " ".join(words[:size]).strip("\"'[]()")
                try:
                    card = titles.get(name.casefold()) or rules.cards[notation(rules).face(name)]
                    break
                except UnreadableMove:
                    if size == 1:
                        raise
            cards.append(card)
            del words[:size]
    return cards


def read_card(rules: Rules, text: str) -> str:
    cards = read_cards(rules, text)
    if len(cards) != 1:
        raise UnreadableMove("name one card")
    return cards[0]


def read_cells(rules: Rules, text: str) -> list[str]:
    """The cells in a list such as `b1, C1 d1`."""
    names = re.findall(r"[^\s,;\"'\[\]()–-]+", text)
    return [rules.cells[notation(rules).cell(name)] for name in names]


def lines_of(rules: Rules) -> list[list[str]]:
    """The cells of every window."""
    return [[rules.cells[cell] for cell in window] for window in rules.windows]


def line_between(rules: Rules, text: str) -> list[str]:
    """The cells of the window that is named by its two ends, or by all its cells."""
    named = set(read_cells(rules, text))
    for line in lines_of(rules):
        if named in ({line[0], line[-1]}, set(line)):
            return line
    raise PositionError(f"{text!r:.40} are not the two ends of {rules.line} cells in a row")


def complete_lines(rules: Rules, chips: dict[str, int]) -> Lines:
    free = rules.free_cells
    owners = [({chips.get(c) for c in line if c not in free}, line) for line in lines_of(rules)]
    return [(team, line) for teams, line in owners if len(teams) == 1 for team in teams - {None}]  # type: ignore[misc]


def overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two windows share too much for both to be one team's sequences."""
    return len(set(one) & set(other)) > 1


def lock_the_rest(complete: Lines, locked: Lines) -> Lines:
    """The further lines that the rules would lock."""
    found: Lines = []
    for team, line in complete:
        if not any(team == owner and overlap(line, other) for owner, other in locked + found):
            found.append((team, line))
    return found


def open_position(rules: Rules, set_up: SetUp) -> tuple[View, list[str]]:
    """The asker's view, and what had to be assumed for it, as sentences.

    Args:
        rules: Of the game.
        set_up: What the asker said.

    Raises:
        InputError: A card or a cell cannot be read, or the position cannot be true.
    """
    hand, chips = read_cards(rules, *set_up.hand), _read_chips(rules, set_up.chips)
    sequences, assumptions = _lock(rules, chips, set_up.locked)
    if len(hand) > rules.hand_size:
        raise PositionError(f"a hand has {rules.hand_size} cards at most, not {len(hand)}")
    if len(set_up.others_hold) not in (0, rules.players - 1):
        raise PositionError(f"say what each of the {rules.players - 1} others holds")
    piles = None
    if set_up.discards is not None:  # The bots draw no conclusion from the asker's own pile.
        piles = [read_cards(rules, *set_up.discards), *([] for _ in range(rules.players - 1))]
    elif chips:
        assumptions.append("Each chip was placed with its own card, and no other card was played.")
    known = [read_cards(rules, text) for text in set_up.known]
    known += [[]] * (rules.players - len(known))
    draft, stand_ins = read_cards(rules, *set_up.draft), []
    if rules.draft and not draft:  # with no card face up, the game would be over
        unnamed = Counter(rules.deck) - Counter(chain(hand, *known, *(piles or ())))
        stand_ins = list(unnamed)[-1:]
    view = View.from_position(
        rules,
        seat=ASKER,
        hand=hand,
        chips=chips,
        sequences=sequences,
        discards=piles,
        hand_sizes=[len(hand), *set_up.others_hold] if set_up.others_hold else None,
        to_move=set_up.to_move,
        draft=draft + stand_ins,
        known=known,
    )
    for card in stand_ins:
        editor = Editor(view)
        editor.turn_down(card)
        view = editor.view()
    if rules.draft and chips and not set_up.known:
        assumptions.append("Nobody knows any card of another's hand.")
    if not set_up.others_hold:
        assumptions.append(f"Every other player holds {rules.hand_size} cards.")
    if len(hand) < rules.hand_size:
        assumptions.append(f"You hold only {len(hand)} of the usual {rules.hand_size} cards.")
    return view, assumptions


def _read_chips(rules: Rules, by_team: Sequence[str]) -> dict[str, int]:
    if len(by_team) > rules.teams:
        raise PositionError(f"there are chips for {len(by_team)} teams, but {rules.teams} play")
    chips: dict[str, int] = {}
    for team, text in enumerate(by_team):
        for cell in read_cells(rules, text):
            if cell in chips:
                raise PositionError(f"{cell} is named twice, and takes one chip")
            chips[cell] = team
    return chips


def _lock(rules: Rules, chips: dict[str, int], locked: Sequence[str]) -> tuple[Lines, list[str]]:
    complete, said = complete_lines(rules, chips), []
    for line in (line_between(rules, text) for text in locked):
        said.append((team_on(complete, line), line))
    assumed = lock_the_rest(complete, said)
    return said + assumed, [f"{at[0]} to {at[-1]} is locked as a sequence." for _, at in assumed]


def team_on(complete: Lines, line: list[str]) -> int:
    for team, filled in complete:
        if filled == line:
            return team
    raise PositionError(f"{line[0]} to {line[-1]} is not filled by one team's chips")
