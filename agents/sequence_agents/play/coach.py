"""A bot's advice on one position, and what a move cost. It sees one seat's view alone."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sequence_agents.bots.analysis import Analyst
from sequence_agents.search.appraisal import ERRORS_OF_A_DIFFERENCE
from sequence_env import Game, Move, Rules, View
from sequence_env.errors import InputError

COSTLIEST = 3
MOST_REVIEWED = 300  # decisions; of a longer game, an even selection
_COACH_SEED = 0  # the same for all games, so that advice cannot depend on the deal
_MEANINGS = {
    "chance": "the chance to win after the move",
    "log_probability": "the share of its plays that this coach would give the move",
    "points": "points on this coach's own scale",
}


@dataclass(frozen=True)
class Advice:
    """What a coach thinks of a position.

    Attributes:
        win_chance: The expected score of the mover's team, from 0 to 1.
        values: Of every legal move that was asked about, the best first.
        unit: Of the values: `"chance"`, `"log_probability"` or `"points"`.
        winning: The moves that win at once.
        errors: The standard errors of the costs, where the coach sampled them.
    """

    win_chance: float
    values: dict[Move, float]
    unit: str
    winning: frozenset[Move]
    errors: dict[Move, float] = field(default_factory=dict)

    @property
    def best(self) -> Move:
        """The first of the best moves."""
        return next(iter(self.values))

    @property
    def meaning(self) -> str:
        """What the numbers from `shown` are, in words."""
        return _MEANINGS[self.unit]

    def value(self, move: Move) -> float:
        """A legal move's value, in `unit`."""
        return self.values[move]

    def cost(self, move: Move) -> float:
        """How much less than the best a legal move is worth, in `unit`. A win costs nothing."""
        return self.values[self.best] - self.values[move]

    def is_mistake(self, move: Move) -> bool:
        """Whether a legal move costs enough to show, and more than the coach's noise."""
        error = math.hypot(self.errors.get(move, 0), self.errors.get(self.best, 0))
        noise = 0 if self.winning else ERRORS_OF_A_DIFFERENCE * error  # Nothing equals a win.
        is_beyond_noise = self.cost(move) > noise
        return is_beyond_noise and self.shown(move) != self.shown(self.best)

    def shown(self, move: Move) -> str:
        """A legal move's value as people read it, with its unit."""
        value = self.values[move]
        if move in self.winning:
            return "wins"
        if self.unit == "points":
            return f"{float(f'{value:.3g}') + 0:g} points"
        return (
            f"{value:.1%}" if self.unit == "chance" else f"{math.exp(min(value, 0)):.1%} of plays"
        )

    def ranks(self) -> dict[Move, int]:
        """Each move's place, from 1. Moves whose values read the same share one."""
        firsts: dict[str, int] = {}
        places = enumerate(self.values, start=1)
        return {move: firsts.setdefault(self.shown(move), place) for place, move in places}


@dataclass(frozen=True)
class Decision:
    """One move of a game, as a coach judges it.

    Attributes:
        step: The moves made before it, since the record's start.
        seat: Who made it.
        played: The move.
        advice: On the position before it, from that seat's view.
    """

    step: int
    seat: int
    played: Move
    advice: Advice

    @property
    def win_chance(self) -> float:
        """Before the move."""
        return self.advice.win_chance

    @property
    def best(self) -> Move:
        """What the coach would have played."""
        return self.advice.best

    @property
    def cost(self) -> float:
        """Of the move played, in `advice.unit`."""
        return self.advice.cost(self.played)


@dataclass(frozen=True)
class Review:
    """One seat's game.

    Attributes:
        decisions: Its moves, in order.
        score: Its team's; None if the game is unfinished.
    """

    decisions: list[Decision]
    score: float | None

    @property
    def costliest(self) -> list[Decision]:
        """The worst few mistakes."""
        costly = (d for d in self.decisions if d.advice.is_mistake(d.played))
        return sorted(costly, key=lambda decision: -decision.cost)[:COSTLIEST]


