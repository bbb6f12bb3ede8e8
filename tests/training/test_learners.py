"""The learners in torch: credit, teachers, memory and hands, odd modules, and Stable-Baselines3."""

import random
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from torch import nn

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.own_network import make_network
from sequence_agents.bots.sb3 import Sb3Bot
from sequence_agents.network.weights import load_weights
from sequence_agents.training import (
    Heads,
    Lines,
    NetworkBot,
    Settings,
    WindowPolicy,
    save_policy,
    sb3_policy,
    train,
)
from sequence_agents.training.folder import RunFolder
from sequence_agents.training.ppo import PpoLearner
from sequence_agents.training.selfplay import Company, Guest
from sequence_env.adapters.sb3 import SequenceVecEnv
from sequence_env.adapters.shaping import Shaping
from sequence_env.errors import InputError
from sequence_env.players import as_player

KIDS = se.load_rules("kids")
SMALL = {"steps": 300, "games": 4, "batch_size": 64, "evaluations": 2, "evaluation_games": 2}
MINE = """
from torch import nn
from sequence_agents.training import Heads, Lines

class Net(nn.Sequential):
    def __init__(self, rules):
        super().__init__(lines := Lines(rules), Heads(rules, lines.channels))
"""
pytestmark = pytest.mark.usefixtures("scratch")


class Net(nn.Module):
    def __init__(self, rules, width=16):
        super().__init__()
        lines = Lines(rules)
        self.body = nn.Sequential(lines, nn.Conv2d(lines.channels, width, 1), nn.ReLU())
        self.heads = Heads(rules, width)

    def forward(self, observations):
        return self.heads(self.body(observations))


class Guesser(Net):
    """Has every optional part. In play it repeats the cell of the last move, where it can."""

    history = 3

    def __init__(self, rules):
        super().__init__(rules, 4)
        self.guess, self.judge = nn.LazyLinear(len(rules.cards)), nn.LazyLinear(1)

    def forward(self, observations, history):
        assert history.dtype == torch.int64 and history.shape == (len(observations), 3, 2)
        logits, values = super().forward(observations)
        nearness = -(torch.arange(logits.shape[1]) - history[:, -1, 1:]).abs()
        return logits + 10 * nearness, values, {"guess": self.guess(observations)}

    def extra_loss(self, extra, hands):
        assert hands.dtype == torch.float32 and (hands.sum(2) == 3).all()
        return (extra["guess"] - hands[:, 1]).square().mean()

    def critic(self, observations, hands):
        own = observations[:, se.observation_layout(KIDS).slices["hand"]]
        assert torch.equal(own > 0, hands[:, 0, :-2] > 0)
        return self.judge(hands.flatten(1))[:, 0]


def learner_of(kind, rules=KIDS, teacher=None, **settings):
    guest = teacher and Guest("the teacher", as_player(teacher, rules))
    settings = Settings(policy="a.py:B", teacher=teacher and "a", threads=1, **settings)
    return PpoLearner(rules, settings, kind, {}, Company(), guest)


def learnt_from(learner, games):
    """The one minibatch of an update."""
    seen, predict = [], learner.predict
    learner.predict = lambda some: seen.append(some) or predict(some)
    learner.update(games, None, 0, np.random.default_rng(0))
    (some,) = seen
    return some


def weights_of(folder):
    return load_weights(folder).tensors


def are_equal(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[n], second[n]) for n in first)


def score(bot, rules=KIDS, games=600):
    company = Company([as_player("greedy", rules)], np.ones(1))
    deals = company.score(as_player(bot, rules), rules, games, np.random.default_rng(1))
    return np.average(list(deals), weights=list(deals.values()))


def positions(moves=9, history=0):
    batch = se.Batch(KIDS, 24, autoreset=False, history=history)
    for _ in range(moves):
        batch.advance(batch.random_actions())
    observations, masks = batch.observe()
    return batch, observations * se.observation_layout(KIDS).scale, masks


@pytest.mark.parametrize(
    "rules",
    [
        se.load_rules("classic", players=6, teams=3),
        se.load_rules("kids", players=4, teams=2, draw="manual"),
        se.load_rules("melbourne", players=4),
    ],
    ids=repr,
)
def test_every_return_is_the_movers_own_reward(rules, monkeypatch):
    ended, play = [], Company.play
    monkeypatch.setattr(Company, "play", lambda *given: ended.append(play(*given)) or ended[0])
    some = learnt_from(learner_of(Net, rules, gae_lambda=1, batch_size=9999), 2)
    rewards = ended[0]
    assert rewards.any()
    assert some.value_targets == pytest.approx(rewards[some.games, some.seats], abs=1e-5)


