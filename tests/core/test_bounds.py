"""The kernels, compiled once more with every index checked, in a child that runs this file."""

import gymnasium
import numpy as np
import pytest
from reference.setups import BOARDS, SETUPS, finished, made_up_rules

import sequence_env as se
from sequence_agents.arena.luck import FOLDER, find_luck
from sequence_agents.network.all_hands.gradient import add_gradient
from sequence_agents.training.all_hands import play_games
from sequence_env.core.layout import fields
from sequence_env.opponents import GreedyBot

RNG = np.random.default_rng(0)


def exercise(rules):
    batch = se.Batch(rules, size=17, seed=0)
    batch.reset()
    for _ in range(250):
        batch.step(batch.random_actions())
    for wild_action in (-(2**62), -1, rules.action_count, 2**62):
        with pytest.raises(se.IllegalMove):
            batch.step(np.full(17, wild_action))
    batch.observe(seats=rules.players - 1)
    batch.advance(GreedyBot(rules).choose_many(batch.views(), np.arange(17)))
    batch.forfeit([16])
    games = play_games(se.Batch(rules, 3), [GreedyBot(rules)], np.zeros((3, 4), int), RNG)
    value = find_luck(rules, FOLDER / "kids.safetensors")
    moments = value.study(*games, decay=0.5)[1]
    add_gradient(rules.table, value.matrix, moments, np.arange(len(moments)), value.matrix.copy())
    batch.play_out("greedy")

    envs = gymnasium.make_vec("Sequence-v0", 5, variant=rules)
    envs.reset(seed=0)
    for _ in range(30):
        envs.step(envs.random_actions())

    game = se.Game(rules, seed=0)
    batch.fill(game.view(rules.players - 1))
    batch.play_out("random")
    game = finished(game.view().sample(seed=0), seed=0)
    game.view().observation()
    game.view().action_mask()
    se.Game.from_position(
        rules, game.chips, game.sequences, game.hands, game.discards, draft=game.draft
    )


def overrun_a_hand():
    """Only a damaged state can: the public API lets no bad index through."""
    game = se.Game(se.load_rules("kids"), seed=0)
    fields(game._state)["hand_sizes"][0, 1] = 200
    game.view(1).observation()


@pytest.mark.slow
def test_no_kernel_indexes_out_of_bounds(run_with_bounds_checked):
    assert run_with_bounds_checked(__file__).endswith("the check fired\n")


if __name__ == "__main__":
    for variant, overrides, _ in SETUPS:
        exercise(se.load_rules(variant, **overrides))
    for board in BOARDS.values():
        exercise(rules := made_up_rules(**board))
        exercise(se.load_rules(rules, hand_size=8, draft=8, claims="choose", breakable=True))
    with pytest.raises(IndexError):
        overrun_a_hand()
    print("the check fired")
