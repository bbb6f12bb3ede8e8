"""The AEC environment, and its turn-based parallel form."""

import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from pettingzoo.test import api_test, parallel_api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space
from reference.learners import assert_same
from reference.setups import WITH_HOUSE_RULES, everything, label, midgame
from scipy.stats import chisquare

import sequence_env as se
from sequence_env import sequence_v0

each_setup = pytest.mark.parametrize(("variant", "overrides"), WITH_HOUSE_RULES, ids=label)


def play_on(env, seed=0):
    """Finish the game at random. Returns each agent's `last()` at each of its steps."""
    rng, steps = np.random.default_rng(seed), {agent: [] for agent in env.agents}
    for agent in env.agent_iter():
        steps[agent].append(env.last())
        observation, _, terminated, truncated, _ = steps[agent][-1]
        legal = np.flatnonzero(observation["action_mask"])
        env.step(None if terminated or truncated else rng.choice(legal))
    return steps


# The checkers warn of dict observations and empty masks, except in PettingZoo's own games.
@pytest.mark.filterwarnings("ignore::UserWarning")
@each_setup
@pytest.mark.parametrize("settings", [{}, {"observation": "channels_last", "shaping": 0.3}])
def test_the_checkers_pass(variant, overrides, settings):
    def make():
        return sequence_v0.env(variant=variant, **overrides, **settings)

    api_test(make(), num_cycles=100)
    seed_test(make, num_cycles=20)
    check_state_space(make())
    check_state(make(), num_cycles=20)
    parallel_api_test(sequence_v0.parallel_env(variant, **overrides, **settings), num_cycles=200)


