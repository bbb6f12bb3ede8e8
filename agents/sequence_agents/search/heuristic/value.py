"""The mover's chance to win, as a softmax over the teams of a few fitted terms each."""

import math

from sequence_agents.search.heuristic.lanes import LANES
from sequence_agents.search.heuristic.mind import HORIZONS, TERMS, Mind, Model
from sequence_agents.search.heuristic.outlook import is_closing
from sequence_agents.search.heuristic.policy import WINNING
from sequence_env.core.api import State, Table, inlined, kernel

_FLOOR = 1e-4  # keeps the logarithm of a hopeless team's chances finite


@inlined
def stage_of(rules: Table, game: State, team: int) -> int:
    """Which row of the model judges the team: the mover's or a rival's, closing or not."""
    return 2 * (team != rules.team_of[game.to_move]) + is_closing(rules, game, team)


@kernel
def describe(rules: Table, game: State, mind: Mind, team: int) -> None:
    """Fill `mind.terms`, once `survey` has run."""
    terms, mover = mind.terms, rules.team_of[game.to_move]
    wild, remove = rules.board_faces, rules.board_faces + 1
    terms[0] = 1.0
    terms[1] = game.sequence_counts[team]
    terms[2] = team == rules.next_team[mover]
    terms[3] = mind.held[wild]
    terms[4] = mind.held[remove]
    terms[5] = mind.unseen_copies[wild] / (mind.unseen_cards + 1) * rules.hand_size
    terms[6] = mind.unseen_copies[remove] / (mind.unseen_cards + 1) * rules.hand_size
    terms[7] = mind.unseen_cards / rules.cards
    for horizon in range(HORIZONS):
        total, squares = _FLOOR, _FLOOR * _FLOOR
        for lane in range(LANES):
            total += mind.sums[horizon][team][lane]
            squares += mind.squares[horizon][team][lane]
        first = 8 + 4 * horizon
        terms[first] = math.log(total)
        terms[first + 1] = math.sqrt(total)
        terms[first + 2] = math.log(squares)
        terms[first + 3] = math.sqrt(squares)


@kernel
def win_chance(rules: Table, game: State, model: Model, mind: Mind, best: float) -> float:
    """The expected score of the mover's team, once `score_plays` has returned `best`."""
    if best >= WINNING:
        return 1.0
    own, total = 0.0, 0.0
    for team in range(rules.teams):
        describe(rules, game, mind, team)
        coefficients, strength = model[stage_of(rules, game, team)], 0.0
        for term in range(TERMS):
            strength += coefficients[term] * mind.terms[term]
        odds = math.exp(min(max(strength, -50.0), 50.0))
        own += odds * (team == rules.team_of[game.to_move])
        total += odds
    return own / total
