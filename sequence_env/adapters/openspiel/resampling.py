"""Redealing all that one seat has not seen, so that the whole history still holds.

Each shuffle puts a publicly known set of cards into the deck. The other seats must have drawn
each card before they discarded it, and held no playable one when they passed. A card that a
seat was seen to take explains itself. Only these public facts and the seat's own draws are read,
so the true hidden cards cannot show in the result.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from sequence_env.adapters.openspiel.annealing import FACE, START, STOP, Integers, anneal
from sequence_env.adapters.openspiel.kernels import FACE_UP
from sequence_env.adapters.openspiel.playthrough import Cut, Drawn, Moved, Playthrough
from sequence_env.core.api import MAX_CARDS
from sequence_env.support.seeds import derive_seed

_SWEEPS = 3  # how often, at first, each draw is offered each card of its shuffle
_ATTEMPTS = 4  # each twice as long as the last


def resample_history(playthrough: Playthrough, seat: int, seed: int) -> Iterator[int]:
    """The actions, chance's too, of a playthrough that `seat` cannot tell from this one."""
    faces = iter(_redeal(playthrough, seat, seed))
    for event in playthrough.events:
        if isinstance(event, Moved):
            yield event.move.action
        elif isinstance(event, Cut):
            yield event.seat
        else:
            yield event.face if _sees(seat, event) else next(faces)


def _sees(seat: int, drawn: Drawn) -> bool:
    return drawn.seat == seat or drawn.seat >= FACE_UP


def _redeal(playthrough: Playthrough, seat: int, seed: int) -> list[int]:
    slots, drawn = _list_slots(playthrough, seat)
    if not drawn:
        return []
    demands, lines = _list_demands(playthrough, seat)
    steps = _SWEEPS * int((slots[:drawn, STOP] - slots[:drawn, START]).sum()) + 100
    for attempt in range(_ATTEMPTS):
        heated = steps << attempt
        if anneal(slots, drawn, demands, lines, heated, heated + steps, derive_seed(seed, attempt)):
            break
    else:
        # Only long games of many reshuffles come here, so only they wait for SciPy to load.
        from sequence_env.adapters.openspiel.exact_deal import solve_deal

        solve_deal(slots, demands, lines)
        anneal(slots, drawn, demands, lines, 0, steps, seed)
    return list(slots[:drawn, FACE].tolist())


def _list_slots(playthrough: Playthrough, seat: int) -> tuple[Integers, int]:
    """The other seats' draws in order and then the deck, and how many the draws are."""
    start = playthrough.origin[0]
    cards = start.rules.cards
    deck = Counter(map(cards.index, start.deck))
    discards = [cards.index(card) for pile in start.discards for card in pile]
    left = deck.total()
    draws: list[tuple[int, int]] = []  # of the current shuffle, as (holder, time)
    rows: list[tuple[int, ...]] = []

    def close_shuffle() -> None:
        in_deck = [(start.rules.players * len(cards), 0)] * left  # a holder without demands
        span = len(rows), len(rows) + deck.total()
        places = zip(sorted(deck.elements()), draws + in_deck, strict=True)
        rows.extend((face, *place, *span) for face, place in places)

    for time, event in enumerate(playthrough.events):
        if isinstance(event, Moved) and event.move.card and event.move.kind != "take":
            discards.append(cards.index(event.move.card))
        elif isinstance(event, Drawn):
            if not left:
                close_shuffle()
                deck, left, draws, discards = Counter(discards), len(discards), [], []
            left -= 1
            if _sees(seat, event):
                deck[event.face] -= 1
            else:
                draws.append((event.seat * len(cards), time))
    close_shuffle()
    return np.array(rows, np.int64), len(rows) - left


def _list_demands(playthrough: Playthrough, seat: int) -> tuple[Integers, Integers]:
    rules = playthrough.game.rules
    faces = len(rules.cards)
    discarded: Counter[int] = Counter()  # these two by line, which is seat * faces + face
    bounds: dict[int, dict[tuple[int, int, int], None]] = defaultdict(dict)  # ordered sets
    drawn_by: Counter[int] = Counter()  # demands with no draw between them share a time, and merge
    for time, event in enumerate(playthrough.events):
        if isinstance(event, Drawn):
            drawn_by[event.seat] = time + 1
        elif isinstance(event, Moved) and event.seat != seat:
            holder, by = event.seat * faces, drawn_by[event.seat]
            if event.was_secret:
                line = holder + rules.cards.index(event.move.card)
                discarded[line] += 1
                bounds[line][by, discarded[line], discarded[line] + MAX_CARDS] = None
            for line in (holder + face for face in event.ruled_out):
                bounds[line][by, 0, discarded[line]] = None
    rows = [(*bound, 0) for line in sorted(bounds) for bound in bounds[line]]
    lines = np.zeros((rules.players + 1) * faces + 1, np.int64)
    for line, listed in bounds.items():
        lines[line + 1] = len(listed)
    return np.array(rows, np.int64).reshape(-1, 4), lines.cumsum()
