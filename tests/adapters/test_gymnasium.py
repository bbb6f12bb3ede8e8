"""What is particular to the Gymnasium environments."""

import copy
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from reference.learners import ID, assert_same
from reference.setups import WITH_HOUSE_RULES, label, midgame

import sequence_env as se
from sequence_env.adapters import gymnasium_vector
from sequence_env.adapters.gymnasium_vector import RecordEpisodeStatistics, SequenceVectorEnv

each_mode = pytest.mark.parametrize("mode", list(AutoresetMode))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("variant", "overrides"), WITH_HOUSE_RULES, ids=label)
@pytest.mark.parametrize("form", [{}, {"observation": "channels_last", "dtype": "uint8"}])
def test_the_checker_passes(variant, overrides, form):
    env = gymnasium.make(ID, variant=variant, **overrides, **form)
    check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.slow
def test_the_id_alone_finds_the_package_and_imports_nothing_heavy():
    script = (
        f"import gymnasium, sys; gymnasium.make({ID!r}).reset(); "
        "print({'torch', 'matplotlib', 'sequence_agents'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.slow
def test_rendering():
    env = gymnasium.make(ID, variant="kids", render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().shape[2] == 3
    envs = gymnasium.make_vec(ID, 2, variant="kids", render_mode="ansi")
    envs.reset(seed=0)
    first, second = envs.render()
    assert "fox" in first != second
    envs.close()
    with pytest.raises(ValueError, match="rgb_array"):
        gymnasium.make_vec(ID, 2, render_mode="rgb")


def test_calls_out_of_order_ask_for_a_reset():
    env, envs = gymnasium.make(ID, variant="kids").unwrapped, gymnasium.make_vec(ID, 2)
    for call in (lambda: env.step(0), env.action_masks, lambda: envs.step([0, 0])):
        with pytest.raises(ResetNeeded):
            call()
    env.reset(seed=0)
    assert "free space" in env.step(0)[-1]["illegal_reason"]
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_reset_continues_a_given_game_without_touching_it():
    game = midgame("kids", {}, moves=5)
    env = gymnasium.make(ID, variant="kids")
    _, info = env.reset(options={"game": game})
    assert info["seat"] == game.to_move
    env.step(env.action_space.sample(info["action_mask"]))
    assert env.unwrapped.game.history[:5] == game.history
    with pytest.raises(ValueError, match="other rules"):
        env.reset(options={"game": se.Game(se.load_rules("travel"))})


@pytest.mark.parametrize("opponent", ["greedy", "heuristic"])
def test_the_vector_continues_a_given_game_in_the_slots_that_it_resets(opponent):
    game = midgame("kids", {}, moves=5)
    native, sync = (
        gymnasium.make_vec(ID, 3, mode, variant="kids", opponent=opponent)
        for mode in (None, "sync")
    )
    returned = []
    for envs in (native, sync):
        envs.reset(seed=[1, 2, 3])
        options = {"game": game, "reset_mask": np.array([True, False, True])}
        observations, _ = envs.reset(options=options)
        masks = native.action_masks() if envs is native else np.stack(sync.call("action_masks"))
        returned.append((observations, envs.step(masks.argmax(axis=1))[0]))
    assert_same(*returned)
    assert [native.game(slot).turns > game.turns for slot in range(3)] == [True, False, True]
    with pytest.warns(UserWarning, match="ignores the option 'gmae'; did you mean 'game'"):
        native.reset(options={"gmae": game})


@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=3)])
def test_np_random_decides_the_games_as_its_seed_does(make):
    def three_resets(env, seed=None):
        return [env.reset(seed=seed), env.reset(), env.reset()]

    env = make(ID, variant="kids")
    own_seed = env.np_random_seed
    assert_same(three_resets(env), three_resets(make(ID, variant="kids"), own_seed))
    env.np_random = np.random.default_rng(5)
    assert_same(three_resets(env), three_resets(env, seed=5))
    with pytest.raises(TypeError, match="Generator"):
        env.np_random = 5


def test_a_forfeits_info_holds_only_numbers_for_wrappers_to_convert():
    env = gymnasium.make(ID, variant="kids")
    env.reset(seed=0)
    info = env.step(0)[-1]
    assert {np.asarray(value).dtype.kind for value in info.values()} == {"b", "i"}
    assert "free space" in info["illegal_reason"] == info.get("illegal_reason")


def test_shaping_pays_for_progress():
    env = gymnasium.make(ID, variant="kids", shaping=1, gamma=1)
    game = se.Game.from_position(env.unwrapped.rules, {"b1": 0}, hands=[["kangaroo"], []])
    env.reset(options={"game": game})
    # Three of four cells, against the free corner that the other team has.
    assert env.step("kangaroo c1")[1] == pytest.approx((3 / 4) ** 2 - (1 / 4) ** 2)


