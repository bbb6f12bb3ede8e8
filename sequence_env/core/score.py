"""What a finished game pays: a reward to learn from, and a score to be rated by."""

from typing import Any

from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.layout import FORFEITED, NOBODY, WON, State, Table

WIN = 12  # points, so that a share among 2, 3 or 4 teams is a whole number


@inlined
def reward(rules: Table, game: State, seat: int) -> float:
    """What the environments pay: 0 until the end."""
    team = rules.team_of[seat]
    if game.status == WON:
        return 1.0 if team == game.winner else -1.0 / (rules.teams - 1)
    if game.status == FORFEITED:
        return -1.0 if team == rules.team_of[game.forfeiter] else 1.0 / (rules.teams - 1)
    return 0.0


def points(teams: int, team: Any, winner: Any, forfeiter: Any) -> Any:
    """What a team earned, out of WIN. Plain arithmetic, so it takes arrays and compiles too."""
    played_out = WIN * (winner == team) + WIN // teams * (winner == NOBODY)
    forfeited = WIN // (teams - 1) * (forfeiter % teams != team)
    return played_out * (forfeiter == NOBODY) + forfeited * (forfeiter != NOBODY)


_compiled_points = inlined(points)


@inlined
def score(rules: Table, game: State, team: int) -> float:
    """From 0 for a loss to 1 for a win."""
    return _compiled_points(rules.teams, team, game.winner, game.forfeiter) / WIN