def make_coach(factory: Callable[[Rules, int], Any], rules: Rules) -> Analyst:
    """Make a bot to coach, always from the same seed.

    Args:
        factory: `(rules, seed)`, as from `Recipe.load`.
        rules: Those of the positions to come.

    Raises:
        InputError: The bot has no `analyse`.
    """
    bot = factory(rules, _COACH_SEED)
    if not isinstance(bot, Analyst):
        raise InputError("that bot gives no values of moves, so it cannot coach; try search")
    return bot


def assess(analyst: Analyst, view: View, only: Move | None = None) -> Advice:
    """Ask a coach, and put the moves that win at once first, whatever it says.

    Args:
        analyst: From `make_coach`.
        view: Of the seat to move.
        only: The one move of interest. A coach with `compare` then values just it and the best.

    Raises:
        InputError: The coach, which may be a user's, gave numbers that cannot be shown.
    """
    if only is not None and hasattr(analyst, "compare"):
        analysis = analyst.compare(view, [only])
        moves = [move for move in view.legal_moves() if move == only or move in analysis.values]
    else:
        analysis, moves = analyst.analyse(view), view.legal_moves()
    values = {move: float(analysis.values.get(move, math.nan)) for move in moves}
    chance, unit = float(analysis.win_chance), getattr(analysis, "unit", "points")
    if not all(map(math.isfinite, values.values())) or not 0 <= chance <= 1:
        raise InputError("a coach must give each legal move a finite value, and a chance of 0 to 1")
    if unit not in _MEANINGS:
        raise InputError(f"a coach's unit must be one of {', '.join(_MEANINGS)}")
    winning = _winning_moves(view)
    if unit == "chance":
        values = {move: min(max(value, 0.0), 1.0) for move, value in values.items()}
        chance = max(values.values())
    if winning:  # which is still there after a dead card is turned in
        free = [
            *(m for m in view.legal_moves() if m in winning),
            *(m for m in moves if m.kind == "dead"),
        ]
        values |= dict.fromkeys(free, 1.0 if unit == "chance" else max(values.values()))
    order = sorted(values, key=lambda move: (move not in winning, -values[move]))
    ranked, errors = {move: values[move] for move in order}, dict(getattr(analysis, "errors", {}))
    return Advice(1.0 if winning else chance, ranked, unit, winning, errors)


def _winning_moves(view: View) -> frozenset[Move]:
    game = view.sample(0)  # whether a chip wins does not depend on the hidden cards

    def wins(move: Move) -> bool:
        after = game.clone()
        after.play(move)
        return after.winner == view.team

    return frozenset(filter(wins, view.legal_moves()))


def decisions(
    analyst: Analyst, game: Game, is_judged: Callable[[int, int], bool], every: int = 1
) -> Iterator[Decision]:
    """Judge a game's moves, each from its mover's own view, in one replay.

    Args:
        analyst: From `make_coach`.
        game: Finished or not.
        is_judged: Of a move's step and its seat.
        every: Judge only each so-manieth of them.
    """
    moves = game.history[len(game.history) - last_step(game) :]
    steps = enumerate(zip(game.replay(), moves, strict=False))
    own = ((step, position, *made) for step, (position, made) in steps if is_judged(step, made[0]))
    for step, position, seat, move in itertools.islice(own, 0, None, every):
        yield Decision(step, seat, move, assess(analyst, position.view(seat), move))


def review(analyst: Analyst, game: Game, seat: int) -> Review:
    """Judge one seat's moves.

    Args:
        analyst: From `make_coach`.
        game: Finished or not.
        seat: From 0.
    """
    made = sum(mover == seat for mover, _ in game.history)
    every = max(1, math.ceil(made / MOST_REVIEWED))
    judged = list(decisions(analyst, game, lambda _, mover: mover == seat, every))
    return Review(judged, game.scores[game.rules.team_of(seat)] if game.is_over else None)


def position_at(game: Game, step: int) -> Game:
    """The game after so many moves of its record."""
    if not 0 <= step <= last_step(game):
        raise InputError(f"the move must be from 0 to {last_step(game)}, not {step}")
    if step == last_step(game):
        return game  # with its forfeit, if it has one
    return next(itertools.islice(game.replay(), step, None))


def last_step(game: Game) -> int:
    """How many moves the game's record holds."""
    return len(game.history) - len(next(game.replay()).history)
