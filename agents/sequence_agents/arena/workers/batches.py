"""Playing many games between compiled bots at once."""

from collections.abc import Mapping

import numpy as np

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import ACTION, OUTCOME, Played
from sequence_agents.arena.workers.clock import Clock
from sequence_env import Batch
from sequence_env.core.api import NOBODY
from sequence_env.opponents import CompiledBot

_SECONDS_A_MOVE = 1e-6


def deal_batch(plan: Plan, games: range) -> Batch:
    batch = Batch(plan.rules, len(games), autoreset=False)
    batch.deal(plan.deal_seeds(games))
    return batch


def play_batch(plan: Plan, bots: Mapping[int, CompiledBot], games: range, clock: Clock) -> Played:
    """Raises on any fault, for whose game it was shows only when they are played one by one."""
    clock.begin_game()
    batch = deal_batch(plan, games)
    seeds, seatings = plan.move_seeds(games), plan.seatings(games)
    outcomes = np.zeros(len(games), OUTCOME)
    outcomes["starter"] = batch.to_move
    thinking, moves = [0.0] * len(plan.entrants), [0] * len(plan.entrants)
    rounds = []
    while len(live := np.flatnonzero(~batch.is_over)):
        movers = seatings[live, batch.to_move[live]]
        actions = np.full(len(games), NOBODY, ACTION)
        for entrant, bot in bots.items():
            if len(slots := live[movers == entrant]):
                views = batch.views(slots)
                clock.start(NOBODY)
                chosen = bot.choose_many(views, seeds[slots])
                seconds = clock.stop()
                if seconds > clock.limit:
                    raise TimeoutError
                batch.advance(chosen, slots)
                actions[slots] = chosen
                thinking[entrant] += seconds
                moves[entrant] += len(slots)
        rounds.append(actions)
        seeds += np.uint64(1)
    history = np.array(rounds).T
    outcomes["moves"] = (history != NOBODY).sum(axis=1)
    outcomes["winner"], outcomes["forfeiter"] = batch.winner, NOBODY
    outcomes["truncated"], outcomes["turns"] = batch.truncated, batch.turns
    kept = history[history != NOBODY].tobytes() if plan.keeps_moves else b""
    # Only what grows with the batch. Its longest game's rounds would keep the next batch small.
    seconds = sum(thinking) + _SECONDS_A_MOVE * sum(moves)
    return Played(games.start, outcomes.tobytes(), kept, [], thinking, moves, seconds)
