"""`search_batch` and `champion`, with networks of every kind."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.network.weights import NotFinite, Weights
from sequence_agents.search import search_batch

KIDS = se.load_rules("kids")
SCALE = se.observation_layout(KIDS).scale
EXPERT = make_bot("expert", KIDS)


def midgames(size=12, moves=6, rules=KIDS, **options):
    batch = se.Batch(rules, size, seed=3, autoreset=False, **options)
    for _ in range(moves):
        batch.advance(batch.random_actions())
    return batch


def as_function(network):
    def function(observations):
        counts = np.rint(observations / SCALE).astype(np.uint8)
        logits, values = network.evaluate(counts, np.ones((len(counts), KIDS.action_count), bool))
        return logits / 3, values  # The window network's logits are on a finer scale.

    return function


def knows_nothing(observations):
    return np.zeros((len(observations), KIDS.action_count)), np.zeros(len(observations))


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer, self.dropout = torch.nn.Linear(len(SCALE), 150), torch.nn.Dropout()

    def forward(self, observations):
        hidden = self.dropout(self.layer(observations))
        return hidden[:, : KIDS.action_count], hidden[:, -1].tanh()


@pytest.mark.parametrize("network", [EXPERT, knows_nothing, Net()], ids=["bot", "numpy", "torch"])
def test_a_search_gives_legal_moves_and_targets_and_leaves_the_batch(network):
    batch = midgames()
    batch.forfeit([2])
    before, masks = copy.copy(batch), batch.observe()[1]
    found = search_batch(network, batch, simulations=40)
    assert [part.dtype for part in found] == [np.int64, np.float32, np.float32]
    np.testing.assert_allclose(found.policy.sum(axis=1), 1, atol=1e-6)
    assert (found.policy.argmax(axis=1) == found.actions).all() and abs(found.values).max() <= 1
    running = ~batch.is_over
    assert not found.policy[running][~masks[running]].any() and found.values[2] in (-1, 1)
    assert (batch.state() == before.state()).all()
    assert (batch.random_actions() == before.random_actions()).all()
    assert search_batch(network, batch, where=[]).policy.shape == (0, KIDS.action_count)


@pytest.mark.parametrize("network", [EXPERT, as_function(EXPERT.network)], ids=["bot", "function"])
def test_a_row_depends_on_its_view_and_the_seed_alone(network):
    batch, twins = midgames(), se.Batch(KIDS, 3)
    found = search_batch(network, batch, simulations=60, seed=4)
    twins.fill(batch.game(7).view(), seed=0)
    for part, own in zip(search_batch(network, twins, simulations=60, seed=4), found, strict=True):
        assert (part == own[7]).all()
    assert (search_batch(network, batch, simulations=60, seed=5).values != found.values).any()


def test_it_is_champions_search_for_a_function_too():
    batch = midgames(40)
    found = search_batch(EXPERT, batch, simulations=60, seed=4)
    champion = make_bot("champion@simulations=60", KIDS)
    assert (champion.choose_many(batch.views(), np.full(40, 4)) == found.actions).all()
    other = search_batch(as_function(EXPERT.network), batch, simulations=60, seed=4)
    assert np.isclose(other.values, found.values, atol=0.01).mean() > 0.8  # which tries more jacks


def test_a_module_is_searched_in_evaluation_mode_and_also_inside_a_function():
    net, batch = Net(), midgames()
    found = search_batch(net, batch, simulations=20)
    assert net.training and net.dropout.training
    assert (
        search_batch(lambda rows: net.eval()(rows), batch, None, 20).policy == found.policy
    ).all()


def test_the_leaves_of_all_positions_share_large_calls():
    sizes = []
    search_batch(lambda rows: sizes.append(len(rows)) or knows_nothing(rows), midgames(100))
    assert np.average(sizes, weights=sizes) > 400


def test_a_network_with_a_history_sees_the_moves_of_the_simulated_games():
    rules, seen = se.load_rules("kids", players=3), []

    def network(observations, history):
        seen.append(history)
        return np.zeros((len(history), rules.action_count)), np.zeros(len(history))

    network.history = 3
    batch = midgames(2, 1, rules, history=5)
    search_batch(network, batch, simulations=5)
    root = batch.history()[:, -3:]
    assert (seen[0] == root).all() and seen[0].dtype == np.int64
    assert (seen[1][:, :, 0] == [-1, 1, 2]).all() and set(seen[1][:, 1, 1]) == set(root[:, 2, 1])
    assert (seen[2][:, :, 0] == [0, 1, 2]).all() and (seen[2][:, 1, 1] == seen[1][:, 2, 1]).all()
    with pytest.raises(se.InputError, match=r"Batch\(..., history=3\)"):
        search_batch(network, midgames(2, 1, rules))


@pytest.mark.parametrize(
    ("network", "error", "cause"),
    [
        (lambda rows: knows_nothing(rows)[0], se.InputError, r"must return \(logits, values\)"),
        (lambda rows: (rows, rows[:, :1]), se.InputError, r"shapes \[12, \d+\] and \[12\]"),
        (lambda rows: [part + np.nan for part in knows_nothing(rows)], NotFinite, "not finite"),
        (Net, TypeError, "not the class Net"),
        (make_bot("greedy", KIDS), TypeError, "must be a network bot"),
        (make_bot("expert", se.load_rules("travel")), se.InputError, "was made for"),
    ],
)
def test_what_is_no_network_for_these_rules_is_refused(network, error, cause):
    with pytest.raises(error, match=cause):
        search_batch(network, midgames())


@pytest.mark.slow
def test_a_search_beats_the_bare_network():
    network, batch = Net(), se.Batch(KIDS, 200, autoreset=False)
    while len(slots := np.flatnonzero(~batch.is_over)):
        observations, masks = batch.observe(slots)
        logits = network.eval()(torch.from_numpy(observations * SCALE))[0].detach().numpy()
        actions = np.where(masks, logits, -np.inf).argmax(axis=1)
        searches = batch.to_move[slots] == slots % 2
        actions[searches] = search_batch(network, batch, slots[searches], 100).actions
        batch.advance(actions, slots)
    assert (batch.winner == np.arange(200) % 2).mean() > 0.7


OWN = """
import torch
from sequence_env import observation_layout

class Own(torch.nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.layer = torch.nn.Linear(observation_layout(rules).size, rules.action_count + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0].tanh()
"""


def test_champion_plays_and_coaches_with_a_users_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    net = runpy.run_path("own.py")["Own"](KIDS)
    tensors = {name: tensor.numpy() for name, tensor in net.state_dict().items()}
    Weights("own.py:Own", KIDS, tensors).save("own.safetensors")
    with pytest.raises(se.InputError, match=r"champion@weights=.*,policy=own.py:Own") as refusal:
        make_bot("champion@weights=own.safetensors", KIDS)
    advised = "champion@" + str(refusal.value).partition("champion@")[2]
    champion, batch = make_bot(f"{advised},simulations=30", KIDS), midgames()
    actions = champion.choose_many(batch.views(), np.zeros(len(batch), int))
    for network in (net, make_bot("own.safetensors@policy=own.py:Own", KIDS)):
        assert (search_batch(network, batch, simulations=30).actions == actions).all()
    view = batch.game(int(np.argmin(batch.is_over))).view()
    assert list(champion.analyse(view).values) == view.legal_moves()
