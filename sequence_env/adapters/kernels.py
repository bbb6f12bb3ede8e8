"""The loops that take most of a vector environment's step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Flags, Integers, Seeds, entry, inlined

Floats = NDArray[np.float32]

CORE_BOTS = 2  # bots with a number below this are the core's own
LEARNER, NO_ONE = -1, -2  # in place of the number of the bot to move
AS_OPPONENT = -1  # in place of the partner's
NO_ACTION = -1
SPARE_BYTES = 128  # after a row, with which the core can write it in whole vectors

# A 64-bit linear congruential generator; the deal mixes its output again.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@inlined
def _draw_place(bounds: Any, slot: int, bits: np.uint64) -> int:
    place = 0
    while bounds[slot, place] <= (bits >> _HALF) / 2**32:
        place += 1
    return place


@entry
def draw_games(
    deals: Seeds,
    slots: Integers,
    players: int,
    opponents: Integers,
    opponent_bounds: NDArray[np.float64],
    partners: Integers,
    partner_bounds: NDArray[np.float64],
    seats: Integers,
    places: Integers,
    bots: Integers,
    seeds: Seeds,
) -> None:
    """The learner's seat and the bots of those slots' next games; `seeds` gets their deals."""
    for index, slot in enumerate(slots):
        bits = deals[slot] = deals[slot] * _MULTIPLIER + _INCREMENT
        seeds[index], seats[slot] = bits >> np.uint64(1), core.below(bits, players)
        places[slot] = _draw_place(opponent_bounds, slot, core.stream(bits, 0))
        bots[slot, 0] = opponents[slot, places[slot]]
        partner = partners[slot, _draw_place(partner_bounds, slot, core.stream(bits, 1))]
        bots[slot, 1] = bots[slot, 0] if partner == AS_OPPONENT else partner


@entry
def count_moves(
    counts: Seeds, deals: Seeds, slots: Integers, mixed: bool, by_game: bool, seeds: Seeds
) -> None:
    """The seeds of the next moves in those slots.

    They count up, unless `mixed`, for a bot that may use them as random numbers. With `by_game`
    their upper half, by which a folder of several seeds picks a member, changes with the game.
    """
    for index, slot in enumerate(slots):
        counts[slot] += np.uint64(1)
        seeds[index] = core.mix(counts[slot]) if mixed else counts[slot]
        if by_game:
            seeds[index] += core.stream(deals[slot], 2) << _HALF


@entry
def play_on(
    table: Bytes,
    states: Bytes,
    slots: Integers,
    actions: Integers,
    seats: Integers,
    bots: Integers,
    followed: Flags,
    seeds: Seeds,
    movers: Integers,
    results: Floats,
) -> None:
    """Play legal actions, then the core's bots as `choose_many` would, and say who is to move.

    `actions` has a row for each of `slots`, and the arrays after it one for each game.
    A game that is followed on the side stops at every bot.
    """
    rules = core.table_at(table, 0)
    for index, slot in enumerate(slots):
        game, seat, action = core.state_at(states, slot), seats[slot], actions[index]
        while True:
            if action != NO_ACTION:
                core.apply_action(rules, game, action)
            bot = bots[slot, np.int64(rules.team_of[game.to_move] == rules.team_of[seat])]
            bot = (
                NO_ONE if game.status != core.RUNNING else LEARNER if game.to_move == seat else bot
            )
            if not 0 <= bot < CORE_BOTS or followed[slot]:
                break
            seeds[slot] += np.uint64(1)
            action = core.bot_action(rules, game, bot, core.mix(seeds[slot]))
        movers[slot], results[slot] = bot, core.reward(rules, game, seat)


@entry
def observe_scaled(
    table: Bytes,
    states: Bytes,
    slots: Integers,
    seats: Integers,
    scale: Floats,
    row: Bytes,
    observations: Floats,
    masks: Bytes,
) -> None:
    """The floats and flat masks of games that wait for their seats or are over, in one pass."""
    rules = core.table_at(table, 0)
    actions = len(masks) // max(len(slots), 1)
    for index, slot in enumerate(slots):
        game = core.state_at(states, slot)
        core.write_observation(rules, game, seats[slot], row)
        core.write_mask(rules, game, masks[index * actions :])
        for feature in range(len(scale)):
            observations[index, feature] = np.float32(row[feature]) * scale[feature]
