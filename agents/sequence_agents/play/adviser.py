"""Following a game at a real table from one player's seat, for the page and the terminal alike."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sequence_agents.play import narration
from sequence_agents.play.set_up import ASKER, SetUp, open_position, read_cards
from sequence_env import Game, IllegalMove, Move, Rules, View
from sequence_env.errors import InputError, UnreadableMove
from sequence_env.moves import notation
from sequence_env.variants.names import FREE, MOVE_WORDS


@dataclass(frozen=True)
class _Moment:
    view: View
    unfinished: Move | None = None  # the asker's move, until the card that it drew is known
    entry: Move | str = ""  # what led here: a move, or the card drawn
    seat: int = ASKER  # whose entry that was


class Adviser:
    """What one player knows of a game, entry by entry. The player is seat 0.

    An entry is anyone's move, or the card that the player drew.

    Args:
        rules: Of the game.
        set_up: The position before the first entry.
        entries: Those made so far.

    Attributes:
        names: Of the seats.
        assumptions: What the set-up left open and had to be assumed, as sentences.

    Raises:
        InputError: The position or an entry cannot be read, or cannot be true.

    Example:
        >>> from sequence_env import load_rules
        >>> adviser = Adviser(load_rules("kids"), SetUp(hand=["fox, lion, whale"]), ["f2"])
        >>> adviser.stage
        'drew'
        >>> adviser.enter("panda")
        >>> sorted(adviser.hand), adviser.stage
        (['lion', 'panda', 'whale'], 'play')
    """

    def __init__(self, rules: Rules, set_up: SetUp, entries: Iterable[str] = ()) -> None:
        self.rules, self._set_up = rules, set_up
        self.names = names_at_table(rules)
        view, self.assumptions = open_position(rules, set_up)
        self._moments = [_Moment(view)]
        for entry in entries:
            self.enter(entry)

    @property
    def view(self) -> View:
        """The player's, without a move whose card is still to be named."""
        return self._moments[-1].view

    @property
    def table(self) -> View | Game:
        """For its public facts alone: these include a move whose card is still to be named."""
        now = self._moments[-1]
        if now.unfinished is None:
            return now.view
        game = now.view.sample(0)
        game.play(now.unfinished)
        return game

    @property
    def hand(self) -> list[str]:
        """The player's cards, as far as they have been named."""
        hand, move = self.view.hand, self._moments[-1].unfinished
        if move is not None and move.card is not None:
            hand.remove(move.card)
        return hand

    @property
    def stage(self) -> str:
        """What the next entry is: a phase of the game, `drew` for a card, or `over` for none."""
        if self._moments[-1].unfinished is not None:
            return "drew"
        return "over" if self.view.is_over else self.view.phase

    @property
    def can_advise(self) -> bool:
        """Whether the player has a move to choose."""
        return self.stage not in ("drew", "over") and self.view.to_move == ASKER

    @property
    def choices(self) -> list[Move]:
        """The mover's legal moves; none for another player's play, whose hand is not known."""
        if self.can_advise:
            return self.view.legal_moves()
        return [] if self.stage in ("play", "drew", "over") else self.view.sample(0).legal_moves()

    @property
    def entries(self) -> list[str]:
        """In the spelling that `enter` reads back to the same game."""
        return [str(moment.entry) for moment in self._moments[1:]]

    @property
    def story(self) -> list[tuple[int, str]]:
        """Each entry's seat, and the entry as a sentence."""

        def deed(entry: Move | str) -> str:
            if isinstance(entry, Move):
                return narration.deed(entry)
            return f"drew the {narration.card_title(entry)}"

        return [(m.seat, f"{self.names[m.seat]} {deed(m.entry)}.") for m in self._moments[1:]]

    @property
    def position(self) -> SetUp:
        """The last whole turn as a set-up, to be corrected and begun from."""
        view = next(m.view for m in reversed(self._moments) if m.view.phase == "play")
        is_guessed = self._set_up.discards is None and self._moments[0].view.chips
        others = view.hand_sizes[1:]
        return SetUp(
            hand=view.hand,
            chips=[
                " ".join(cell for cell, owner in view.chips.items() if owner == team)
                for team in range(self.rules.teams)
            ],
            locked=[" ".join(cells) for _, cells in view.sequences],
            discards=None if is_guessed else [card for pile in view.discards for card in pile],
            to_move=view.to_move,
            others_hold=[] if set(others) == {self.rules.hand_size} else others,
        )

    def enter(self, text: str) -> None:
        """Take the next entry.

        Args:
            text: At the stage `drew`, a card. Otherwise a move, for which a cell is enough: an open
                one gets its own card, or the wild card if that cannot be, and a chip is removed.
                So is a card with one open cell, or with none, which is then turned in.

        Raises:
            InputError: It cannot be read, or cannot be true. Nothing has changed.
        """
        view, unfinished = self.view, self._moments[-1].unfinished
        if unfinished is not None:
            card = self._read_card(text)
            moment = _Moment(view.after(unfinished, drew=card), entry=card)
        else:
            is_lock = self.stage == "lock"
            move = _read_lock(self.choices, text) if is_lock else _read_move(view, text)
            if view.would_draw(move):
                moment = _Moment(view, unfinished=move, entry=move)
            else:
                moment = _Moment(view.after(move), entry=move, seat=view.to_move)
        self._moments.append(moment)

    def undo(self) -> None:
        """Take the last entry back.

        Raises:
            InputError: There is none.
        """
        if len(self._moments) == 1:
            raise InputError("there is nothing to undo")
        self._moments.pop()

    def _read_card(self, text: str) -> str:
        cards = read_cards(self.rules, text)
        if len(cards) != 1:
            raise InputError("name the one card that you drew")
        return cards[0]


