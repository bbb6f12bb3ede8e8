"""What is known of a game at a real table after each entry, and the entries that correct it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sequence_agents.play.narration import card_title
from sequence_agents.play.set_up import (
    complete_lines,
    line_between,
    lock_the_rest,
    read_card,
    team_on,
)
from sequence_env import Move, View
from sequence_env.errors import InputError
from sequence_env.moves import notation
from sequence_env.position.editing import Editor
from sequence_env.render.scene import last_play

FIXES = {
    "fix chip d6 2": "Player 2 has a chip there; `fix chip d6 off` for none",
    "fix hand + CARD": "you hold that card; with - you do not",
    "fix discards + CARD": "it is in the discard piles; with - it is not",
    "fix locked b3 f3": "those are the ends of a sequence",
    "fix next 2": "Player 2 moves next; you are 1",
    "fix holds 2 6": "Player 2 holds 6 cards",
    "fix reshuffled": "the discards have become the deck",
    "fix deck empty": "nothing is left to draw",
}


@dataclass(frozen=True)
class Moment:
    view: View
    entry: str = ""  # what led here
    told: tuple[int, str] = (0, "")  # whose entry that was, and the entry as a sentence
    must_draw: bool = False  # the asker has drawn a card and is yet to name it
    ran_out: bool = False  # the deck was said to be empty, and stays so whatever is corrected
    # For each chip, the discard that put it there, unless that is the cell's own card.
    placed_with: Mapping[str, str | None] = field(default_factory=dict)
    draft: _Draft | None = None


@dataclass(frozen=True)
class _Draft:
    """Where a run of corrections is going. Each begins again from `start`, so any order will do."""

    start: Moment
    hand: list[str]
    chips: dict[str, int]
    locked: list[list[str]]


def choices_of(view: View) -> list[Move]:
    """The mover's legal moves, which outside a play do not depend on the hidden cards."""
    return view.sample(0).legal_moves()


def correct(now: Moment, words: list[str], names: list[str]) -> Moment:
    """The moment after one of `FIXES`, which is given without its first word."""
    view, rules, editor = now.view, now.view.rules, Editor(now.view)
    draft = now.draft or _Draft(now, view.hand, view.chips, [line for _, line in view.sequences])
    seats = {str(seat + 1): seat for seat in range(rules.players)}
    match [word.casefold() for word in words]:
        case ["chip", cell, who] if who in ("off", *seats):
            notation(rules).cell(cell)  # for its refusal
            chips = {other: team for other, team in draft.chips.items() if other != cell}
            chips |= {} if who == "off" else {cell: rules.team_of(seats[who])}
            told = "No chip is" if who == "off" else f"A {rules.colours[chips[cell]]} chip is"
            return _redraft(replace(draft, chips=chips), f"{told} on {cell}.")
        case ["locked", *ends]:
            line = line_between(rules, " ".join(ends))
            team_on(complete_lines(rules, view.chips), line)  # for its refusal
            told = f"{line[0]} to {line[-1]} is locked."
            return _redraft(replace(draft, locked=[*draft.locked, line]), told)
        case ["hand", "+" | "-" as sign, _, *_]:
            card = read_card(rules, " ".join(words[2:]))
            (editor.pick_up if sign == "+" else editor.put_back)(card)
            told = f"You {'hold' if sign == '+' else 'put back'} the {card_title(card)}."
            return _redraft(replace(draft, hand=editor.view().hand), told)
        case ["discards", "+" | "-" as sign, _, *_]:
            card = read_card(rules, " ".join(words[2:]))
            (editor.discard if sign == "+" else editor.undiscard)(card)
            told = f"The {card_title(card)} is {'in' if sign == '+' else 'out of'} the discards."
        case ["next", who] if who in seats:
            if view.phase == "lock":
                raise InputError("first choose which chips lock")
            editor.turn_to(seats[who])
            told = f"Next to move: {names[seats[who]]}."
        case ["holds", who, size] if who in seats and size.isdecimal() and len(size) < 4:
            editor.hold(seats[who], int(size))
            told = f"{names[seats[who]]} holds {size} cards."
        case ["reshuffled"]:
            editor.reshuffle()
            now, told = replace(now, ran_out=False), "The discards were reshuffled."
        case ["deck", "empty"] if rules.reshuffle:
            raise InputError("once the discards have become the new deck, type: fix reshuffled")
        case ["deck", "empty"]:
            now, told = replace(now, ran_out=True), "The deck is empty."
        case _:
            raise InputError(f"a correction is one of: {', '.join(FIXES)}")
    return _finish(replace(now, draft=None), editor, told)


def _redraft(draft: _Draft, told: str) -> Moment:
    start, chips = draft.start, draft.chips
    view, rules, editor = start.view, start.view.rules, Editor(start.view)
    discards = Counter(card for pile in view.discards for card in pile)

    def own_card(cell: str) -> str:
        return str(notation(rules).moves[notation(rules).cell(cell)].card)

    _lay_chips(draft, editor)
    placed_with = {cell: card for cell, card in start.placed_with.items() if cell in chips}
    lifted: dict[str, str | None] = {}
    for cell in (cell for cell in view.chips if cell not in chips):
        card = start.placed_with.get(cell, own_card(cell))
        lifted[cell] = card if card and discards[card] else None
        discards[card or ""] -= bool(lifted[cell])
    # A chip that was moved keeps its card, if that could have put it there.
    new = []
    for cell in (cell for cell in chips if cell not in view.chips):
        fits = (old for old, card in lifted.items() if card in (own_card(cell), rules.wild, None))
        if old := next((old for old in fits if view.chips[old] == chips[cell]), None):
            placed_with[cell] = lifted.pop(old)
        else:
            new.append(cell)
    for card in filter(None, lifted.values()):
        editor.undiscard(card)
    for card in (Counter(view.hand) - Counter(draft.hand)).elements():
        editor.put_back(card)
    for card in (Counter(draft.hand) - Counter(view.hand)).elements():
        editor.pick_up(card)
    placed_with |= {cell: editor.guess(own_card(cell), rules.wild) for cell in new}
    return _finish(replace(start, placed_with=placed_with, draft=draft), editor, told)


def _lay_chips(draft: _Draft, editor: Editor[View]) -> None:
    """A lock that is being chosen stays open while any of its choices is whole."""
    view, rules = draft.start.view, draft.start.view.rules
    complete = complete_lines(rules, draft.chips)
    said = [entry for line in reversed(draft.locked) for entry in complete if entry[1] == line]
    kept = lock_the_rest(said, [])  # of two that overlap, the one said last
    offered = [{m.cell, m.last_cell} for m in choices_of(view)] if view.phase == "lock" else []
    team, last = rules.team_of(view.to_move), last_play(view)
    is_locking = any(t == team and {line[0], line[-1]} in offered for t, line in complete)
    if is_locking and last:
        complete = [(owner, line) for owner, line in complete if last[1].cell not in line]
    editor.set_board(draft.chips, kept + lock_the_rest(complete, kept), is_locking)


def _finish(moment: Moment, editor: Editor[View], told: str) -> Moment:
    if moment.ran_out:
        editor.empty_deck()
    view = editor.view()
    has_room = len(view.hand) < view.rules.hand_size and not moment.ran_out
    must_draw = (moment.must_draw or editor.must_draw) and has_room
    return replace(moment, view=view, told=(view.seat, told), must_draw=must_draw)
