"""What is particular to Stable-Baselines3."""

import copy

import gymnasium
import numpy as np
import pytest
from reference.learners import ID, assert_same
from reference.setups import midgame

pytest.importorskip("sb3_contrib")

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecCheckNan, VecNormalize

from sequence_env.adapters.sb3 import SequenceVecEnv


@pytest.mark.filterwarnings("error")
def test_the_checker_passes_on_the_single_environment():
    check_env(gymnasium.make(ID, variant="kids"))


def test_it_plays_gymnasiums_games_and_nothing_returned_changes_later():
    settings = {"variant": "kids", "num_envs": 5, "max_turns": 16}
    ours = SequenceVecEnv(seed=2, **settings)
    theirs = gymnasium.make_vec(ID, autoreset_mode="SameStep", **settings)
    assert_same(ours.reset(), theirs.reset(seed=2)[0])
    lengths, returned, copies = np.zeros(5, int), [], []
    for _ in range(40):
        masks, actions = ours.action_masks(), theirs.random_actions()
        assert_same(get_action_masks(ours), theirs.action_masks())
        step = ours.step(actions)
        returned.append((masks, step))
        copies.append(copy.deepcopy(returned[-1]))
        observations, rewards, terminated, truncated, infos = theirs.step(actions)
        assert_same(step[:3], (observations, rewards, terminated | truncated))
        lengths += 1
        assert len(set(map(id, step[3]))) == 5
        for index, info in enumerate(step[3]):
            assert bool(info) == step[2][index]
            if info:
                assert_same(info["terminal_observation"], infos["final_obs"][index])
                assert info["TimeLimit.truncated"] == truncated[index]
                episode = info["episode"]
                assert (episode["r"], episode["l"]) == (rewards[index], lengths[index])
                lengths[index] = 0
    assert_same(returned, copies)


def test_a_seed_is_used_once():
    env = SequenceVecEnv("kids", 2, seed=1)
    first, second = env.reset(), env.reset()
    env.seed(1)
    assert np.array_equal(env.reset(), first)
    assert not np.array_equal(first, second)


def test_attributes_and_methods_by_game():
    env = SequenceVecEnv("kids", 3, seed=0, seat=1, render_mode="rgb_array")
    assert is_masking_supported(env)
    env.reset()
    assert_same(env.env_method("action_masks", indices=[2, 0]), list(env.action_masks()[[2, 0]]))
    assert env.get_attr("seat", 1) == [1]
    assert [game.to_move for game in env.get_attr("game")] == [1, 1, 1]
    assert not env.has_attr("note")
    with pytest.warns(UserWarning, match="changes no game"):
        env.set_attr("note", "a")
        env.set_attr("note", "b", indices=1)
    assert env.get_attr("note") == ["a", "b", "a"]
    env.set_attr("opponent", "random", indices=[2])
    assert env.get_attr("opponent") == ["greedy", "greedy", "random"]
    assert env.render().ndim == 3
    for call in (lambda: env.set_attr("seat", 0), lambda: env.env_method("jump")):
        with pytest.raises(AttributeError):
            call()


def test_options_hold_for_one_reset():
    env, game = SequenceVecEnv("kids", 2, seed=0), midgame("kids", {}, moves=5)
    env.set_options([{}, {"game": game}])
    env.reset()
    assert [env.game(slot).chips == game.chips for slot in (0, 1)] == [False, True]
    env.reset()
    assert env.game(1).turns < 2


def test_a_pools_member_is_known_from_the_reset_on():
    env = SequenceVecEnv("kids", 8, ["greedy", "random"], seed=0, max_episode_steps=2)
    env.reset()
    for _ in range(6):
        places = [info["opponent"] for info in env.reset_infos]
        assert [info["opponent"] for info in env.step(env.random_actions())[3]] == places
        assert set(places) == {0, 1}


@pytest.mark.slow
def test_the_plain_eval_callback_is_told_that_it_passes_no_mask():
    model = MaskablePPO("MlpPolicy", SequenceVecEnv("kids", 2), n_steps=2, batch_size=4, seed=0)
    callback = EvalCallback(SequenceVecEnv("kids", seed=0), eval_freq=2, verbose=0)
    with pytest.warns(UserWarning, match="MaskableEvalCallback"):
        model.learn(4, callback)


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_maskable_ppo_trains_through_wrappers_without_an_illegal_action():
    env = SequenceVecEnv("kids", 16, "random", illegal="raise", shaping=0.1)
    wrapped = VecNormalize(VecCheckNan(env, raise_exception=True))
    model = MaskablePPO("MlpPolicy", wrapped, n_steps=32, batch_size=512, n_epochs=1, seed=0)
    model.learn(512)
    assert {episode["r"] for episode in model.ep_info_buffer} == {-1, 1}
    results, _ = evaluate_policy(model, wrapped, 16, return_episode_rewards=True)
    assert len(results) == 16
    assert set(results) <= {-1, 0, 1}


@pytest.mark.slow
def test_a_model_with_a_history_trains_and_is_then_an_opponent():
    envs = SequenceVecEnv("kids", 4, "random", seed=0, history=3, illegal="raise")
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=4, batch_size=16, n_epochs=1).learn(16)
    single = gymnasium.make(ID, variant="kids", opponent=model, seat=1)
    single.reset(seed=0)
    start, game = next(single.unwrapped.game.replay()), single.unwrapped.game
    seen, info = gymnasium.make(ID, variant="kids", history=3).reset(options={"game": start})
    action, _ = model.predict(seen, action_masks=info["action_mask"], deterministic=True)
    assert game.history[0][1].action == action
