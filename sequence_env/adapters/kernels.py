"""The loops that take most of an environment's step."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Flags, Integers, Seeds, entry, inlined, kernel
from sequence_env.core.entries.history import Moves, forget, remember

Floats = NDArray[np.float32]

CORE_BOTS = (
    2  # Bots with a number below this are the core's own. Of the others, plain ones are odd.
)
LEARNER, NO_ONE = -1, -2  # in place of the number of the bot to move
AS_OPPONENT = -1  # in place of the partner's
BAD_MOVE, NEVER_MOVES = -1, -2  # in place of the number of games that wait for a bot
MAX_DEALS = 1000  # for one episode
SPARE_BYTES = 128  # after a row, with which the core can write it in whole vectors

EPISODE = np.dtype(
    [
        ("deals", "<u8"),  # the stream of the slot's seats and bots; halved, the deal's seed
        ("bot_seed", "<u8"),  # counts up by one with every move of a bot
        ("length", "<i8"),  # the learner's steps
        ("seat", "<i8"),  # the learner's
        ("place", "<i8"),  # the opponent's, in its pool
        ("bots", "<i4", 2),  # the numbers of the opponent and the partner
        ("mover", "<i4"),
        ("result", "<f4"),  # the learner's reward, without shaping
        ("dealt", "<i2"),  # how many games, since one that ends before the learner moves is dropped
        ("is_new", "u1"),  # whether the last `play_on` dealt the game
        ("followed", "u1"),  # whether it has a plain bot, and so must be played on the side too
        ("terminated", "u1"),
        ("truncated", "u1"),  # by `max_turns` or by `max_episode_steps`
        ("ended", "u1"),
    ],
    align=True,
)
Episode: TypeAlias = Any
episode_at = core.accessor("Episode", EPISODE)

# Each part of a move waits on the last, so a group takes each in turn, and its games overlap.
_GROUP = 16
_new_group = core.scratch(
    "Tables", np.dtype([("slots", "<i8", _GROUP), ("actions", "<i8", _GROUP)])
)

# A 64-bit linear congruential generator; the deal mixes its output again.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@kernel
def _draw(
    episode: Episode, slot: int, numbers: Integers, bounds: Any, players: int, seat: int
) -> None:
    """The next game's deal, its bots from `Pools`, and the learner's seat, unless that is given."""
    bits = episode.deals = episode.deals * _MULTIPLIER + _INCREMENT
    episode.seat = core.below(bits, players) if seat == core.NOBODY else seat
    episode.length = episode.followed = episode.ended = 0
    for role in range(2):
        place = 0
        while bounds[role, slot, place] <= (core.stream(bits, role) >> _HALF) / 2**32:
            place += 1
        bot = numbers[role, slot, place]
        episode.bots[role] = episode.bots[0] if bot == AS_OPPONENT else bot
        episode.place = episode.place if role else place
        episode.followed |= bot & (bot >= CORE_BOTS)


@entry
def draw_game(
    episodes: Bytes, slot: int, numbers: Integers, bounds: Any, players: int, seat: int
) -> int:
    episode = episode_at(episodes, slot)
    _draw(episode, slot, numbers, bounds, players, seat)
    episode.mover = LEARNER
    return episode.deals >> np.uint64(1)


@entry
def count_moves(episodes: Bytes, slots: Integers, mixed: bool, by_game: bool, seeds: Seeds) -> None:
    """The seeds of the next moves in those slots.

    They count up, unless `mixed`, for a bot that may use them as random numbers. With `by_game`
    their upper half, by which a folder of several seeds picks a member, changes with the game.
    """
    for index, slot in enumerate(slots):
        episode = episode_at(episodes, slot)
        episode.bot_seed += np.uint64(1)
        seeds[index] = core.mix(episode.bot_seed) if mixed else episode.bot_seed
        if by_game:
            seeds[index] += core.stream(episode.deals, 2) << _HALF


@inlined
def _core_action(rules: core.Table, game: core.State, episode: Episode, bot: int) -> int:
    """The move that `choose_many` would make with the seed from `count_moves`."""
    episode.bot_seed += np.uint64(1)
    return core.bot_action(rules, game, bot, core.mix(episode.bot_seed))


@entry
def core_action(table: Bytes, state: Bytes, episodes: Bytes, bot: int) -> int:
    return _core_action(
        core.table_at(table, 0), core.state_at(state, 0), episode_at(episodes, 0), bot
    )


@entry
def find_illegal(
    table: Bytes, states: Bytes, episodes: Bytes, actions: Integers, illegal: Flags
) -> int:
    """Mark and count the illegal actions of the episodes that go on."""
    rules, count = core.table_at(table, 0), 0
    for slot, action in enumerate(actions):
        game = core.state_at(states, slot)
        core.fetch_legal(game, 12)
        illegal[slot] = not (episode_at(episodes, slot).ended or core.is_legal(rules, game, action))
        count += illegal[slot]
    return count


@inlined
def _take_stock(rules: core.Table, game: core.State, episode: Episode, limit: float) -> None:
    is_over, seat = game.status != core.RUNNING, episode.seat
    bot = episode.bots[np.int64(rules.team_of[game.to_move] == rules.team_of[seat])]
    episode.mover = NO_ONE if is_over else LEARNER if game.to_move == seat else bot
    episode.result = core.reward(rules, game, seat)
    episode.terminated = is_over and game.status != core.TRUNCATED
    episode.truncated = game.status == core.TRUNCATED or episode.length >= limit
    episode.ended = episode.mover < 0 and (episode.terminated | episode.truncated) != 0


@entry
def play_on(
    table: Bytes,
    states: Bytes,
    moves: Moves,
    episodes: Bytes,
    numbers: Integers,
    bounds: Any,
    seat: int,
    limit: float,
    slots: Integers,
    actions: Integers,
) -> int:
    """In each slot play its action, or deal if its episode has ended; then play the core's bots.

    A game that is followed on the side stops at every bot. Returns how many wait for a bot.
    """
    rules, group, waiting = core.table_at(table, 0), _new_group(), 0
    for first in range(0, len(slots), _GROUP):
        size = min(_GROUP, len(slots) - first)
        for index in range(size):
            slot, action = slots[first + index], actions[first + index]
            group.slots[index], group.actions[index] = slot, action
            game, episode = core.state_at(states, slot), episode_at(episodes, slot)
            core.fetch_piles(game)
            episode.is_new = False
            if episode.ended:
                episode.length = episode.dealt = 0
            elif episode.mover == LEARNER:
                episode.length += 1
            elif not core.is_legal(rules, game, action):
                return BAD_MOVE
        while size:
            moved, size = size, 0
            for index in range(moved):
                slot = group.slots[size] = group.slots[index]
                game, episode = core.state_at(states, slot), episode_at(episodes, slot)
                core.fetch_position(game, _GROUP)
                if game.status == core.RUNNING and not episode.ended:
                    if moves.shape[1]:
                        remember(moves, slot, game.to_move, group.actions[index])
                    core.apply_action(rules, game, group.actions[index])
                if episode.ended or (game.status != core.RUNNING and episode.length == 0):
                    if episode.dealt == MAX_DEALS:
                        return NEVER_MOVES
                    episode.dealt, episode.is_new = episode.dealt + 1, True
                    _draw(episode, slot, numbers, bounds, rules.players, seat)
                    core.deal(rules, game, episode.deals >> np.uint64(1))
                    forget(moves, slot)
                _take_stock(rules, game, episode, limit)
                goes_on = (
                    (episode.mover >= 0) & (episode.mover < CORE_BOTS) & (episode.followed == 0)
                )
                size, waiting = size + goes_on, waiting + (episode.mover >= 0) - goes_on
            for index in range(size):
                slot = group.slots[index]
                game, episode = core.state_at(states, slot), episode_at(episodes, slot)
                group.actions[index] = _core_action(rules, game, episode, episode.mover)
    return waiting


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
            core.write_observation(rules, game, seats[index], rows[index & 1])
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
