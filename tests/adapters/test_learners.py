"""What the Gymnasium, Gymnasium vector and Stable-Baselines3 environments all promise."""

import copy
import pickle
import random
import warnings
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from reference.learners import Baselines, Single, Vector, assert_same, each_learner, first_legal
from reference.setups import DRAFTING, label
from scipy.stats import chisquare

import sequence_env as se
from sequence_env import sequence_v0
from sequence_env.adapters.gymnasium import SequenceEnv
from sequence_env.adapters.gymnasium_vector import SequenceVectorEnv
from sequence_env.opponents import GreedyBot


class Plain:
    """A user's bot, which checks what it is given."""

    def __init__(self, rules, seed):
        self.rng, self.seat, self.moves_seen = random.Random(seed), None, -1

    def choose(self, view):
        assert isinstance(view, se.View)
        assert self.seat in (None, view.seat), "one instance plays one seat"
        assert self.moves_seen < len(view.history) >= view.turns, "of one game, with its history"
        self.seat, self.moves_seen = view.seat, len(view.history)
        return str(self.rng.choice(view.legal_moves()))


@each_learner
@pytest.mark.parametrize(("players", "teams"), [(4, 2), (6, 3)])
def test_own_partners_and_opponents_wins_pay_the_team(learner, players, teams):
    table = learner(variant="classic", players=players, teams=teams, line=3, sequences_to_win=1)
    greedy, seen = GreedyBot(table.env.rules), set()
    for _ in range(40):
        ending = table.episode(greedy)
        parts = se.split_observation(table.env.rules, ending.observation)
        last_mover = int(parts["to_move"].argmax())  # counted from the learner's seat
        assert parts["sequences"][last_mover % teams] == 1
        winner = "own" if last_mover == 0 else "opponent" if last_mover % teams else "partner"
        assert ending.rewards[-1] == (-1 / (teams - 1) if winner == "opponent" else 1)
        assert not any(ending.rewards[:-1])
        assert ending.info["is_success"] == (winner != "opponent")
        assert not ending.truncated
        seen.add(winner)
    assert seen == {"own", "partner", "opponent"}


@each_learner
@pytest.mark.parametrize(
    ("settings", "truncated"), [({"max_turns": 4}, True), ({"chip_supply": 1}, False)]
)
def test_truncation_and_a_draw_pay_nothing_and_are_told_apart(learner, settings, truncated):
    table = learner(variant="kids", **settings)
    for _ in range(3):
        ending = table.episode()
        assert ending.truncated == truncated
        assert not any(ending.rewards)
        assert not ending.info["is_success"]


@each_learner
@pytest.mark.parametrize("opponent", ["random", "heuristic", Plain])
@pytest.mark.parametrize("rules", [{"players": 3, "draw": "manual"}, DRAFTING[1]], ids=label)
def test_the_learner_gets_its_own_seats_sight(learner, opponent, rules):
    table = learner(variant="kids", first="cut", opponent=opponent, **rules)
    scale = se.observation_layout(table.env.rules).scale
    for _ in range(60):
        view = table.game().view()
        assert_same(table.observation, view.observation() * scale)
        assert_same(table.mask(), view.action_mask())
        table.step(first_legal(table.mask()))


@pytest.mark.parametrize("opponent", ["greedy", "random", "heuristic", Plain])
def test_a_vector_of_one_plays_the_single_environments_games(opponent):
    settings = {"variant": "kids", "players": 3, "opponent": opponent, "seed": 3}
    single, vector = Single(**settings), Vector(**settings)
    for _ in range(5):
        assert_same(single.episode().observation, vector.episode().observation)


@each_learner
def test_the_seat_is_drawn_afresh_unless_fixed(learner):
    table = learner(variant="kids", players=3, max_turns=3)
    seats = [table.episode().info["seat"] for _ in range(181)]
    pairs = Counter(pairwise(seats))
    assert len(pairs) == 9
    assert chisquare(list(pairs.values())).pvalue > 1e-4
    table = learner(variant="kids", players=3, max_turns=3, seat=2)
    assert {table.episode().info["seat"] for _ in range(10)} == {2}


@each_learner
def test_a_game_that_ends_before_the_learners_first_move_is_dealt_again(learner):
    table = learner(variant="kids", line=2, seat=1)  # most first moves win, beside a corner
    for _ in range(10):
        assert table.game().to_move == 1
        assert table.mask().any()
        table.episode()
    with pytest.raises(ValueError, match="before the learner's first move"):
        learner(variant="kids", max_turns=1, seat=1)


@each_learner
@pytest.mark.parametrize("opponent", ["greedy", Plain])
def test_an_illegal_action_forfeits(learner, opponent):
    table = learner(variant="kids", players=3, opponent=opponent)
    reward, (truncated, info, _) = table.step(0)  # a free corner
    assert (reward, truncated, info["illegal_action"]) == (-1, False, True)
    assert "illegal_action" not in table.episode().info


@each_learner
def test_games_that_keep_ending_in_illegal_actions_warn_once(learner, recwarn):
    def warned():
        return sum("action mask" in str(warning.message) for warning in recwarn)

    warnings.simplefilter("always")
    table = learner(variant="kids", max_turns=4)
    for _ in range(30):
        table.step(0)
        table.episode()
    assert warned() == 0
    for _ in range(50):
        table.step(0)
    assert warned() == 1


