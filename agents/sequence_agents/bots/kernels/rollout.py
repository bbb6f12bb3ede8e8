"""Judging a move by letting the heuristic play on for all seats, each from its own hand."""

from sequence_agents.bots.kernels.mind import Mind, Model, Weights
from sequence_agents.bots.kernels.policy import heuristic_action, score_plays
from sequence_agents.bots.kernels.value import win_chance
from sequence_env.core import api as core
from sequence_env.core.api import Table, kernel

_TURNS = 6  # Fewer lean too hard on the fitted value, and more add mostly noise.


@kernel
def roll_out(rules: Table, weights: Weights, model: Model, mind: Mind, action: int) -> float:
    """The expected score of the mover's team after the action, in the game `mind.deal`."""
    game, seat = mind.rollout, mind.deal.to_move
    core.copy_record(game, mind.deal)
    last_turn = game.turns + _TURNS
    core.apply_action(rules, game, action)
    while game.status == core.RUNNING:
        # Stop only on the seat's own turn, where the value can count the cards it has kept.
        may_stop = game.turns >= last_turn and game.to_move == seat and game.phase == core.PLAYING
        # Once the deck is gone for good, the end is near enough to play for.
        if may_stop and game.deck_size + rules.reshuffle > 0:
            return win_chance(rules, game, model, mind, score_plays(rules, game, weights, mind))
        core.apply_action(rules, game, heuristic_action(rules, game, weights, mind, game.rng))
    return core.score(rules, game, rules.team_of[seat])
