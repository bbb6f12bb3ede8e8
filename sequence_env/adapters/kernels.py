"""The loops that take most of an environment's step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Flags, Integers, Seeds, entry, inlined
from sequence_env.core.entries.history import NO_MOVE, Moves, remember

Floats = NDArray[np.float32]

CORE_BOTS = 2  # bots with a number below this are the core's own
LEARNER, NO_ONE = -1, -2  # in place of the number of the bot to move
AS_OPPONENT = -1  # in place of the partner's
NO_ACTION = -1
SPARE_BYTES = 128  # after a row, with which the core can write it in whole vectors

# Each part of a move waits on the last, so a group takes each in turn, and its games overlap.
_GROUP = 16
_new_group = core.scratch(
    "Tables", np.dtype([("slots", "<i8", _GROUP), ("actions", "<i8", _GROUP)])
)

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
def screen_actions(
    table: Bytes, states: Bytes, ended: Flags, given: Integers, actions: Integers, illegal: Flags
) -> int:
    """Copy the legal actions of episodes that go on, and mark and count the illegal ones."""
    rules, forfeits = core.table_at(table, 0), 0
    for slot, action in enumerate(given):
        game = core.state_at(states, slot)
        core.fetch_legal(game, 12)
        plays = not ended[slot] and core.is_legal(rules, game, action)
        actions[slot], illegal[slot] = action if plays else NO_ACTION, not (plays or ended[slot])
        forfeits += illegal[slot]
    return forfeits


@entry
def begin_episodes(
    table: Bytes,
    states: Bytes,
    moves: Moves,
    slots: Integers,
    seeds: Seeds,
    lengths: Integers,
    ended: Flags,
) -> None:
    rules = core.table_at(table, 0)
    for index, slot in enumerate(slots):
        core.deal(rules, core.state_at(states, slot), seeds[index])
        lengths[slot], ended[slot] = 0, False
        for place in range(moves.shape[1]):
            moves[slot, place] = NO_MOVE


@inlined
def _mover(rules: core.Table, game: core.State, seat: int, bots: Integers, slot: int) -> int:
    bot = bots[np.uint64(slot), np.uint64(rules.team_of[game.to_move] == rules.team_of[seat])]
    return NO_ONE if game.status != core.RUNNING else LEARNER if game.to_move == seat else bot


@entry
def play_on(
    table: Bytes,
    states: Bytes,
    moves: Moves,
    slots: Integers,
    actions: Integers,
    seats: Integers,
    bots: Integers,
    followed: Flags,
    seeds: Seeds,
    movers: Integers,
    results: Floats,
) -> int:
    """Play legal actions, then the core's bots as `choose_many` would, and say who is to move.

    `actions` has a row for each of `slots`, and the arrays after it one for each game.
    A game that is followed on the side stops at every bot. Returns how many wait for a bot.
    """
    rules, group, waiting = core.table_at(table, 0), _new_group(), 0
    for first in range(0, len(slots), _GROUP):
        size = min(_GROUP, len(slots) - first)
        for index in range(size):
            group.slots[index], group.actions[index] = slots[first + index], actions[first + index]
            core.fetch_piles(core.state_at(states, group.slots[index]))
        while size:
            moved, size = size, 0
            for index in range(moved):
                slot = group.slots[size] = group.slots[index]
                game, row = core.state_at(states, slot), np.uint64(slot)
                core.fetch_position(game, _GROUP)
                if group.actions[index] != NO_ACTION:
                    if moves.shape[1]:
                        remember(moves, slot, game.to_move, group.actions[index])
                    core.apply_action(rules, game, group.actions[index])
                bot = movers[row] = _mover(rules, game, seats[row], bots, slot)
                results[row] = core.reward(rules, game, seats[row])
                goes_on = (bot >= 0) & (bot < CORE_BOTS) & ~followed[row]
                size, waiting = size + goes_on, waiting + (bot >= 0) - goes_on
            for index in range(size):
                game, row = core.state_at(states, group.slots[index]), np.uint64(group.slots[index])
                seeds[row] += np.uint64(1)
                group.actions[index] = core.bot_action(
                    rules, game, movers[row], core.mix(seeds[row])
                )
    return waiting


@entry
def end_step(
    states: Bytes,
    movers: Integers,
    idle: Flags,
    limit: float,
    lengths: Integers,
    ended: Flags,
    terminated: Flags,
    truncated: Flags,
    over: Flags,
) -> int:
    """Count a step in each episode that was not `idle`, and say which have ended, and how many."""
    endings = 0
    for slot in range(len(movers)):
        lengths[slot] += not idle[slot]
        over[slot] = movers[slot] == NO_ONE
        stopped = over[slot] and core.state_at(states, slot).status == core.TRUNCATED
        terminated[slot] = over[slot] and not stopped
        truncated[slot] = stopped or lengths[slot] >= limit
        ended[slot] = terminated[slot] or truncated[slot]
        endings += ended[slot]
    return endings


@entry
def observe_scaled(
    table: Bytes,
    states: Bytes,
    slots: Integers,
    seats: Integers,
    scale: Floats,
    rows: Bytes,
    observations: Floats,
    masks: Bytes,
) -> None:
    """The floats and flat masks of games that wait for their seats or are over, in one pass.

    Each game's bytes rest in one of two `rows` while the last game's are scaled, because a CPU
    is slow to read what it has only just written in other pieces.
    """
    rules = core.table_at(table, 0)
    for index in range(len(slots) + 1):
        if index < len(slots):
            game = core.state_at(states, slots[index])
            core.fetch_position(game, 4)
            core.write_observation(rules, game, seats[slots[index]], rows[index & 1])
            core.write_mask(rules, game, masks[index * rules.actions :])
        if index:
            core.write_scaled(rows[~index & 1], scale, rules.features, observations[index - 1])


@entry
def observe_game(
    table: Bytes, state: Bytes, seat: int, scale: Floats, rows: Bytes, floats: Floats, mask: Any
) -> None:
    """One seat's bytes in the first of `rows`, its floats, and its mask as int8."""
    rules, game = core.table_at(table, 0), core.state_at(state, 0)
    core.write_observation(rules, game, seat, rows[0])
    core.write_mask(rules, game, mask.view(np.uint8))
    if seat != game.to_move:
        for action in range(len(mask)):
            mask[action] = 0
    core.write_scaled(rows[0], scale, rules.features, floats)


@entry
def core_action(table: Bytes, state: Bytes, bot: int, seeds: Seeds) -> int:
    """What `play_on` would have one of the core's bots play in a single game."""
    seeds[0] += np.uint64(1)
    return core.bot_action(
        core.table_at(table, 0), core.state_at(state, 0), bot, core.mix(seeds[0])
    )


@entry
def draw_from_mask(mask: NDArray[np.int8], lot: float) -> int:
    """The place of the 1 that a `lot` from 0 to 1 falls on; -1 unless the rest are 0 or 1."""
    count = bits = 0
    for place in range(len(mask)):
        count, bits = count + mask[place], bits | mask[place]
    rank = int(lot * count)
    for place in range(len(mask) if bits == 1 else 0):
        rank -= mask[place]
        if rank < 0:
            return place
    return -1