@each_learner
def test_max_episode_steps_counts_the_learners_steps(learner):
    table = learner(variant="kids", draw="manual", opponent="random", max_episode_steps=3)
    if learner is Single:  # gymnasium.make keeps that keyword for its own wrapper
        table.env = SequenceEnv("kids", draw="manual", opponent="random", max_episode_steps=3)
        table.env.reset(seed=0)
    for _ in range(3):
        ending = table.episode()
        assert (ending.rewards, ending.truncated) == ([0, 0, 0], True)


@pytest.mark.parametrize("learner", [Vector, Baselines])
def test_set_attr_never_does_nothing_in_silence(learner):
    env = learner(variant="kids").env
    for name in ("shaping", "illegal", "max_turns", "seat", "oponent", "np_random"):
        with pytest.raises(AttributeError, match="only opponent and partner"):
            env.set_attr(name, 1)
    with pytest.warns(UserWarning, match="changes no game"):
        env.set_attr("note", "a")
    assert list(env.get_attr("note")) == ["a"]
    assert env.metadata["render_fps"] == 4


@each_learner
@pytest.mark.parametrize(
    ("illegal", "action", "cause"),
    [
        ("raise", 0, "free space"),
        ("forfeit", 146, "146 is out of range"),
        ("forfeit", -1, "-1 is out of range"),
        ("forfeit", 1.5, "float"),
        ("forfeit", True, "bool"),
    ],
)
def test_a_refused_action_says_why_and_moves_nothing(learner, illegal, action, cause):
    table = learner(variant="kids", illegal=illegal)
    before = table.game().view()
    with pytest.raises(se.IllegalMove, match=cause):
        table.step(action)
    assert table.game().view() == before


@each_learner
@pytest.mark.parametrize("max_turns", [12, 1000])
def test_shaping_changes_no_discounted_return(learner, max_turns):
    settings = {"variant": "kids", "players": 3, "max_turns": max_turns}
    plain, shaped = learner(**settings), learner(**settings, shaping=0.5, gamma=0.9)
    early = 0
    for _ in range(8):
        expected, rewards = plain.episode().rewards, shaped.episode().rewards
        discounts = 0.9 ** np.arange(len(rewards))
        assert discounts @ rewards == pytest.approx(discounts @ expected, abs=1e-6)
        early += np.count_nonzero(rewards[:-1])
    assert early > 8


@each_learner
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("opponent", ["greedy", Plain])
def test_a_copy_goes_on_identically(learner, duplicate, opponent):
    table = learner(variant="kids", opponent=opponent)
    table.step(first_legal(table.mask()))
    twin = duplicate(table)
    endings = [table.episode().observation for _ in range(3)]
    assert_same([twin.episode().observation for _ in range(3)], endings)


@each_learner
def test_seeds_repeat_and_leave_the_global_generators_alone(learner):
    learner(variant="kids")  # importing a library may touch them
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    games = [learner(variant="kids", seed=seed).game().deck for seed in (5, 5, 6, None, None)]
    assert games[0] == games[1]
    assert len(set(map(tuple, games))) == 4
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


@each_learner
def test_a_bot_object_can_be_the_opponent(learner):
    greedy = GreedyBot(se.load_rules("kids"), seed=99)
    by_object, by_name = (learner(variant="kids", opponent=bot) for bot in (greedy, "greedy"))
    assert_same(by_object.episode().observation, by_name.episode().observation)

    class Passer:
        def choose(self, view):
            return "pass"

    with pytest.raises(RuntimeError, match=r"opponent.*no play may pass"):
        learner(variant="kids", seat=1, opponent=Passer())
    with pytest.raises(ValueError, match="other rules"):
        learner(variant="travel", opponent=greedy)


@each_learner
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"opponent": "gredy"}, "greedy"),
        ({"opponent": 3}, "choose"),
        ({"variant": "kid"}, "kids"),
        ({"players": 5}, "players"),
        ({"hand_sise": 5}, "hand_size"),
        ({"oponent": "random"}, "did you mean 'opponent'"),
        ({"seat": 2}, "seat must be from 0 to 1"),
        ({"illegal": "rise"}, "'raise'"),
        ({"observation": "planes"}, "channels_first"),
        ({"dtype": np.int32}, "dtype cannot be 'int32'"),
        ({"shaping": float("nan")}, "shaping must be"),
        ({"shaping": "on"}, "shaping must be a number"),
        ({"gamma": 1.5}, "gamma must be from 0 to 1"),
        ({"history": 257}, "history must be from 0 to 256"),
        ({"histroy": 4}, "did you mean 'history'"),
        ({"hands": "no"}, "hands must be True or False"),
        ({"version": 1}, "version"),
        ({"max_cycles": 5}, "its limit is max_episode_steps"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(learner, settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        learner(**settings)


@each_learner
@pytest.mark.parametrize("opponent", ["greedy", "random", Plain])
def test_the_learner_and_the_bots_choose_what_locks(learner, opponent):
    table = learner(variant="kids", claims="choose", line=3, sequences_to_win=6, opponent=opponent)
    scale, locks = se.observation_layout(table.env.rules).scale, 0
    for _ in range(200):
        view = table.game().view()
        assert_same(table.observation, view.observation() * scale)
        assert_same(table.mask(), view.action_mask())
        locks += view.phase == "lock"
        _, ending = table.step(np.flatnonzero(table.mask())[-1])
        assert not ending or "illegal_action" not in ending[1]
    assert locks


@pytest.mark.parametrize("make", [SequenceEnv, SequenceVectorEnv, sequence_v0.parallel_env])
def test_copies_made_before_any_reset_deal_different_games(make):
    env = make()
    assert pickle.dumps(copy.deepcopy(env).reset()[0]) != pickle.dumps(env.reset()[0])
