"""Asking bots for their values of the moves in games that they have played."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.plan import Fixture
from sequence_agents.arena.played import Played
from sequence_agents.arena.referee.asking import Asker, seat_plain_bots
from sequence_env import Game, Rules


def move_values(
    rules: Rules, fixture: Fixture, played: Played, askers: Sequence[Asker | None]
) -> NDArray[np.float32]:
    """[moves, actions]: minus infinity for an action with no value, and NaN in a row with none."""
    values = np.full((len(played.actions), rules.action_count), np.nan, np.float32)
    waiting, row = defaultdict[Asker, list[Any]](list), 0
    seeds = fixture.move_seeds(played.games).tolist()
    for number, actions, seed in zip(played.games, played.actions_by_game, seeds, strict=True):
        game, deal = Game(rules, fixture.deal_seed(number)), number // fixture.rotations
        seated = [] if seat_plain_bots(askers, fixture, number) else list(askers)
        for at, action in enumerate(actions.tolist() if any(seated) else ()):
            asker = seated[member := fixture.seating(number)[game.to_move]]
            if asker and asker.bot.facts.evaluates:
                waiting[asker].append((row + at, game.view(), seed + at, deal))
            elif asker and (found := asker.about(game.view(), "analyse", deal)[0]):
                values[row + at] = -np.inf
                values[row + at, list(found)] = list(found.values())
            else:
                seated[member] = None
            game.play(action)
        row += len(actions)
    for asker, asked in waiting.items():
        rows, *columns = map(list, zip(*asked, strict=True))
        if (found := asker.bot.ask("evaluate", *asker.rows(*columns))[0]) is not None:
            values[rows] = found
    return values