@pytest.mark.slow
def test_every_render_mode_works_without_a_screen(capsys, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    render_test(lambda render_mode: sequence_v0.env("kids", render_mode=render_mode))
    assert "fox" in capsys.readouterr().out


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_it_is_in_the_registry():
    env = pettingzoo.make("aec", "sequence_env/sequence-v0", variant="kids", players=3)
    assert env.possible_agents == ["player_0", "player_1", "player_2"]
    assert pettingzoo.make("parallel", "sequence_env/sequence_v0").unwrapped.rules.name == "classic"


@each_setup
def test_each_seat_observes_its_view_and_a_waiting_seats_mask_is_empty(variant, overrides):
    env = sequence_v0.env(variant=variant, **overrides)
    env.reset(seed=7)
    game, scale = env.unwrapped.game, se.observation_layout(env.rules).scale
    assert everything(game) == everything(se.Game(env.rules, seed=7))
    while not game.is_over:
        assert env.agent_selection == f"player_{game.to_move}"
        for seat, agent in enumerate(env.agents):
            seen, view = env.observe(agent), game.view(seat)
            assert_same(seen["observation"], view.observation() * scale)
            assert_same(seen["action_mask"], view.action_mask().astype(np.int8))
            assert seen["action_mask"].any() == (agent == env.agent_selection)
        env.step(game.legal_moves()[-1].action)


def test_hidden_cards_change_the_state_but_nothing_that_the_seat_gets():
    view = midgame("classic", {"players": 4}).view(1)
    first, second = sequence_v0.env(players=4), sequence_v0.env(players=4)
    first.reset(options={"game": view.sample(seed=1)})
    second.reset(options={"game": view.sample(seed=2)})
    assert_same(first.observe("player_1"), second.observe("player_1"))
    assert first.infos == second.infos
    assert not np.array_equal(first.state(), second.state())
    rules = first.rules
    hands = first.state()[se.observation_layout(rules).size :].reshape(4, -1) * rules.copies
    held = [[hand.count(card) for card in rules.cards] for hand in first.game.hands]
    assert hands.tolist() == held
    assert first.state() in first.state_space


@pytest.mark.parametrize(
    ("teams", "action", "rewards"),
    [
        (2, "5S e1", [1, -1] * 3),
        (3, "5S e1", [-0.5, -0.5, 1] * 2),
        (2, 0, [-1, 1] * 3),
        (3, 0, [0.5, 0.5, -1] * 2),
    ],
)
def test_a_win_and_a_forfeit_pay_whole_teams(teams, action, rewards):
    env = sequence_v0.env(players=6, teams=teams, sequences_to_win=1)
    chips = dict.fromkeys(["b1", "c1", "d1"], 2 % teams)
    hands = [[], [], ["5S"], [], [], []]
    env.reset(options={"game": se.Game.from_position(env.rules, chips, hands=hands, to_move=2)})
    env.step(action)
    assert list(env.rewards.values()) == rewards
    endings = [last for (last,) in play_on(env).values()]
    assert [ending[1:4] for ending in endings] == [(reward, True, False) for reward in rewards]
    infos = [ending[4] for ending in endings]
    if action == 0:
        assert infos[2]["illegal_action"]
        assert "free space" in infos.pop(2)["illegal_reason"]
    assert infos == [{"forfeited_by": "player_2"} if action == 0 else {}] * len(infos)


def test_running_out_of_turns_truncates_every_seat_even_one_that_never_moved():
    env = sequence_v0.env("kids", players=4, max_turns=2, shaping=1)
    env.reset(seed=0)
    assert [steps[-1][1:4] for steps in play_on(env).values()] == [(0, False, True)] * 4
    assert env.agents == []


def test_max_cycles_gives_each_seat_that_many_turns_from_any_start():
    env = sequence_v0.env("kids", players=3, max_cycles=2, shaping=1, gamma=1)
    for turns in (6, 12):
        env.reset(seed=0, options={"game": env.game} if turns > 6 else None)
        for steps in play_on(env).values():
            assert steps[-1][2:4] == (False, True)
            assert sum(step[1] for step in steps) == pytest.approx(0)
        assert env.game.turns == turns


def test_unmasked_play_warns_once():
    env = sequence_v0.env("kids")
    with pytest.warns(UserWarning, match="action mask") as caught:
        for _ in range(50):
            env.reset()
            env.step(0)
    assert len(caught) == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_forms_for_other_libraries_change_only_the_key_and_the_empty_masks():
    plain = sequence_v0.parallel_env("kids", players=3)
    other = sequence_v0.parallel_env(
        "kids", players=3, waiting_mask="pass", observation_key="observations"
    )
    parallel_api_test(other, num_cycles=100)
    expected, seen = plain.reset(seed=0)[0], other.reset(seed=0)[0]
    while True:
        for agent, parts in expected.items():
            mask = parts["action_mask"].copy()
            mask[145] |= not mask.any()
            assert_same(seen[agent], {"observations": parts["observation"], "action_mask": mask})
            assert seen[agent] in other.observation_space(agent)
        if not plain.agents:
            break
        actions = {agent: parts["action_mask"].argmax() for agent, parts in seen.items()}
        expected, seen = plain.step(actions)[0], other.step(actions)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("settings", [{}, {"shaping": 0.5}, {"max_cycles": 2}])
def test_own_step_rewards_pays_and_ends_each_seat_on_its_own_steps(settings):
    plain = sequence_v0.env("kids", players=3, **settings)
    env = sequence_v0.OwnStepRewards(copy.deepcopy(plain))
    env.reset(seed=3)
    paid, rng = {agent: [] for agent in env.agents}, np.random.default_rng(0)
    while not all(env.terminations[agent] or env.truncations[agent] for agent in paid):
        mover = env.agent_selection
        env.step(rng.choice(np.flatnonzero(env.observe(mover)["action_mask"])))
        assert not any(reward for agent, reward in env.rewards.items() if agent != mover)
        paid[mover].append((env.rewards[mover], env.terminations[mover], env.truncations[mover]))
    plain.reset(seed=3)
    assert paid == {agent: [last[1:4] for last in steps] for agent, steps in play_on(plain).items()}
    play_on(env)
    assert env.agents == []
    api_test(env, num_cycles=100)


@pytest.mark.parametrize(("illegal", "action"), [("raise", 0), ("forfeit", 999), ("forfeit", None)])
def test_a_refused_action_changes_nothing(illegal, action):
    env = sequence_v0.env(illegal=illegal)
    env.reset(seed=0)
    with pytest.raises(se.IllegalMove):
        env.step(action)
    assert (env.game.history, env.game.is_over, env.agent_selection) == ([], False, "player_0")


@pytest.mark.parametrize(("key", "cause"), [("seed", "reset"), ("opponent", "takes no opponent")])
def test_another_environments_keyword_is_refused(key, cause):
    with pytest.raises(TypeError, match=cause):
        sequence_v0.env(**{key: 1})


def test_calls_out_of_order_ask_for_a_reset():
    env = sequence_v0.env("kids")
    for call in (env.last, env.state, env.agent_iter, lambda: env.observe("player_0")):
        with pytest.raises(ResetNeeded):
            call()
    env.reset()
    play_on(env)
    with pytest.raises(ResetNeeded):
        env.step(None)


@each_setup
def test_shaping_changes_no_agents_discounted_return(variant, overrides):
    env = sequence_v0.env(variant, **overrides, shaping=0.5, gamma=0.9)
    env.reset(seed=1)
    for seat, steps in enumerate(play_on(env).values()):
        before_moving, *rewards = (step[1] for step in steps)
        discounts = 0.9 ** np.arange(len(rewards))
        assert before_moving == 0
        assert any(rewards[:-1])
        assert discounts @ rewards == pytest.approx(discounts[-1] * env.game.rewards[seat])


def test_copies_go_on_identically_into_the_next_game():
    env = sequence_v0.env("kids")
    env.reset(seed=0)
    env.step(env.game.legal_moves()[0])
    played = []
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        first = play_on(twin)
        twin.reset()
        played.append((first, play_on(twin)))
    assert_same(played[0], played[2])
    assert_same(played[1], played[2])
    assert env.game.seed != 0


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_the_parallel_form_pays_at_the_end_and_nothing_returned_changes_later(dtype):
    env = sequence_v0.parallel_env("kids", players=3, dtype=dtype)
    returned = [env.reset(seed=0)]
    copies = copy.deepcopy(returned)
    while env.agents:
        masks = {agent: seen["action_mask"] for agent, seen in returned[-1][0].items()}
        returned.append(env.step({agent: mask.argmax() for agent, mask in masks.items()}))
        copies.append(copy.deepcopy(returned[-1]))
    assert sorted(returned[-1][1].values()) == [-0.5, -0.5, 1]
    env.reset()
    assert_same(returned, copies)


def test_the_action_space_samples_as_discrete_does():
    space = sequence_v0.env("kids").action_space("player_0")
    assert space == Discrete(146)
    space.seed(0)
    mask = np.zeros(146, np.int8)
    assert space.sample(mask) == 0
    mask[[0, 70, 145]] = 1
    actions, counts = np.unique([space.sample(mask) for _ in range(900)], return_counts=True)
    assert actions.tolist() == [0, 70, 145]
    assert chisquare(counts).pvalue > 1e-4
    for bad in (mask * 2, mask[1:], mask.astype(bool)):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            space.sample(bad)


def test_a_seat_chooses_what_locks_even_in_its_last_cycle():
    env = sequence_v0.env("kids", claims="choose", line=3, sequences_to_win=6, shaping=1, gamma=1)
    env.reset(seed=0)
    for steps, reward in zip(play_on(env).values(), env.game.rewards, strict=True):
        assert sum(step[1] for step in steps) == pytest.approx(reward)
    asked = next(game for game in env.game.replay() if game.phase == "lock")
    before = next(g for g in env.game.replay() if len(g.history) == len(asked.history) - 3)
    assert before.turns == asked.turns - 3
    before.play(asked.history[-3][1])
    short = sequence_v0.env(env.rules, max_cycles=1)
    short.reset(options={"game": before})
    for _, move in asked.history[-2:]:
        short.step(move)
    assert not any(short.truncations.values())
    play_on(short)
    assert short.game.turns == asked.turns and short.game.phase == "play"
