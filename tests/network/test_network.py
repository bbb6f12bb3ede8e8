"""The network plays the same with and without torch, and its weights are guarded."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from gymnasium import spaces
from reference.setups import BOARDS, made_up_rules
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.bots.loading import shipped
from sequence_agents.network import tensor_files
from sequence_agents.network.embeddings import BOARD, MOVES
from sequence_agents.network.kernels.choice import sample_actions
from sequence_agents.network.token_lists import tokenize
from sequence_agents.network.torch_module import TorchNetwork
from sequence_agents.network.weights import OtherRulesWarning, Weights, load_weights
from sequence_agents.training import WindowPolicy, save_policy, sparse
from sequence_agents.training.networks import BUILT_IN
from sequence_env.adapters.sb3 import SequenceVecEnv

SHIPPED = sorted(shipped.FOLDER.rglob("*.safetensors"))


def positions(rules, size=96):
    """Observations and masks from all stages of random games."""
    batch = se.Batch(rules, size, seed=3)
    step = batch.reset()
    for turn in range(size):
        batch.step(batch.random_actions())
        step = batch.reset(where=np.arange(size) == turn)
    return step.observation, step.action_mask


def noisy_module(rules, policy="window", **options):
    torch.manual_seed(0)
    module = BUILT_IN[policy](rules, **options)
    for parameter in module.parameters():
        parameter.data += 0.05 * torch.randn(parameter.shape)
    return TorchNetwork(module, rules)


def assert_agrees(module, weights):
    observations, masks = positions(weights.rules)
    expected, expected_values = module.evaluate(observations, masks)
    expected = torch.as_tensor(expected).log_softmax(1).numpy()
    logits, values = weights.network().evaluate(observations, masks)
    assert np.array_equal(np.isfinite(logits), masks)
    log_probs = torch.as_tensor(logits).log_softmax(1).numpy()
    np.testing.assert_allclose(log_probs[masks], expected[masks], rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(values, expected_values, atol=1e-4)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_shipped_weights_agree_with_torch_and_have_their_record(path):
    weights = load_weights(path)
    module = noisy_module(weights.rules, width=len(weights.tensors["trunk.bias"]))
    module.load_weights(weights.tensors)
    assert_agrees(module, weights)
    record = json.loads(path.with_suffix(".json").read_text())
    assert record["steps"] == weights.steps >= record["settings"]["steps"]
    assert record["commands"][0].startswith("sequence train") and record["cpu_seconds"] > 0


def test_shipped_weights_cover_every_variant_in_under_20_mb():
    assert {load_weights(path).rules.name for path in SHIPPED} == set(se.builtin_variants())
    assert sum(p.stat().st_size for p in shipped.FOLDER.parents[1].rglob("*.safetensors")) < 20e6


@pytest.mark.parametrize(
    ("policy", "width"), [("window", 64), ("window", 24), ("window", 128), ("mlp", 32)]
)
@pytest.mark.parametrize(
    "rules",
    [
        se.load_rules("kids", players=4, draw="manual", claims="choose"),
        se.load_rules("classic", line=7),
        se.load_rules("melbourne", players=4, breakable=True),
    ],
    ids=repr,
)
def test_any_network_agrees_with_torch(rules, policy, width):
    module = noisy_module(rules, policy, width=width)
    assert_agrees(module, Weights(policy, rules, module.weights()))


@pytest.mark.parametrize("policy", ["window", "mlp"])
def test_a_row_does_not_depend_on_its_batch(policy):
    rules = se.load_rules("kids")
    network = Weights(policy, rules, noisy_module(rules, policy).weights()).network()
    observations, masks = positions(rules)
    together = network.evaluate(observations, masks)[0]
    for row in (0, 41, 95):
        alone = network.evaluate(observations[row : row + 1], masks[row : row + 1])[0]
        assert np.array_equal(alone[0], together[row])


@pytest.mark.parametrize("width", [64, 80])
def test_compiled_gradients_match_stock_torch(monkeypatch, width):
    rules = se.load_rules("classic")
    network, (observations, masks) = noisy_module(rules, width=width), positions(rules)

    def gradients():
        network.module.zero_grad()
        logits, values, _ = network.forward(observations)
        (values.square().mean() + logits[torch.as_tensor(masks)].square().mean()).backward()
        return [parameter.grad.clone() for parameter in network.module.parameters()]

    compiled = gradients()
    monkeypatch.setattr(sparse, "_is_compiled_for", lambda table: False)
    for ours, stock in zip(compiled, gradients(), strict=True):
        assert stock.norm() > 0 and (ours - stock).norm() < 1e-3 * stock.norm()


@pytest.mark.parametrize("more", [{"draw": "manual"}, {"draft": 8, "heart": "b1 c1 e5 f7 j9"}])
@pytest.mark.parametrize("players", [2, 3, 12])
def test_any_bytes_give_tokens_of_the_vocabulary(players, more):
    rules = se.load_rules("classic", players=players, claims="choose", **more)
    rng = np.random.default_rng(players)
    shape = (60, se.observation_layout(rules).size)
    density = rng.random((60, 1))
    observations = (rng.integers(256, size=shape) * (rng.random(shape) < density)).astype(np.uint8)
    tokens = tokenize(rules, observations, np.ones((60, rules.action_count), bool))
    for items, end, embedding in (
        (tokens.board, tokens.board_starts[-1], BOARD),
        (tokens.moves, tokens.move_starts[-1], MOVES),
    ):
        assert end < len(items)
        assert items[:end].min() >= 0 and items[:end].max() < (
            len(embedding.scale) if rules.draft else embedding.plain
        )


def test_sampling_follows_the_softmax():
    chances = np.array([0.2, 0, 0.5, 0.3, 0])
    logits = np.tile(np.float32([np.log(p) + 3 if p else -np.inf for p in chances]), (1000, 1))
    actions, log_probs = np.empty(1000, np.int64), np.empty(1000, np.float32)
    sample_actions(logits, (np.arange(1000) + 0.5) / 1000, actions, log_probs)
    assert np.bincount(actions, minlength=5).tolist() == [200, 0, 500, 300, 0]
    np.testing.assert_allclose(np.exp(log_probs), chances[actions], rtol=1e-5)


def test_the_policy_trains_under_stock_maskable_ppo_and_then_plays(tmp_path):
    rules = se.load_rules("kids")
    env = SequenceVecEnv(variant="kids", num_envs=16, opponent="random", seed=0)
    model = MaskablePPO(WindowPolicy, env, n_steps=8, n_epochs=1, policy_kwargs={"rules": rules})
    before = model.policy.module.moves.own.clone()
    model.learn(128)
    assert not torch.equal(before, model.policy.module.moves.own)
    save_policy(model.policy, tmp_path / "mine.safetensors")
    view = se.Game(rules, seed=1).view()
    floats = view.observation() * se.observation_layout(rules).scale
    action, _ = model.predict(floats, deterministic=True, action_masks=view.action_mask())
    assert make_bot(tmp_path / "mine.safetensors", rules).choose(view).action == action


def test_the_policy_refuses_observations_that_a_wrapper_has_changed():
    env = SequenceVecEnv(variant="kids", num_envs=4, opponent="random", seed=0)
    options = {"n_steps": 16, "policy_kwargs": {"rules": env.rules}}
    with pytest.raises(se.InputError, match="VecNormalize needs norm_obs=False"):
        MaskablePPO(WindowPolicy, VecNormalize(env), **options).learn(64)
    policy = (
        MaskablePPO(WindowPolicy, VecNormalize(env, norm_obs=False), **options).learn(64).policy
    )
    floats = torch.as_tensor(env.reset())
    for changed in (2 * floats, floats / 2, floats - 1, floats + 0.01, floats * np.nan):
        with pytest.raises(se.InputError, match="have been changed"):
            policy.predict_values(changed)


def test_the_policy_refuses_an_environment_of_other_rules():
    space = spaces.Box(0, 1, (se.observation_layout(se.load_rules("kids")).size,))
    with pytest.raises(ValueError, match="needs the flat observation of <Rules 'classic'"):
        WindowPolicy(space, spaces.Discrete(146), lambda _: 0.1, rules=se.load_rules("classic"))


@pytest.mark.slow
def test_the_network_bots_play_without_torch():
    code = (
        "import sys, sequence_env as se, sequence_agents as agents\n"
        "rules = se.load_rules('kids')\n"
        "for name in ('ppo', 'expert', 'champion'):\n"
        "    agents.make_bot(name, rules).choose(se.Game(rules, 0).view())\n"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


KIDS = shipped.FOLDER / "kids.safetensors"


def flip_a_bit(content):
    return content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: b"", "damaged"),
        (flip_a_bit, "checksum"),
        (lambda content: content.replace(b'hand_size\\": 3', b'hand_size\\": 4'), "checksum"),
        (lambda content: content.replace(b'format\\": 2', b'format\\": 3'), "format 3.*upgrade"),
        (lambda content: safetensors.numpy.save({"w": np.ones(3)}), "not written by sequence-env"),
        (lambda content: tensor_files.encode("training state", {}, {}), "holds a training state"),
    ],
)
def test_damaged_weights_are_refused(tmp_path, damage, cause):
    (tmp_path / "bad.safetensors").write_bytes(damage(KIDS.read_bytes()))
    with pytest.raises(ValueError, match=f"bad.safetensors.*{cause}"):
        make_bot(tmp_path / "bad.safetensors", se.load_rules("kids"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda bias: bias[:5], "holds no network"), (lambda bias: bias * np.nan, "not finite")],
)
def test_wrong_tensors_are_refused(tmp_path, change, cause):
    weights = load_weights(KIDS)
    tensors = {**weights.tensors, "trunk.bias": change(weights.tensors["trunk.bias"])}
    dataclasses.replace(weights, tensors=tensors).save(tmp_path / "bad.safetensors")
    with pytest.raises(ValueError, match=cause):
        load_weights(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (se.load_rules("classic"), "another board"),
        (se.load_rules("kids", players=3), "players 2, not 3"),
        (se.load_rules("kids", hand_size=4), "hand_size 3, not 4"),
        (se.load_rules("kids", draft=2, heart="c3 d3"), "draft 0, not 2; heart none, not c3,d3"),
    ],
)
def test_weights_play_other_rules_and_say_so_once(rules, cause, tmp_path):
    (path := tmp_path / "mine.safetensors").write_bytes(KIDS.read_bytes())
    with pytest.warns(OtherRulesWarning, match=f"mine.*other rules.*kids.*{cause}") as said:
        bots = [make_bot(name, rules) for name in (path, f"champion@weights={path}")]
    assert len(said) == 1
    assert all(cause in bot.other_rules for bot in bots)
    view = se.Game(rules, seed=2).view()
    assert bots[0].choose(view) in view.legal_moves()


def test_a_compacted_file_is_smaller_and_holds_the_same(tmp_path):
    weights = load_weights(KIDS)
    weights.save(path := tmp_path / "whole.safetensors")
    content = tensor_files.compacted("network", path.read_bytes())
    assert len(content) < 0.6 * path.stat().st_size
    tensors, _ = tensor_files.decode("network", content, "")
    assert tensors.keys() == weights.tensors.keys()
    assert all(np.array_equal(tensors[name], weights.tensors[name]) for name in tensors)


def test_who_starts_does_not_matter_to_weights():
    rules = se.load_rules("kids", first="cut", max_turns=50)
    view = se.Game(rules, seed=2).view()
    bot = make_bot(KIDS, rules)
    assert bot.choose(view) in view.legal_moves() and not bot.other_rules


def test_shipped_weights_follow_the_same_rule_on_a_board_of_their_size():
    rules = se.load_rules("classic", line=4, exchanges=7)
    with pytest.warns(OtherRulesWarning, match="shipped.*line 5, not 4"):
        assert "line 5, not 4" in make_bot("ppo", rules).other_rules
    assert shipped.has_suitable_network(se.load_rules("kids", players=4, breakable=True))
    assert not shipped.has_suitable_network(rules)
    assert not shipped.has_suitable_network(se.load_rules("kids", heart="c3 d3"))
    with pytest.raises(ValueError, match=r"no shipped network.*sequence train"):
        make_bot("ppo", made_up_rules(**BOARDS["holes"]))
