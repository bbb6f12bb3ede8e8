"""Guessing the other hands: a seat that passed over a good cell probably lacks its card."""

import numpy as np

from sequence_agents.search.heuristic.mind import Mind, Weights, mind_at, weights_at
from sequence_agents.search.heuristic.outlook import survey
from sequence_env.core import api as core
from sequence_env.core.api import (
    Bitboard,
    Bytes,
    Integers,
    Seeds,
    State,
    Table,
    entry,
    inlined,
    kernel,
)

_CERTAIN = 255  # chances here are in 255ths
_UNLIKELY = 12  # no card is ruled out, since opponents make mistakes
_EVEN_ODDS = 1.15  # a card this many times as good as the one played is kept half the time
_REDRAWS = 8


@inlined
def _last_cell(rules: Table, view: State, seat: int) -> int:
    """Where the seat last put a chip, if its last discard shows that; otherwise NOBODY."""
    for index in range(core.MAX_CARDS - view.discard_count, core.MAX_CARDS):
        if view.discarded_by[index] == seat:
            cells = rules.cells_of[view.pile[index]] & view.chips[rules.team_of[seat]]
            return (
                core.lowest(cells)
                if core.count(cells) == 1 and not cells & view.locked
                else core.NOBODY
            )
    return core.NOBODY


@inlined
def _best_placing(mind: Mind, cells: Bitboard) -> float:
    best = 0.0
    while cells:
        best = max(best, mind.placing[core.lowest(cells)])
        cells = core.without_lowest(cells)
    return best


@kernel
def _read_last_play(rules: Table, view: State, weights: Weights, mind: Mind, seat: int) -> None:
    kept, before = mind.kept[seat], mind.rollout
    for face in range(rules.board_faces + 2):
        kept[face] = _CERTAIN
    cell = _last_cell(rules, view, seat)
    if cell == core.NOBODY:
        return
    core.copy_record(before, view)
    before.to_move, before.hand_sizes[seat] = seat, 0
    if rules.draft:
        before.known[seat] = 0
    before.chips[rules.team_of[seat]] ^= core.bit(cell)
    survey(rules, before, weights, mind)
    played = _EVEN_ODDS * max(mind.placing[cell], 1e-9)
    for face in range(rules.board_faces):
        cells = rules.cells_of[face] & ~core.covered(before)
        ratio = _best_placing(mind, cells) / played
        chance = int(_CERTAIN / (1.0 + ratio * ratio * ratio)) if cells else 0
        kept[face] = max(chance, _UNLIKELY)


@inlined
def _read_last_plays(rules: Table, view: State, weights: Weights, mind: Mind) -> None:
    """Fill `mind.kept` for the other seats. This spoils the mind's survey."""
    for seat in range(rules.players):
        if seat != view.to_move:
            _read_last_play(rules, view, weights, mind, seat)


@kernel
def _fit_hands(rules: Table, view: State, mind: Mind, game: State) -> None:
    """Swap cards with the deck, until the other hands of a sampled game fit their last plays."""
    for seat in range(rules.players):
        if seat == view.to_move or game.deck_size == 0:
            continue
        first = seat * rules.hand_size
        drawn = rules.draft == 0  # after the play, so it could be any
        for slot in range(first, first + core.secret_count(rules, game, seat) - drawn):
            for _ in range(_REDRAWS):
                bits = core.next_bits(game)
                if core.below(bits, _CERTAIN) < mind.kept[seat][game.hands[slot]]:
                    break
                other = core.below(bits << np.uint64(32), game.deck_size)
                game.hands[slot], game.pile[other] = game.pile[other], game.hands[slot]


@entry
def imagine_deals(
    table: Bytes,
    weights: Bytes,
    mind: Bytes,
    reads_plays: bool,
    views: Bytes,
    seeds: Seeds,
    rows: Integers,
    numbers: Integers,
    deals: Bytes,
) -> None:
    """For each of `rows`, deal its seed's game of that number, which fits its view."""
    rules, room = core.table_at(table, 0), mind_at(mind, 0)
    for index, row in enumerate(rows):
        view = core.state_at(views, row)
        game, key = core.state_at(deals, index), core.stream(core.mix(seeds[row]), numbers[index])
        core.sample(rules, view, view.to_move, key, game)
        if reads_plays:
            if index == 0 or row != rows[index - 1]:
                _read_last_plays(rules, view, weights_at(weights, 0), room)
            _fit_hands(rules, view, room, game)
