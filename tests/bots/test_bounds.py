"""The bots' and networks' kernels with every index checked, in a child that runs this file."""

import numpy as np
import pytest
from reference.setups import BOARDS, CHOOSING, made_up_rules

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.bots.champion import ChampionBot
from sequence_agents.bots.expert import ExpertBot
from sequence_agents.network.kernels import layers
from sequence_agents.network.token_lists import tokenize
from sequence_agents.network.weights import Weights
from sequence_agents.training.settings import Settings
from sequence_agents.training.window.learner import PairedLearner


def exercise(rules, width):
    learner = PairedLearner(rules, Settings(threads=2, league_share=0.5), width)
    learner.update(4, learner.weights(), 0, np.random.default_rng(0))
    weights = Weights("window", rules, learner.weights())
    bots = [make_bot(name, rules) for name in ("heuristic", "search@simulations=16")]
    bots += [ExpertBot(rules, weights=weights), ChampionBot(rules, simulations=8, weights=weights)]
    batch = se.Batch(rules, size=2, seed=0, autoreset=False)
    for ply in range(80):
        actions = [bot.choose_many(batch.views(), [0, 1]) for bot in bots]
        if ply % 40 == 9 and not batch.is_over[0]:
            for bot in bots[::2]:
                bot.analyse(batch.game(0).view())
        slots = np.flatnonzero(~batch.is_over)
        batch.advance(actions[ply % len(bots)][slots], slots)
    read_any_bytes(rules, weights.network())


def read_any_bytes(rules, network):
    rng, shape = np.random.default_rng(0), (30, network.features)
    is_set = rng.random(shape) < rng.random((30, 1)) ** 3
    observations = (rng.integers(256, size=shape) * is_set).astype(np.uint8)
    masks = np.ones((30, rules.action_count), bool)
    network.evaluate(observations, masks)
    batch = tokenize(rules, observations, masks)
    table, rows = np.ones((4000, 128), np.float32), np.ones((30, 128), np.float32)
    logits, lists = (
        np.ones(masks.size, np.float32),
        (batch.moves, batch.move_starts, batch.first_moves),
    )
    layers.board_forward(table, batch.board, batch.board_starts, rows)
    layers.board_backward(rows, batch.board, batch.board_starts, table.copy())
    layers.moves_forward(table, rows, rows, *lists, logits)
    layers.moves_backward(table, rows, rows, *lists, logits, table.copy(), rows.copy(), rows.copy())


@pytest.mark.slow
def test_no_bot_or_network_indexes_out_of_bounds(run_with_bounds_checked):
    assert run_with_bounds_checked(__file__).endswith("the check fired\n")


if __name__ == "__main__":
    exercise(se.load_rules("classic", players=12, teams=3), 64)
    exercise(se.load_rules("travel", **CHOOSING), 100)
    exercise(se.load_rules("kids", players=4, exchanges=2, sequences_to_win=30, max_turns=2000), 8)
    exercise(se.load_rules("tiny"), 64)
    exercise(se.load_rules("melbourne", players=4, breakable=True, free_spaces=False), 64)
    exercise(se.load_rules(made_up_rules(**BOARDS["holes"]), draft=8, heart="b1 c1 d2"), 64)
    for board in BOARDS.values():
        exercise(made_up_rules(**board), 64)
    row = np.ones((1, 64), np.float32)
    with pytest.raises(IndexError):
        layers.board_forward(row, np.ones(1, np.int16), np.arange(2), row)
    print("the check fired")
