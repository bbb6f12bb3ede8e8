"""`history=` and `hands=` in every environment, and bots that read a history there."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, seed_test
from reference.learners import ID, Single, Vector, assert_same, each_learner, first_legal
from reference.setups import hands, history, midgame

from sequence_env import sequence_v0

KIDS = {"variant": "kids", "players": 3}


class Remembering:
    """Its moves depend on all that it is given."""

    history = 7

    def __init__(self, rules=None, seed=None):
        self.asked = []

    def choose_batch(self, observations, masks, seeds, history):
        self.asked.append((observations, masks, seeds, history))
        ranks = history.sum(axis=(1, 2)) % masks.sum(axis=1)
        return [np.flatnonzero(mask)[rank] for mask, rank in zip(masks, ranks, strict=True)]


@pytest.mark.parametrize("opponent", ["greedy", "heuristic", Remembering])
@pytest.mark.parametrize("form", [{}, {"observation": "channels_last", "dtype": "uint8"}])
def test_the_single_environment_gives_its_games_history_and_hands(opponent, form):
    plain, env = (
        gymnasium.make(ID, **KIDS, opponent=opponent, draw="manual", **form, **more).unwrapped
        for more in ({}, {"history": 5, "hands": True})
    )
    for seed in (0, None):
        (expected, *_), (seen, info), ended = plain.reset(seed=seed), env.reset(seed=seed), False
        while True:
            assert seen in env.observation_space
            assert_same(seen["observation"], expected)
            assert seen["history"].tolist() == history(env.game, 5, env.seat)
            assert info["hands"].tolist() == hands(env.game, env.seat)
            if ended:
                break
            action = first_legal(info["action_mask"])
            (expected, *_, unasked), (seen, _, ended, _, info) = (
                plain.step(action),
                env.step(action),
            )
            assert "hands" not in unasked


def test_stable_baselines_gives_what_its_own_vector_of_single_environments_does():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from sequence_env.adapters.sb3 import SequenceVecEnv

    settings = {**KIDS, "history": 5, "hands": True, "max_turns": 12}
    ours = SequenceVecEnv(seed=0, **settings)
    theirs = vec_env.DummyVecEnv([partial(gymnasium.make, ID, **settings)])
    theirs.seed(0)
    assert_same(ours.reset(), theirs.reset())
    for _ in range(20):
        actions = ours.random_actions()
        (*step, (info,)), (*expected, (wanted,)) = ours.step(actions), theirs.step(actions)
        assert_same(step, expected)
        assert_same(ours.reset_infos[0]["hands"], theirs.reset_infos[0]["hands"])
        for key in ("hands", "terminal_observation"):
            assert_same(info.get(key, 0), wanted.get(key, 0))


@each_learner
def test_a_bot_that_comes_later_gets_its_whole_history_and_the_learner_only_its_own(learner):
    single, table = (kind(**KIDS, history=2) for kind in (Single, learner))
    bots = Remembering(), Remembering()
    for each, bot in zip((single, table), bots, strict=True):
        getattr(each.env, "set_attr", partial(setattr, each.env))("opponent", bot)
    for _ in range(3):
        assert_same(single.episode().observation, table.episode().observation)
    assert_same(*(bot.asked for bot in bots))
    assert bots[0].asked[-1][3].shape == (1, 7, 2)


@pytest.mark.parametrize("learner", [Single, Vector])
def test_twin_games_differ_in_their_labels_alone(learner):
    view, shown = midgame("kids", {"players": 3}, moves=8).view(), []
    for seed in (1, 2):
        env = learner(**KIDS, history=16, hands=True).env
        seen, info = env.reset(seed=0, options={"game": view.sample(seed)})
        assert np.squeeze(seen["history"]).tolist() == history(view, 16)
        shown.append((info.pop("hands"), seen, info))
    assert_same(shown[0][1:], shown[1][1:])
    assert not np.array_equal(shown[0][0], shown[1][0])


@each_learner
def test_asking_for_hands_gives_a_bot_nothing_more(learner):
    bots = Remembering(), Remembering()
    for bot, labels in zip(bots, (False, True), strict=True):
        learner(**KIDS, opponent=bot, hands=labels).episode()
    assert_same(*(bot.asked for bot in bots))


def test_each_of_pettingzoos_agents_counts_the_seats_from_its_own():
    env = sequence_v0.env(**KIDS, history=4, hands=True, observation_key="observations")
    for seed in (0, 1):
        env.reset(seed=seed)
        for action in [None] * 6 + [0]:  # The last is a forfeit.
            env.step(env.game.legal_moves()[0] if action is None else action)
            for seat, agent in enumerate(env.agents):
                assert env.observe(agent) in env.observation_space(agent)
                assert env.observe(agent)["history"].tolist() == history(env.game, 4, seat)
                assert env.infos[agent]["hands"].tolist() == hands(env.game, seat)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_checkers_pass():
    settings = {**KIDS, "history": 16, "hands": True}
    check_env(gymnasium.make(ID, **settings).unwrapped, skip_render_check=True)
    api_test(sequence_v0.env(**settings), num_cycles=50)
    seed_test(partial(sequence_v0.env, **settings), num_cycles=10)
    parallel_api_test(sequence_v0.parallel_env(**settings), num_cycles=50)
    baselines = pytest.importorskip("stable_baselines3.common.env_checker")
    baselines.check_env(gymnasium.make(ID, **settings))
