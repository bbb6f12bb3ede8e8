"""The rules of one variant, in words. What a variant lacks goes unmentioned."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sequence_env.variants.names import PLAYING_CARD
from sequence_env.variants.wording import board_lines, counted, listed

if TYPE_CHECKING:
    from sequence_env.variants.rules import Rules

_JACKS = {"J1": " (a one-eyed jack)", "J2": " (a two-eyed jack)"}


def describe_rules(rules: Rules) -> str:
    """The text of `Rules.describe`."""
    sections = {
        "The game": _game(rules),
        "The board": _board(rules),
        "The cards": _cards(rules),
        "A turn": _turn(rules),
        "Sequences": _sequences(rules),
        "The end": _end(rules),
        "Writing a move": _notation(rules),
    }
    return "\n\n".join("\n".join([f"{title}:", *lines]) for title, lines in sections.items())


def describe_goal(rules: Rules) -> str:
    """The text of `Rules.goal`."""
    goal = f"The first team to make {counted(rules.sequences_to_win, 'sequence')} wins."
    if rules.heart:
        goal += f" So does the first to cover the heart: {listed(rules.heart)}."
    if rules.draft and not rules.reshuffle:
        goal += " If the last face-up card is taken first, the team with the most sequences wins."
    return goal


def describe_removal(rules: Rules) -> str:
    """What the remove card does, to follow its name."""
    if rules.breakable:
        return "takes any chip of another team off the board, and breaks the sequences through it."
    return "takes one chip of another team off the board, unless the chip is in a sequence."


def _game(rules: Rules) -> Iterator[str]:
    yield f'This is the board game Sequence, in the variant "{rules.name}".'
    yield f"Players put chips on a board by playing cards. {rules.goal}"
    yield f"There are {rules.players} players in {rules.teams} teams."
    for team, (colour, chips) in enumerate(zip(rules.colours, rules.chip_supply, strict=True)):
        seats = range(team, rules.players, rules.teams)
        who = f"seat{'s' * (len(seats) > 1)} {listed(seats)}"
        yield f"Team {colour} is {who}, and has {counted(chips, 'chip')}."
    if rules.first != "cut":
        first = f"Seat {rules.first} starts"
    else:
        first = f"A {'cut of the cards' if rules.ranks else 'lot'} decides who starts"
    yield f"{first}, and turns go round in the order of the seats."


def _board(rules: Rules) -> Iterator[str]:
    yield (
        f"It has {counted(rules.rows, 'row')} and {counted(rules.columns, 'column')}. A cell is "
        f"named by its column's letter and its row's number, from a1 at the top left to "
        f"{rules.cells[-1]} at the bottom right. The cells show these cards:"
    )
    yield from board_lines(rules.shown, rules.columns, {})
    if rules.blocked_cells:
        yield "A blocked cell takes no chip and counts for nobody."
    if rules.free_cells:
        yield "A free space takes no chip, and counts as a chip of every team at once."


def _cards(rules: Rules) -> Iterator[str]:
    deck = rules.deck
    usual = Counter(deck[card] for card in rules.board_cards).most_common(1)[0][0]
    others = [f"{deck[card]} of {card}" for card in rules.board_cards if deck[card] != usual]
    parts = [*others, f"{usual} of each {'other ' * bool(others)}card on the board"]
    for card, kind in ((rules.wild, "wild"), (rules.remove, "remove")):
        if deck[card]:
            parts.append(f"{deck[card]} of the {kind} card {card}{_JACKS.get(card, '')}")
    yield f"The deck has {counted(sum(rules.copies), 'card')}: {listed(parts)}."
    if any(map(PLAYING_CARD.fullmatch, rules.board_cards)):
        yield (
            "A playing card is written as its rank (2 to 9, T for ten, Q, K or A) and its suit "
            "(S for spades, H for hearts, D for diamonds or C for clubs)."
        )
    mates = ", even from team-mates" * (rules.players > rules.teams)
    yield (
        f"Each player is dealt {counted(rules.hand_size, 'card')}. Hands are secret{mates}. "
        "Everyone sees the cards that were discarded."
    )
    if rules.draft:
        yield (
            f"The draft is {counted(rules.draft, 'card')}, face up. Wherever you would draw, you "
            "take one of them instead, and the deck's top card replaces it. Everyone sees what "
            "you take."
        )


def _turn(rules: Rules) -> Iterator[str]:
    dead = "A card is dead while every cell that shows it holds a chip."
    if rules.exchanges:
        yield (
            f"{dead} Before playing, you may turn in up to {counted(rules.exchanges, 'dead card')}"
            ", if there is a card to draw: discard it, draw another, and go on with your turn."
        )
    else:
        yield f"{dead} It cannot be exchanged."
    yield "You must play one card from your hand if you can, and discard it:"
    yield "- A card of the board puts your team's chip on an empty cell that shows that card."
    if rules.deck[rules.wild]:
        yield f"- {rules.wild} puts your team's chip on any empty cell that shows a card."
    if rules.deck[rules.remove]:
        yield (
            f"- {rules.remove} {describe_removal(rules)} It goes back to its team, and you place "
            "nothing."
        )
    yield "A team with no chips left cannot place one."
    yield "Only a player with no play may pass, and a pass draws no card."
    if rules.draft:
        yield "After you play, you take a face-up card."
    elif rules.draw == "auto":
        yield "After you play, a new card is drawn for you."
    else:
        yield (
            "After you play, you decide to draw a new card or to wait. If you wait, you get one "
            "last chance right after the next player's play or pass. If you wait again, you go "
            "on with one card fewer for good."
        )
    if rules.reshuffle:
        yield "When a card is needed from an empty deck, the discards are shuffled to make one."
    elif rules.draft:
        yield "Once the deck is empty, nothing replaces a card that is taken."
    else:
        yield "Once the deck is empty, no more cards are drawn."


def _sequences(rules: Rules) -> Iterator[str]:
    held = "your team's chip" + " or being a free space" * bool(rules.free_cells)
    row = f"{rules.line} cells in a row across, down or diagonally"
    yield f"A sequence is {row}, each holding {held}."
    yield "It may share at most one cell with each earlier sequence of your team."
    if rules.breakable:
        yield "It locks at once. If it loses a chip it is gone, and lines that then fit lock."
    else:
        yield "Its chips lock at once, and stay for the rest of the game."
    longer = f"Where a run is longer than {rules.line} and two sequences do not fit in it,"
    if rules.claims == "choose":
        yield f"{longer} you choose which cells lock, right after your play."
    else:
        yield f"{longer} the cells nearest the top, then the left, lock."


def _end(rules: Rules) -> Iterator[str]:
    yield f"A team wins as soon as it has {counted(rules.sequences_to_win, 'sequence')}."
    if rules.heart:
        yield f"It also wins as soon as its chips cover all of the heart: {listed(rules.heart)}."
    if rules.draft and not rules.reshuffle:
        yield (
            "When the last face-up card is taken, the game ends. The team with the most sequences "
            "wins, and if teams tie for the most, nobody does."
        )
    yield (
        "Nobody wins if all players pass one after another without turning in a card, or after "
        f"{counted(rules.max_turns, 'turn')}."
    )


def _notation(rules: Rules) -> Iterator[str]:
    place = next(cell for cell, face in enumerate(rules.cell_faces) if face is not None)
    card, cell = rules.board[place // rules.columns][place % rules.columns], rules.cells[place]
    yield f'- To play a card, write the card and then the cell, such as "{card} {cell}".'
    if rules.deck[rules.wild]:
        yield f'- To play the wild card: "{rules.wild} {cell}".'
    if rules.deck[rules.remove]:
        yield f'- To take off the chip on {cell}: "{rules.remove} {cell}".'
    if rules.exchanges:
        yield f'- To turn in a dead card: "dead {card}".'
    if rules.claims == "choose":
        first, *_, last = (rules.cells[cell] for cell in rules.windows[0])
        yield f'- To choose a sequence, name its two ends: "lock {first} {last}".'
    if rules.draw == "manual":
        yield '- To decide on drawing: "draw" or "wait".'
    if rules.draft:
        yield f'- To take a face-up card: "take {card}".'
    yield '- To pass: "pass".'
