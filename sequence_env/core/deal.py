"""Starting a game: the cut for deal, the shuffle and the hands."""

import numpy as np

from sequence_env.core.cards import secret_count, shuffle
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.compiler.records import clear, copy_record
from sequence_env.core.layout import NOBODY, State, Table
from sequence_env.core.legal import refresh_legal
from sequence_env.core.rng import below, mix, next_bits


@kernel
def open_box(rules: Table, game: State, seed: np.uint64) -> None:
    """An empty board, empty hands and an unshuffled deck."""
    clear(game)
    game.rng = mix(seed)
    game.waiting = game.winner = game.forfeiter = NOBODY
    game.deck_size = rules.cards
    copy_record(game.pile, rules.new_deck)
    copy_record(game.undiscarded, rules.copies)
    copy_record(game.chips_left, rules.chip_supply)


@kernel
def cut_once(rules: Table, game: State, cutting: int) -> int:
    """The seats in the bit set `cutting` each cut `pile[seat]`. Returns those who cut lowest."""
    shuffle(game, game.deck_size)
    lowest_rank, lowest_seats = 255, 0
    for seat in range(rules.players):
        rank = rules.rank[game.pile[seat]]
        if cutting >> seat & 1 and rank <= lowest_rank:
            lowest_seats = (lowest_seats if rank == lowest_rank else 0) | 1 << seat
            lowest_rank = rank
    return lowest_seats


@rare
def _cut_for_deal(rules: Table, game: State) -> int:
    if not rules.ranked:
        return below(next_bits(game), rules.players)
    cutting = (1 << rules.players) - 1
    while cutting & (cutting - 1):
        cutting = cut_once(rules, game, cutting)
    dealer = 0
    while cutting >> dealer != 1:
        dealer += 1
    return dealer


@inlined
def fill_hand(rules: Table, game: State, seat: int) -> None:
    """Take a hand's secret cards from the top of the deck."""
    first = seat * rules.hand_size
    for slot in range(first, first + secret_count(rules, game, seat)):
        game.deck_size -= 1
        game.hands[slot] = game.pile[game.deck_size]


@kernel
def deal(rules: Table, game: State, seed: np.uint64) -> None:
    """Start a game."""
    open_box(rules, game, seed)
    first = rules.next_seat[_cut_for_deal(rules, game)] if rules.first == NOBODY else rules.first
    game.turn_seat = game.to_move = first
    shuffle(game, game.deck_size)
    for seat in range(rules.players):
        game.hand_sizes[seat] = rules.hand_size
        fill_hand(rules, game, seat)
    game.draft_size = rules.draft
    for place in range(rules.draft):
        game.deck_size -= 1
        game.draft[place] = game.pile[game.deck_size]
    refresh_legal(rules, game)
