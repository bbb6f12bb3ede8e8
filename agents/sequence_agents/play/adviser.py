"""Following a game at a real table from one player's seat, for the page and the terminal alike."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from dataclasses import replace

from sequence_agents.play import narration
from sequence_agents.play.corrections import Moment, choices_of, correct
from sequence_agents.play.set_up import ASKER, SetUp, open_position, read_card, read_cards
from sequence_env import IllegalMove, Move, Rules, View
from sequence_env.errors import InputError, UnreadableMove
from sequence_env.moves import NO_CARD, notation
from sequence_env.position.editing import Editor
from sequence_env.position.one_seat import NONE_LEFT
from sequence_env.variants.names import MOVE_WORDS


class Adviser:
    """What one player knows of a game, entry by entry. The player is seat 0.

    An entry is anyone's move, a correction, or the card that the player drew. With a draft, that
    is the card that was turned up.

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
        >>> sorted(adviser.view.hand), adviser.stage
        (['lion', 'panda', 'whale'], 'play')
    """

    def __init__(self, rules: Rules, set_up: SetUp, entries: Iterable[str] = ()) -> None:
        self.rules = rules
        self.names = ["You", *(f"Player {seat + 1}" for seat in range(1, rules.players))]
        view, self.assumptions = open_position(rules, set_up)
        self._moments = [Moment(view)]
        for entry in entries:
            self.enter(entry)

    @property
    def view(self) -> View:
        """The player's. A card that was drawn stays in the deck until it is named."""
        return self._moments[-1].view

    @property
    def stage(self) -> str:
        """What the next entry is: a phase of the game, `drew` for a card, or `over` for none."""
        if self._moments[-1].awaits_card:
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
        return [] if self.stage in ("play", "drew", "over") else choices_of(self.view)

    @property
    def entries(self) -> list[str]:
        """In the spelling that `enter` reads back to the same game."""
        return [moment.entry for moment in self._moments[1:]]

    @property
    def story(self) -> list[tuple[int, str]]:
        """Each entry's seat, and the entry as a sentence."""
        return [moment.told for moment in self._moments[1:]]

    def enter(self, text: str) -> None:
        """Take the next entry.

        Args:
            text: At the stages `drew` and `take`, a card. Otherwise a move, for which a cell is
                enough: an open one gets its own card, or the wild card if that cannot be, and a
                chip is removed. So is a card with one open cell, or with none, which is then
                turned in. At any stage, it may be one of `corrections.fixes`.

        Raises:
            InputError: It cannot be read, or cannot be true. Nothing has changed.
        """
        now, words = self._moments[-1], text.split()
        try:
            if len(words) > 1 and words[0].casefold() == "fix" and not self._is_move(text):
                moment = replace(correct(now, words[1:], self.names), entry=" ".join(words))
            elif now.awaits_card:
                moment = self._after_drawing(read_card(self.rules, text))
            elif self.stage == "lock":
                moment = self._after(_read_lock(self.choices, text))
            elif self.stage == "take":
                card = read_card(self.rules, re.sub(r"(?i)^\s*take\s", "", text))
                moment = self._after(notation(self.rules).read(f"take {card}"))
            else:
                moment = self._after(_read_move(now.view, text))
        except InputError as error:
            if NONE_LEFT not in str(error) or not any(now.view.discards):
                raise
            advice = "If they were reshuffled, say so" if self.rules.reshuffle else "Correct them"
            raise type(error)(f"{error}. Are the discards right? {advice}") from None
        if not any(moment.view.discards):  # no chip's card is among them any more
            moment = replace(moment, placed_with=dict.fromkeys(moment.view.chips))
        self._moments.append(moment)

    def undo(self) -> None:
        """Take the last entry back.

        Raises:
            InputError: There is none.
        """
        if len(self._moments) == 1:
            raise InputError("there is nothing to undo")
        self._moments.pop()

    def _is_move(self, text: str) -> bool:
        """A user's card may be called `fix`."""
        return text.casefold() in (str(move).casefold() for move in notation(self.rules).moves)

    def _after(self, move: Move) -> Moment:
        now, seat = self._moments[-1], self.view.to_move
        draws = now.view.would_draw(move)
        view = _before_the_draw(now.view, move) if draws else now.view.after(move)
        must_draw = draws and not self.rules.draft
        placed = {str(move.cell): move.card} if move.kind in ("card", "wild") else {}
        told = seat, f"{self.names[seat]} {narration.deed(move)}."
        return Moment(view, str(move), told, must_draw, now.ran_out, {**now.placed_with, **placed})

    def _after_drawing(self, card: str) -> Moment:
        now, editor = self._moments[-1], Editor(self.view)
        (editor.turn_up if self.rules.draft else editor.pick_up)(card)
        title = narration.card_title(card)
        told = (
            ASKER,
            f"The {title} was turned up." if self.rules.draft else f"You drew the {title}.",
        )
        return Moment(editor.view(), card, told, False, now.ran_out, now.placed_with)


def _before_the_draw(view: View, move: Move) -> View:
    """After the move, but with the card that it draws or turns up still in the deck."""
    game = view.sample(0)
    game.play(move)
    is_take = move.kind == "take"
    stand_in = game.draft[view.draft.index(str(move.card))] if is_take else game.hands[ASKER][-1]
    editor = Editor(view.after(move, drew=stand_in))
    (editor.turn_down if is_take else editor.put_back)(stand_in)
    return editor.view()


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
    if own.card in NO_CARD:
        raise IllegalMove(f"{cell} {NO_CARD[own.card]}")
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
