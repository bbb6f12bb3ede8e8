"""The two loops that would otherwise take most of a vector environment's step."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Flags, Integers, Seeds, entry


@entry
def play_until_seats(
    table: Bytes, states: Bytes, seats: Integers, bot: int, seeds: Seeds, over: Flags
) -> None:
    """A core bot plays each game until its seat is to move, as its `choose_many` would."""
    rules = core.table_at(table, 0)
    for slot in range(len(seats)):
        game = core.state_at(states, slot)
        while game.to_move != seats[slot] and game.status == core.RUNNING:
            seeds[slot] += np.uint64(1)
            core.apply_action(rules, game, core.bot_action(rules, game, bot, core.mix(seeds[slot])))
        over[slot] = game.status != core.RUNNING


@entry
def scale_rows(rows: Bytes, scale: NDArray[np.float32], scaled: NDArray[np.float32]) -> None:
    """`rows * scale` in one pass, where NumPy makes two."""
    for row in range(len(rows)):
        for feature in range(len(scale)):
            scaled[row, feature] = np.float32(rows[row, feature]) * scale[feature]