def names_at_table(rules: Rules) -> list[str]:
    """What each seat is called, the asker's first."""
    return ["You", *(f"Player {seat + 1}" for seat in range(1, rules.players))]


def _read_lock(choices: list[Move], text: str) -> Move:
    ends = set(re.findall(r"\w+", text.casefold())) - {"lock", "to"}
    for move in choices:
        if ends in ({move.cell}, {move.cell, move.last_cell}):
            return move
    raise IllegalMove(f"first choose {narration.listing(map(str, choices), 'or')}")


def _read_move(view: View, text: str) -> Move:
    rules, moves = view.rules, notation(view.rules)
    if view.is_over:
        raise IllegalMove("the game is over")
    with contextlib.suppress(UnreadableMove):
        return moves.read(text)
    words = [word for word in text.replace(",", " ").split() if word.casefold() not in ("on", "at")]
    if not words or words[0].casefold() in MOVE_WORDS:
        return moves.read(text)  # for its refusal
    # J2 is a card and j2 a cell.
    cells = [word for word in words if word.casefold() in rules.cells and word not in rules.cards]
    if not cells and re.fullmatch(r"[a-z][0-9]+", words[-1]):
        moves.cell(words[-1])  # for its refusal
    if cells:
        words.remove(cells[-1])
    cards = read_cards(rules, " ".join(words))
    if len(cards) > 1:
        raise IllegalMove("name one card, or its cell, or both")
    if not cells:
        return _move_with(view, cards[0])
    return moves.read(f"{cards[0]} {cells[-1]}") if cards else _move_on(view, cells[0].casefold())


def _move_with(view: View, card: str) -> Move:
    moves = notation(view.rules)
    plays = [m for m in moves.moves if m.card == card and m.cell and m.cell not in view.chips]
    if len(plays) > 1 or card not in view.rules.board_cards:
        raise IllegalMove(f"name the cell of that {card} too")
    return plays[0] if plays else moves.read(f"dead {card}")


def _move_on(view: View, cell: str) -> Move:
    rules, moves = view.rules, notation(view.rules)
    own = moves.moves[moves.cell(cell)]
    if own.card == FREE:
        raise IllegalMove(f"{cell} is a free space")
    if cell in view.chips:
        return moves.read(f"{rules.remove} {cell}")
    wild = moves.read(f"{rules.wild} {cell}")
    return wild if not _can_be(view, own) and _can_be(view, wild) else own


def _can_be(view: View, move: Move) -> bool:
    try:
        view.would_draw(move)
    except IllegalMove:
        return False
    return True
