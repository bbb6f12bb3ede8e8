"""The heuristic's choice: a score for each play, and the best of them."""

import numpy as np

from sequence_agents.search.heuristic.mind import Mind, Weights
from sequence_agents.search.heuristic.outlook import is_closing, survey
from sequence_env.core import api as core
from sequence_env.core.api import State, Table, inlined, kernel

WINNING = 2.0**20  # the score of a play that wins at once, far above any other
_ALMOST_ONE = 0.999
_SECOND_CELL, _SECOND_COPY = 0.3, 0.5  # how much each counts, when a card is taken


@inlined
def jack_price(rules: Table, game: State, weights: Weights) -> float:
    """What the costs of the wild and the remove card are multiplied by."""
    for team in range(rules.teams):
        if is_closing(rules, game, team):
            return weights.closing_cost
    return 1.0


@kernel
def _breaking(rules: Table, game: State, weights: Weights, mind: Mind, cell: int) -> float:
    """The bonus for taking a chip out of a sequence, which may also let others lock."""
    core.copy_record(mind.trial, game)
    core.apply_action(rules, mind.trial, core.action_number(rules, core.REMOVE, cell))
    if mind.trial.winner != core.NOBODY:
        return -WINNING / 2
    lost = 0
    for team in range(rules.teams):
        lost += game.sequence_counts[team] - mind.trial.sequence_counts[team]
    return weights.sequence * lost


@kernel
def score_take(rules: Table, game: State, weights: Weights, mind: Mind, face: int) -> float:
    """What a card could do now, for the mover and against the others, once `survey` has run."""
    cells = core.targets(rules, game, rules.team_of[game.to_move], face)
    best = second = 0.0
    while cells:
        cell, cells = core.lowest(cells), core.without_lowest(cells)
        score = mind.removing[cell] if face > rules.board_faces else mind.placing[cell]
        best, second = max(best, score), max(second, min(best, score))
    if face >= rules.board_faces:
        return best + (weights.wild_cost if face == rules.board_faces else weights.remove_cost)
    return (best + _SECOND_CELL * second) * (_SECOND_COPY if mind.held[face] else 1.0)


@inlined
def score_play(
    rules: Table, game: State, weights: Weights, mind: Mind, kind: int, cell: int, price: float
) -> float:
    """The score of a legal play, once `survey` has run."""
    if kind == core.REMOVE:
        bonus = _breaking(rules, game, weights, mind, cell) if core.has(game.locked, cell) else 0.0
        return mind.removing[cell] - price * weights.remove_cost + bonus
    score = mind.placing[cell] + 0.0
    if mind.completing[cell] >= _ALMOST_ONE:
        team = rules.team_of[game.to_move]
        if core.would_win(rules, game, team, cell):
            return WINNING
        score += weights.sequence * core.sequences_made(rules, game, team, cell)
    if kind == core.WILD:
        return score - price * weights.wild_cost
    face = rules.face_at[cell]
    if mind.held[face] == 1:
        given_up = rules.cells_of[face] & ~(core.covered(game) | core.bit(cell))
        while given_up:
            score -= mind.keeping[core.lowest(given_up)]
            given_up = core.without_lowest(given_up)
    return score


@kernel
def score_plays(rules: Table, game: State, weights: Weights, mind: Mind) -> float:
    """List the plays or takes in the mind, and return the best score.

    A wild card is not listed on a cell whose own card is in the hand.
    """
    survey(rules, game, weights, mind)
    price = jack_price(rules, game, weights)
    plays, best = 0, -np.inf
    for kind in range(core.REMOVE + 1):
        cells = (
            game.legal[core.WILD] & ~game.legal[core.CARD]
            if kind == core.WILD
            else game.legal[kind]
        )
        while cells:
            cell = core.lowest(cells)
            cells = core.without_lowest(cells)
            mind.actions[plays] = core.action_number(rules, kind, cell)
            mind.scores[plays] = score_play(rules, game, weights, mind, kind, cell, price)
            best = max(best, mind.scores[plays])
            plays += 1
    places = (
        core.draft_choices(game)
        if game.phase == core.TAKING and game.status == core.RUNNING
        else core.EMPTY
    )
    while places:
        face, places = game.draft[core.lowest(places)], core.without_lowest(places)
        mind.actions[plays] = core.take_action(rules, face)
        mind.scores[plays] = score_take(rules, game, weights, mind, face)
        best = max(best, mind.scores[plays])
        plays += 1
    mind.plays = plays
    return best


@kernel
def heuristic_action(
    rules: Table, game: State, weights: Weights, mind: Mind, bits: np.uint64
) -> int:
    """A win, else an exchange, else one of the best plays at random."""
    if game.phase != core.PLAYING and game.phase != core.TAKING:
        return core.routine_action(rules, game)
    best = score_plays(rules, game, weights, mind)
    if game.legal[core.DEAD] and best < WINNING:
        return core.action_number(rules, core.DEAD, core.lowest(game.legal[core.DEAD]))
    chosen, ties = core.pass_action(rules), 0
    for index in range(mind.plays):
        if mind.scores[index] == best:
            ties += 1
            if ties == 1 or core.below(core.stream(bits, ties), ties) == 0:
                chosen = mind.actions[index]
    return chosen
