"""The loops that take most of a vector environment's step."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Flags, Integers, Seeds, entry

Floats = NDArray[np.float32]

CORE_BOTS = 2  # bots with a number below this are the core's own
LEARNER, NO_ONE = -1, -2  # in place of the number of the bot to move
NO_ACTION = -1
SPARE_BYTES = 128  # after a row, with which the core can write it in whole vectors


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