def test_shaping_and_gamma_give_the_returns_of_the_environments():
    settings = {"gae_lambda": 1, "batch_size": 9999, "gamma": 0.9}
    plain, shaped = (learnt_from(learner_of(Net, shaping=w, **settings), 1) for w in (0, 2))
    own = plain[plain.seats == 0]
    own = own[np.argsort(np.abs(own.value_targets))]
    assert np.abs(own.value_targets) == pytest.approx(0.9 ** np.arange(len(own))[::-1], abs=1e-5)
    # Discounted, the changes of a potential add up to minus its present value.
    potentials = Shaping(KIDS, 2, 0.9, 0).step(0, shaped.observations, False)[1]
    assert np.ptp(potentials) > 0.2
    assert shaped.value_targets == pytest.approx(plain.value_targets - potentials, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"steps": 15_000},
        {"algorithm": "sb3", "steps": 10_000},
        {"teacher": "expert", "steps": 8_000},
    ],
    ids=str,
)
def test_a_small_network_on_lines_nears_greedy_in_seconds(settings):
    train(KIDS, "run", policy=Net, evaluations=1, evaluation_games=2, **settings)
    assert score(NetworkBot(KIDS, weights="run", policy=Net)) > 0.35  # `random` scores 0.08.


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": Guesser},
        {"policy": Guesser, "teacher": "heuristic", "teacher_share": 0.7, "league_share": 0.5},
        {"policy": Net, "algorithm": "sb3", "opponent": ["greedy", "random"], "shaping": 1},
    ],
    ids=["hands", "teacher", "sb3"],
)
def test_a_run_that_is_stopped_and_resumed_ends_as_an_unbroken_one(settings):
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    train(KIDS, "whole", **SMALL | settings)
    assert not train(KIDS, "run", callback=lambda r: not r["steps"], **SMALL | settings)["finished"]
    train(KIDS, "run", resume=True, policy=settings["policy"])
    assert are_equal(weights_of("run"), weights_of("whole"))
    after = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    assert after == before


class Lowest:
    """A plain bot that plays its last legal move, but values the first highest."""

    def __init__(self, rules, seed):
        pass

    def choose(self, view):
        assert len(view.history) >= view.turns
        return view.legal_moves()[-1]


class LowestAnalyst(Lowest):
    def analyse(self, view):
        return Analysis({move: -move.action for move in view.legal_moves()}, 0.75)


def test_a_teacher_gives_its_values_if_it_has_them_and_otherwise_its_choices():
    chosen, valued = (
        learnt_from(learner_of(Net, teacher=bot, batch_size=9999), 2)
        for bot in (Lowest, LowestAnalyst)
    )
    last = chosen.masks.shape[1] - 1 - chosen.masks[:, ::-1].argmax(1)
    assert (chosen.targets[range(len(chosen)), last] == 1).all()
    assert set(chosen.value_targets) == {-1, 1} and set(valued.value_targets) == {0.5}
    assert (valued.targets.argmax(1) == valued.masks.argmax(1)).all()
    assert valued.targets.max(1).mean() < 0.9 and not valued.targets[~valued.masks].any()


def test_a_users_network_teaches_with_its_logits():
    save_policy(Guesser(KIDS), "mine.safetensors", KIDS)
    bot = NetworkBot(KIDS, weights="mine.safetensors", policy=Guesser)
    some = learnt_from(learner_of(Net, teacher=bot, batch_size=9999), 2)
    logits, values = bot.evaluate(some.observations, some.masks, some.history)
    assert (some.targets.argmax(1) == logits.argmax(1)).all()
    assert some.value_targets == pytest.approx(values, abs=1e-5)


def test_the_extra_loss_and_the_critic_learn_and_play_needs_neither(monkeypatch):
    train(KIDS, "run", policy=Guesser, **SMALL | {"steps": 1500})
    _, first, last = RunFolder(Path("run")).load().history
    assert last["extra_loss"] < first["extra_loss"] and last["critic_loss"] > 0
    for method in ("critic", "extra_loss"):
        monkeypatch.setattr(Guesser, method, lambda *_: pytest.fail("called in play"))
    player = NetworkBot(KIDS, weights="run", policy=Guesser)
    game, bot = se.Game(KIDS, 0), se.opponents.as_bot(player, KIDS)
    game.play(game.legal_moves()[-1])
    for _ in range(6):
        view, last = game.view(), game.history[-1][1].action
        move, values = bot.choose(view), bot.analyse(view).values
        assert abs(move.action - last) == min(abs(m.action - last) for m in view.legal_moves())
        assert max(values, key=values.get) == move and bot.probabilities(view)[move] == 1
        game.play(move)