@each_mode
@pytest.mark.parametrize(
    "settings",
    [
        {"variant": "kids", "players": 3, "max_turns": 20, "shaping": 0.5},
        {"variant": "travel", "draw": "manual", "opponent": "random", "dtype": "uint8"},
        {"variant": "kids", "players": 4, "line": 2, "observation": "channels_first"},
        {
            "variant": "kids",
            "max_episode_steps": 9,
            "shaping": 0.5,
            "opponent": ["greedy", "random"],
        },
        {"variant": "kids", "players": 4, "teams": 2, "partner": "heuristic"},
        {"variant": "kids", "players": 3, "history": 6, "hands": True},
        {
            "variant": "melbourne",
            "breakable": True,
            "free_spaces": False,
            "history": 4,
            "shaping": 1,
        },
    ],
    ids=label,
)
def test_the_native_env_returns_what_sync_vector_env_does(mode, settings):
    """Masks, infos, final observations and all; and nothing that it returned changes later."""
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **settings)
    assert isinstance(native, SequenceVectorEnv)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == sync.observation_space
    assert native.action_space == sync.action_space
    returned, expected = [native.reset(seed=[5, 9, 2, 7])], [sync.reset(seed=[5, 9, 2, 7])]
    ends = 0
    for index in range(90):
        actions = native.random_actions()
        actions[1] *= index % 25 != 3  # now and then, an action that is mostly illegal
        returned.append(native.step(actions))
        observations, rewards, terminated, truncated, infos = copy.deepcopy(sync.step(actions))
        expected.append((observations, rewards.astype(np.float32), terminated, truncated, infos))
        assert returned[-1][0] in native.observation_space
        ended = terminated | truncated
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            returned.append(native.reset(options={"reset_mask": ended})[0])
            expected.append(sync.reset(options={"reset_mask": ended})[0])
    assert ends >= 4
    assert_same(returned, expected)


def test_without_autoreset_an_ended_game_must_be_reset():
    envs = gymnasium.make_vec(ID, 3, variant="kids", autoreset_mode="Disabled")
    envs.reset(seed=0)
    terminated = envs.step(envs.random_actions() * [1, 0, 1])[2]
    assert terminated.tolist() == [False, True, False]
    with pytest.raises(ResetNeeded, match="game 1 is over"):
        envs.step(envs.random_actions())
    with pytest.raises(ValueError, match="reset_mask"):
        envs.reset(options={"reset_mask": [1]})
    kept = envs.game(0).view()
    _, infos = envs.reset(seed=4, options={"reset_mask": terminated})
    assert envs.game(0).view() == kept
    assert infos["action_mask"].any(axis=1).all()


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
def test_one_bad_action_moves_no_game(illegal):
    envs = gymnasium.make_vec(ID, 3, illegal=illegal)
    envs.reset(seed=0)
    before = [envs.game(index).view() for index in range(3)]
    actions = envs.random_actions()
    actions[1:] = (0, 9999) if illegal == "forfeit" else (actions[1], 0)
    with pytest.raises(se.IllegalMove, match="slot 2"):
        envs.step(actions)
    with pytest.raises(ValueError, match=r"shape \(3,\)"):
        envs.step(actions[:2])
    assert [envs.game(index).view() for index in range(3)] == before


def decks(num_envs, seed):
    envs = gymnasium.make_vec(ID, num_envs, seat=0)
    found = []
    for next_seed in (seed, None, None):
        envs.reset(seed=next_seed)
        found.append([tuple(envs.game(index).deck) for index in range(num_envs)])
    return found


def test_a_slots_games_depend_on_the_seed_alone_and_no_two_seeds_share_one():
    assert [deals[:3] for deals in decks(8, seed=0)] == decks(3, seed=0)
    assert len({deck for seed in (0, 1) for deals in decks(8, seed) for deck in deals}) == 48


@each_mode
def test_episode_statistics_add_up(mode):
    envs = gymnasium.make_vec(ID, 8, variant="kids", max_turns=4, autoreset_mode=mode)
    recorded = RecordEpisodeStatistics(envs)
    recorded.reset(seed=0)
    for _ in range(12):
        _, _, terminated, truncated, _ = recorded.step(envs.random_actions())
        if mode is AutoresetMode.DISABLED and truncated.any():
            recorded.reset(options={"reset_mask": terminated | truncated})
    assert len(recorded.length_queue) >= 30
    assert min(recorded.length_queue) == 2


def test_same_step_warns_under_a_gymnasium_that_miscounts(monkeypatch):
    monkeypatch.setattr(gymnasium_vector, "_MISCOUNTS", True)
    with pytest.warns(UserWarning, match="RecordEpisodeStatistics miscounts"):
        gymnasium.make_vec(ID, 2, autoreset_mode="SameStep")


def test_the_action_space_draws_what_gymnasiums_does():
    env = gymnasium.make(ID, variant="kids")
    mask, drawn = env.reset(seed=0)[1]["action_mask"], []
    for space in (env.action_space, gymnasium.spaces.Discrete(146)):
        space.seed(3)
        drawn.append([space.sample(mask) for _ in range(50)])
    assert_same(*drawn)
