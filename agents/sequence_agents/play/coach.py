"""A bot's advice on one position, and its review of a game. It sees one seat's view alone."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

from sequence_agents.bots.analysis import Analysis
from sequence_agents.play.menu import Factory
from sequence_env import Game, Move, View
from sequence_env.errors import InputError

COSTLIEST = 3
MOST_REVIEWED = 300  # decisions; of a longer game, an even selection
_COACH_SEED = 0  # the same for all games, so that advice cannot depend on the deal


@dataclass(frozen=True)
class Advice:
    win_chance: float
    ranking: list[tuple[Move, float]]  # every legal move and its value, the best first


@dataclass(frozen=True)
class Decision:
    step: int  # the moves made before it, since the record's start
    win_chance: float
    played: Move
    best: Move
    cost: float  # the best move's value less that of the one played, on the coach's scale


@dataclass(frozen=True)
class Review:
    decisions: list[Decision]
    score: float | None  # of the seat's team; None if the game is unfinished

    @property
    def costliest(self) -> list[Decision]:
        costly = (decision for decision in self.decisions if decision.cost > 0)
        return sorted(costly, key=lambda decision: -decision.cost)[:COSTLIEST]


def advise(coach: Factory, view: View) -> Advice:
    return _checked(coach(view.rules, _COACH_SEED).analyse(view), view)


def review(coach: Factory, game: Game, seat: int) -> Review:
    analyst, history = coach(game.rules, _COACH_SEED), game.history
    earlier = len(next(game.replay()).history)
    own = [step for step, (mover, _) in enumerate(history[earlier:]) if mover == seat]
    chosen = set(own[:: max(1, math.ceil(len(own) / MOST_REVIEWED))])
    decisions = []
    for step, position in enumerate(game.replay()):
        if step in chosen:
            view, played = position.view(seat), history[earlier + step][1]
            advice = _checked(analyst.analyse(view), view)
            best, best_value = advice.ranking[0]
            cost = best_value - dict(advice.ranking)[played]
            decisions.append(Decision(step, advice.win_chance, played, best, cost))
    return Review(decisions, game.scores[game.rules.team_of(seat)] if game.is_over else None)


def position_at(game: Game, step: int) -> Game:
    """The game after so many moves of its record."""
    if not 0 <= step <= last_step(game):
        raise InputError(f"the move must be from 0 to {last_step(game)}, not {step}")
    if step == last_step(game):
        return game  # with its forfeit, if it has one
    return next(itertools.islice(game.replay(), step, None))


def last_step(game: Game) -> int:
    return len(game.history) - len(next(game.replay()).history)


def _checked(analysis: Analysis, view: View) -> Advice:
    """A user's own bot may coach, and its numbers go into JSON."""
    values = [(move, float(analysis.values[move])) for move in view.legal_moves()]
    if not all(math.isfinite(value) for _, value in values) or not 0 <= analysis.win_chance <= 1:
        raise InputError("a coach's values must be finite, and its win_chance from 0 to 1")
    return Advice(float(analysis.win_chance), sorted(values, key=lambda pair: -pair[1]))