def test_learning_takes_its_values_from_the_critic():
    learner = learner_of(Guesser, batch_size=9999, learning_rate=1e-9)
    some = learnt_from(learner, 2)
    expected = learner.network.critic(some.observations, some.hands).detach()
    assert some.values == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"critic": lambda _, o, hands: hands[:, 0, :1]}, r"critic must .* shape \[3\].*\[3, 1\]"),
        ({"extra_loss": lambda _, extra, hands: hands.sum((1, 2))}, r"shape \[\] for hands \[3, 2"),
        ({"extra_loss": lambda _, extra, hands: 0.0}, "returned a float"),
        ({"forward": lambda self, o, _: Net.forward(self, o)}, r"\(logits, values, extra\)"),
        ({"forward": Net.forward}, "takes 2 positional arguments but 3"),
        ({"history": 999}, "history"),
    ],
)
def test_a_wrong_optional_part_is_refused_before_anything_is_written(tmp_path, parts, cause):
    with pytest.raises(InputError, match=cause):
        train(KIDS, "run", policy=type("Wrong", (Guesser,), parts), **SMALL)
    assert not (tmp_path / "run").exists()


def test_the_optional_names_may_mean_something_else():
    parts = {"history": [], "critic": lambda self, features: features}
    assert train(KIDS, "run", policy=type("Old", (Net,), parts), **SMALL | {"steps": 1})["finished"]


class Odd(Net):
    def __init__(self, rules, oddity):
        super().__init__(rules, 4)
        if oddity == "lazy":
            self.unused = nn.LazyLinear(3)
        elif oddity == "sparse":
            self.register_buffer("neighbours", torch.eye(4).to_sparse())
        else:
            self.to(getattr(torch, oddity))


@pytest.mark.parametrize("oddity", ["lazy", "sparse", "bfloat16"])
def test_an_odd_module_trains_resumes_and_plays(oddity):
    policy = partial(Odd, oddity=oddity)
    train(KIDS, "whole", policy=policy, **SMALL)
    train(KIDS, "run", policy=policy, callback=lambda row: not row["steps"], **SMALL)
    halfway = weights_of("run")
    train(KIDS, "run", policy=policy, resume=True)
    assert are_equal(weights_of("run"), weights_of("whole"))
    assert not are_equal(weights_of("run"), halfway)
    module = NetworkBot(KIDS, weights="run", policy=Odd).module
    assert oddity != "sparse" or torch.equal(module.neighbours.to_dense(), torch.eye(4))


def test_a_module_is_first_called_on_its_own_device():
    class Elsewhere(Net):
        def forward(self, observations):
            assert observations.is_meta
            return super().forward(observations)

    make_network(Elsewhere, KIDS, {}, "meta").try_out()


def test_making_a_bot_seeds_no_generator_of_the_callers(monkeypatch):
    save_policy(Net(KIDS), "mine.safetensors", KIDS)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("reseeded"))
    before = torch.get_rng_state()
    NetworkBot(KIDS, weights="mine.safetensors", policy=Net)
    assert torch.equal(torch.get_rng_state(), before)


def test_weights_from_elsewhere_play_at_a_temperature_and_start_a_run(tmp_path):
    module = Net(KIDS, width=5)
    save_policy(module, "mine.safetensors", KIDS, width=5)
    save_policy(module, "mine.safetensors", KIDS, width=5)
    assert module.training
    bot = NetworkBot(KIDS, weights="mine.safetensors", policy=Net, temperature=0.05)
    batch, floats, masks = positions()
    logits = module(torch.from_numpy(floats[:2]))[0][0].detach()
    expected = (logits / 0.05).masked_fill(torch.from_numpy(~masks[0]), -torch.inf).softmax(0)
    rows = np.zeros(2000, int)
    actions = bot.choose_batch(floats[rows], masks[rows], np.arange(2000, dtype=np.uint64))
    assert np.bincount(actions, minlength=len(expected)) / 2000 == pytest.approx(expected, abs=0.04)
    for move, chance in bot.probabilities(batch.game(0).view()).items():
        assert chance == pytest.approx(expected[move.action].item(), abs=1e-4)
    train(KIDS, "run", policy=Net, start_from="mine.safetensors", learning_rate=1e-9, **SMALL)
    assert weights_of("run")["body.1.bias"] == pytest.approx(module.body[1].bias.tolist(), abs=1e-6)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds something other"):
        save_policy(module, "notes.txt", KIDS)


