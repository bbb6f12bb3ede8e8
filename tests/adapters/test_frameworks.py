"""TorchRL, RLlib, SuperSuit and array conversion, for real. `make frameworks` installs them."""

import os
import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import sequence_env as se
from sequence_env import sequence_v0

# The RLlib example's settings, which Ray reads when it is imported; TorchRL may import it first.
for setting in ("ENABLE_AUTO_CONNECT", "ENABLE_WINDOWS_OR_OSX_CLUSTER", "USAGE_STATS_ENABLED"):
    os.environ[f"RAY_{setting}"] = "0"

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")]


def example(name, library):
    pytest.importorskip(library, reason=f"needs {library}; run `make frameworks`")
    return runpy.run_path(str(ROOT / "examples" / name))


@pytest.mark.parametrize(
    ("name", "library"), [("torchrl_self_play.py", "torchrl"), ("rllib_self_play.py", "ray")]
)
def test_the_example_learns(name, library, capsys, monkeypatch):
    main, rewards = example(name, library)["main"], []
    for arguments in (["--updates", "0"], []):
        monkeypatch.setattr("sys.argv", [name, *arguments])
        main()
        rewards.append(float(capsys.readouterr().out.split()[-1]))
    print("mean rewards before and after training:", rewards)
    assert rewards[0] < 0.35 < rewards[1]


def test_rllibs_own_loop_takes_the_examples_configuration(monkeypatch):
    make_config = example("rllib_self_play.py", "ray")["make_config"]
    # Its one need of a cluster is to store things for remote workers, of which there are none.
    monkeypatch.setattr("ray.put", lambda value: value)
    config = make_config(se.load_rules("kids")).training(train_batch_size_per_learner=256)
    algorithm = config.build_algo()
    assert algorithm.train()["env_runners"]["episode_len_mean"] > 7  # no forfeits
    algorithm.stop()


@pytest.mark.parametrize("settings", [{}, {"players": 3, "draw": "manual"}])
def test_torchrl_rolls_out_the_parallel_form_with_masks(settings):
    envs = pytest.importorskip("torchrl.envs")
    table = sequence_v0.parallel_env("kids", waiting_mask="pass", illegal="raise", **settings)
    env = envs.PettingZooWrapper(table, use_mask=True, return_state=True, seed=0)
    envs.check_env_specs(env)
    played = env.rollout(1000)
    assert played["player", "mask"].all()
    assert (
        played["next", "player", "reward"].sum(0).flatten().tolist() == table.unwrapped.game.rewards
    )


def test_torchrl_finds_every_seats_result_on_a_row_of_its_own():
    envs = pytest.importorskip("torchrl.envs")
    table = sequence_v0.OwnStepRewards(sequence_v0.env("kids", players=3, illegal="raise"))
    env = envs.PettingZooWrapper(table, use_mask=True, seed=0)
    envs.check_env_specs(env)
    played = env.rollout(1000)
    assert table.game.winner is not None
    for agent, result in zip(table.possible_agents, table.game.rewards, strict=True):
        own = played[played[agent, "mask"].flatten()]["next", agent]
        assert own["reward"].flatten().tolist() == [0] * (len(own) - 1) + [result]
        assert own["done"].flatten().tolist() == [False] * (len(own) - 1) + [True]


def test_the_docs_train_through_supersuit_on_different_games():
    pytest.importorskip("supersuit")
    page = (ROOT / "docs" / "frameworks.md").read_text(encoding="utf-8")
    exec(re.search(r"# supersuit_self_play.py\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["model"].num_timesteps == 1024
    assert len(np.unique(names["envs"].reset()["observation"], axis=0)) == 16


def test_a_forfeit_passes_through_numpy_to_torch():
    torch = pytest.importorskip("torch")
    pytest.importorskip("array_api_compat")
    env = gymnasium.wrappers.NumpyToTorch(gymnasium.make("Sequence-v0", variant="kids"))
    env.reset(seed=0)
    info = env.step(torch.tensor(0))[-1]
    assert info["illegal_action"] and all(map(torch.is_tensor, info.values()))
    for mode in ("sync", "vector_entry_point"):
        envs = gymnasium.wrappers.vector.NumpyToTorch(gymnasium.make_vec("Sequence-v0", 2, mode))
        envs.reset(seed=0)
        assert envs.step(torch.tensor([0, 0]))[-1]["illegal_action"].all()
