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
from sequence_env import Move, Rules, View
from sequence_env.errors import InputError
from sequence_env.moves import notation
from sequence_env.position.editing import Editor
from sequence_env.render.scene import last_play

_FIXES = {
    "fix chip d6 2": "Player 2 has a chip there; `fix chip d6 off` for none",
    "fix hand + CARD": "you hold that card; with - you do not",
    "fix discards + CARD": "it is in the discard piles; with - it is not",
    "fix draft + CARD": "it lies face up; with - it does not",
    "fix known 2 + CARD": "Player 2 took it from the draft, and still holds it; with - not",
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
    goal: _Goal | None = None

    @property
    def awaits_card(self) -> bool:
        """Whether one that came off the deck, for the asker or the draft, is yet to be named."""
        view, rules = self.view, self.view.rules
        can_draw = bool(view.deck_size) or (rules.reshuffle and any(view.discards))
        return self.must_draw or (len(view.draft) < rules.draft and can_draw and not view.is_over)


@dataclass(frozen=True)
class _Goal:
    """Where a run of corrections is going. Each begins again from `start`, so any order will do."""

    start: Moment
    hand: list[str]
    chips: dict[str, int]
    locked: list[list[str]]


def fixes(rules: Rules) -> dict[str, str]:
    """The corrections that these rules allow, with their meanings."""
    return {fix: text for fix, text in _FIXES.items() if rules.draft or "draft" not in fix + text}


def choices_of(view: View) -> list[Move]:
    """The mover's legal moves, which outside a play do not depend on the hidden cards."""
    return view.sample(0).legal_moves()


def correct(now: Moment, words: list[str], names: list[str]) -> Moment:
    """The moment after one of `fixes`, which is given without its first word."""
    view, rules, editor = now.view, now.view.rules, Editor(now.view)
    goal = now.goal or _Goal(now, view.hand, view.chips, [line for _, line in view.sequences])
    seats = {str(seat + 1): seat for seat in range(rules.players)}
    match [word.casefold() for word in words]:
        case ["chip", cell, who] if who in ("off", *seats):
            notation(rules).cell(cell)  # for its refusal
            chips = {other: team for other, team in goal.chips.items() if other != cell}
            chips |= {} if who == "off" else {cell: rules.team_of(seats[who])}
            told = "No chip is" if who == "off" else f"A {rules.colours[chips[cell]]} chip is"
            return _redo(replace(goal, chips=chips), f"{told} on {cell}.")
        case ["locked", *ends]:
            line = line_between(rules, " ".join(ends))
            team_on(complete_lines(rules, view.chips), line)  # for its refusal
            told = f"{line[0]} to {line[-1]} is locked."
            return _redo(replace(goal, locked=[*goal.locked, line]), told)
        case ["hand", "+" | "-" as sign, _, *_]:
            card = read_card(rules, " ".join(words[2:]))
            (editor.pick_up if sign == "+" else editor.put_back)(card)
            told = f"You {'hold' if sign == '+' else 'put back'} the {card_title(card)}."
            return _redo(replace(goal, hand=editor.view().hand), told)
        case ["discards", "+" | "-" as sign, _, *_]:
            card = read_card(rules, " ".join(words[2:]))
            (editor.discard if sign == "+" else editor.undiscard)(card)
            told = f"The {card_title(card)} is {'in' if sign == '+' else 'out of'} the discards."
        case ["draft", "+" | "-" as sign, _, *_] if rules.draft:
            card = read_card(rules, " ".join(words[2:]))
            (editor.turn_up if sign == "+" else editor.turn_down)(card)
            told = f"The {card_title(card)} {'lies' if sign == '+' else 'is not'} face up."
        case ["known", who, "+" | "-" as sign, _, *_] if rules.draft and who in seats:
            card = read_card(rules, " ".join(words[3:]))
            (editor.make_known if sign == "+" else editor.make_secret)(seats[who], card)
            took = "took" if sign == "+" else "did not take"
            told = f"{names[seats[who]]} {took} the {card_title(card)}."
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
            raise InputError(f"a correction is one of: {', '.join(fixes(rules))}")
    return _finish(replace(now, goal=None), editor, told)


def _redo(goal: _Goal, told: str) -> Moment:
    start, chips = goal.start, goal.chips
    view, rules, editor = start.view, start.view.rules, Editor(start.view)
    discards = Counter(card for pile in view.discards for card in pile)

    _lay_chips(goal, editor)
    placed_with = {cell: card for cell, card in start.placed_with.items() if cell in chips}
    lifted: dict[str, str | None] = {}
    for cell in (cell for cell in view.chips if cell not in chips):
        card = start.placed_with.get(cell, rules.shown[cell])
        lifted[cell] = card if card and discards[card] else None
        discards[card or ""] -= bool(lifted[cell])
    # A chip that was moved keeps its card, if that could have put it there.
    new = []
    for cell in (cell for cell in chips if cell not in view.chips):
        fits = (
            old for old, card in lifted.items() if card in (rules.shown[cell], rules.wild, None)
        )
        if old := next((old for old in fits if view.chips[old] == chips[cell]), None):
            placed_with[cell] = lifted.pop(old)
        else:
            new.append(cell)
    for card in filter(None, lifted.values()):
        editor.undiscard(card)
    for card in (Counter(view.hand) - Counter(goal.hand)).elements():
        editor.put_back(card)
    for card in (Counter(goal.hand) - Counter(view.hand)).elements():
        editor.pick_up(card)
    placed_with |= {cell: editor.guess(rules.shown[cell], rules.wild) for cell in new}
    return _finish(replace(start, placed_with=placed_with, goal=goal), editor, told)


def _lay_chips(goal: _Goal, editor: Editor[View]) -> None:
    """A lock that is being chosen stays open while any of its choices is whole."""
    view, rules = goal.start.view, goal.start.view.rules
    complete = complete_lines(rules, goal.chips)
    said = [entry for line in reversed(goal.locked) for entry in complete if entry[1] == line]
    kept = lock_the_rest(said, [])  # of two that overlap, the one said last
    offered = [{m.cell, m.last_cell} for m in choices_of(view)] if view.phase == "lock" else []
    team, last = rules.team_of(view.to_move), last_play(view)
    is_locking = any(t == team and {line[0], line[-1]} in offered for t, line in complete)
    if is_locking and last:
        complete = [(owner, line) for owner, line in complete if last[1].cell not in line]
    editor.set_board(goal.chips, kept + lock_the_rest(complete, kept), is_locking)


def _finish(moment: Moment, editor: Editor[View], told: str) -> Moment:
    if moment.ran_out:
        editor.empty_deck()
    view = editor.view()
    has_room = len(view.hand) < view.rules.hand_size and not moment.ran_out
    must_draw = (moment.must_draw or editor.must_draw) and has_room
    return replace(moment, view=view, told=(view.seat, told), must_draw=must_draw)