@pytest.mark.filterwarnings("ignore:Stable-Baselines3 calls no critic", "ignore:games keep ending")
@pytest.mark.parametrize(
    ("algorithm", "policy", "settings"),
    [
        (MaskablePPO, "MlpPolicy", {}),
        (MaskablePPO, "MlpPolicy", {"observation": "channels_first", "dtype": "uint8"}),
        (MaskablePPO, "MultiInputPolicy", {"observation": "channels_last", "history": 2}),
        (MaskablePPO, sb3_policy(Net, KIDS, width=4), {"dtype": "uint8"}),
        (MaskablePPO, sb3_policy(Guesser, KIDS), {"history": 5}),
        (PPO, "MlpPolicy", {"illegal": "forfeit"}),
    ],
)
def test_a_saved_model_plays_as_it_predicts(algorithm, policy, settings):
    envs = SequenceVecEnv(KIDS, 8, "random", seed=0, **settings)
    model = algorithm(policy, envs, n_steps=4, batch_size=32, n_epochs=1, seed=0).learn(32)
    model.save("ppo")
    twins = [SequenceVecEnv(KIDS, 8, "random", seed=1, **s) for s in (settings, {"history": 5})]
    for _ in range(2):
        seen = [env.reset() for env in twins]
    masks = twins[0].action_masks()
    if algorithm is MaskablePPO:
        expected = model.predict(seen[0], action_masks=masks, deterministic=True)[0]
    else:
        logits = model.policy.get_distribution(torch.from_numpy(seen[0])).distribution.logits
        expected = np.where(masks, logits.detach(), -np.inf).argmax(1)
    before = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    for bot in (Sb3Bot(KIDS, model=model), Sb3Bot(KIDS, model="ppo.zip")):
        history = seen[1]["history"][:, -bot.history :]
        actions = bot.choose_batch(seen[1]["observation"], masks, np.arange(8), history)
        assert actions.tolist() == expected.tolist()
    assert (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()) == before
    with pytest.raises(InputError, match="but <Rules 'classic'"):
        Sb3Bot(se.load_rules("classic"), model="ppo.zip")


def test_a_network_from_a_users_script_is_saved_as_weights():
    envs = SequenceVecEnv(KIDS, 2, "random", seed=0)
    model = MaskablePPO(sb3_policy(Net, KIDS, width=3), envs, n_steps=2, batch_size=4)
    save_policy(model.policy, "mine.safetensors")
    bot, (_, floats, masks) = NetworkBot(KIDS, weights="mine.safetensors", policy=Net), positions()
    expected = model.predict(floats, action_masks=masks, deterministic=True)[0]
    assert bot.choose_batch(floats, masks, np.arange(24)).tolist() == expected.tolist()
    with pytest.raises(InputError, match="give the environment history=3"):
        MaskablePPO(sb3_policy(Guesser, KIDS), envs)
    with pytest.raises(TypeError, match="sb3@model="):
        save_policy(MaskablePPO("MlpPolicy", envs).policy, "stock.safetensors", KIDS)


def test_the_window_policy_learns_under_autocast_and_loads_the_layers_of_release_0_1():
    envs = SequenceVecEnv(KIDS, 4, "random", seed=0)
    policy = MaskablePPO(WindowPolicy, envs, policy_kwargs={"rules": KIDS}).policy
    _, floats, masks = positions()
    with torch.autocast("cpu"):
        _, values, log_probs = policy(torch.from_numpy(floats), action_masks=masks)
    (values.sum() + log_probs.sum()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in policy.parameters())
    assert policy.module.moves.own.grad.any()
    policy.load_state_dict({name: value + 1 for name, value in policy.module.state_dict().items()})
    assert policy.module.moves.own.min() == 1
    save_policy(policy, "window.safetensors")
    view = se.Game(KIDS, 0).view()
    assert make_bot("window.safetensors", KIDS).choose(view) in view.legal_moves()


@pytest.mark.slow
def test_a_model_and_its_zip_are_the_same_bot_in_the_arenas_processes(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("sb3_network.py").write_text(MINE)
    envs = SequenceVecEnv(KIDS, 4, "greedy", seed=0)
    policy = sb3_policy(import_module("sb3_network").Net, KIDS)
    model = MaskablePPO(policy, envs, n_steps=4, batch_size=16, n_epochs=1, verbose=1).learn(16)
    model.save("ppo.zip")
    match = evaluate([model, "sb3@model=ppo.zip"], KIDS, games=20, workers=1).matches[0]
    assert match.score == 0.5
    sys.path.remove(str(Path.cwd())), sys.modules.pop("sb3_network")
    assert make_bot("sb3@model=ppo.zip", KIDS).choose(se.Game(KIDS, 0).view())
    with pytest.raises(InputError, match=r"name it as sb3@model=ppo\.zip"):
        make_bot("ppo.zip", KIDS)
