"""The window network's compiled learner: its gradient, its optimiser, and that it learns."""

from itertools import pairwise

import numpy as np
import pytest

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.bots.expert import ExpertBot
from sequence_agents.bots.loading import shipped
from sequence_agents.network import matrix
from sequence_agents.network.kernels import forward
from sequence_agents.network.token_lists import tokenize
from sequence_agents.network.weights import Weights
from sequence_agents.training.settings import Settings
from sequence_agents.training.window import gradients, notes
from sequence_agents.training.window.learner import PairedLearner

KIDS = se.load_rules("kids")


def trained(updates, games=32, rules=KIDS, learner=None, first=0, **settings):
    learner = learner or PairedLearner(rules, Settings(**{"threads": 1} | settings))
    for update in range(first, updates):
        learner.update(games, None, update / updates, np.random.default_rng(update))
    return learner


def are_equal(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("width", [24, 128])
def test_the_gradient_is_the_slope_of_the_networks_outputs(width):
    game, rng = se.Game(KIDS, seed=0), np.random.default_rng(0)
    for _ in range(6):
        game.play(make_bot("greedy", KIDS).choose(game.view()))
    observation, mask = game.view().observation()[None], game.view().action_mask()[None]
    mask[0, np.flatnonzero(mask)[2:]] = False
    tensors = PairedLearner(KIDS, Settings(threads=1), width).weights()
    weights = Weights("window", KIDS, tensors).network().weights
    work = forward.new_workspace(weights)

    def loss(at):
        """In double precision, so that a step can be too small to cross a ReLU's corner."""
        shift, query, value = forward.dense_rows(at.shape[1])
        hidden = at[: forward.MOVE_ROWS].reshape(-1, 2 * at.shape[1])[listed.board[:board]].sum(0)
        trunk = (np.append(hidden.clip(0), 1) @ at[forward.TRUNK_ROWS : shift]).clip(0)
        moves = np.split(listed.moves, listed.move_starts[1:])[:2]
        sums = np.array([at[forward.MOVE_ROWS + move].sum(0) for move in moves])
        inputs = np.append(trunk, 1)
        logits = (sums + inputs @ at[shift:query]).clip(0) @ (inputs @ at[query:value])
        return 0.5 * (trunk @ at[value] + at[value + 1, 0]) + 2 * (logits[0] - logits[1])

    logits, values = np.zeros(mask.shape, np.float32), np.zeros(1, np.float32)
    forward.forward(KIDS.table, weights, observation, mask.view(np.uint8), work, logits, values)
    kept, listed = notes.new_notes(weights.shape[1]), tokenize(KIDS, observation, mask)
    note, board = kept.decisions.view(notes.DECISION)[0, 0], listed.board_starts[1]
    note["is_paired"], note["sizes"] = 1, board + listed.move_starts
    kept.tokens[0, :board] = listed.board[:board]
    kept.tokens[0, board : note["sizes"][2]] = listed.moves[: listed.move_starts[2]]
    kept.activations[0] = work.activations
    gradient = np.zeros_like(weights)
    gradients.add_gradient(weights, work, kept, 0, 0.5, 2.0, gradient)
    edges = [0, forward.MOVE_ROWS, forward.TRUNK_ROWS, *forward.dense_rows(weights.shape[1]), None]
    for start, stop in pairwise(edges):
        step = np.zeros(weights.shape)
        step[start:stop, :width] = rng.normal(0, 1e-9, step[start:stop, :width].shape)
        slope = (loss(weights + step) - loss(weights - step)) / 2
        assert slope != 0 and (gradient * step).sum() == pytest.approx(slope, rel=1e-3, abs=0)


def test_it_plays_with_the_weights_that_it_hands_out():
    learner = trained(2, learner=PairedLearner(KIDS, Settings(threads=1), width=40))
    tensors = learner.weights()
    assert {name: array.shape for name, array in tensors.items()} == {
        name: (matrix.plain_rows(name) or rows, *rest)
        for name, (rows, *rest) in matrix.tensor_shapes(40).items()
    }
    folded = Weights("window", KIDS, tensors).network().weights
    np.testing.assert_allclose(learner._folded, folded, atol=1e-9)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_seed_repeats_it_and_a_rebuilt_learner_goes_on_the_same(threads):
    whole, half = trained(3, threads=threads), PairedLearner(KIDS, Settings(threads=threads))
    half.update(32, None, 0, np.random.default_rng(0))
    rebuilt = PairedLearner(KIDS, Settings(threads=threads, seed=9))
    rebuilt.load_weights(half.weights())
    rebuilt.load_optimizer_state(half.optimizer_state())
    assert are_equal(whole.weights(), trained(3, learner=rebuilt, first=1).weights())
    assert not are_equal(whole.weights(), trained(3, threads=threads, seed=1).weights())


def test_it_learns_only_its_own_teams_moves_against_the_league():
    def steps(share):
        learner = PairedLearner(KIDS, Settings(threads=1, league_share=share, learning_rate=1e-9))
        return learner.update(100, learner.weights(), 0, np.random.default_rng(0))[0]

    assert steps(1) == pytest.approx(steps(0) / 2, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("draw", ["auto", "manual"])
def test_it_overtakes_greedy_within_seconds(draw):
    rules = se.load_rules("kids", draw=draw)
    weights = Weights("window", rules, trained(30, 256, rules, batch_size=256).weights())
    bots = {"it": ExpertBot(rules, weights=weights), "greedy": "greedy"}
    assert evaluate(bots, rules, games=3000, workers=0).matches[0].ci95[0] > 0.5


def test_dead_units_come_back_and_change_no_output():
    before = shipped.shipped_weights(KIDS)
    learner = PairedLearner(KIDS, Settings(threads=1, start_from="ppo's", learning_rate=1e-9))
    learner.load_weights(before.tensors)
    after = Weights("window", KIDS, trained(1, games=1, learner=learner).weights())
    game, active = se.Game(KIDS, seed=1), []
    for _ in range(4):
        game.play(make_bot("greedy", KIDS).choose(game.view()))
    inputs, outputs = (game.view().observation()[None], game.view().action_mask()[None]), []
    for network in (before.network(), after.network()):
        outputs.append(np.append(*network.evaluate(*inputs)))
        work, unused = forward.new_workspace(network.weights), np.zeros((1, 200), np.float32)
        forward.forward(
            KIDS.table,
            network.weights,
            inputs[0],
            inputs[1].view(np.uint8),
            work,
            unused,
            unused[0],
        )
        active.append(np.count_nonzero(work.activations[forward.TRUNK]))
    np.testing.assert_allclose(*outputs, atol=1e-3)
    assert active[1] > active[0] + 10


def test_one_network_learns_and_plays_at_several_tables():
    learner = PairedLearner(KIDS, Settings(threads=1, batch_size=32), tables="4x4")
    alone = trained(1, batch_size=32).weights()["board.own"]
    both = trained(1, learner=learner).weights()
    learnt = [np.abs(own).max(axis=1) > 1e-7 for own in (alone, both["board.own"])]
    assert (learnt[1] & ~learnt[0]).sum() > 20  # the tokens of later teams
    weights = Weights("window", KIDS, both, options={"tables": "4x4"})
    assert not ExpertBot(se.load_rules("kids", players=4), weights=weights).other_rules
    with pytest.warns(UserWarning, match="other rules"):
        ExpertBot(se.load_rules("kids", players=3), weights=weights)


@pytest.mark.parametrize(
    ("rules", "options", "cause"),
    [
        (KIDS, {"width": 0}, "width must be"),
        (KIDS, {"width": 5000}, "width must be 1024 at most"),
        (KIDS, {"tables": "3,4"}, "players x teams"),
        (KIDS, {"tables": "9x3"}, "9"),
        (se.load_rules("kids", line=3), {"tables": "3x3"}, "no rule changed"),
    ],
)
def test_bad_options_are_refused(rules, options, cause):
    with pytest.raises(se.InputError, match=cause):
        PairedLearner(rules, Settings(), **options)
